"""Is this the approved voice? Each moment of speech is matched to the most alike moment in a sample of that voice.

In the same voice, the differences point every way and cancel. In another, they share a direction. What is left is
given as a share of the usual difference within the sample, so one threshold serves every voice.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.spatial.distance import cdist

from cardproof.core.errors import InputError
from cardproof.models.whisper import RATE, Sound, mel_filters, power_spectra
from cardproof.stages.voice.sound import levelled

THRESHOLD = 0.4
_SIZE, _BANDS, _COEFFICIENTS = 512, 48, 20
# In voiced frames of 10 ms.
_LEAST_SAMPLE, _MOST_SAMPLE, _LEAST_REPLY, _STRETCH, _NEIGHBOURS = 500, 4000, 80, 200, 50
Frames = NDArray[np.float64]


class ApprovedVoice:
    def __init__(self, sample: Sound, name: str) -> None:
        frames = _voiced_frames(sample)[:_MOST_SAMPLE]
        if len(frames) < _LEAST_SAMPLE:
            raise InputError(f"{name} holds too little speech to know a voice by. Give a sample of 20 seconds or more.")
        self._spread = frames.std(axis=0) + 1e-6
        self._frames = frames / self._spread
        own = cdist(self._frames, self._frames)
        for at, row in enumerate(own):  # A frame's neighbours in time are the same sound, not another like it.
            row[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS] = np.inf
        self._usual = max(float(own.min(axis=1).mean()), 1e-6)

    def distance(self, sound: Sound) -> float | None:
        """Of its furthest stretch of a few seconds, since a voice can change midway. None: too little speech."""
        frames = _voiced_frames(sound) / self._spread
        if len(frames) < _LEAST_REPLY:
            return None
        stretches = np.array_split(frames, max(1, len(frames) // _STRETCH))
        offsets = [(one - self._frames[cdist(one, self._frames).argmin(axis=1)]).mean(axis=0) for one in stretches]
        return float(np.linalg.norm(offsets, axis=1).max()) / self._usual


def _voiced_frames(sound: Sound) -> Frames:
    """The spectrum's shape and the pitch, for each frame that is loud and periodic."""
    spectra = power_spectra(levelled(np.pad(sound, (0, _SIZE))), _SIZE)
    correlation = np.fft.irfft(spectra, axis=1)
    shortest, longest = RATE // 400, RATE // 70
    periods = correlation[:, shortest:longest]
    energy = correlation[:, 0]
    voiced = (energy > 0.01 * np.percentile(energy, 95)) & (periods.max(axis=1) > 0.3 * energy + 1e-9)
    shape = dct(np.log(spectra[voiced] @ mel_filters(_BANDS, _SIZE).T + 1e-7), norm="ortho")[:, 1 : _COEFFICIENTS + 1]
    return np.column_stack([shape, np.log(shortest + periods[voiced].argmax(axis=1))])
