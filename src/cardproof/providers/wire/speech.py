"""A spoken reply, from the wire's base64 to a WAV file."""

import base64
import io
import re
import wave
from collections.abc import Sequence

_USUAL_RATE = 24_000  # Of OpenAI's and Gemini's bare samples.
CONTAINERS = (b"RIFF", b"fLaC", b"OggS", b"ID3", b"\xff\xfb", b"\xff\xf3")


def speech_of(pieces: Sequence[str], mime_type: str = "") -> str:
    """As base64. Bare 16-bit samples get a header; a whole file is kept as it came."""
    data = b"".join(base64.b64decode(piece) for piece in pieces)
    if data and (re.search("(?i)l16|pcm", mime_type) or not data.startswith(CONTAINERS)):
        rate = re.search(r"rate=([1-9]\d{3,5})\b", mime_type)
        with wave.open(buffer := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, int(rate[1]) if rate else _USUAL_RATE, 0, "NONE", ""))
            file.writeframes(data[: len(data) // 2 * 2])
        data = buffer.getvalue()
    return base64.b64encode(data).decode()
