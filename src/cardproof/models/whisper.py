"""Speech to text, in English."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardproof.core.errors import InputError
from cardproof.models.cache import CachedModel
from cardproof.models.engine import load_tokenizer, open_engine, reusing_memory
from cardproof.models.profile import Profile

Sound = NDArray[np.float32]  # One channel at `RATE`, between -1 and 1.
RATE = 16_000
_WINDOW, _HOP, _FFT = 30 * RATE, 160, 400
_AT_ONCE = 4
_TOKENS_A_SECOND = 8  # Twice what quick speech takes. It ends the loops that Whisper falls into on noise.


class Whisper:
    def __init__(self, model: CachedModel, device: str) -> None:
        import ctranslate2

        if Profile.load(model.folder).kind != "speech":
            raise InputError(f"'{model.name}' is not a Whisper model. Set voice.whisper to one, or leave it out.")
        self._tokenizer = load_tokenizer(model)
        self._engine = open_engine(
            ctranslate2.models.Whisper, model, device, lambda engine: self._decode(engine, [np.zeros(RATE, np.float32)])
        )

    def transcribe(self, sounds: Sequence[Sound], *, quickly: bool = False) -> list[str]:
        """`quickly` leaves out most of the silence that pads a sound to 30 seconds. It makes more mistakes."""
        windows = [(number, window) for number, sound in enumerate(sounds) for window in _windows(sound)]
        parts: list[list[str]] = [[] for _ in sounds]
        with reusing_memory():
            for start in range(0, len(windows), _AT_ONCE):
                numbers, batch = zip(*windows[start : start + _AT_ONCE], strict=True)
                for number, text in zip(numbers, self._decode(self._engine, batch, quickly), strict=True):
                    parts[number].append(text)
        return [" ".join(" ".join(texts).split()) for texts in parts]

    def _decode(self, engine: Any, windows: Sequence[Sound], quickly: bool = False) -> list[str]:
        import ctranslate2

        task = ["<|en|>", "<|transcribe|>"] if engine.is_multilingual else []
        seconds = max(map(len, windows)) // RATE
        frames = max(10, seconds + 4) * RATE // _HOP if quickly else None
        features = np.stack([_log_mel(window, engine.n_mels)[:, :frames] for window in windows])
        most = 16 + _TOKENS_A_SECOND * seconds
        results = engine.generate(
            ctranslate2.StorageView.from_array(np.ascontiguousarray(features)),
            [["<|startoftranscript|>", *task, "<|notimestamps|>"]] * len(windows),
            beam_size=1,
            max_length=min(448, 2 * most),  # The engine generates half of this at most.
        )
        return [self._tokenizer.decode(result.sequences_ids[0]) for result in results]


def _windows(sound: Sound) -> Iterator[Sound]:
    """Whisper hears 30 seconds at a time. A longer sound is cut where it is quietest, so that no word is."""
    while len(sound) > _WINDOW:
        tenths = sound[_WINDOW - 8 * RATE : _WINDOW].reshape(80, -1)
        cut = _WINDOW - 8 * RATE + int((np.square(tenths).sum(axis=1).argmin() + 0.5) * RATE / 10)
        yield sound[:cut]
        sound = sound[cut:]
    if np.abs(sound).max(initial=0) > 1e-3:  # It would make words up for silence.
        yield sound


def power_spectra(sound: Sound, size: int = _FFT) -> NDArray[np.float32]:
    """One row for each 10 ms."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, size // 2, "reflect"), size)[::_HOP]
    return (np.abs(np.fft.rfft(frames * np.hanning(size + 1)[:-1])) ** 2).astype(np.float32)


@cache
def mel_filters(bands: int, size: int = _FFT) -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mels) and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    rows = [
        np.interp(hertz, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0]) for band in range(bands)
    ]
    return np.array(rows, np.float32)


def _log_mel(sound: Sound, bands: int) -> NDArray[np.float32]:
    heard = power_spectra(np.pad(sound, (0, _FFT)))[: _WINDOW // _HOP]
    mel = np.pad(mel_filters(bands) @ heard.T, ((0, 0), (0, _WINDOW // _HOP - len(heard))))
    logs = np.log10(np.maximum(mel, 1e-10))
    scaled: NDArray[np.float32] = ((np.maximum(logs, logs.max() - 8) + 4) / 4).astype(np.float32)
    return scaled
