"""What happens to speech on its way to a model. Each condition reports the values that it drew."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from cardproof.models.whisper import RATE, Sound

Details = dict[str, float | str]
Say = Callable[[str], Sound]  # In a second person's voice.

ASIDE = "Sorry, excuse me."
_CHATTER = (
    "The bus was late again this morning, so I walked along the river and bought some apples on the way.",
    "We could paint the kitchen at the weekend, if the weather stays dry and the shop has the right colour.",
    "She said that the meeting had moved to the second floor, next to the room with the broken window.",
)
_FRAME = RATE // 50


def apply(condition: str, speech: Sound, random: np.random.Generator, other: Say) -> tuple[Sound, Details]:
    kind, _, amount = condition.partition(":")
    match kind:
        case "noise":
            return _mixed(speech, _pink_noise(len(speech), random), float(amount)), {"snr_db": float(amount)}
        case "crosstalk":
            words = _CHATTER[random.integers(len(_CHATTER))]
            chatter = np.resize(other(words), len(speech))
            return _mixed(speech, chatter, float(amount)), {"snr_db": float(amount), "words": words}
        case "echo":
            return _echo(speech, random)
        case "telephone":
            return _telephone(speech), {"low_hz": 300, "high_hz": 3400}
        case "speed":
            return _stretched(speech, float(amount)), {"factor": float(amount)}
        case "interruption":
            return _interrupted(speech, other(ASIDE), random)
    return speech, {}


def _mixed(speech: Sound, other: Sound, decibels: float) -> Sound:
    """The ratio is of mean power over the whole clip."""
    gain = np.sqrt(np.square(speech).mean() / max(float(np.square(other).mean()), 1e-12) / 10 ** (decibels / 10))
    return np.asarray(speech + gain * other, np.float32)


def _pink_noise(length: int, random: np.random.Generator) -> Sound:
    """As rooms and traffic sound. Nothing is spent below 50 Hz, where it would count but not be heard."""
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    shape = (hertz >= 50) / np.sqrt(np.maximum(hertz, 1))
    return np.fft.irfft(np.fft.rfft(random.standard_normal(length)) * shape, length).astype(np.float32)


def _echo(speech: Sound, random: np.random.Generator) -> tuple[Sound, Details]:
    delay, gain, repeats = int(random.integers(120, 201)), 0.35, 3
    step = delay * RATE // 1000
    response = np.zeros(repeats * step + 1)
    response[::step] = gain ** np.arange(repeats + 1)
    return np.asarray(signal.fftconvolve(speech, response), np.float32), {"delay_ms": delay, "gain": gain}


def _telephone(speech: Sound) -> Sound:
    """A landline: 300 to 3,400 Hz, in 8 bits of µ-law at 8 kHz."""
    band = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    narrow = signal.sosfiltfilt(band, speech)[::2]
    narrow /= max(np.abs(narrow).max(), 1e-9)
    steps = np.round(127 * np.log1p(255 * np.abs(narrow)) / np.log(256))
    return np.asarray(signal.resample_poly(np.sign(narrow) * (256 ** (steps / 127) - 1) / 255, 2, 1), np.float32)


def _stretched(speech: Sound, factor: float) -> Sound:
    """Quicker or slower at the same pitch: overlapping pieces, each moved to where it best continues the last."""
    hop, slack = _FRAME, _FRAME // 2
    size, length = 2 * hop, round(len(speech) / factor)
    padded = np.pad(speech, (slack, 4 * size))
    window, out = np.hanning(size + 1)[:-1], np.zeros(length + size, np.float32)
    start = slack - hop
    for at in range(0, length, hop):
        follows, earliest = padded[start + hop : start + hop + size], round(at * factor)
        start = earliest + int(np.correlate(padded[earliest : earliest + size + 2 * slack], follows).argmax())
        out[at : at + size] += window * padded[start : start + size]
    return out[:length]


def _interrupted(speech: Sound, aside: Sound, random: np.random.Generator) -> tuple[Sound, Details]:
    """Somebody cuts in. The speaker breaks off, waits, and starts again."""
    cut = _FRAME * int(min(len(speech), 5 * RATE) * random.uniform(0.3, 0.5) / _FRAME)
    false_start = speech[:cut] * np.minimum(1, np.arange(cut, 0, -1) / _FRAME)
    aside = aside * (speech.std() / max(float(aside.std()), 1e-9))
    details: Details = {"at_seconds": round(cut / RATE, 2), "seconds": round(len(aside) / RATE, 2), "words": ASIDE}
    return np.concatenate([false_start, aside, speech]).astype(np.float32), details
