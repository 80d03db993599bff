from typing import ClassVar

from analysis.spectra import Spectra
from analysis.steps import RowStep


class Even(RowStep, kind="even"):
    """Resample to evenly spaced bands, keeping their number and the two ends."""

    title = "Even spacing"
    is_linear: ClassVar[bool] = True

    def apply(self, spectra: Spectra) -> Spectra:
        return spectra if spectra.axis.is_even else spectra.on_axis(spectra.axis.evened())
