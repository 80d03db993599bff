"""Cubist: rules, each with a linear model (Quinlan 1992). The `cubist` package fits; arrays predict."""

import io
import re
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.errors import UserError
from analysis.progress import Progress
from analysis.regressors import Fit, Predictor, Regressor
from analysis.scaling import binary_scale, varies
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.training import Training
from analysis.workers import without_blocking

CELLS_AT_ONCE = 2_000_000
PROPERTY = re.compile(r'(\w+)="([^"]*)"')


@dataclass(frozen=True, eq=False)
class Rules(Predictor, kind="cubist-rules"):
    """A committee member predicts the mean of its rules that match, and the members are averaged."""

    # A row for each rule and a column for each condition, padded with "at most infinity".
    tested_bands: Ints
    cuts: Floats
    is_above: Mask
    # A row for each rule and a column for each of `model_bands`.
    model_bands: Ints
    coefficients: Floats
    intercepts: Floats
    lowest: Floats
    highest: Floats
    first_rules: Ints  # Where each member's rules start.
    default: float  # For a member with no rule that matches.

    def predict(self, spectra: Spectra) -> Floats:
        block_count = 1 + len(spectra) * max(self.cuts.size, len(self.cuts)) // CELLS_AT_ONCE
        return np.concatenate([self._predict(block) for block in np.array_split(spectra.values, block_count)])

    def _predict(self, values: Floats) -> Floats:
        values = values.astype(np.float32)  # As Cubist reads them; cuts lie exactly on training values.
        matches = ((values[:, self.tested_bands] > self.cuts) == self.is_above).all(axis=2)
        linear = values[:, self.model_bands] @ self.coefficients.T + self.intercepts
        totals = np.add.reduceat(
            np.clip(linear, self.lowest, self.highest) * matches, self.first_rules, axis=1
        )
        counts = np.add.reduceat(matches, self.first_rules, axis=1, dtype=np.intp)
        return np.where(counts, totals / np.maximum(counts, 1), self.default).mean(axis=1)

    def unscaled(self, band_scale: Floats, y_scale: float) -> "Rules":
        """The same rules for plain data, if these were fitted to data multiplied by the scales."""
        return replace(
            self,
            cuts=self.cuts / band_scale[self.tested_bands],
            coefficients=self.coefficients * band_scale[self.model_bands] / y_scale,
            intercepts=self.intercepts / y_scale,
            lowest=self.lowest / y_scale,
            highest=self.highest / y_scale,
            default=self.default / y_scale,
        )


def parse_rules(model: str, band_count: int) -> Rules:
    """Read Cubist's model text, in which band i is named `b<i>`."""
    header: dict[str, str] = {}
    first_rules: list[int] = []
    ranges: list[tuple[float, float]] = []
    conditions: list[list[tuple[int, float, bool]]] = []
    models: list[Floats] = []
    for line in model.splitlines():
        pairs = PROPERTY.findall(line)
        fields = dict(pairs)
        match line.partition("=")[0]:
            case "prec":
                header = fields
            case "rules":
                first_rules.append(len(ranges))
            case "conds":
                ranges.append((float(fields["loval"]), float(fields["hival"])))
                conditions.append([])
            case "type":
                conditions[-1].append((int(fields["att"][1:]), float(fields["cut"]), fields["result"] == ">"))
            case "coeff":
                intercept, *terms = (text for _, text in pairs)
                models.append(np.zeros(band_count + 1))
                models[-1][-1] = float(intercept)
                models[-1][[int(name[1:]) for name in terms[::2]]] = [float(text) for text in terms[1::2]]

    width = max(1, *map(len, conditions))
    tests = np.array([rule + [(0, np.inf, False)] * (width - len(rule)) for rule in conditions])
    linear = np.array(models)
    used = np.flatnonzero(linear[:, :-1].any(axis=0))
    low, high = np.array(ranges).T
    margin = float(header["extrap"]) * (high - low)
    return Rules(
        tested_bands=tests[..., 0].astype(np.int32),
        cuts=tests[..., 1].astype(np.float32).astype(np.float64),
        is_above=tests[..., 2].astype(bool),
        model_bands=used,
        coefficients=linear[:, used],
        intercepts=linear[:, -1].copy(),
        # A rule never extrapolates across zero.
        lowest=np.where(low >= 0, np.maximum(low - margin, 0), low - margin),
        highest=np.where(high <= 0, np.minimum(high + margin, 0), high + margin),
        first_rules=np.array(first_rules),
        default=float(header["globalmean"]),
    )


def _fit_rules(values: Floats, y: Floats, committees: int, max_rules: int, extrapolation: float) -> Rules:
    # The package's estimator spends nine tenths of a fit on formatting text, so its C entry point is called.
    from _cubist import _cubist

    band_count = values.shape[1]
    names = "y.\ny: continuous.\n" + "".join(f"b{band}: continuous.\n" for band in range(band_count))
    table = io.BytesIO()
    np.savetxt(table, np.column_stack([y, values]).astype(np.float32), fmt="%.9g", delimiter=",")
    model, report = _cubist(
        namesv_=names.encode(),
        datav_=table.getvalue(),
        unbiased_=False,
        compositev_=b"no",
        neighbors_=0,
        committees_=committees,
        sample_=0,
        seed_=0,
        rules_=max_rules,
        extrapolation_=extrapolation,
        cv_=0,
        modelv_=b"",
        outputv_=b"",
    )
    if b"coeff=" not in model or b"***" in report:
        raise UserError(f"Cubist could not fit these samples: {' '.join(report.decode().split())[-200:]}")
    return parse_rules(model.decode(), band_count)


class Cubist(Regressor, kind="cubist"):
    """Rules that divide the samples, each with a linear model of its own."""

    title: ClassVar[str] = "Cubist"

    committees: int = Field(
        1, ge=1, le=100, title="Committees", description="Rule sets, each correcting the one before."
    )
    max_rules: int = Field(100, ge=1, le=1000, title="Most rules", description="In each rule set.")
    extrapolation: float = Field(
        1.0,
        ge=0,
        le=1,
        title="Extrapolation (fraction)",
        description="How far a rule may predict beyond its samples' values, as a share of their range.",
    )
    autoscale: bool = Field(
        True,
        title="Scale the data",
        description="Without it, bands with an SD under 0.001, as in derivatives, enter no linear model.",
    )

    def fit(self, training: Training, progress: Progress) -> Fit:
        values, y = training.spectra.values, training.y
        band_scale: Floats = np.ones(values.shape[1])
        y_scale = 1.0
        if self.autoscale:
            band_scale = binary_scale(values)
            # Cubist rounds to the response's decimals, which a power of ten preserves.
            y_scale = 10.0 ** (1 - np.floor(np.log10(y.std()))) if varies(y) else 1.0
        progress(0)
        settings = self.committees, self.max_rules, self.extrapolation
        rules = without_blocking(progress, _fit_rules, values * band_scale, y * y_scale, *settings)
        summary = f"Cubist, rules: {len(rules.cuts)}, committees: {len(rules.first_rules)}"
        return Fit(rules.unscaled(band_scale, y_scale), summary)
