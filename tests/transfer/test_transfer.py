import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from analysis.errors import UserError
from analysis.model_exhibits import headline, model_exhibits
from analysis.spectra import Axis, Quantity, Spectra
from analysis.transfer.epo import fit_epo
from analysis.transfer.pds import fit_pds
from projects import records
from projects.calibrating import calibrate_project
from projects.datasets import sample_spectra
from projects.formats.batch import ReadOptions
from projects.importing import import_files
from projects.models import export_models, find_model, import_models, load_model, open_models, save_model
from projects.predicting import predict_scans
from projects.samples.editing import rename_sample
from projects.store import Project
from projects.transfer import Transfer, carry_model, save_carried
from tests.transfer.simulated import NM, RECIPE, Soils, add_scans, calibrated, peak

TO_FIELD = {"instrument": "field"}
MOIST = {"state": "moist"}
FRESH = slice(100, None)


@pytest.fixture
def soils():
    return Soils(300)


@pytest.fixture
def original(project, soils):
    soils.scan(project, range(60))
    return calibrated(project)


def judged(model, spectra, y):
    """RMSE, the share within their intervals, and the share that are ok."""
    found = model.predict(spectra)
    values, lower, upper = np.array([(each.value, each.lower, each.upper) for each in found]).T
    ok = np.mean([each.verdict == "ok" for each in found])
    return np.sqrt(np.mean((values - y) ** 2)), np.mean((lower <= y) & (y <= upper)), ok


def assert_serves(parent, carried, soils, kind):
    """On soils that neither has seen: far better, as good as it says, and still wary of a white panel."""
    spectra, y = soils.spectra(kind, FRESH), soils.y[FRESH]
    before, _, ok_before = judged(parent, spectra, y)
    after, covered, ok = judged(carried, spectra, y)
    assert after < before / 3
    assert 0.65 < carried.evaluation.headline[1].rmse / after < 1.5
    assert covered > 0.8 and ok > 0.8 and ok_before < 0.1
    assert carried.predict(replace(spectra, values=np.full(len(NM), 0.99)))[0].verdict == "outside"
    assert model_exhibits(carried)


def test_each_band_of_pds_is_a_pls_on_its_shortened_window():
    old, new = np.random.default_rng(0).random((2, 15, 12))
    unknowns = Spectra(new[:3] + 0.1, Axis(NM[:12]), Quantity.ABSORBANCE)
    found = fit_pds(old, new, 3, 2)[1].apply(unknowns).values
    for band in range(12):
        window = slice(max(band - 3, 0), band + 4)
        pls = PLSRegression(2, scale=False).fit(new[:, window], old[:, band])
        np.testing.assert_allclose(found[:, band], pls.predict(unknowns.values[:, window]))


def test_epo_is_blind_to_the_differences_and_to_nothing_else(soils):
    water = np.array([peak(1930, 40), NM / 2400])
    dry = soils.spectra().as_quantity(Quantity.ABSORBANCE)
    moist = replace(dry, values=dry.values + soils.random.random((300, 2)) @ water)
    epo = fit_epo(dry.rows(slice(10)), moist.rows(slice(10)), 5)
    assert len(epo.directions) == 2
    np.testing.assert_allclose(epo.apply(moist).values, epo.apply(dry).values)
    expected = np.diff(dry.values, axis=0) @ (np.eye(len(NM)) - np.linalg.pinv(water) @ water)
    np.testing.assert_allclose(np.diff(epo.apply(dry).values, axis=0), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("rows", "values", "scored_on"),
    [
        (range(30), True, "Cross-validation"),
        (range(60, 90), True, "Cross-validation"),
        (range(60, 90), False, "Estimate"),
    ],
    ids=["calibration samples", "new samples", "no lab values"],
)
def test_pds_serves_the_second_instrument(project, soils, original, rows, values, scored_on):
    if rows[0] >= 60:
        soils.scan(project, rows, values=values)
    soils.scan(project, rows, "shifted", instrument="field")
    carried = carry_model(project, original, Transfer(new=TO_FIELD))
    assert_serves(load_model(project, original), carried, soils, "shifted")
    assert headline(carried).startswith(scored_on)
    assert carried.conditions == TO_FIELD
    assert {f"S{row}" for row in range(60)} <= set(carried.evaluation.sample_ids)
    assert judged(carried, soils.spectra("lab", FRESH), soils.y[FRESH])[2] == 0


def test_pds_between_unrelated_scans_does_not_score_well(project, soils, original):
    add_scans(
        project, [f"S{row}" for row in range(12)], soils.spectra(rows=slice(60, 72)), instrument="field"
    )
    carried = carry_model(project, original, Transfer(new=TO_FIELD, half_window=40, components=10))
    assert carried.evaluation.calibration.r2 > 0.8
    assert carried.evaluation.headline[1].r2 < 0.3
    assert "guessing" in carried.caveat


def test_a_renamed_calibration_sample_does_not_pass_for_new(project, soils, original):
    soils.scan(project, range(12), "shifted", instrument="field")
    transfer = Transfer(new=TO_FIELD, half_window=2, components=2)
    expected = carry_model(project, original, transfer).evaluation.held_out
    rename_sample(project, project.samples.by("S3")[0].uuid, "S03", "Typing error")
    np.testing.assert_array_equal(carry_model(project, original, transfer).evaluation.held_out, expected)


def test_the_second_instrument_need_not_repeat_the_firsts_fields(project, soils):
    soils.scan(project, range(30), fields={"state": "dry"})
    original = calibrated(project)
    soils.scan(project, range(12), "shifted", instrument="field", fields={"probe": "contact"})
    carried = carry_model(project, original, Transfer(new=TO_FIELD, half_window=2, components=2))
    assert carried.conditions == {"instrument": "field", "state": "dry", "probe": "contact"}


def test_sites_stay_together_and_another_axis_is_resampled(project):
    soils = Soils(300)
    soils.scan(project, range(60))
    with project.edit("Sites") as edit:
        edit.put(
            *(
                records.replace(each, fields={"site": f"{row % 15}"})
                for row, each in enumerate(project.samples)
            )
        )
    original = calibrated(project, group_by="site", response="log")
    wavenumbers = Axis(np.linspace(1e7 / 2400, 1e7 / 1100, 900), "cm-1")
    names, four_sites = [f"S{row}" for row in range(60)], [row for row in range(60) if row % 15 < 4]
    for kind, scan in (("shifted", {"instrument": "field"}), ("moist", {"fields": MOIST})):
        add_scans(
            project,
            [names[row] for row in four_sites],
            soils.spectra(kind, four_sites).on_axis(wavenumbers),
            **scan,
        )
    transfers = Transfer(new=TO_FIELD), Transfer(method="epo", new=MOIST, directions=2)
    for transfer in transfers:
        with pytest.raises(UserError, match="at least 5 groups, and come from 4"):
            carry_model(project, original, transfer)
    for kind, scan in (("shifted", {"instrument": "field"}), ("moist", {"fields": MOIST})):
        add_scans(project, names[4:15], soils.spectra(kind, slice(4, 15)).on_axis(wavenumbers), **scan)
    for transfer in transfers:
        without, with_it = (
            row[2] for row in carry_model(project, original, transfer).evaluation.exhibits[0].rows
        )
        assert with_it < without / 2


def test_another_labs_namesakes_are_not_scored_as_the_calibration_samples(project, original, tmp_path):
    export_models(project, [original], tmp_path / "carbon.loam")
    with Project.open(tmp_path / "other.h5", create=True) as other:
        (saved,) = import_models(other, open_models(tmp_path / "carbon.loam"))
        (strangers := Soils(seed=5)).scan(other, range(30))
        strangers.scan(other, range(30), "shifted", instrument="field")
        scores = carry_model(other, saved, Transfer(new=TO_FIELD)).evaluation.headline[1]
    assert scores.n == 30 and scores.r2 > 0.9


def test_a_model_file_is_carried_in_a_project_without_its_calibration(project, soils, original, tmp_path):
    export_models(project, [original], tmp_path / "carbon.loam")
    with Project.open(tmp_path / "laptop.h5", create=True) as laptop:
        (saved,) = import_models(laptop, open_models(tmp_path / "carbon.loam"))
        soils.scan(laptop, range(60, 85), instrument="master", values=False)
        soils.scan(laptop, range(60, 85), "shifted", instrument="field")
        soils.scan(laptop, range(85, 99), instrument="master")
        soils.scan(laptop, range(85, 99), "moist", instrument="master", fields=MOIST)
        with pytest.raises(UserError, match="No scan has instrument=lab"):
            carry_model(laptop, saved, Transfer(new=TO_FIELD))
        old = {"instrument": "master", "state": ""}
        carried = carry_model(laptop, saved, Transfer(new=TO_FIELD, old=old))
        assert_serves(load_model(laptop, saved), carried, soils, "shifted")
        with pytest.raises(UserError, match="needs its 60 calibration samples"):
            carry_model(laptop, saved, Transfer(method="epo", new=MOIST, old=old))


@pytest.mark.parametrize(
    ("regressor", "directions"),
    [({"kind": "plsr"}, None), ({"kind": "local", "sizes": [60], "clip": False}, 2)],
)
def test_epo_serves_moist_and_dry_soil(project, soils, regressor, directions):
    soils.scan(project, range(70))
    original = calibrated(project, regressor=regressor, folds=5)
    soils.scan(project, range(35), "moist", fields=MOIST)
    carried = carry_model(project, original, Transfer(method="epo", new=MOIST, directions=directions))
    assert_serves(load_model(project, original), carried, soils, "moist")
    assert carried.conditions == {"instrument": "lab", "state": "moist"}
    assert judged(carried, soils.spectra("lab", FRESH), soils.y[FRESH])[0] < 0.4
    count = directions or carried.evaluation.exhibits[1].series[0].y.argmin() + 1
    assert count >= 2 and f"without {count} directions" in carried.evaluation.summary

    saved = save_carried(project, original, carried, Transfer(method="epo", new=MOIST), "")
    with pytest.raises(UserError, match="carried already"):
        carry_model(project, saved, Transfer(method="epo", new={"state": "wet"}))


def test_epo_scores_a_sample_without_its_dry_scan_or_value(project, soils, original):
    soils.scan(project, range(20), "moist", fields=MOIST)
    transfer = Transfer(method="epo", new=MOIST)
    first = carry_model(project, original, transfer).evaluation
    (sample,) = project.samples.by("S0")
    with project.edit("Correct") as edit:
        edit.put(records.replace(sample, values={"C": 60.0}))
    second = carry_model(project, original, transfer).evaluation
    assert first.sample_ids[0] == "S0" and first.held_out[0] == second.held_out[0]
    assert not np.allclose(first.held_out[:20], second.held_out[:20])


def scan_sand(project, soils, kind, name="sand", **scan):
    for _ in range(10):  # Its noise enters every corrected spectrum.
        add_scans(project, [name], soils.spectra(kind, [99]), **scan)


def test_a_standard_multiplies_by_benchmark_over_measured(project, soils, original):
    scan_sand(project, soils, "lab")
    scan_sand(project, soils, "tinted", instrument="field")
    transfer = Transfer(method="standard", new=TO_FIELD, standard="sand")
    unchecked = carry_model(project, original, transfer)
    scans = project.spectra(project.scans.by(project.samples.by("sand")[0].uuid))
    benchmark, measured = scans.values.reshape(2, 10, -1).mean(axis=1, dtype=float)
    spectra = soils.spectra("tinted", FRESH)
    expected = spectra.values * benchmark / measured
    np.testing.assert_allclose(unchecked.conform(spectra)[0].values, expected, rtol=1e-6)
    absorbance = unchecked.front[0].apply(spectra.as_quantity(Quantity.ABSORBANCE))
    np.testing.assert_allclose(absorbance.values, -np.log10(expected), rtol=1e-6)
    assert judged(unchecked, spectra, soils.y[FRESH])[2] == 0
    assert headline(unchecked).startswith("Before the transfer")

    soils.scan(project, range(60, 90), "tinted", instrument="field")
    carried = carry_model(project, original, transfer)
    assert headline(carried).startswith("Test set")
    assert_serves(load_model(project, original), carried, soils, "tinted")


def test_a_new_days_standard_replaces_the_last_correction(project, soils, original):
    transfer = Transfer(method="standard", standard="sand")
    scan_sand(project, soils, "lab", time="2026-05-01T08:00")
    with pytest.raises(UserError, match="no benchmark"):
        carry_model(project, original, transfer)
    scan_sand(project, soils, "shifted", time="2026-05-02T08:00")
    first = save_carried(project, original, carry_model(project, original, transfer), transfer, "")
    scan_sand(project, soils, "tinted", time="2026-05-03T08:00")
    carried = carry_model(project, first, transfer)
    second = save_carried(project, first, carried, transfer, "")
    assert (second.name, second.version, second.parent) == ("carbon (standard)", 2, first.uuid)
    assert len(carried.front) == 1 and carried.evaluation.summary.count("standard") == 1
    assert [each.title for each in carried.evaluation.exhibits].count("Correction by the soil standard") == 1
    assert_serves(load_model(project, original), carried, soils, "tinted")


def test_a_foreign_benchmark_is_not_trusted_until_it_is_scored(project, soils, original):
    scan_sand(project, soils, "lab")
    scan_sand(project, soils, "tinted", name="published", instrument="other")
    carried = carry_model(
        project, original, Transfer(method="standard", standard="sand", benchmark="published")
    )
    assert carried.caveat

    add_scans(project, ["coal"], Spectra(np.full(len(NM), 0.05), Axis(NM), Quantity.REFLECTANCE))
    with pytest.raises(UserError, match="same material"):
        carry_model(project, original, Transfer(method="standard", standard="sand", benchmark="coal"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Say which scans"),
        ({"new": {"instrument": "LAB"}}, "Say which scans"),
        ({"new": {"instrument": "feld"}}, "No scan has instrument=feld"),
        ({"new": TO_FIELD}, "at least 10 samples scanned on both instruments, and there are 4"),
        ({"new": TO_FIELD, "directions": 2}, "directions is a setting of the method epo"),
        ({"new": TO_FIELD, "method": "epo"}, "at least 10"),
        ({"method": "standard"}, "Name the sample"),
        ({"method": "standard", "standard": "sand"}, "no sample 'sand'"),
    ],
)
def test_bad_requests_are_named(project, soils, original, settings, message):
    soils.scan(project, range(4), "shifted", instrument="field")
    with pytest.raises(UserError, match=message):
        carry_model(project, original, Transfer.parse(settings))


def test_the_command_saves_a_model_beside_the_original(project, soils, original, loamlight):
    soils.scan(project, range(20), "shifted", instrument="field")
    project.close()
    command = ("transfer", project.path, "--model", "carbon", "--method", "pds", "--to", "instrument=field")
    assert "Without the transfer" in loamlight(*command).stdout
    answer = json.loads(loamlight(*command, "--json", "--half-window", 2).stdout)
    assert (answer["model"], answer["version"], answer["parent"]) == ("carbon (field)", 2, "carbon@1")
    reopened = Project.open(project.path, read_only=True)
    saved = find_model(reopened, "carbon (field)")
    assert saved.parent == original.uuid and find_model(reopened, "carbon") == original
    assert judged(load_model(reopened, saved), soils.spectra("shifted", FRESH), soils.y[FRESH])[0] < 0.5


@pytest.mark.parametrize(
    ("file", "name", "field", "old", "new", "method", "gain"),
    [
        ("corn_3instruments", "protein", "instrument", "m5", "mp5", "pds", 0.5),
        ("geeves_moisture", "TotalC", "state", "air_dry", "wet", "epo", 0.7),
    ],
)
def test_real_transfers_lower_the_error_on_test_samples(
    project, shared, file, name, field, old, new, method, gain
):
    import_files(project, [shared / f"data/{file}.csv.gz"], ReadOptions(quantity=Quantity.ABSORBANCE))
    recipe = RECIPE.changed(where={field: old}, split={"method": "field", "field": "train"})
    parent = calibrate_project(project, name, recipe)
    carried = carry_model(
        project, save_model(project, parent, name), Transfer(method=method, new={field: new})
    )
    test = sample_spectra(project, {field: new, "train": "0"})
    y = np.array([sample.values[name] for sample in test.samples])
    before = judged(parent, test.spectra, y)[0]
    after, covered, _ = judged(carried, test.spectra, y)
    verdicts = [each.verdict for each in predict_scans(project, carried, test.scans)]
    assert after < gain * before
    assert carried.evaluation.headline[1].rmse == pytest.approx(after)
    assert covered >= 0.8 and verdicts.count("ok") >= 0.8 * len(y)
