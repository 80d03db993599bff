"""What the automatic model chose and how good it is, in words, a table and a chart."""

import numpy as np

from analysis.auto.blend import Blend
from analysis.auto.scoring import HeldOut
from analysis.charts import Chart, Exhibit, Series, Table
from analysis.evaluation import USELESS_R2
from analysis.metrics import score
from analysis.spectra import Axis, Floats

# Closer than this, two errors are called the same.
SAME_FRACTION = 0.03
ROUGH_R2 = 0.6


def band_weights(blend: Blend) -> Floats:
    """How much each bin counts in judging spectra alike, relative to the mean bin."""
    bins = blend.centres.shape[1]
    total = np.zeros(bins)
    for member in blend.members:
        reach = np.hstack([view.treatment.filter_matrix(bins) ** 2 for view in member.metric.views])
        reach /= reach.sum(axis=0)
        weights = reach @ member.metric.scales**2 / np.maximum(reach.sum(axis=1), reach.sum(axis=1).mean())
        total += member.share * weights / weights.mean()
    return total


def _leading_positions(blend: Blend, axis: Axis) -> str:
    weights, positions = band_weights(blend), blend.binning.average(axis.positions)
    leading: list[float] = []
    for at in np.argsort(-weights):
        is_apart = all(abs(positions[at] - other) > (axis.high - axis.low) / 15 for other in leading)
        if len(leading) < 3 and weights[at] > 1.5 and is_apart:
            leading.append(positions[at])
    if not leading:
        return "on the whole spectrum about equally"
    return f"most on the bands near {', '.join(f'{at:.0f}' for at in sorted(leading))} {axis.unit.symbol}"


def summary(blend: Blend, axis: Axis, y: Floats, held_out: HeldOut) -> str:
    own, plain = score(y, held_out.auto), score(y, held_out.plsr)
    both = f"R² {own.r2 or 0:.2f}, against {plain.r2 or 0:.2f} for plain PLSR"
    if (own.r2 or 0) < USELESS_R2:
        return f"This property cannot be predicted from these spectra: in cross-validation, {both}"
    change = (own.rmse or 0) / plain.rmse - 1 if plain.rmse else 0
    error = f"{abs(change):.0%} {'lower' if change < 0 else 'higher'} than"
    sentences = [
        f"A blend of {len(blend.members)} curved models"
        + " and PLSR" * (blend.line.trust > 0.1)
        + f", which relies {_leading_positions(blend, axis)}",
        f"Its cross-validated error is {'about the same as' if abs(change) < SAME_FRACTION else error} "
        f"PLSR's ({both})",
    ]
    if dropped := np.count_nonzero(~blend.binning.kept) * blend.binning.width:
        sentences.insert(1, f"It leaves out about {dropped} noisy bands")
    if (own.r2 or 0) < ROUGH_R2:
        sentences.append("That is only good enough to tell high from low")
    return ". ".join(sentences)


def exhibits(blend: Blend, axis: Axis, y: Floats, held_out: HeldOut) -> tuple[Exhibit, ...]:
    scores = {"Automatic": score(y, held_out.auto), "Plain PLSR": score(y, held_out.plsr)}
    members = tuple(
        (
            ", ".join(dict.fromkeys(str(view.treatment) for view in member.metric.views)),
            "square root" if member.warp.is_root else "plain",
            round(100 * member.share),
        )
        for member in blend.members
    )
    return (
        Table(
            "Beside plain PLSR",
            ("Model", "n", "RMSECV", "R²", "Bias", "RPIQ"),
            tuple((name, s.n, s.rmse, s.r2, s.bias, s.rpiq) for name, s in scores.items()),
            "On the same folds, with every choice made without the samples that score it. A recipe with a "
            "log or square-root response is compared on that scale.",
        ),
        Chart(
            "Bands that matter",
            axis.unit.label,
            "Weight (times the mean)",
            (Series("Weight", blend.binning.average(axis.positions), band_weights(blend)),),
            y_marks=(("Mean", 1.0),),
        ),
        Table(
            "Members of the blend",
            ("Pre-treatment", "Scale of the property", "Share (%)"),
            members,
            "Each is a Gaussian process with its own weight for every band.",
        ),
    )
