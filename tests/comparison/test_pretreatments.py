import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from analysis.comparison.pretreatments import PRETREATMENTS, pretreated, pretreatment_steps
from analysis.errors import UserError
from analysis.progress import SILENT
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from analysis.steps.block_means import BlockMeans
from analysis.steps.omit import Omit

NM = np.arange(350, 2501)
LABELS = [*range(400, 990, 10), *range(1020, 1790, 10), *range(1820, 2480, 10)]


def noise(axis):
    return Spectra(np.random.default_rng(0).uniform(0.1, 0.9, (3, len(axis))), axis, Quantity.REFLECTANCE)


def treat(spectra, name):
    return pretreated(spectra, pretreatment_steps(name, spectra.axis, spectra.quantity), SILENT)


def by_definition(values, name):
    if name == "log1_R":
        values = np.log10(1 / values)
    elif name == "snv":
        kept = values[:, np.r_[46:636, 666:1436, 1466:2126]]
        assert kept.shape[1] == 2020
        values = (values - kept.mean(axis=1)[:, None]) / kept.std(axis=1, ddof=1)[:, None]
    elif name != "raw":
        _, letter, window, derivative = name.split(".")
        values = scipy.signal.savgol_filter(values, int(window), "lqc".index(letter) + 1, int(derivative))
    return np.column_stack([values[:, label - 354 : label - 344].mean(axis=1) for label in LABELS])


def test_the_26_give_mlsps_202_bands():
    spectra = noise(Axis(NM))
    results = [treat(spectra, name) for name in PRETREATMENTS]
    assert len({result.values.round(9).tobytes() for result in results}) == 26
    for name, result in zip(PRETREATMENTS, results, strict=True):
        np.testing.assert_allclose(result.values, by_definition(spectra.values, name), atol=1e-12)
        assert list(result.axis.positions - 0.5) == LABELS and len(LABELS) == 202


def test_absorbance_is_converted_and_never_logged_twice():
    spectra = noise(Axis(NM))
    for name in ("raw", "snv", "log1_R", "sg.q.5.1"):
        converted = treat(spectra.as_quantity(Quantity.ABSORBANCE), name)
        np.testing.assert_allclose(converted.values, treat(spectra, name).values, atol=1e-12)


@pytest.mark.parametrize(
    ("axis", "band_count"),
    [
        (Axis(900 + 6 * np.arange(128) + 0.004 * np.arange(128) ** 2), 118),
        (Axis(np.linspace(3997.4, 499.8, 1715), AxisUnit.WAVENUMBER), 214),
        (Axis(np.arange(1100, 2500, 2)), 230),
        (Axis(np.arange(350, 2501, 2), joins=(1000, 1830)), 208),
        (Axis(NM[::-1]), 202),
    ],
    ids=str,
)
def test_other_axes_get_one_set_of_about_200_bands(axis, band_count):
    axes = [treat(noise(axis), name).axis for name in PRETREATMENTS]
    assert all(np.allclose(other.positions, axes[0].positions) for other in axes)
    assert len(axes[0]) == band_count


def test_a_jump_at_a_join_reaches_no_band():
    axis = Axis(np.arange(350, 2501, 2), joins=(1000,))
    jump = Spectra(0.3 + 0.1 * (axis.positions > 1000), axis, Quantity.REFLECTANCE)
    assert np.abs(treat(jump, "sg.q.11.1").values).max() < 1e-12


def test_only_the_bands_in_use_need_a_logarithm():
    spectra = noise(Axis(NM))
    spectra.values[0, 3] = -0.01
    assert np.isfinite(treat(spectra, "log1_R").values).all()
    spectra.values[0, 300] = 0
    with pytest.raises(UserError, match="zero or below"):
        treat(spectra, "log1_R")


@pytest.mark.parametrize(("band_count", "block_count"), [(1, 1), (128, 128), (2150, 215)])
def test_the_usual_block_size(band_count, block_count):
    assert len(BlockMeans().apply(noise(Axis(np.arange(band_count) + 350))).axis) == block_count


@given(st.integers(1, 30), st.integers(3, 40), st.integers(0, 10))
def test_no_block_spans_a_gap(size, start, width):
    axis = Axis(np.arange(1.0, 61))
    sides = Spectra(1.0 * (axis.positions > start), axis, Quantity.TREATED)
    blocks = BlockMeans(size=size).apply(Omit(low=start, high=start + width).apply(sides)).values[0]
    assert list(blocks) == [0] * -((1 - start) // size) + [1] * -((start + width - 60) // size)
