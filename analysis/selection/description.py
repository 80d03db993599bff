"""What the samples are like: the property's distribution in each set, and mean spectra by grade."""

from itertools import pairwise

import numpy as np
import scipy

from analysis.charts import Chart, Series, Table
from analysis.spectra import Floats, Quantity, Spectra

DENSITY_POINTS = 200
STATISTICS = ("Samples", "Lowest", "Median", "Highest", "Mean", "SD", "CV (%)", "Skewness", "Excess kurtosis")


def value_label(spectra: Spectra) -> str:
    return "Treated spectrum" if spectra.quantity is Quantity.TREATED else spectra.quantity.capitalize()


def density_chart(sets: dict[str, Floats], label: str) -> Chart:
    """Gaussian kernel estimates. A set whose values are all the same has no curve."""
    everyone = np.concatenate(list(sets.values()))
    grid = np.linspace(everyone.min(), everyone.max(), DENSITY_POINTS)
    series = (Series(name, grid, scipy.stats.gaussian_kde(y)(grid)) for name, y in sets.items() if np.ptp(y))
    return Chart("Distribution of the property", label, "Density", tuple(series))


def _statistics(y: Floats) -> tuple[float | None, ...]:
    mean, varies = float(y.mean()), np.ptp(y) > 0
    deviation = float(y.std(ddof=1)) if len(y) > 1 else None
    return (
        len(y),
        *np.percentile(y, [0, 50, 100]).tolist(),
        mean,
        deviation,
        100 * deviation / mean if deviation is not None and mean > 0 else None,
        float(scipy.stats.skew(y, bias=False)) if varies and len(y) > 2 else None,
        float(scipy.stats.kurtosis(y, bias=False)) if varies and len(y) > 3 else None,
    )


def statistics_table(sets: dict[str, Floats], label: str) -> Table:
    """With two sets, their means are compared by Welch's t-test."""
    rows = tuple(zip(STATISTICS, *map(_statistics, sets.values()), strict=True))
    caption = ""
    if len(sets) == 2 and min(map(len, sets.values())) > 1 and any(map(np.ptp, sets.values())):
        summaries = (value for y in sets.values() for value in (y.mean(), y.std(ddof=1), len(y)))
        t, p = scipy.stats.ttest_ind_from_stats(*summaries, equal_var=False)
        rows += (("t (Welch)", None, float(t)), ("p-value", None, float(p)))
        caption = f"The sets' means {'differ' if p < 0.05 else 'do not differ'} significantly (5 % level)."
    return Table("Statistics of the property", (label, *sets), rows, caption)


def grade_chart(spectra: Spectra, y: Floats, edges: tuple[float, ...], label: str) -> Chart:
    """A grade includes its lower edge. Without `edges`, they are the quartiles in round numbers."""
    if not edges:
        digits = 1 - int(np.floor(np.log10(scipy.stats.iqr(y) or np.ptp(y))))
        edges = tuple(np.percentile(y, [25, 50, 75]).round(digits))
    bounds = np.unique(edges)
    names = [f"< {bounds[0]:g}", *(f"{a:g} to {b:g}" for a, b in pairwise(bounds)), f"≥ {bounds[-1]:g}"]
    grade = np.digitize(y, bounds)
    series = (
        Series(
            f"{names[each]} (n = {count})", spectra.axis.positions, (grade == each) @ spectra.values / count
        )
        for each, count in zip(*np.unique(grade, return_counts=True), strict=True)
    )
    caption = f"Grades of {label}."
    return Chart(
        "Mean spectra by grade", spectra.axis.unit.label, value_label(spectra), tuple(series), caption=caption
    )
