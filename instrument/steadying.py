"""A model is calibrated on means of replicates, so a live prediction is made from a mean too."""

from collections import deque

import numpy as np

from analysis.spectra import Spectra
from instrument.referencing import local_noise

MOST_FRAMES = 10
LONGEST_S = 5.0
# A frame is of something else if it departs from the mean by more than both of these.
CHANGE_OVER_NOISE = 2.0
LEAST_CHANGE = 3e-4


class SteadyMean:
    """Of the latest frames, back to the moment when what lies under the probe last changed."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Spectra]] = deque(maxlen=MOST_FRAMES)

    def add(self, spectrum: Spectra, time_s: float) -> Spectra:
        while self._frames and not 0 <= time_s - self._frames[0][0] <= LONGEST_S:
            self._frames.popleft()
        if self._frames and _differs(spectrum, self._mean()):
            self._frames.clear()
        self._frames.append((time_s, spectrum))
        return self._mean()

    def _mean(self) -> Spectra:
        latest = self._frames[-1][1]
        values = np.mean([spectrum.values for _, spectrum in self._frames], axis=0)
        return Spectra(values, latest.axis, latest.quantity)


def _differs(one: Spectra, other: Spectra) -> bool:
    if one.axis != other.axis or one.quantity != other.quantity:
        return True
    change = (one.values - other.values)[0]
    change = change[np.isfinite(change)]
    limits = np.maximum(CHANGE_OVER_NOISE * local_noise(change), LEAST_CHANGE)
    return bool(np.sum((change / limits) ** 2) >= len(change))
