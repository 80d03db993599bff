"""Correction by an internal soil standard (Ben-Dor, Ong and Lau 2015)."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.charts import Chart, Series
from analysis.errors import UserError
from analysis.model import Model
from analysis.spectra import Floats, Quantity, Spectra
from analysis.steps import Transform
from analysis.transfer.scoring import described, read, scored_behind_front
from analysis.transfer.soils import Soils

# Two scans of one material on working instruments differ by far less.
LARGEST_TYPICAL_FACTOR = 2.0
LARGEST_FACTOR = 10.0


@dataclass(frozen=True, eq=False)
class StandardCorrection(Transform, kind="fitted-soil-standard"):
    """Multiplies reflectance by `factors`, which is to subtract their logarithm from absorbance."""

    is_linear = True

    benchmark: Spectra
    factors: Floats

    def apply(self, spectra: Spectra) -> Spectra:
        if spectra.quantity is Quantity.ABSORBANCE:
            return replace(spectra, values=spectra.values - np.log10(self.factors))
        return replace(spectra, values=spectra.values * self.factors)


def present_correction(model: Model) -> StandardCorrection | None:
    return model.front[0] if model.front and isinstance(model.front[0], StandardCorrection) else None


def _correction(benchmark: Spectra, measured: Spectra) -> StandardCorrection:
    goal, found = (each.as_quantity(Quantity.ABSORBANCE).values[0] for each in (benchmark, measured))
    logs = found - goal
    if (typical := 10 ** np.median(np.abs(logs))) > LARGEST_TYPICAL_FACTOR:
        raise UserError(
            f"The standard's scan and its benchmark differ by a factor of {typical:.3g}. "
            "Are they the same material?"
        )
    if np.abs(logs).max() > np.log10(LARGEST_FACTOR):
        place = f"{measured.axis.positions[np.abs(logs).argmax()]:.5g} {measured.axis.unit.symbol}"
        raise UserError(
            f"At {place} the standard's scan and its benchmark differ more than {LARGEST_FACTOR:g}-fold, "
            "which is noise. Scan the standard again, or calibrate on a narrower range."
        )
    return StandardCorrection(benchmark, 10**logs)


def correct_by_standard(model: Model, benchmark: Spectra, measured: Spectra, soils: Soils | None) -> Model:
    """An earlier correction by a standard is replaced.

    `soils` is None where the correction only restores the state that the model's scores were found in.
    """
    correction = _correction(benchmark, measured)
    model = replace(model, front=model.front[1:]) if present_correction(model) else model
    carried = replace(model, front=(correction, *model.front))
    if soils is not None:
        unseen = read(carried, soils.new)
        carried = scored_behind_front(model, carried, soils, np.zeros(len(soils), dtype=bool), unseen)
    chart = Chart(
        "Correction by the soil standard",
        measured.axis.unit.label,
        "Benchmark over measured",
        (Series("Factor", measured.axis.positions, correction.factors),),
        y_marks=(("", 1.0),),
    )
    return described(carried, "Corrected by a soil standard.", chart)
