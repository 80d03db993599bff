import numpy as np

from analysis.spectra import Spectra
from analysis.steps import RowStep, nonzero


class Snv(RowStep, kind="snv"):
    """Standard normal variate: give each spectrum a mean of 0 and a standard deviation of 1."""

    title = "SNV"

    def apply(self, spectra: Spectra) -> Spectra:
        values = spectra.values - spectra.values.mean(axis=1, keepdims=True)
        values /= nonzero(np.sqrt(np.vecdot(values, values) / max(values.shape[1] - 1, 1)))[:, None]
        return spectra.treated(values)
