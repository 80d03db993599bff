"""Scores and intervals for the spectra that a carried model is meant for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.charts import Exhibit, Table, with_unit
from analysis.domain import Distances
from analysis.evaluation import Evaluation
from analysis.intervals import Intervals
from analysis.metrics import score
from analysis.model import Model
from analysis.pipeline import apply_all
from analysis.spectra import Floats, Mask, Spectra
from analysis.transfer.soils import FEWEST_SOILS, Soils

GAIN_TITLE = "What the transfer gains"
UNCHECKED = "The carried model has not been checked on soils scanned this way."
GUESSING = "On scans of this kind, the carried model does no better than guessing the mean."


@dataclass(frozen=True)
class Reading:
    """What a model makes of spectra on its own axis."""

    values: Floats
    distances: Distances


def read(model: Model, spectra: Spectra) -> Reading:
    raw = apply_all(model.front, spectra)
    whole, treated = model.pipeline.treat(raw)
    return Reading(model.pipeline.predict_treated(treated), model.domain.distances(raw, whole))


def evaluation_of(soils: Soils, is_test: Mask, final: Reading, unseen: Floats) -> Evaluation:
    return Evaluation(
        sample_ids=tuple(soils.sample_ids.tolist()),
        y=soils.y,
        is_test=is_test,
        predicted=np.where(is_test, unseen, final.values),
        held_out=np.where(is_test, np.nan, unseen),
        places=final.distances.places,
        t2_ratio=final.distances.t2_ratio,
        q_ratio=final.distances.q_ratio,
        summary="",
    )


def rescored(model: Model, scored: Evaluation, without_transfer: Floats) -> Model:
    """With the scores and intervals of `scored`, less its rows that have no error.

    The model's other calibration samples stay listed, with no predictions, so that nothing later takes them
    for new samples.
    """
    old = model.evaluation
    rows = np.isfinite(scored.unseen - scored.y)
    others = ~old.is_test & ~np.isin(old.sample_ids, np.array(scored.sample_ids)[rows])
    blank = np.full(len(others), np.nan)
    old = replace(old, predicted=blank, held_out=blank)
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(scored, name)[rows], getattr(old, name)[others]])
        for name in ("y", "is_test", "predicted", "held_out", "places", "t2_ratio", "q_ratio")
    }
    ids = np.array(scored.sample_ids)[rows].tolist() + np.array(old.sample_ids)[others].tolist()
    compared = rows & np.isfinite(without_transfer) & (scored.is_test | ~scored.is_test.any())
    scores = {
        name: score(scored.y[compared], values[compared])
        for name, values in (("Without the transfer", without_transfer), ("With it", scored.unseen))
    }
    table = Table(
        with_unit(GAIN_TITLE, model.unit),
        ("Model", "n", "RMSE", "R²", "Bias"),
        tuple((name, found.n, found.rmse, found.r2, found.bias) for name, found in scores.items()),
        "On the same samples, scanned the new way. None helped to make the transfer that predicts it.",
    )
    before, after = (found.rmse or 0 for found in scores.values())
    notes = ("The transfer does not lower the error. Keep using the original model.",) * (after >= before)
    evaluation = Evaluation(
        sample_ids=tuple(ids),
        summary=old.summary,
        exhibits=(table,),
        notes=notes,
        components=old.components,
        headline_name=scored.headline_name,
        **arrays,
    )
    novelty = np.maximum(scored.t2_ratio, scored.q_ratio)
    intervals = Intervals.of(scored.y[rows], scored.unseen[rows], novelty[rows], model.pipeline.response)
    caveat = "" if model.caveat in (UNCHECKED, GUESSING) else model.caveat
    if after**2 >= np.mean((scored.y[compared] - old.y.mean()) ** 2):
        caveat = GUESSING
    return replace(model, evaluation=evaluation, intervals=intervals, caveat=caveat)


def unseen_by(parent: Model, soils: Soils, values: Floats, old_values: Floats) -> Floats:
    """`values`, but for the parent's calibration samples, which it fits too well.

    Those get their cross-validation prediction, moved by as much as the new scan moves the final model's.
    """
    found, response = parent.evaluation, parent.pipeline.response
    held_out = dict(zip(found.sample_ids, found.held_out, strict=True))
    own = np.array([held_out.get(name, np.nan) for name in soils.sample_ids])
    moved = response.inverse(response.forward(own) + response.forward(values) - response.forward(old_values))
    intercept, slope = parent.correction or (0, 1)
    return np.where(soils.among(found, test=False), moved, intercept + slope * values)


def old_values_of(parent: Model, soils: Soils) -> Floats:
    values = np.full(len(soils), np.nan)
    if soils.is_paired.any():
        values[soils.is_paired] = read(parent, soils.old.rows(soils.is_paired)).values
    return values


def scored_behind_front(parent: Model, carried: Model, soils: Soils, used: Mask, unseen: Reading) -> Model:
    """For a model that only gained a correction in front.

    The `used` soils made that correction, and `unseen` comes from corrections made without each of them.
    """
    old_values = old_values_of(parent, soils)
    untreated = read(parent, soils.new).values
    values = unseen_by(parent, soils, unseen.values, old_values)
    has_error = np.isfinite(values - soils.y)
    if has_error.sum() >= FEWEST_SOILS:
        is_test = has_error & ~used & ~soils.among(parent.evaluation, test=False)
        final = Reading(read(carried, soils.new).values, unseen.distances)
        scored = evaluation_of(soils, is_test & (is_test.sum() >= FEWEST_SOILS), final, values)
        return rescored(carried, scored, unseen_by(parent, soils, untreated, old_values))
    if (paired := np.isfinite(unseen.values - old_values)).sum() >= FEWEST_SOILS:
        return _estimated(carried, old_values[paired], unseen.values[paired], untreated[paired])
    evaluation = replace(parent.evaluation, headline_name="Before the transfer", notes=(UNCHECKED,))
    return replace(carried, evaluation=evaluation, caveat=UNCHECKED)


def _estimated(carried: Model, old: Floats, corrected: Floats, untreated: Floats) -> Model:
    """With no lab values: each of the model's own errors, plus one of the differences between the scans."""
    found, response = carried.evaluation, carried.pipeline.response

    def moved(values: Floats, new: Floats) -> Floats:
        shifts = response.forward(new) - response.forward(old)
        return response.inverse(response.forward(values) + np.resize(shifts, len(values)))

    scored = replace(
        found,
        predicted=moved(found.predicted, corrected),
        held_out=moved(found.held_out, corrected),
        headline_name="Estimate",
    )
    model = rescored(carried, scored, moved(found.unseen, untreated))
    note = (
        f"The scores are an estimate: the original errors, plus the differences between the two scans of "
        f"{len(old)} samples. Lab values for {FEWEST_SOILS} samples scanned the new way would measure them."
    )
    return replace(model, evaluation=replace(model.evaluation, notes=(*model.evaluation.notes, note)))


def described(model: Model, how: str, *exhibits: Exhibit) -> Model:
    """Says how it was carried. The same words or title from an earlier time are replaced."""
    found, titles = model.evaluation, {exhibit.title for exhibit in exhibits}
    summary = f"{found.summary.removesuffix(how).rstrip('. ')}. {how}"
    kept = [exhibit for exhibit in found.exhibits if exhibit.title not in titles]
    return replace(model, evaluation=replace(found, summary=summary, exhibits=(*kept, *exhibits)))
