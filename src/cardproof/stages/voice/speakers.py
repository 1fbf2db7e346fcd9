"""Who says the prompts: Piper on this machine, or an OpenAI-style speech endpoint."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from cardproof.core.errors import InputError
from cardproof.core.settings.roles import RoleSettings
from cardproof.core.settings.voice import PIPER_VOICES
from cardproof.models import Models
from cardproof.models.whisper import Sound
from cardproof.providers import loops
from cardproof.providers.backend import Answer, Setup, failure
from cardproof.providers.client import backoff
from cardproof.providers.health import Health
from cardproof.providers.transport import TransportError
from cardproof.providers.wire.base import encode
from cardproof.providers.wire.openai_chat import OpenAIChat
from cardproof.stages.voice.sound import decoded, resampled

_SLOWLY = 1.2
_LONGEST = 1200  # Seconds.


class Speaker(Protocol):
    name: str
    usual_voices: tuple[str, ...]

    def prepare(self, voices: Sequence[str]) -> None: ...

    def say(self, text: str, voice: str, *, slowly: bool = False) -> Sound: ...


class PiperSpeaker:
    name = "piper"
    usual_voices: tuple[str, ...] = PIPER_VOICES

    def __init__(self, models: Models) -> None:
        self._models = models

    def prepare(self, voices: Sequence[str]) -> None:
        for voice in voices:
            self._models.voice(voice)

    def say(self, text: str, voice: str, *, slowly: bool = False) -> Sound:
        loaded = self._models.voice(voice)
        return resampled(loaded.say(text, slowness=_SLOWLY if slowly else 1), loaded.rate)


class EndpointSpeaker:
    usual_voices: tuple[str, ...] = ("alloy", "onyx", "fable")

    def __init__(self, settings: RoleSettings, models: Models) -> None:
        if settings.provider != "openai":
            raise InputError(f"{settings.spec} is no speech endpoint. Write --speaker openai/MODEL, or leave it out.")
        self.name = settings.spec
        self._backend = OpenAIChat(Setup(role="speaker", settings=settings, models=models))

    def prepare(self, voices: Sequence[str]) -> None:
        """No free call lists an endpoint's voices."""

    def say(self, text: str, voice: str, *, slowly: bool = False) -> Sound:
        body = {"model": self._backend.settings.model, "input": text, "voice": voice, **self._backend.params}
        body |= {"response_format": "wav"} | ({"speed": round(1 / _SLOWLY, 2)} if slowly else {})
        return decoded(loops.run(self._fetch(encode(body).encode())), f"The speech from {self.name}", _LONGEST)

    async def _fetch(self, body: bytes) -> bytes:
        settings, retries = self._backend.settings, 0
        try:
            while isinstance(answer := await self._attempt(body), Answer):
                passing = (
                    answer.trouble in ("limited", "overloaded", "flaky") and (answer.wait or 0) <= settings.max_wait
                )
                if not passing or retries >= settings.retries:
                    answer.note = self._backend.secrets.hide(answer.note or "", in_error=True)
                    raise Health(self._backend).stop(answer)
                await asyncio.sleep(backoff(retries, answer.wait))
                retries += 1
        finally:
            await self._backend.close()
        return answer

    async def _attempt(self, body: bytes) -> bytes | Answer:
        transport = self._backend.transport
        try:
            async with transport.open("POST", self._backend.url("/audio/speech"), body) as response:
                if response.status >= 300:
                    return self._backend.interpret(await transport.read(response))
                data = bytearray()
                while chunk := await response.content.readany():
                    data += chunk
                    transport.check_size(len(data))
                return bytes(data)
        except TransportError as error:
            return failure(str(error), error.trouble)
