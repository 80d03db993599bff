"""A recipe's steps, response transform and regressor, fitted together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.errors import UserError
from analysis.frozen import Frozen
from analysis.gaps import without_empty_ends
from analysis.progress import Progress
from analysis.recipe import Recipe
from analysis.regressors import Fit, Predictor
from analysis.spectra import Floats, Spectra
from analysis.steps import RowStep, Step, Transform
from analysis.steps.absorbance import Absorbance
from analysis.steps.range import Range
from analysis.training import Training

# exp() of more than this is a nonsense value anyway, and soon overflows.
LARGEST_EXPONENT = 80.0


@dataclass(frozen=True)
class Response(Frozen, kind="response"):
    """The scale on which a property is fitted: "plain", "log" or "sqrt"."""

    name: str = "plain"
    offset: float = 0.0

    @classmethod
    def of(cls, name: str, y: Floats) -> Self:
        if name != "plain" and y.min() < 0:
            raise UserError(f"A {name} response needs values of zero or more, but one is {y.min():g}.")
        # Zero has no logarithm, so a series that starts at zero is shifted by half its smallest step.
        return cls(name, float(y[y > 0].min()) / 2 if name == "log" and y.min() == 0 and y.any() else 0.0)

    def forward(self, y: Floats) -> Floats:
        if self.name == "log":
            return np.log(np.maximum(y + self.offset, np.exp(-LARGEST_EXPONENT)))
        return np.sqrt(np.maximum(y, 0)) if self.name == "sqrt" else y

    def inverse(self, fitted: Floats) -> Floats:
        if self.name == "log":
            return np.exp(np.minimum(fitted, LARGEST_EXPONENT)) - self.offset
        return np.maximum(fitted, 0) ** 2 if self.name == "sqrt" else fitted


def apply_all(transforms: Sequence[Transform], spectra: Spectra) -> Spectra:
    for transform in transforms:
        spectra = transform.apply(spectra)
    return spectra


def needed_bands(spectra: Spectra, steps: Sequence[Step]) -> Spectra:
    """Only the bands that the steps read, so that a model asks no more of later spectra than it must."""
    for step in steps:
        if isinstance(step, Range):
            spectra = step.apply(spectra)
        elif not isinstance(step, Absorbance):
            break
    return without_empty_ends(spectra)


def leading_row_steps(steps: Sequence[Step]) -> tuple[RowStep, ...]:
    """The steps that can be applied once, before any split, because they learn nothing."""
    leading = []
    for step in steps:
        if not isinstance(step, RowStep) or step.reduces:
            break
        leading.append(step)
    return tuple(leading)


@dataclass(frozen=True, eq=False)
class Pipeline(Frozen, kind="pipeline"):
    transforms: tuple[Transform, ...]
    # How many transforms come before the first that throws part of the spectrum away.
    whole_count: int
    response: Response
    predictor: Predictor

    def treat(self, spectra: Spectra) -> tuple[Spectra, Spectra]:
        """The last whole spectra, on which outliers are judged, and what the predictor takes."""
        whole = apply_all(self.transforms[: self.whole_count], spectra)
        return whole, apply_all(self.transforms[self.whole_count :], whole)

    def predict_treated(self, treated: Spectra) -> Floats:
        return self.response.inverse(self.predictor.predict(treated))

    def predict(self, spectra: Spectra) -> Floats:
        return self.predict_treated(self.treat(spectra)[1])

    def preceded_by(self, steps: Sequence[Transform]) -> Self:
        return replace(self, transforms=(*steps, *self.transforms), whole_count=self.whole_count + len(steps))


def fit_pipeline(
    recipe: Recipe, training: Training, progress: Progress, scored: bool = True
) -> tuple[Pipeline, Fit]:
    """Everything is learned from `training` alone. The arrays in the `Fit` are on the response's scale."""
    response = Response.of(recipe.response, training.y)
    training = replace(training, y=response.forward(training.y))
    transforms = []
    steps_share = 0.9 if any(step.supervised for step in recipe.steps) else 0.05
    for step in recipe.steps:
        transforms.append(step.fit(training, progress.part(0, steps_share)))
        training = training.with_spectra(transforms[-1].apply(training.spectra))
    fitter = recipe.regressor.fit if scored else recipe.regressor.fit_unscored
    fit = fitter(training, progress.part(steps_share, 1))
    whole_count = next((index for index, step in enumerate(recipe.steps) if step.reduces), len(transforms))
    return Pipeline(tuple(transforms), whole_count, response, fit.predictor), fit
