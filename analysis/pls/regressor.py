"""What PLSR and PCR share: their settings, and the way from samples to a model."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.charts import Exhibit
from analysis.errors import UserError
from analysis.pls.choice import Rule, rmse_by_count, suggested_count, tuning_folds
from analysis.pls.exhibits import band_shares, explained_chart, is_scattered, tuning_chart, vip_chart
from analysis.pls.fit import LatentFit
from analysis.pls.validation import most_components
from analysis.progress import Progress
from analysis.regressors import Fit, LinearPredictor, Regressor
from analysis.spectra import Floats, Ints
from analysis.training import Training

MOST_COMPONENTS = 200


class LatentRegressor(Regressor):
    fit_all_counts: ClassVar[Callable[[Floats, Floats, int, bool], LatentFit]]
    cross_validate: ClassVar[Callable[[Floats, Floats, Ints, int, bool, Progress], Floats]]

    components: int | None = Field(
        default=None,
        ge=1,
        le=MOST_COMPONENTS,
        title="Components",
        description="Leave it unset to take the count that cross-validation suggests.",
    )
    max_components: int = Field(
        default=20,
        ge=1,
        le=MOST_COMPONENTS,
        title="Most components",
        description="Cross-validation tries every count up to this.",
    )
    autoscale: bool = Field(
        default=False, title="Autoscale", description="Divide each band by its standard deviation."
    )
    rule: Rule = Field(
        default="lowest",
        title="Rule",
        description="Suggest the count with the lowest error, or the fewest within a standard error of it.",
    )
    leave_one_out: bool = Field(
        default=False,
        title="Leave one out",
        description="Choose the count by leaving out one sample or group at a time, not the recipe's folds.",
    )

    def fit(self, training: Training, progress: Progress) -> Fit:
        x, y = training.spectra.values, training.y
        if len(y) < 2:
            raise UserError(f"{self.title} needs at least two samples to learn from, and has {len(y)}.")
        folds = tuning_folds(training, 0 if self.leave_one_out else None)
        wanted = max(self.max_components, self.components or 1)
        tried = max(min(wanted, most_components(folds, x.shape[1])), 1)
        predictions = type(self).cross_validate(x, y, folds, tried, self.autoscale, progress.part(0, 0.8))
        suggested = suggested_count(predictions[: self.max_components], y, self.rule)
        used = min(self.components or suggested, len(y) - 1, x.shape[1])
        fit = type(self).fit_all_counts(x, y, max(tried, used), self.autoscale)
        # Duplicate spectra or constant bands can leave fewer components than the data's shape promises.
        supported = int(np.count_nonzero(fit.components.score_squares[:used]))
        exhibits: tuple[Exhibit, ...] = (
            tuning_chart(rmse_by_count(predictions, y), suggested, supported),
            explained_chart(fit, y),
            vip_chart(fit, used, training.spectra.axis),
        )
        predictor = LinearPredictor(fit.coefficients[used - 1].copy(), float(fit.intercepts[used - 1]))
        if is_scattered(training.spectra.axis):
            exhibits += band_shares(predictor.coefficients, training.spectra, y)
        progress(1)
        summary, tuning = self._summary(supported, suggested), predictions[min(used, tried) - 1]
        return Fit(predictor, summary, exhibits, tuning=tuning, components=supported)

    def _summary(self, used: int, suggested: int) -> str:
        text = f"{self.title} with {used} component{'s' * (used != 1)}"
        if used < (self.components or suggested):
            return f"{text}: the data allow no more"
        if self.components is None:
            return f"{text}, chosen by cross-validation"
        return text if used == suggested else f"{text} (cross-validation suggests {suggested})"
