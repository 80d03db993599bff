"""A linear model's coefficients, carried back through its linear steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.charts import Table
from analysis.errors import UserError
from analysis.model import Model
from analysis.pca import Pca
from analysis.pipeline import apply_all
from analysis.regressors import LinearPredictor
from analysis.spectra import Axis, Floats, Quantity, Spectra
from analysis.steps import Transform

PROBES_PER_PASS = 500


def _input_to(model: Model, count: int) -> Spectra:
    """A spectrum of the kind that the pipeline's transform number `count` takes."""
    ramp = Spectra(np.linspace(0.3, 0.5, len(model.axis)), model.axis, model.quantity)
    return apply_all((*model.front, *model.pipeline.transforms[:count]), ramp)


def _through(
    transforms: Sequence[Transform], predictor: LinearPredictor, like: Spectra
) -> tuple[Floats, float]:
    """What linear transforms and a predictor come to, found by passing one band at a time through them."""

    def predict(values: Floats) -> Floats:
        return predictor.predict(apply_all(transforms, replace(like, values=values)))

    count = len(like.axis)
    intercept = float(predict(np.zeros((1, count)))[0])
    probes = (np.eye(min(PROBES_PER_PASS, count - at), count, at) for at in range(0, count, PROBES_PER_PASS))
    return np.concatenate([predict(probe) for probe in probes]) - intercept, intercept


def treated_coefficients(model: Model) -> tuple[Axis, Floats] | None:
    """For the pre-treated bands, also where the regressor works on principal components of them."""
    transforms, predictor = model.pipeline.transforms, model.pipeline.predictor
    if not isinstance(predictor, LinearPredictor):
        return None
    if transforms and isinstance(pca := transforms[-1], Pca):
        return _input_to(model, len(transforms) - 1).axis, predictor.coefficients @ pca.loadings
    return _input_to(model, len(transforms)).axis, predictor.coefficients


def coefficients_table(model: Model) -> Table:
    """An intercept and a coefficient for each band, with a column that says what they apply to."""
    pipeline = model.pipeline
    if not isinstance(pipeline.predictor, LinearPredictor):
        raise UserError("Only a linear model, such as PLSR, PCR or LASSO, has coefficients.")
    first = max(
        (index + 1 for index, step in enumerate(pipeline.transforms) if not step.is_linear), default=0
    )
    like = _input_to(model, first)
    coefficients, intercept = _through(pipeline.transforms[first:], pipeline.predictor, like)
    response = pipeline.response
    formula = {"plain": "s", "sqrt": "max(s, 0)^2", "log": f"exp(s) - {response.offset!r}"}[response.name]
    if model.correction:
        formula = f"{model.correction[0]!r} + {model.correction[1]!r} * ({formula})"
    steps = ", ".join(
        step.frozen_kind.removeprefix("fitted-") for step in (*model.front, *pipeline.transforms[:first])
    )
    is_plain = like.quantity is not Quantity.TREATED and set(steps.split(", ")) <= {"", "range", "absorbance"}
    applies_to = str(like.quantity) if is_plain else f"{model.quantity} after {steps}"
    explanation = f"{model.property} = {formula}, where s = intercept + sum of coefficient * {applies_to}"
    bands = zip(like.axis.positions.tolist(), coefficients.tolist(), strict=True)
    return Table(
        f"Coefficients for {model.property}",
        (f"band ({like.axis.unit})", "coefficient", "formula"),
        (("intercept", intercept, explanation), *((position, value, None) for position, value in bands)),
    )
