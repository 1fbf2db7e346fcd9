"""An OpenAI-style speech endpoint: a text in, a sound out."""

import base64
from collections.abc import Mapping
from typing import Any, ClassVar

from cardproof.core.errors import InputError
from cardproof.core.records.calls import Call
from cardproof.providers.backend import Answer, Setup, failure
from cardproof.providers.transport import TransportError
from cardproof.providers.wire.base import encode
from cardproof.providers.wire.openai_chat import OpenAIChat
from cardproof.providers.wire.speech import CONTAINERS


class SpeechEndpoint(OpenAIChat):
    """A call's hints, the voice and the speed, are no wishes: they are always sent."""

    HINTS: ClassVar[Mapping[str, str]] = {}

    def __init__(self, setup: Setup) -> None:
        if setup.settings.provider != "openai":
            spec = setup.settings.spec
            raise InputError(f"{spec} is no speech endpoint. Write --speaker openai/MODEL, or leave it out.")
        super().__init__(setup)

    def request(self, call: Call) -> tuple[str, dict[str, Any]]:
        body = {"model": self.settings.model, "input": call.messages[-1].content, **self.params, **call.hints}
        return "/audio/speech", body | {"response_format": "wav"}

    def output_limit(self, call: Call) -> int:
        return 1  # Only the text is counted, so no room is reserved for a reply.

    async def attempt(self, call: Call) -> Answer:
        path, body = self.request(call)
        request = encode(body)
        try:
            async with self.transport.open("POST", self.url(path), request.encode()) as response:
                if response.status >= 300:
                    answer = self.interpret(await self.transport.read(response))
                elif (sound := await self.transport.read_bytes(response)).startswith(CONTAINERS):
                    answer = Answer(outcome="answered", speech=base64.b64encode(sound).decode(), status=response.status)
                else:
                    answer = failure("The response is no sound file.", "rejected")
        except TransportError as error:
            answer = failure(str(error), error.trouble)
        answer.request = request
        return answer
