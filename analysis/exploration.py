"""Looking at spectra before calibrating: each step's effect, peak areas, and principal components."""

from collections.abc import Sequence

import numpy as np

from analysis.charts import Chart, Exhibit, Series, Table
from analysis.errors import UserError
from analysis.gaps import bridged, without_empty_ends
from analysis.pca import Pca, q_limit
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Spectra
from analysis.steps import RowStep, Step
from analysis.training import Training

CONFIDENCE = 0.99
MOST_COMPONENTS = 20
LOADINGS_SHOWN = 3
# T² and Q are taken on the components that explain this much.
EXPLAINED = 0.99


def after_steps(spectra: Spectra, steps: Sequence[Step], progress: Progress = SILENT) -> Spectra:
    """Only for looking at: the steps learn from all the spectra. None of them may be supervised."""
    spectra = bridged(without_empty_ends(spectra).in_float64())[0]
    for index, step in enumerate(steps):
        progress(index / len(steps))
        if len(spectra) < 2 and not isinstance(step, RowStep):
            raise UserError(f"{step.title} needs at least two samples.")
        training = Training(spectra, np.zeros(len(spectra)), np.arange(len(spectra)))
        spectra = step.fit(training, SILENT).apply(spectra)
    return spectra


def peak_exhibits(
    areas: Spectra, sample_ids: tuple[str, ...], y: Floats, y_label: str
) -> tuple[Exhibit, ...]:
    names = [f"{centre:g} {areas.axis.unit.symbol}" for centre in areas.axis.positions]
    series = tuple(
        Series(name, y, column, "points", sample_ids)
        for name, column in zip(names, areas.values.T, strict=True)
    )
    rows = tuple((name, *values) for name, values in zip(sample_ids, areas.values.tolist(), strict=True))
    table = Table("Peak areas of each sample", ("sample_id", *names), rows)
    return (Chart("Peak areas", y_label, "Area", series), table) if np.isfinite(y).any() else (table,)


def pca_charts(
    spectra: Spectra, sample_ids: tuple[str, ...], pair: tuple[int, int] = (1, 2)
) -> tuple[Chart, ...]:
    """Scores on a `pair` of components, T² against Q, loadings, and the scree plot."""
    if len(spectra) < 4:
        raise UserError("Principal components need at least four samples with scans.")
    pca = Pca.of(spectra.values, min(MOST_COMPONENTS, len(spectra) - 2))
    count = len(pca.variances)
    across, up = (min(number, count) - 1 for number in pair)
    scores = pca.scores(spectra.values)
    names = [f"PC {index + 1} ({share:.1%})" for index, share in enumerate(pca.shares)]
    used = pca.first(max(1, min(int(np.searchsorted(pca.shares.cumsum(), EXPLAINED)) + 1, len(spectra) // 4)))
    t2, q = used.distances(spectra.values)
    shown = sorted({*range(min(LOADINGS_SHOWN, count)), across, up})
    loadings = tuple(
        Series(f"PC {index + 1}", spectra.axis.positions, pca.loadings[index]) for index in shown
    )
    return (
        Chart(
            "Scores",
            names[across],
            names[up],
            (Series("Samples", scores[:, across], scores[:, up], "points", sample_ids),),
        ),
        Chart(
            f"T² against Q, on {len(used.variances)} components",
            "Hotelling's T²",
            "Q residual",
            (Series("Samples", t2, q, "points", sample_ids),),
            (("99 %", used.t2_limit(CONFIDENCE, is_new=False)),),
            (("99 %", q_limit(q, CONFIDENCE)),),
        ),
        Chart("Loadings", spectra.axis.unit.label, "Loading", loadings),
        *pca.exhibits(),
    )
