"""Sound files in and out. Inside, every sound is one channel at 16 kHz."""

import io
import wave
from pathlib import Path

import numpy as np

from cardproof.core.errors import InputError
from cardproof.core.files import read_bytes
from cardproof.models.whisper import RATE, Sound

_LIMIT_MB = 100
_SILENT = 0.002  # The loudest tenth of a second is under -54 dB of full scale.
_RATES = range(4_000, 384_001)


def read_recording(path: str | Path, max_seconds: float) -> Sound:
    sound = decoded(read_bytes(Path(path).expanduser(), limit_mb=_LIMIT_MB), str(path), max_seconds)
    tenths = sound[: len(sound) - len(sound) % (RATE // 10)].reshape(-1, RATE // 10)
    if tenths.std(axis=1).max(initial=0) < _SILENT:
        raise InputError(f"{path} is silent, or too short to hold a word. Record it again, or leave it out.")
    return sound


def decoded(data: bytes, name: str, max_seconds: float) -> Sound:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            if rate not in _RATES:
                raise ValueError("its sample rate is no real one")
            # A header can claim any length, so the read itself is bounded, and each block is mixed down as it comes.
            blocks: list[Sound] = []
            while len(blocks) <= max_seconds and len(block := file.read(rate, "float32", always_2d=True)):
                blocks.append(block.mean(axis=1))
    except (RuntimeError, ValueError):
        raise InputError(
            f"{name} is damaged, or is not a sound file. Save it again as WAV, FLAC, MP3 or Ogg."
        ) from None
    sound = np.concatenate([np.zeros(0, np.float32), *blocks])
    if len(sound) > max_seconds * rate:
        raise InputError(f"{name} is longer than {max_seconds:g} seconds. Cut it, or raise voice.max_seconds.")
    if not np.isfinite(sound).all():
        raise InputError(f"{name} is damaged: some of its samples are no numbers. Save it again.")
    return resampled(sound, rate)


def resampled(sound: Sound, rate: int) -> Sound:
    if rate == RATE or not len(sound):
        return sound
    from scipy.signal import resample_poly

    return np.asarray(resample_poly(sound, RATE, rate), np.float32)


def levelled(sound: Sound) -> Sound:
    """With its peak just under full scale. A mix keeps its ratios, which clipping would not."""
    peak = float(np.abs(sound).max(initial=0))
    return (sound * (0.9 / peak)).astype(np.float32) if peak else sound


def as_wav(sound: Sound) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(sound, -1, 1) * 32767).round().astype("<i2").tobytes())
    return buffer.getvalue()
