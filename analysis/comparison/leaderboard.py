"""The results of a comparison, ranked."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from analysis.charts import Chart, Series, Table, cell_text, with_unit
from analysis.comparison.candidates import Candidate
from analysis.comparison.splits import SPLIT_COUNT
from analysis.comparison.statistics import NAMES, Statistics, averaged
from analysis.comparison.trials import Trial
from analysis.settings import Settings

Stage = Literal["calibration", "cross_validation", "validation"]
STAGES: tuple[Stage, ...] = ("validation", "cross_validation", "calibration")
CRITERIA = {"rpiq": "RPIQ", "r2": "R²", "r2_pearson": "Pearson r²", "rmse": "RMSE", "bias": "Bias"}


def criterion_label(name: str, unit: str) -> str:
    return with_unit(CRITERIA[name], unit if name in ("rmse", "bias") else "")


class Ranking(Settings):
    by: Literal["rpiq", "r2", "r2_pearson", "rmse", "bias"] = Field("rpiq", title="Rank by")
    on: Literal["validation", "cross_validation"] = Field("validation", title="Rank on")
    top: int = Field(10, ge=1, title="Rows shown")

    def loss(self, value: float | None) -> float:
        """Lower is better."""
        if value is None:
            return math.inf
        return abs(value) if self.by in ("rmse", "bias") else -value


@dataclass(frozen=True, eq=False)
class Row:
    """A combination with a trial for every split, or with the reason why it failed."""

    candidate: Candidate
    trials: tuple[Trial, ...] = ()
    failure: str = ""
    # Of a model fitted to all samples but the test set.
    test: Statistics | None = None
    # Why the cross-validation or the test gave no scores, where the splits did.
    remark: str = ""

    @cached_property
    def means(self) -> dict[Stage, Statistics]:
        complete = (stage for stage in STAGES if self.trials and all(stage in t for t in self.trials))
        return {stage: averaged([trial[stage] for trial in self.trials]) for stage in complete}

    def mean(self, name: str, stage: Stage = "validation") -> float | None:
        return self.means[stage][name] if stage in self.means else None

    def spread(self, name: str, stage: Stage = "validation") -> list[float]:
        """The value in each split."""
        values = [trial[stage][name] for trial in self.trials] if stage in self.means else []
        return [value for value in values if value is not None]

    def as_json(self) -> dict[str, Any]:
        return {
            "pretreatment": self.candidate.pretreatment,
            "model": self.candidate.model,
            **{stage: self.means.get(stage) for stage in STAGES},
            "test": self.test,
            "splits": self.trials,
            "failure": self.failure or None,
        }


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """`rows` holds the candidates that are finished so far, in the order of `candidates`."""

    candidates: tuple[Candidate, ...]
    rows: tuple[Row, ...]
    sample_count: int
    test_count: int

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == len(self.candidates)

    def ranked(self, ranking: Ranking) -> list[Row]:
        """Best first, and failures last."""
        return sorted(
            self.rows, key=lambda row: (bool(row.failure), ranking.loss(row.mean(ranking.by, ranking.on)))
        )

    def shown(self, ranking: Ranking) -> list[Row]:
        """The top rows, then every failure."""
        ranked = self.ranked(ranking)
        return [row for place, row in enumerate(ranked) if place < ranking.top or row.failure]

    def verdict(self, ranking: Ranking, unit: str) -> str:
        """How far the winner's scores can be trusted."""
        best = self.ranked(ranking)[:1]
        if not self.is_whole:
            return f"{len(self.rows)} of {len(self.candidates)} combinations are done."
        if best[0].failure:
            return "Every combination failed."
        caution = f"The scores guided the choice among {len(self.candidates)}, so the best are flattered."
        if not self.test_count:
            return f"{caution} No test set was kept: check the winner on new samples."
        if not (test := best[0].test):
            pending = f"{self.test_count} samples are kept back to test the winner."
            return f"{caution} {best[0].remark or pending}"
        rmse = f"{cell_text(test['rmse'])} {unit}".strip()
        return (
            f"On {self.test_count} test samples that the ranking never saw, {best[0].candidate.name} has "
            f"RMSE {rmse}, R² {cell_text(test['r2'])}, RPIQ {cell_text(test['rpiq'])} and "
            f"bias {cell_text(test['bias'])}. {caution}"
        )

    def table(self, ranking: Ranking, unit: str) -> Table:
        """The rows of `shown`, for reading."""
        prefix = "CV " * (ranking.on == "cross_validation")
        names = ("rpiq", "r2_pearson" if ranking.by == "r2_pearson" else "r2", "rmse", "bias")
        other: Stage = "validation" if prefix else "cross_validation"
        headers = (
            *("Rank", "Pre-treatment", "Model"),
            *(prefix + criterion_label(name, unit) for name in names),
            with_unit("RMSE" if prefix else "RMSECV", unit),
            f"{CRITERIA[ranking.by]} range",
        )
        rows = []
        for place, row in enumerate(self.shown(ranking), 1):
            spread = row.spread(ranking.by, ranking.on)
            rows.append(
                (
                    "failed" if row.failure else place,
                    *(row.candidate.pretreatment, row.candidate.model),
                    *(row.mean(name, ranking.on) for name in names),
                    row.mean("rmse", other),
                    f"{min(spread):.3g} to {max(spread):.3g}" if spread else row.failure or None,
                )
            )
        title = f"Means over {SPLIT_COUNT} splits of {self.sample_count - self.test_count} samples"
        return Table(title, headers, tuple(rows), self.verdict(ranking, unit))

    def spread_chart(self, ranking: Ranking, unit: str) -> Chart:
        spreads = [row.spread(ranking.by, ranking.on) for row in self.ranked(ranking)[: ranking.top]]
        places = np.arange(1.0, len(spreads) + 1)
        splits = places.repeat([len(spread) for spread in spreads]), np.concatenate([[], *spreads])
        means = np.array([np.mean(spread) if spread else np.nan for spread in spreads])
        series = Series("One split", *splits, "points"), Series("Mean", places, means)
        return Chart("", "Rank", criterion_label(ranking.by, unit), series)

    def full_table(self, ranking: Ranking) -> Table:
        """Every row with every statistic, for export."""
        headers = (
            *("rank", "pretreatment", "model", "failure"),
            *(f"{stage}_{name}" for stage in (*STAGES, "test") for name in NAMES),
            *(f"split{split + 1}_{name}" for name in CRITERIA for split in range(SPLIT_COUNT)),
        )
        rows = (
            (
                None if row.failure else place,
                *(row.candidate.pretreatment, row.candidate.model, row.failure),
                *(row.mean(name, stage) for stage in STAGES for name in NAMES),
                *((row.test or {}).get(name) for name in NAMES),
                *(
                    row.trials[split]["validation"][name] if row.trials else None
                    for name in CRITERIA
                    for split in range(SPLIT_COUNT)
                ),
            )
            for place, row in enumerate(self.ranked(ranking), 1)
        )
        return Table("Comparison", headers, tuple(rows))
