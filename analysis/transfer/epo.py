"""External parameter orthogonalisation (Roger, Chauchard and Bellon-Maurel 2003; Minasny et al. 2011)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.charts import Chart, Series, with_unit
from analysis.domain import Domain
from analysis.errors import UserError
from analysis.evaluation import Evaluation
from analysis.model import Model
from analysis.pipeline import Pipeline, apply_all, fit_pipeline
from analysis.pls.regressor import LatentRegressor
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.regressors import Fit
from analysis.regressors.plsr import Plsr
from analysis.spectra import Floats, Quantity, Spectra
from analysis.steps import Transform
from analysis.training import Training
from analysis.transfer.scoring import described, evaluation_of, read, rescored
from analysis.transfer.soils import Soils

MOST_DIRECTIONS = 10
MOST_SAMPLES_FOR_CHOICE = 500
MOST_PAIRS = 1000
# More dry soils would crowd the moist ones out of the model's limits.
DRY_FOR_EACH_MOIST = 10


def _additive(spectra: Spectra) -> Spectra:
    """Water adds to absorbance, so spectra that no step has changed are projected as that."""
    return spectra if spectra.quantity is Quantity.TREATED else spectra.as_quantity(Quantity.ABSORBANCE)


@dataclass(frozen=True, eq=False)
class Epo(Transform, kind="fitted-epo"):
    """Removes `directions` around the mean dry spectrum, so that the result still looks like a spectrum."""

    mean: Floats
    directions: Floats

    def apply(self, spectra: Spectra) -> Spectra:
        additive = _additive(spectra)
        values = additive.values - (additive.values - self.mean) @ self.directions.T @ self.directions
        return replace(additive, values=values).as_quantity(spectra.quantity)


def fit_epo(dry: Spectra, moist: Spectra, count: int) -> Epo:
    dry_values = _additive(dry).values[:MOST_PAIRS]
    differences = _additive(moist).values[:MOST_PAIRS] - dry_values
    _, sizes, directions = np.linalg.svd(differences, full_matrices=False)
    if not sizes.any():
        raise UserError("The moist and the dry scans are the very same, so there is nothing to remove.")
    count = min(count, int((sizes > 1e-8 * sizes[0]).sum()), len(dry.axis) - 1)
    return Epo(dry_values.mean(axis=0), directions[:count].copy())


@dataclass(frozen=True)
class _Data:
    """The dry calibration set with the names of its groups, and the moist soils."""

    recipe: Recipe
    training: Training
    groups: NDArray[np.str_]
    soils: Soils

    def without(self, groups: NDArray[np.str_]) -> "_Data":
        kept = ~np.isin(self.groups, groups)
        soils = self.soils.rows(~np.isin(self.soils.groups, groups))
        return _Data(self.recipe, self.training.rows(kept), self.groups[kept], soils)

    def treated(self) -> tuple[list[Transform], "_Data"]:
        """Fits the steps that keep the spectrum whole. The recipe that is left has the others."""
        transforms, training, soils = [], self.training, self.soils
        for step in self.recipe.steps:
            if step.reduces:
                break
            transforms.append(transform := step.fit(training, SILENT))
            training = training.with_spectra(transform.apply(training.spectra))
            soils = replace(soils, new=transform.apply(soils.new), old=transform.apply(soils.old))
        recipe = self.recipe.changed(steps=self.recipe.steps[len(transforms) :])
        return transforms, _Data(recipe, training, self.groups, soils)

    def epo(self, count: int) -> Epo:
        pairs = self.soils.rows(self.soils.is_paired)
        return fit_epo(pairs.old, pairs.new, count)

    def refit(self, epo: Epo, progress: Progress) -> tuple[Pipeline, Fit]:
        projected = self.training.with_spectra(epo.apply(self.training.spectra))
        pipeline, fit = fit_pipeline(self.recipe, projected, progress, scored=False)
        return pipeline.preceded_by([epo]), fit


def _errors_by_count(data: _Data, progress: Progress) -> Floats:
    """RMSE with 1, 2, ... directions removed, on moist soils that are in neither the pairs nor the fit."""
    recipe, soils = data.recipe, data.soils
    # Fifty fits of a slow regressor or a band selection would take too long, so PLSR stands in for those.
    regressor = recipe.regressor if isinstance(recipe.regressor, LatentRegressor) else Plsr()
    some = np.random.default_rng(recipe.seed).permutation(len(data.training))[:MOST_SAMPLES_FOR_CHOICE]
    quick = _Data(
        recipe.changed(steps=(), regressor=regressor), data.training.rows(some), data.groups[some], soils
    )
    folds = soils.folds(recipe.seed)
    misses = []
    for fold in np.unique(folds[np.isfinite(soils.y)]):
        out = soils.rows((folds == fold) & np.isfinite(soils.y))
        rest = quick.without(soils.groups[folds == fold])
        if not rest.soils.is_paired.any():
            continue
        epo, each_count = rest.epo(MOST_DIRECTIONS), []
        for count in range(1, MOST_DIRECTIONS + 1):
            progress((fold + count / MOST_DIRECTIONS) / (folds.max() + 1))
            pipeline, _ = rest.refit(replace(epo, directions=epo.directions[:count]), SILENT)
            each_count.append(pipeline.predict(out.new) - out.y)
        misses.append(each_count)
    return np.sqrt(np.square(np.hstack(misses)).mean(axis=1)) if misses else np.zeros(1)


@dataclass(frozen=True)
class _Fitted:
    pipeline: Pipeline
    fit: Fit
    count: int
    errors: Floats | None


def _fit(data: _Data, count: int | None, progress: Progress) -> _Fitted:
    transforms, data = data.treated()
    errors = None
    if count is None:
        errors = _errors_by_count(data, progress.part(0, 0.5))
        count = int(errors.argmin()) + 1
    epo = data.epo(count)
    pipeline, fit = data.refit(epo, progress.part(0.5, 1))
    return _Fitted(pipeline.preceded_by(transforms), fit, len(epo.directions), errors)


def carry_to_moist_soil(
    model: Model,
    training: Training,
    groups: NDArray[np.str_],
    soils: Soils,
    count: int | None,
    progress: Progress,
) -> Model:
    """Fits the model's recipe again on its dry `training` set, blind to what water does to a spectrum."""
    recipe, has_value = Recipe.from_toml(model.recipe_toml), np.isfinite(soils.y)
    is_test = soils.kept_for_test(model.evaluation, soils.is_paired, has_value)
    soils.require(soils.is_paired & ~is_test, "samples scanned both dry and moist")
    soils.require(has_value & ~is_test, f"moist samples with a value of {model.property}")
    data = _Data(recipe, training, groups, soils.rows(~is_test))
    folds = np.full(len(soils), -1)
    folds[~is_test] = data.soils.folds(recipe.seed)
    steps = folds.max() + 2

    final = _fit(data, count, progress.part(0, 1 / steps))
    carried = _with_limits(replace(model, pipeline=final.pipeline, correction=None), data, final.fit)
    reading = read(carried, soils.new)
    unseen = reading.values.copy()
    for fold in range(steps - 1):
        out = folds == fold
        part = progress.part((fold + 1) / steps, (fold + 2) / steps)
        unseen[out] = _fit(data.without(soils.groups[out]), count, part).pipeline.predict(soils.new.rows(out))
    scored = evaluation_of(soils, is_test, reading, unseen)
    carried = rescored(carried, scored, read(model, soils.new).values)

    charts = []
    if final.errors is not None:
        charts.append(
            Chart(
                "Choice of moisture directions",
                "Directions removed",
                with_unit("RMSE on moist soil", model.unit),
                (Series("Cross-validation", np.arange(1.0, len(final.errors) + 1), final.errors),),
                x_marks=(("chosen", final.count),),
                caption="This error guided the choice, so it is not the model's accuracy.",
            )
        )
    how = (
        f"Refitted without {final.count} direction{'s' * (final.count > 1)} of moisture, "
        f"from {data.soils.is_paired.sum()} pairs of scans."
    )
    if model.correction:
        how += " The earlier bias or slope correction no longer applies."
    return described(carried, how, *charts)


def _with_limits(model: Model, data: _Data, fit: Fit) -> Model:
    """Limits that take in dry soils and ones as moist as those seen, and the dry soils' places."""
    dry, soils = data.training, data.soils
    some = np.random.default_rng(dry.seed).permutation(len(dry))[: DRY_FOR_EACH_MOIST * len(soils)]
    some = np.union1d(some, [dry.y.argmin(), dry.y.argmax()])
    both = Training(
        replace(dry.spectra, values=np.vstack([dry.spectra.values[some], soils.new.values])),
        np.concatenate([dry.y[some], np.full(len(soils), np.median(dry.y))]),
        np.unique(np.concatenate([data.groups[some], soils.groups]), return_inverse=True)[1],
        seed=dry.seed,
    )
    whole_steps = model.pipeline.transforms[: model.pipeline.whole_count]
    domain = Domain.of(both, apply_all(whole_steps, both.spectra))
    distances = domain.distances(dry.spectra, apply_all(whole_steps, dry.spectra))
    assert dry.sample_ids is not None
    blank = np.full(len(dry), np.nan)
    evaluation = Evaluation(
        sample_ids=tuple(dry.sample_ids.tolist()),
        y=dry.y,
        is_test=np.zeros(len(dry), dtype=bool),
        predicted=blank,
        held_out=blank,
        places=distances.places,
        t2_ratio=distances.t2_ratio,
        q_ratio=distances.q_ratio,
        summary=fit.summary,
        components=fit.components,
    )
    return replace(model, domain=domain, evaluation=evaluation)
