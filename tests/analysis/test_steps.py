import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from sklearn import decomposition, metrics, preprocessing

from analysis.catalogue import STEPS
from analysis.errors import UserError
from analysis.frozen import freeze, thaw
from analysis.metrics import score
from analysis.pca import Pca
from analysis.pipeline import Response
from analysis.progress import SILENT
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from analysis.training import Training

EXACT = {"rtol": 1e-8, "atol": 1e-11}
PRETREATMENTS = [
    "range",
    "absorbance",
    "savgol",
    "snv",
    "msc",
    "detrend",
    "continuum",
    "scale",
    "pca",
    "peak-areas",
]


def fitted(kind, spectra, **settings):
    return STEPS[kind](**settings).fit(
        Training(spectra, np.zeros(len(spectra)), np.arange(len(spectra))), SILENT
    )


def treated(kind, spectra, **settings):
    return fitted(kind, spectra, **settings).apply(spectra)


@pytest.mark.parametrize(("derivative", "key"), [(0, "d0"), (1, "d1_per_nm"), (2, "d2_per_nm")])
@pytest.mark.parametrize("direction", [1, -1])
def test_savitzky_golay_matches_prospectr_whichever_way_the_axis_runs(reference, derivative, key, direction):
    found = treated(
        "savgol", reference.spectra.bands(slice(None, None, direction)), window=11, derivative=derivative
    )
    expected = reference.expected["prospectr"][f"sg_w11_p2_{key}"]
    np.testing.assert_allclose(found.values[:2, ::direction], expected, rtol=1e-8, atol=1e-15)
    assert np.array_equal(found.axis.positions[::direction], reference.spectra.axis.positions[5:-5])


@pytest.mark.parametrize(
    ("kinds", "key"),
    [
        (["snv"], "snv"),
        (["snv", "detrend"], "snv_detrend"),
        (["msc"], "msc"),
        (["continuum"], "continuum_removal"),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_scatter_corrections_match_prospectr(reference, kinds, key, direction):
    spectra = reference.spectra.bands(slice(None, None, direction))
    for kind in kinds:
        spectra = treated(kind, spectra)
    np.testing.assert_allclose(spectra.values[:2, ::direction], reference.expected["prospectr"][key], **EXACT)


@given(st.integers(2, 40), st.integers(0, 3), st.integers(0, 3), st.integers(1, 200))
def test_savitzky_golay_matches_scipy(half, order, derivative, extra_bands):
    window, derivative = 2 * half + 1, min(derivative, order)
    values = np.random.default_rng(half).random((3, window + extra_bands))
    spectra = Spectra(values, Axis(400 + 2.5 * np.arange(values.shape[1])), Quantity.ABSORBANCE)
    found = treated("savgol", spectra, window=window, order=order, derivative=derivative)
    np.testing.assert_allclose(
        found.values, savgol_filter(values, window, order, derivative, 2.5)[:, half:-half], atol=1e-9
    )


def test_an_uneven_axis_is_resampled_before_a_window_filter():
    positions = 900 + 400 * np.linspace(0, 1, 90) ** 1.5
    line = Spectra(0.002 * positions, Axis(positions), Quantity.ABSORBANCE)
    np.testing.assert_allclose(treated("savgol", line, window=9, derivative=1).values, 0.002)


def test_scaling_and_pca_match_scikit_learn(reference):
    x = reference.spectra.values
    np.testing.assert_allclose(
        treated("scale", reference.spectra, method="min-max").values, preprocessing.minmax_scale(x), **EXACT
    )
    np.testing.assert_allclose(
        treated("scale", reference.spectra).values, preprocessing.scale(x) * np.sqrt(59 / 60), **EXACT
    )
    for values in (x, x[:, :30]):
        ours, theirs = Pca.of(values, 5), decomposition.PCA(5, svd_solver="full").fit(values)
        np.testing.assert_allclose(ours.scores(values), theirs.transform(values), atol=1e-9)
        np.testing.assert_allclose(ours.shares, theirs.explained_variance_ratio_, **EXACT)
        t2, q = ours.distances(values)
        np.testing.assert_allclose(
            q, ((values - theirs.inverse_transform(theirs.transform(values))) ** 2).sum(1), **EXACT
        )
        assert t2.sum() == pytest.approx(5 * 59)


def test_a_peak_area_is_the_integral_of_absorbance_between_any_two_places():
    positions = np.linspace(1700, 1100, 128)
    spectra = Spectra(10 ** -(positions / 1000), Axis(positions), Quantity.REFLECTANCE)
    np.testing.assert_allclose(treated("peak-areas", spectra).values, [[14.9, 15.2]])


@pytest.mark.parametrize("kind", PRETREATMENTS)
def test_a_step_treats_each_row_alone_survives_storage_and_leaves_a_flat_spectrum_finite(reference, kind):
    transform = fitted(kind, reference.spectra)
    batch = Spectra(
        np.vstack([reference.unknowns.values, np.ones(80)]), reference.spectra.axis, Quantity.REFLECTANCE
    )
    before, together = batch.values.copy(), transform.apply(batch).values
    assert np.isfinite(together).all() and np.array_equal(batch.values, before)
    np.testing.assert_allclose(
        thaw(*freeze(transform)).apply(batch.rows([3])).values[0], together[3], **EXACT
    )


def test_conversions_between_units_and_quantities(reference):
    absorbance = reference.spectra.as_quantity(Quantity.ABSORBANCE)
    assert treated("absorbance", absorbance) is absorbance
    in_wavenumbers = Spectra(
        absorbance.values, absorbance.axis.in_unit(AxisUnit.WAVENUMBER), Quantity.ABSORBANCE
    )
    back = in_wavenumbers.on_axis(reference.spectra.axis).as_quantity(Quantity.REFLECTANCE)
    np.testing.assert_allclose(back.values, reference.spectra.values, **EXACT)
    assert len(treated("range", in_wavenumbers, low=1199, high=1301, unit="nm").axis) == 13
    with pytest.raises(UserError, match="cannot be converted"):
        reference.spectra.as_quantity(Quantity.TRANSMITTANCE)


@given(
    st.sampled_from(["plain", "log", "sqrt"]),
    st.lists(st.floats(0, 1e6).map(lambda v: round(v, 3)), min_size=2, max_size=8),
)
def test_a_response_transform_can_be_undone(name, values):
    response = Response.of(name, y := np.array(values))
    np.testing.assert_allclose(response.inverse(response.forward(y)), y, atol=1e-7)


def test_scores_match_scikit_learn_and_are_none_where_undefined(reference):
    y = reference.y
    predicted = 0.8 * y + 1.5 + np.random.default_rng(0).normal(size=60)
    found, rmse = score(y, predicted), metrics.root_mean_squared_error(y, predicted)
    quartiles = np.percentile(y, [25, 75])
    expected = (
        *(
            60,
            rmse,
            metrics.r2_score(y, predicted),
            np.corrcoef(y, predicted)[0, 1] ** 2,
            predicted.mean() - y.mean(),
        ),
        *(metrics.mean_absolute_error(y, predicted), y.std(ddof=1) / rmse, np.diff(quartiles)[0] / rmse),
    )
    assert found == pytest.approx(expected, rel=1e-12)
    assert score(np.full(3, 0.1), np.full(3, 0.1)) == (3, 0, None, None, 0, 0, None, None)
