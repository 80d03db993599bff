"""Recipe steps. A module in this package declares its steps, and the catalogue finds them."""

from typing import ClassVar

from analysis.charts import Exhibit
from analysis.frozen import Frozen
from analysis.progress import Progress
from analysis.settings import Method
from analysis.spectra import Floats, Spectra
from analysis.training import Training


class Transform(Frozen):
    """A fitted step. Each row of the result depends on that row of the input alone."""

    # Whether the result is linear in the input, plus a constant.
    is_linear: ClassVar[bool] = False

    def apply(self, spectra: Spectra) -> Spectra:
        raise NotImplementedError

    def exhibits(self) -> tuple[Exhibit, ...]:
        """What the fit has to show, such as a selector's path."""
        return ()

    def exhibits_across_folds(self, folds: list["Transform"]) -> tuple[Exhibit, ...]:
        """What the same step, fitted again in each fold of the cross-validation, has to show."""
        return ()


class Step(Method):
    """A step that learns from samples, so it is fitted again in every fold that scores the model."""

    # Whether it throws part of the spectrum away. Outliers are then judged on the spectra before it.
    reduces: ClassVar[bool] = False
    # Whether it reads the reference values. The recipe editor does not preview such a step as one types.
    supervised: ClassVar[bool] = False

    def fit(self, training: Training, progress: Progress) -> Transform:
        raise NotImplementedError


class RowStep(Step, Transform):
    """A step with nothing to learn: it is its own transform."""

    def fit(self, training: Training, progress: Progress) -> Transform:
        return self


def nonzero(divisor: Floats) -> Floats:
    """A divisor that leaves a flat spectrum or a constant band flat, where 0 / 0 would give NaN."""
    return divisor + (abs(divisor) < 1e-12)
