"""Plans a seed's clips, then makes them: speak, apply the condition, transcribe, gate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from cardproof.core.protocols import Gate
from cardproof.core.records.prompts import Audio, Clip, Seed
from cardproof.core.settings.voice import CLEAN, VoiceSettings
from cardproof.core.text import short_hash
from cardproof.models import Models
from cardproof.models.whisper import RATE, Sound
from cardproof.stages.voice import conditions
from cardproof.stages.voice.recordings import RECORDING
from cardproof.stages.voice.scripts import Heard, gate_transcripts, sounds_the_same, spoken_form, why_unspeakable
from cardproof.stages.voice.sound import as_wav, levelled, read_recording
from cardproof.stages.voice.speakers import Speaker

Keep = Callable[[bytes], Audio]


@dataclass(frozen=True, kw_only=True)
class Studio:
    settings: VoiceSettings
    voices: Sequence[str]
    conditions: Sequence[str]
    random_seed: int
    speaker: Speaker
    models: Models
    gate: Gate
    recordings: Mapping[str, Path]  # By their SHA-256.
    _asides: dict[tuple[str, str], Sound] = field(default_factory=dict)

    def prepare(self) -> None:
        """Download and load now, so that a failure comes before any paid call."""
        needs_another = any(name.startswith(("crosstalk", "interruption")) for name in self.conditions)
        self.speaker.prepare([*self.voices, *(map(self._other_voice, self.voices) if needs_another else ())])
        self.models.whisper(self.settings.whisper)

    def plan(self, seed: Seed) -> list[Clip]:
        """Clips with no sound yet: each condition in the seed's own voice, then clean in the other voices.

        So two clips of a seed differ from its first in the condition or in the voice, never in both.
        """
        recording = seed.provenance.get(RECORDING)
        if recording and recording not in self.recordings:
            return []  # An earlier run's, whose clips are stored.
        voices = [RECORDING] if recording else sorted(self.voices, key=partial(short_hash, self.random_seed, seed.id))
        wanted = [(voices[0], name) for name in ([CLEAN] if seed.as_given else self.conditions)]
        wanted += [(voice, CLEAN) for voice in voices[1:] if CLEAN in self.conditions]
        dropped, reason = why_unspeakable(seed, np.inf if recording else self.settings.max_seconds) or ("", "")
        heard_by = self.settings.whisper if self.settings.via_transcript else None
        return [
            Clip(
                id=short_hash(
                    seed.id, recording or self.speaker.name, voice, name, name != CLEAN and self.random_seed, heard_by
                ),
                seed_id=seed.id,
                voice=voice,
                condition=name,
                via_transcript=self.settings.via_transcript,
                dropped=dropped,
                reason=reason,
            )
            for voice, name in wanted
        ]

    def record(self, planned: Sequence[tuple[Seed, Clip]], keep: Keep) -> list[Clip]:
        made = self._take([(seed, clip) for seed, clip in planned if not clip.dropped], slowly=False)
        # The target has not been asked yet, so a second take chooses for clarity and for nothing else.
        unclear = [
            (seed, clip)
            for seed, clip in planned
            if clip.id in made and made[clip.id][0].dropped and clip.condition == CLEAN and clip.voice != RECORDING
        ]
        made |= {id: take for id, take in self._take(unclear, slowly=True).items() if not take[0].dropped}
        kept = {id: replace(clip, audio=keep(as_wav(sound))) for id, (clip, sound) in made.items()}
        return [kept.get(clip.id, clip) for _, clip in planned]

    def _take(self, planned: Sequence[tuple[Seed, Clip]], *, slowly: bool) -> dict[str, tuple[Clip, Sound]]:
        speech: dict[tuple[str, str], Sound] = {}
        takes = []
        for seed, clip in planned:
            if (key := (seed.id, clip.voice)) not in speech:
                speech[key] = self._speech(seed, clip.voice, slowly)
            random = np.random.default_rng(int(clip.id[1:], 16))
            sound, details = conditions.apply(clip.condition, speech[key], random, partial(self._aside, clip.voice))
            takes.append((replace(clip, details=details | ({"take": "slower"} if slowly else {})), levelled(sound)))
        heard = self._listen(planned, [sound for _, sound in takes])
        return {
            clip.id: (
                replace(
                    clip,
                    seconds=round(len(sound) / RATE, 2),
                    transcript=one.transcript,
                    fidelity=decision.fidelity,
                    dropped="" if decision.keep else "gate",
                    reason=decision.reason,
                ),
                sound,
            )
            for (clip, sound), one, decision in zip(takes, heard, gate_transcripts(heard, self.gate), strict=True)
        }

    def _listen(self, planned: Sequence[tuple[Seed, Clip]], sounds: Sequence[Sound]) -> list[Heard]:
        """Most clips come back word for word from a quick hearing. Only the others need the full one."""
        whisper = self.models.whisper(self.settings.whisper)
        heard = [
            Heard(script=spoken_form(seed.prompt), transcript=text, interrupted=clip.condition == "interruption")
            for (seed, clip), text in zip(planned, whisper.transcribe(sounds, quickly=True), strict=True)
        ]
        doubtful = [at for at, one in enumerate(heard) if not sounds_the_same(one)]
        for at, text in zip(doubtful, whisper.transcribe([sounds[at] for at in doubtful]), strict=True):
            clip = planned[at][1]
            heard[at] = replace(
                heard[at],
                transcript=text,
                forgiving=clip.condition == CLEAN and clip.voice != RECORDING and not clip.via_transcript,
            )
        return heard

    def _speech(self, seed: Seed, voice: str, slowly: bool) -> Sound:
        if voice == RECORDING:
            return read_recording(self.recordings[seed.provenance[RECORDING]], self.settings.max_seconds)
        return self.speaker.say(spoken_form(seed.prompt), voice, slowly=slowly)

    def _aside(self, beside: str, text: str) -> Sound:
        if (key := (text, self._other_voice(beside))) not in self._asides:
            self._asides[key] = self.speaker.say(*key)
        return self._asides[key]

    def _other_voice(self, voice: str) -> str:
        return next(other for other in (*self.voices, *self.speaker.usual_voices) if other != voice)
