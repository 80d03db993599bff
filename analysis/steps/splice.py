from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.errors import UserError
from analysis.spectra import Spectra
from analysis.steps import RowStep


class Splice(RowStep, kind="splice"):
    """Remove the jumps where one detector takes over from another.

    The second detector stays as it is, since on a field spectrometer it is the steadiest. Each other one is
    shifted to continue the straight line through its neighbour's nearest bands.
    """

    title = "Splice correction"
    is_linear: ClassVar[bool] = True

    first_join: float | None = Field(
        None, gt=0, title="First join", description="A detector's last band. Empty uses the files' joins."
    )
    second_join: float | None = Field(None, gt=0, title="Second join")
    bands: int = Field(10, ge=2, le=200, title="Bands", description="How many the line is fitted to.")

    def apply(self, spectra: Spectra) -> Spectra:
        axis = spectra.axis
        joins = [join for join in (self.first_join, self.second_join) if join] or axis.joins
        if not joins:
            raise UserError(
                "These spectra do not say where their detectors join. Type the joins in the step."
            )
        order = np.argsort(axis.positions)
        cuts = np.searchsorted(axis.positions[order], sorted(joins), side="right")
        detectors = [part for part in np.split(order, cuts) if len(part)]
        if len(detectors) < 2:
            raise UserError(f"No join lies inside {axis}. Put the splice correction before the range.")
        values = np.array(spectra.values, dtype=np.float64)
        # Each pair is ordered outwards from the join: the detector that stays, and the one that moves.
        pairs = [(detectors[1], detectors[0][::-1])]
        pairs += [(detectors[at - 1][::-1], detectors[at]) for at in range(2, len(detectors))]
        for fixed, moved in pairs:
            near = fixed[: self.bands]
            distances = axis.positions[near] - axis.positions[moved[0]]
            weights = np.linalg.pinv(np.vander(distances, min(2, len(near))))[-1]
            values[:, moved] += (values[:, near] @ weights - values[:, moved[0]])[:, None]
        return Spectra(values, axis, spectra.quantity)
