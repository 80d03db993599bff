"""The choices that make up a local model."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.frozen import Frozen
from analysis.settings import Settings

FEWEST_NEIGHBOURS = 4
MOST_NEIGHBOURS = 5000
MOST_CANDIDATES = 50

Dissimilarity = Literal["euclid", "cosine", "cor", "movcor", "sidF", "sidD", "pc", "pls", "loc.pc", "loc.pls"]
Usage = Literal["none", "predictors", "weights"]
Regression = Literal["pls", "wapls1", "wapls2", "gpr"]
Size = Annotated[int, Field(ge=FEWEST_NEIGHBOURS, le=MOST_NEIGHBOURS)]


class LocalOptions(Settings):
    dissimilarity: Dissimilarity = Field(
        "cor",
        title="Dissimilarity",
        description="How neighbours are found: distance, angle, correlation, moving correlation, spectral "
        "information divergence, or distance between PCA or PLS scores, global or (loc.) redone nearby.",
    )
    usage: Usage = Field(
        "none",
        title="Use of distances",
        description="Distances only choose the neighbours, are extra predictors, or weight the neighbours.",
    )
    regression: Regression = Field(
        "wapls1",
        title="Regression",
        description="PLS; an average of PLS models weighted by spectral fit (wapls1) or by local "
        "cross-validation (wapls2); or a Gaussian process.",
    )
    sizes: tuple[Size, ...] = Field(
        (40, 60, 80, 100, 120, 140),
        min_length=1,
        max_length=MOST_CANDIDATES,
        title="Neighbours",
        description="The numbers of neighbours to try. Validation picks one.",
    )
    thresholds: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        (),
        max_length=MOST_CANDIDATES,
        title="Distance thresholds",
        description="If given, these are tried in place of the numbers of neighbours.",
    )
    smallest: Size = Field(
        20, title="Fewest within a threshold", description="Farther ones make up the rest."
    )
    largest: Size = Field(500, title="Most within a threshold", description="The nearest are kept.")
    validation: Literal["nearest_neighbour", "local_cv"] = Field(
        "nearest_neighbour",
        title="Validation",
        description="What picks the neighbourhood: predicting each nearest neighbour from the others, or "
        "cross-validation within each neighbourhood.",
    )
    min_components: int = Field(
        3, ge=1, le=100, title="Fewest components", description="The smallest PLS model that is averaged."
    )
    components: int = Field(
        15, ge=1, le=100, title="Components", description="Of local PLS, or of the largest model averaged."
    )
    tune_components: bool = Field(
        False,
        title="Tune components locally",
        description="Use fewer components where cross-validation within the neighbourhood prefers that.",
    )
    modified: bool = Field(
        True, title="Modified PLS", description="Weight the bands by correlation, not by covariance."
    )
    autoscale: bool = Field(
        False, title="Autoscale for PLS", description="Scale each band by its spread among the neighbours."
    )
    noise_variance: float = Field(
        0.001, ge=1e-6, le=1e6, title="Noise variance", description="Of the Gaussian process, on scaled data."
    )
    clip: bool = Field(
        True,
        title="Keep within neighbours' range",
        description="Never predict beyond the neighbours' values.",
    )
    centre: bool = Field(
        True,
        title="Centre before comparing",
        description="Subtract the library's mean spectrum before an angle or a correlation.",
    )
    window: int = Field(
        41, ge=3, title="Correlation window (bands)", description="For movcor. An odd number."
    )
    score_rule: Literal["optimised", "fixed", "each_1_percent", "together_99_percent"] = Field(
        "optimised",
        title="Choice of scores",
        description="How many PCA or PLS scores make a distance. Optimised keeps the number at which nearest "
        "neighbours have the most similar values.",
    )
    score_count: int = Field(
        40, ge=1, le=200, title="Most scores", description="The upper limit, or the fixed number."
    )
    preselected: Size = Field(
        200,
        title="Preselected neighbours",
        description="For loc.pc and loc.pls: how many are ranked again. Never fewer than the neighbourhood.",
    )
    spiked: tuple[str, ...] = Field(
        (), title="Spiked samples", description="IDs of samples that join every neighbourhood."
    )
    barred: tuple[str, ...] = Field((), title="Barred samples", description="IDs of samples that join none.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError(f"The correlation window must be an odd number of bands, not {self.window}")
        if self.regression.startswith("wapls") and self.min_components > self.components:
            raise ValueError(
                f"min_components ({self.min_components}) is above components ({self.components})"
            )
        if self.smallest > self.largest:
            raise ValueError(f"smallest ({self.smallest}) is above largest ({self.largest})")
        if both := sorted(set(self.spiked) & set(self.barred)):
            raise ValueError(f"Sample {both[0]} is both spiked and barred")
        fewest = self.smallest if self.thresholds else min(self.sizes)
        if len(set(self.spiked)) >= fewest:
            raise ValueError(
                f"{len(set(self.spiked))} spiked samples leave no room in a neighbourhood of {fewest}"
            )
        return self

    def reaches(self) -> tuple["Reach", ...]:
        """The neighbourhoods to choose from, smallest first."""
        if self.thresholds:
            return tuple(Reach(self.smallest, self.largest, limit) for limit in sorted(set(self.thresholds)))
        return tuple(Reach(size, size) for size in sorted(set(self.sizes)))


@dataclass(frozen=True)
class Reach(Frozen, kind="local-reach"):
    """The neighbours nearer than `threshold`, but from `smallest` to `largest` of them."""

    smallest: int
    largest: int
    threshold: float = 0.0

    def __str__(self) -> str:
        if self.threshold:
            return f"the {self.smallest} to {self.largest} neighbours within {self.threshold:g}"
        return f"{self.largest} neighbours"
