import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Cancelled, UserError
from analysis.spectra import Axis
from instrument.catalogue import driver_named
from instrument.exposure import find_time_ms
from instrument.host import Host, SimulatedClock
from instrument.interface import Disconnected
from instrument.referencing import Certificate, Exposure, References
from instrument.replicates import implausible, odd_one_out
from instrument.simulator.soils import PANEL_REFLECTANCE, SOILS, Mixture, Prop
from instrument.station import Station
from instrument.steadying import SteadyMean

SIMULATORS = ["simulator", "simulator-visnir", "simulator-ftir"]
LOAM = Mixture("sandy loam A", 10)


def connected(name="simulator", warm=True):
    driver = driver_named(name)("", Host(SimulatedClock()))
    station = Station(driver, driver.settings_class())
    station.connect()
    station.host.wait(3600 if warm else 0)
    return station


def referenced(name="simulator", warm=True):
    station = connected(name, warm)
    if station.needs_dark:
        station.driver.rig.put(Prop.DARK_CAP)
        station.take_dark()
    station.driver.rig.put(Prop.WHITE_PANEL)
    station.take_white()
    return station


def scan_of(station, specimen):
    station.driver.rig.put(specimen)
    return station.scan().spectrum.values[0]


@pytest.mark.parametrize("name", SIMULATORS)
def test_a_scan_gives_back_the_simulated_soil(name):
    station = referenced(name)
    values = scan_of(station, LOAM)
    truth = station.driver._returned() / PANEL_REFLECTANCE
    quiet = station.references.quiet
    assert quiet.mean() > 0.6
    np.testing.assert_allclose(values[quiet], truth[quiet], atol=0.006)
    assert not implausible(values[quiet])
    assert "white" in implausible(scan_of(station, Prop.WHITE_PANEL)[quiet])
    assert "no light" in implausible(scan_of(station, Prop.DARK_CAP)[quiet])


def test_the_ends_are_noisy_and_averaging_helps():
    def noise(averages):
        station = connected()
        station.apply(station.settings.changed(averages=averages))
        return np.std([station.expose().counts for _ in range(40)], axis=0).mean()

    assert noise(1) / noise(16) == pytest.approx(4, rel=0.1)
    station = referenced()
    scatter = np.std([station.scan().spectrum.values[0] for _ in range(300)], axis=0)
    assert min(scatter[0], scatter[-1]) > 5 * scatter[64]


def test_urea_and_water_have_their_bands():
    nm = np.arange(1350.0, 1646.0)

    def deepest_nm(mixture):
        plain, changed = (
            m.reflectance(nm, np.random.default_rng(0)) for m in (Mixture(mixture.soil), mixture)
        )
        return nm[np.argmin(changed / plain)]

    assert deepest_nm(LOAM) == pytest.approx(1490, abs=4)
    assert deepest_nm(Mixture("sandy loam A", added_water_percent=15)) == pytest.approx(1455, abs=15)


@pytest.mark.parametrize("name", SIMULATORS[:2])
@pytest.mark.parametrize("start_ms", [1, 45, 1000])
def test_auto_exposure_fills_the_scale_and_drops_the_references(name, start_ms):
    station = referenced(name)
    station.apply(station.settings.changed(integration_time_ms=start_ms))
    station.auto_expose()
    assert 0.77 < station.expose().counts.max() / 65535 < 0.87
    assert station.references is None and station.settings.averages == 4


@pytest.mark.parametrize(("light", "advice"), [(0, "Too little light"), (500, "Too much light")])
def test_auto_exposure_gives_up_plainly_and_keeps_the_settings(light, advice):
    station = connected("simulator-visnir")
    station.driver.rig.light = light
    with pytest.raises(UserError, match=advice):
        station.auto_expose()
    station.driver.rig.light = 1
    assert station.expose().counts.max() == pytest.approx(
        connected("simulator-visnir").expose().counts.max(), 0.01
    )


@given(st.floats(60, 5000), st.floats(1, 1000), st.floats(0, 8000))
def test_the_search_for_a_time_ends_near_the_target(counts_per_ms, start_ms, baseline):
    def expose(time_ms):
        counts = baseline + counts_per_ms * time_ms * np.linspace(0, 1, 50)
        return Exposure(np.minimum(counts, 65535), saturated=counts.max() > 64000)

    assert 0.7 < expose(find_time_ms(expose, start_ms, (1, 1000), 65535)).counts.max() / 65535 < 0.92


def test_new_settings_make_the_references_invalid():
    station = referenced()
    station.apply(station.settings)
    assert station.references
    station.apply(station.settings.changed(averages=2))
    with pytest.raises(UserError, match="dark and the white first"):
        station.scan()


@pytest.mark.parametrize("specimen", [Prop.WHITE_PANEL, Prop.EMPTY_DISH, *map(Mixture, SOILS)])
def test_a_lit_dark_is_refused(specimen):
    station = connected()
    station.driver.rig.put(specimen)
    with pytest.raises(UserError, match="dark looks lit"):
        station.take_dark()


def test_a_faintly_lit_dark_is_found_out_by_the_white():
    station = connected()
    station.apply(station.settings.changed(integration_time_ms=5))
    station.driver.rig.put(Mixture("volcanic B"))
    station.take_dark()
    station.driver.rig.put(Prop.WHITE_PANEL)
    with pytest.raises(UserError, match="dark looks lit"):
        station.take_white()
    assert station.needs_dark


@pytest.mark.parametrize("specimen", [Prop.DARK_CAP, Prop.EMPTY_DISH, LOAM])
def test_a_dark_white_is_refused_and_the_last_one_stays(specimen):
    station = referenced()
    before = station.references
    station.driver.rig.put(specimen)
    with pytest.raises(UserError, match="white looks dark"):
        station.take_white()
    assert station.references is before


def test_saturation_is_refused():
    station = referenced()
    station.driver.rig.light = 6
    with pytest.raises(UserError, match="white is saturated"):
        station.take_white()
    with pytest.raises(UserError, match="scan is saturated"):
        scan_of(station, LOAM)


def test_one_saturated_pixel_in_one_reading_is_not_averaged_away_but_a_stuck_pixel_is_ignored():
    station = connected()
    read, spikes = station.driver.read, []

    def faulty():
        reading = read()
        reading.counts[[10, spikes.pop() if spikes else 10]] = 65535
        return reading

    station.driver.read = faulty
    station.auto_expose()
    station.driver.rig.put(Prop.DARK_CAP)
    station.take_dark()
    station.driver.rig.put(Prop.WHITE_PANEL)
    station.take_white()
    assert np.isnan(scan_of(station, LOAM)[10])
    spikes.append(60)
    with pytest.raises(UserError, match="saturated"):
        station.scan()


def test_the_white_drifts_while_the_lamp_warms():
    station = referenced(warm=False)
    station.host.wait(1800)
    assert station.take_white() > 0.005
    station.host.wait(60)
    assert station.take_white() < 0.002


def test_unplugging_and_cancelling():
    station = referenced("simulator-visnir")
    station.host.stop.set()
    with pytest.raises(Cancelled):
        station.take_dark()
    assert station.driver.light_on
    station.host.stop.clear()
    station.driver.rig.readings_until_unplugged = 2
    with pytest.raises(Disconnected):
        station.scan()
    station.close()
    assert not station.driver.light_on


def test_the_arithmetic_of_gain_nonlinearity_and_a_partial_dark():
    references = References(
        Exposure([1100, 1000], gain=2), Exposure([50, 999]), 1, (1, -1e-4), np.array([0.9, 1])
    )
    white = 1000 / 0.9 / 2
    expected = [0.9 * (600 / 0.94 / 4) / white, (2500 / 0.75 / 4) / white]
    np.testing.assert_allclose(references.spectrum(Exposure([800, 2500], gain=4)), expected)


def test_no_value_where_the_white_is_lost_in_noise():
    rng = np.random.default_rng(0)
    lamp = np.repeat([0.0, 20000.0], 200)
    dark, white, soil = (Exposure(900 + share * lamp + rng.normal(0, 10, 400)) for share in (0, 1, 0.3))
    values = References(white, dark).spectrum(soil)
    assert np.isnan(values[:200]).all()
    np.testing.assert_allclose(values[200:], 0.3, atol=0.005)


@pytest.mark.parametrize("scale", [1, 100])
def test_a_certificate_is_interpolated_and_never_extrapolated(scale):
    certificate = Certificate.from_columns(np.array([1000, 2000]), np.array([0.99, 0.95]) * scale, "", "")
    np.testing.assert_allclose(certificate.on(Axis([1000, 1500])), [0.99, 0.97], rtol=1e-6)
    with pytest.raises(UserError, match="covers 1000-2000 nm"):
        certificate.on(Axis([990, 1500]))


def test_the_odd_replicate_is_named():
    replicates = np.full((3, 20), 0.4)
    assert odd_one_out(replicates, 0.01) is None
    replicates[0] += 0.03
    assert odd_one_out(replicates, 0.01) == 0


def test_the_live_mean_is_quieter_than_a_frame_and_follows_a_change_at_once():
    station, steady = referenced(), SteadyMean()

    def add():
        frame = station.frame()
        return frame.spectrum.values[0], steady.add(frame.spectrum, frame.exposure.time_s).values[0]

    station.host.wait(3600)
    station.driver.rig.put(LOAM)
    frames, means = np.array([add() for _ in range(40)])[10:].swapaxes(0, 1)
    assert means.std(axis=0).mean() < 0.4 * frames.std(axis=0).mean()
    station.driver.rig.put(Mixture(LOAM.soil, LOAM.urea_percent + 1))
    np.testing.assert_array_equal(*add())
    station.host.wait(6)
    np.testing.assert_array_equal(*add())


@pytest.mark.parametrize(("lag_s", "scans"), [(0, 8), (0.3, 2), (2, 1)])
def test_a_reference_averages_several_scans_as_time_allows(lag_s, scans):
    station = referenced()
    station.host.wait(3600)
    station.driver.rig.put(Prop.WHITE_PANEL)
    station.driver.rig.lag_s = lag_s

    def white():
        station.take_white()
        return station.references.white.counts

    scan_noise = np.std(station.expose().counts - station.expose().counts)
    assert np.std(white() - white()) == pytest.approx(scan_noise / scans**0.5, rel=0.2)
