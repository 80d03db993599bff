"""Fits a recipe and scores it. Whatever is learned is learned again in every fold that scores it."""

from dataclasses import replace

import numpy as np

from analysis.dataset import Dataset, split
from analysis.domain import Distances, Domain
from analysis.errors import UserError
from analysis.evaluation import Evaluation
from analysis.gaps import LARGEST_GAP_FRACTION, bridged
from analysis.intervals import Intervals
from analysis.model import Model
from analysis.pipeline import Pipeline, apply_all, fit_pipeline, leading_row_steps, needed_bands
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.steps import RowStep, Transform
from analysis.training import Training

FEWEST_SAMPLES = 5
FEWEST_GROUPS = 3
MOST_LABELS_LEFT_OUT = 30
# Shuffled reference values seldom reach this, so below it no result is "ok".
GUESSING_R2 = 0.05


def usable_spectra(dataset: Dataset, recipe: Recipe) -> Spectra:
    """The bands that the recipe reads, in float64, with small gaps bridged."""
    spectra, missing = bridged(needed_bands(dataset.spectra, recipe.steps).in_float64())
    if missing.max() > LARGEST_GAP_FRACTION:
        raise UserError(
            f"Sample {dataset.sample_ids[missing.argmax()]} lacks {missing.max():.0%} of its bands. "
            "Exclude it, or narrow the range."
        )
    return spectra


def calibrate(recipe: Recipe, dataset: Dataset, progress: Progress = SILENT) -> Model:
    progress(0, "Preparing the spectra")
    raw = replace(dataset, spectra=usable_spectra(dataset, recipe)).training(recipe)
    leading = leading_row_steps(recipe.steps)
    rest = recipe.changed(steps=recipe.steps[len(leading) :])
    everyone = raw.with_spectra(apply_all(leading, raw.spectra))
    calibrating, is_test = split(dataset, recipe, everyone.spectra, progress.part(0, 0.05, "Splitting"))
    notes, labels = dataset.notes, _labels(dataset, recipe)
    if not (used := calibrating | is_test).all():
        notes += (f"{np.count_nonzero(~used)} samples are on neither side of the split, and were left out.",)
        raw, everyone, is_test, labels = raw.rows(used), everyone.rows(used), is_test[used], labels[used]
    training = everyone.rows(~is_test) if is_test.any() else everyone
    _check(training, dataset, recipe)

    scores_itself = recipe.regressor.scores_itself and all(isinstance(step, RowStep) for step in rest.steps)
    folds = training.folds()
    label_folds = _label_folds(labels, everyone.groups)
    fit_counts = np.cumsum([1, 0 if scores_itself else folds.max() + 1, label_folds.max() + 1])
    ends = 0.05 + 0.9 * fit_counts / fit_counts[-1]

    pipeline, fit = fit_pipeline(rest, training, progress.part(0.05, ends[0], "Fitting"))
    held_out = np.full(len(everyone), np.nan)
    fold_transforms: list[tuple[Transform, ...]] = []
    if scores_itself and fit.held_out is not None:
        held_out[~is_test] = pipeline.response.inverse(fit.held_out)
    else:
        part = progress.part(ends[0], ends[1], "Cross-validating")
        held_out[~is_test], fold_transforms = cross_validate(rest, training, folds, part)
    label_held_out = None
    if label_folds.max() > 0:
        part = progress.part(ends[1], ends[2], f"Leaving out each {recipe.report_by}")
        label_held_out = cross_validate(rest, everyone, label_folds, part)[0]
    if np.isnan(held_out).all():
        raise UserError("No sample could be predicted from the others. Are the spectra flat?")

    progress(0.95, "Finding the model's limits")
    whole, treated = pipeline.treat(everyone.spectra)
    predicted = np.empty(len(everyone))
    to_predict = np.ones_like(is_test) if fit.fitted is None else is_test
    if fit.fitted is not None:
        predicted[~is_test] = pipeline.response.inverse(fit.fitted)
    if to_predict.any():
        predicted[to_predict] = pipeline.predict_treated(treated.rows(to_predict))
    domain, distances = _domain(raw, whole, is_test)
    assert everyone.sample_ids is not None
    evaluation = Evaluation(
        sample_ids=tuple(everyone.sample_ids.tolist()),
        y=everyone.y,
        is_test=is_test,
        predicted=predicted,
        held_out=held_out,
        places=distances.places,
        t2_ratio=distances.t2_ratio,
        q_ratio=distances.q_ratio,
        summary=fit.summary,
        exhibits=(*fit.exhibits, *_step_exhibits(pipeline, fold_transforms)),
        notes=notes,
        components=fit.components,
        report_by=recipe.report_by if any(labels) else "",
        labels=tuple(labels.tolist()) if any(labels) else (),
        label_held_out=label_held_out,
    )
    return Model(
        property=dataset.property,
        unit=dataset.unit,
        axis=raw.spectra.axis,
        quantity=raw.spectra.quantity,
        pipeline=pipeline.preceded_by(leading),
        domain=domain,
        intervals=Intervals.of(everyone.y, held_out, distances.novelty, pipeline.response),
        evaluation=evaluation,
        recipe_toml=recipe.to_toml(),
        conditions=dataset.conditions,
        caveat=_caveat(evaluation, dataset.property),
    )


def cross_validate(
    recipe: Recipe, training: Training, folds: Ints, progress: Progress
) -> tuple[Floats, list[tuple[Transform, ...]]]:
    """Each sample's prediction from the other folds, and each fold's fitted steps."""
    predictions, transforms = np.empty(len(training)), []
    count = folds.max() + 1
    for fold in range(count):
        part = progress.part(fold / count, (fold + 1) / count)
        part(0)
        pipeline, _ = fit_pipeline(recipe, training.rows(folds != fold), part, scored=False)
        predictions[folds == fold] = pipeline.predict(training.spectra.rows(folds == fold))
        transforms.append(pipeline.transforms)
    return predictions, transforms


def _caveat(evaluation: Evaluation, property_name: str) -> str:
    r2 = evaluation.cross_validation.r2
    if r2 is None or r2 >= GUESSING_R2:
        return ""
    return f"This model cannot predict {property_name}: it does no better than guessing the mean."


def _domain(raw: Training, whole: Spectra, is_test: Mask) -> tuple[Domain, Distances]:
    """The calibration's domain, and each sample's distances as if it were new, like its error."""
    if not is_test.any():
        return Domain.with_own_distances(raw, whole)
    domain, own = Domain.with_own_distances(raw.rows(~is_test), whole.rows(~is_test))
    distances = domain.distances(raw.spectra, whole)
    distances.t2_ratio[~is_test], distances.q_ratio[~is_test] = own.t2_ratio, own.q_ratio
    return domain, distances


def _check(training: Training, dataset: Dataset, recipe: Recipe) -> None:
    if len(training) < FEWEST_SAMPLES:
        raise UserError(
            f"A calibration needs at least {FEWEST_SAMPLES} samples with a scan and a value of "
            f"{dataset.property}, outside the test set. There are {len(training)}."
        )
    if (count := len(np.unique(training.groups))) < FEWEST_GROUPS:
        raise UserError(
            f"Cross-validation needs {FEWEST_GROUPS} values of {recipe.group_by!r}, and has {count}."
        )
    if np.ptp(training.y) == 0:
        raise UserError(
            f"{dataset.property} is {training.y[0]:g} in every sample, so there is nothing to learn."
        )


def _labels(dataset: Dataset, recipe: Recipe) -> np.ndarray:
    """A built-in recipe may score by a field that this project lacks, which does no harm."""
    has_field = recipe.report_by.casefold() in map(str.casefold, dataset.fields)
    return np.array(dataset.column(recipe.report_by) if has_field else [""] * len(dataset))


def _label_folds(labels: np.ndarray, groups: Ints) -> Ints:
    """A fold for each label, or -1 throughout where leaving one out makes no sense."""
    names, folds, counts = np.unique(labels, return_inverse=True, return_counts=True)
    splits_a_group = len(set(zip(groups.tolist(), folds.tolist(), strict=True))) > len(np.unique(groups))
    if (
        not 2 <= len(names) <= MOST_LABELS_LEFT_OUT
        or len(labels) - counts.max() < FEWEST_SAMPLES
        or splits_a_group
    ):
        return np.full(len(labels), -1)
    return folds


def _step_exhibits(pipeline: Pipeline, fold_transforms: list[tuple[Transform, ...]]) -> list:
    exhibits: list = []
    for index, transform in enumerate(pipeline.transforms):
        exhibits += transform.exhibits()
        if fold_transforms:
            exhibits += transform.exhibits_across_folds([fold[index] for fold in fold_transforms])
    return exhibits
