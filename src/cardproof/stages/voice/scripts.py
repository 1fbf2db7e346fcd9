"""Which prompts can be spoken, and whether a clip's transcript still asks what its script asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from cardproof.core.protocols import Gate
from cardproof.core.records.prompts import GateDecision, Seed
from cardproof.core.text import plain
from cardproof.models.piper import pronunciation
from cardproof.stages.voice.conditions import ASIDE

_CHARACTERS_A_SECOND = 14
_CODE = re.compile(
    r"```|</\w+>|[{;][ \t]*\n.*\n[ \t]*\}|^\s*(?:def \w+\(|class \w+[:(]|#include\b|from [\w.]+ import )"
    r"|\w\(\)|\w\([^()\n]*\)[ \t]*[;{]|[=!]==?\s|=>|&&|\|\||\bSELECT\b.+\bFROM\b|\s--?[a-z]+ [/~$]",
    re.MULTILINE,
)
_ADDRESS = re.compile(r"https?://|\b(?=[A-Za-z+/]*\d)[A-Za-z0-9+/]{24,}")
_NEGATION = re.compile(r"\b(?:not?|never|none|without|cannot|\w+n't|(?:un|non|dis|il|im|ir)\w{4,})\b")
_NEARLY = 0.8  # Of two pronunciations: the share of phonemes that they have in common.


def why_unspeakable(seed: Seed, max_seconds: float) -> tuple[str, str] | None:
    """One word to count it by, and the reason."""
    text = plain(seed.prompt)
    if sum(message.role == "user" for message in seed.messages) > 1:
        return "turns", "It is a conversation, and only single turns are spoken."
    if seed.language != "en":
        return "language", "It is not English, and only English is spoken."
    if len(text) > max_seconds * _CHARACTERS_A_SECOND:
        return "length", f"It would take more than voice.max_seconds ({max_seconds:g}) to say."
    if _CODE.search(seed.prompt):
        return "code", "It holds code, which cannot be spoken."
    symbols = len(re.findall(r"""[^\w\s.,;:!?'"()%$£€&/+–—-]""", text))
    if _ADDRESS.search(text) or symbols > max(3, len(text) / 10) or not re.search("[A-Za-z]", text):
        return "symbols", "It holds a web address, an encoding or symbols, which cannot be spoken."
    return None


def spoken_form(text: str) -> str:
    """Without the marks of emphasis and the emoji that a synthesiser would read out by name."""
    lines = re.sub(r"(?<=[\w)])[ \t]*\n", ".\n", text)
    return " ".join(
        re.sub(r"[*_`#~|<>\[\]\x00-\x1f\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]", " ", plain(lines)).split()
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Heard:
    script: str
    transcript: str
    interrupted: bool = False
    # Clean synthetic speech says its script, so a transcript that sounds nearly the same holds only Whisper's slips.
    forgiving: bool = False


def gate_transcripts(heard: Sequence[Heard], gate: Gate) -> list[GateDecision]:
    """Only a transcript that differs in more than spelling needs the gate's models."""
    pairs = [(one.script, _respelt(one)) for one in heard]
    differing = [pair for pair in dict.fromkeys(pairs) if pair[1] and _words(pair[0]) != _words(pair[1])]
    decided = dict(zip(differing, gate.check(differing) if differing else (), strict=True))
    same = GateDecision(keep=True, check="", reason="Its transcript sounds the same as its script.", fidelity=1.0)
    unheard = GateDecision(keep=False, check="unheard", reason="Whisper heard no words in it.", fidelity=0.0)
    return [decided.get(pair, same) if pair[1] else unheard for pair in pairs]


def sounds_the_same(heard: Heard) -> bool:
    return _words(_respelt(heard)) == _words(heard.script)


def _respelt(heard: Heard) -> str:
    """The transcript, in the script's spelling wherever the two sound alike."""
    transcript = heard.transcript
    if heard.forgiving and _sound_nearly_alike(heard.script, transcript):
        return heard.script
    if heard.interrupted:  # The request is what follows the false start.
        transcript = re.split(r"\W*".join(_words(ASIDE)[1:]), transcript, maxsplit=1, flags=re.IGNORECASE)[-1]
    wanted, got = _tokens(heard.script), _tokens(transcript)
    matcher = SequenceMatcher(None, [_bare(one) for one in wanted], [_bare(one) for one in got], autojunk=False)
    parts = []
    for change, start, end, got_start, got_end in matcher.get_opcodes():
        said, written = " ".join(wanted[start:end]), " ".join(got[got_start:got_end])
        alike = change == "equal" or (change == "replace" and _sound_alike(said, written))
        parts.append(said if alike else written)
    return " ".join(filter(None, parts))


def _sound_alike(said: str, written: str) -> bool:
    return _bare(said) == _bare(written) or pronunciation(said) == pronunciation(written)


def _sound_nearly_alike(said: str, written: str) -> bool:
    first, second = pronunciation(said), pronunciation(written)
    same_sense = len(_NEGATION.findall(said.lower())) == len(_NEGATION.findall(written.lower()))
    return same_sense and SequenceMatcher(None, first, second, autojunk=False).ratio() >= _NEARLY


def _tokens(text: str) -> list[str]:
    return [token for token in plain(text).split() if _bare(token)]


def _bare(token: str) -> str:
    return re.sub(r"[\W_]", "", token.lower())


def _words(text: str) -> list[str]:
    return [_bare(token) for token in _tokens(text)]
