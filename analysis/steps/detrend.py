from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.spectra import Spectra
from analysis.steps import RowStep


class Detrend(RowStep, kind="detrend"):
    """Subtract a polynomial baseline from each spectrum. After SNV, this is SNV-detrend."""

    title = "Detrend"
    is_linear: ClassVar[bool] = True

    order: int = Field(2, ge=0, le=6, title="Polynomial order")

    def apply(self, spectra: Spectra) -> Spectra:
        axis = spectra.axis
        places = (2 * axis.positions - axis.low - axis.high) / (axis.high - axis.low or 1.0)
        basis = np.linalg.qr(np.vander(places, self.order + 1))[0]
        return spectra.treated(spectra.values - spectra.values @ basis @ basis.T)
