"""What a local model can tell about one spectrum's neighbourhood."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.charts import Table, with_unit
from analysis.gaps import LARGEST_GAP_FRACTION
from analysis.local.predictor import LocalPredictor, Neighbours
from analysis.model import Model
from analysis.spectra import Spectra


@dataclass(frozen=True)
class NeighbourReport:
    """Spectra are pre-treated, as the model compares them. Values are in the property's unit."""

    spectrum: Spectra
    neighbours: Neighbours
    table: Table
    text: str


def has_neighbours(model: Model) -> bool:
    return isinstance(model.pipeline.predictor, LocalPredictor)


def neighbour_report(model: Model, spectrum: Spectra) -> NeighbourReport | None:
    """Of a local model. A flat or empty spectrum has none."""
    predictor, response = model.pipeline.predictor, model.pipeline.response
    assert isinstance(predictor, LocalPredictor)
    raw, missing = model.conform(spectrum.rows([0]))
    treated = model.pipeline.treat(raw)[1]
    if missing[0] > LARGEST_GAP_FRACTION or not (found := predictor.neighbours(treated)):
        return None
    found = replace(found, values=response.inverse(found.values))
    names = [
        name + " (spiked)" * bool(spiked) for name, spiked in zip(found.sample_ids, found.spiked, strict=True)
    ]
    table = Table(
        "Neighbours",
        ("Sample", with_unit(model.property, model.unit), f"Distance ({predictor.options.dissimilarity})"),
        tuple(zip(names, found.values.tolist(), found.distances.tolist(), strict=True)),
    )

    def amount(value: float) -> str:
        return f"{value:.3g} {model.unit}".strip()

    text = f"{len(names)} neighbours, from {found.values.min():.3g} to {amount(found.values.max())}."
    checks = predictor.outcomes(treated, validate_nearest=True, cross_validate=True)
    if np.isfinite(nearest := response.inverse(checks.nearest_predictions)[0, 0]):
        text += (
            f" The nearest has {amount(found.values[0])}, and the others predict {amount(nearest)} for it."
        )
    if np.isfinite(error := checks.local_rmsecv[0, 0]):
        on_scale = amount(error) if response.name == "plain" else f"{error:.3g} on the {response.name} scale"
        text += f" Cross-validation among them: RMSE {on_scale}."
    return NeighbourReport(treated, found, table, text)
