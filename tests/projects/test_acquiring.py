import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.domain import Verdict
from analysis.errors import UserError
from analysis.model import Prediction
from analysis.run_rules import Control, judge_last
from instrument.catalogue import driver_named
from instrument.host import Host, SimulatedClock
from instrument.interface import Disconnected
from instrument.simulator.soils import Mixture, Prop
from projects.acquiring.bench import Bench, Request
from projects.acquiring.certificates import read_certificate
from projects.acquiring.checks import control_chart, runs, runs_table, set_check
from projects.acquiring.place import CarriedPlace, checked_place, next_depth
from projects.acquiring.raw import drifted_whites, recompute_spectrum
from projects.acquiring.series import Series
from projects.acquiring.simulated import simulated_mixture
from projects.acquiring.status import Next, status_of
from projects.acquiring.worklist import add_worklist, read_worklist, typed_worklist, used_id_warning, waiting
from projects.calibrating import calibrate_project
from projects.demo import build_demo
from projects.models import save_model
from projects.predicting import predict_scans, under_conditions
from projects.recipes import load_recipe
from projects.records import Sample
from projects.store import Project


def ready(project, name="simulator"):
    bench = Bench(Host(SimulatedClock()))
    bench.work_in(project)
    bench.connect(driver_named(name), "", driver_named(name).settings_class())
    bench.host.wait(3600)
    Series(bench).take_references()
    return bench


def measure(bench, sample_id, times=3, **details):
    return [bench.measure(Request(sample_id, **details)) for _ in range(times)][-1]


def scans_of(project, sample_id):
    return project.scans.by(project.samples.by(sample_id)[0].uuid)


def waiting_ids(project):
    return [sample.sample_id for sample in waiting(project)]


@pytest.mark.parametrize("name", ["simulator", "simulator-visnir", "simulator-ftir"])
def test_a_reopened_scan_is_computed_again_from_its_counts(tmp_path, name):
    (tmp_path / "panel.txt").write_text("nm;R (%)\n250;97,5\n1500;98,812\n2600;94\n")
    with Project.open(tmp_path / "a.h5", create=True) as project:
        project.operator = "Operator 1"
        bench = ready(project, name)
        measure(bench, "007", 1)
        bench.use_certificate(read_certificate(tmp_path / "panel.txt", "P-1", "2026-05-01"))
        measure(bench, "007", 1)
    project = Project.open(tmp_path / "a.h5", read_only=True)
    plain, certified = scans_of(project, "007")
    for scan in (plain, certified):
        again = recompute_spectrum(project, scan).values.astype(np.float32)
        np.testing.assert_array_equal(again, project.spectra([scan]).values)
        assert (
            scan.operator == "Operator 1"
            and scan.settings["averages"] == 4
            and "Simulated" in scan.instrument
        )
    assert ("certificate" in certified.settings) == (name != "simulator-ftir")


def test_a_certificate_scales_the_spectrum_and_must_cover_it(project, tmp_path):
    bench = ready(project)
    (tmp_path / "short.csv").write_text("1200,0.9\n1800,0.9\n")
    with pytest.raises(UserError, match="covers 1200-1800 nm"):
        bench.use_certificate(read_certificate(tmp_path / "short.csv"))
    (tmp_path / "grey.csv").write_text("1000,0.9\n1800,0.9\n")
    bench.use_certificate(read_certificate(tmp_path / "grey.csv"))
    again = ready(project)
    again.choose_specimen(Prop.WHITE_PANEL)
    assert np.median(again.station.frame().spectrum.values) == pytest.approx(0.9, abs=0.001)


def test_a_certificate_may_have_its_columns_swapped_but_no_gap(tmp_path):
    (path := tmp_path / "panel.csv").write_text("Reflectance,Wavelength (nm)\n0.98,1000\n0.96,2000\n")
    assert read_certificate(path).reflectance.values[0] == pytest.approx([0.98, 0.96])
    path.write_text("nm,R\n1000,0.98\n1500,n/a\n2000,0.96\n")
    with pytest.raises(UserError, match="at 1500 nm is 'n/a'"):
        read_certificate(path)


def test_a_project_closed_during_a_scan_says_so(tmp_path):
    bench = ready(project := Project.open(tmp_path / "a.h5", create=True))
    bench.station.driver.flush = project.close
    with pytest.raises(UserError, match="closed during the scan"):
        measure(bench, "A", 1)


def test_a_replicate_that_disagrees_is_set_aside_and_measured_again(project):
    bench = ready(project)
    bench.chosen_specimen = Prop.EMPTY_DISH
    measure(bench, "A", 1)
    bench.chosen_specimen = None
    outcome = measure(bench, "A", 2)
    assert outcome.warning and "Replicate 1 disagrees" in outcome.text and not outcome.finished
    (kept,) = measure(bench, "A", 1).finished
    assert len(kept) == 3 and "disagrees" in scans_of(project, "A")[0].excluded


def test_two_replicates_that_disagree_are_settled_by_a_third(project):
    bench = ready(project)
    bench.rules = bench.rules.changed(replicates=2)
    bench.chosen_specimen = Prop.EMPTY_DISH
    measure(bench, "A", 1)
    bench.chosen_specimen = None
    assert "two replicates disagree" in measure(bench, "A", 1).text
    assert measure(bench, "A", 1).finished == (list(scans_of(project, "A")[1:]),)


def test_the_white_panel_is_not_taken_for_a_soil_unless_the_user_insists(project):
    add_worklist(project, typed_worklist("A"))
    bench = ready(project)
    bench.chosen_specimen = Prop.WHITE_PANEL
    assert "looks like the white" in measure(bench, "A", 1).text
    assert waiting_ids(project) == ["A"]
    assert len(bench.finish(keep_all=True).finished[0]) == 1
    assert waiting_ids(project) == []


def test_moving_on_finishes_the_open_sample(project):
    bench = ready(project)
    measure(bench, "A", 2)
    assert measure(bench, "B", 1).finished == (list(scans_of(project, "A")),)
    bench.finish()
    assert ready(project).measurement is None


def test_a_pulled_cable_or_a_restart_loses_only_that_scan(project):
    bench = ready(project)
    measure(bench, "A", 2)
    bench.rig.readings_until_unplugged = 2
    with pytest.raises(Disconnected):
        measure(bench, "A", 1)
    assert len(project.scans) == 2
    restarted = ready(project)
    assert (status_of(restarted).open_id, status_of(restarted).kept) == ("A", 2)
    assert len(measure(restarted, "A", 1).finished[0]) == 3
    assert ready(project).measurement is None


def test_an_old_white_is_told_and_recorded_and_drift_lists_the_samples(project):
    bench = ready(project)
    measure(bench, "A")
    assert not bench.take_white().warning
    measure(bench, "B")
    bench.host.wait(1801)
    assert "white is old" in measure(bench, "C").text and scans_of(project, "C")[0].settings["white_is_old"]
    bench.rig.light = 0.97
    assert bench.take_white().suspects == ("B", "C")
    assert drifted_whites(project) == {scans_of(project, "B")[0].white: pytest.approx(0.03, abs=0.002)}
    assert not measure(bench, "D").warning


@pytest.mark.parametrize("name", ["simulator-visnir", "simulator-ftir"])
def test_a_soil_is_refused_as_the_first_white_of_a_day_even_after_exposing_on_it(project, name):
    measure(ready(project, name), "A")
    bench, driver = Bench(Host(SimulatedClock())), driver_named(name)
    bench.work_in(project)
    bench.choose_specimen(Mixture("clayey sand A"))
    bench.connect(driver, "", driver.settings_class())
    with pytest.raises(UserError, match="Is a soil under the probe"):
        bench.take_white()
    assert status_of(bench).next is Next.WHITE and status_of(bench).white_was_dim
    bench.take_white(light_changed=True)
    assert status_of(bench).next is Next.MEASURE and not status_of(bench).white_was_dim


def test_a_soil_as_the_very_first_white_is_found_out_by_the_next(project):
    bench, driver = Bench(Host(SimulatedClock())), driver_named("simulator-visnir")
    bench.work_in(project)
    bench.choose_specimen(Mixture("sandy loam A"))
    bench.connect(driver, "", driver.settings_class())
    assert "was it the panel?" in bench.take_white().text
    bench.choose_specimen(Mixture("volcanic B"))
    measure(bench, "A")
    bench.choose_specimen(None)
    bench.connect(driver, "", driver.settings_class())
    assert bench.take_white().suspects == ("A",) and drifted_whites(project)


def test_each_new_core_asks_for_a_white_once(project):
    bench = ready(project)

    def scan(core, depth):
        return measure(bench, f"{core} {depth}", 1, fields={"site": "N", "core": core, "depth": depth})

    assert not scan("1", "0-10").warning and not scan("1", "10-20").warning
    assert "new core" in scan("2", "0-10").text and len(project.scans) == 2
    assert status_of(bench).wants_white
    bench.take_white()
    assert not scan("2", "0-10").warning
    assert "new core" in scan("3", "0-10").text and "saved" in scan("3", "0-10").text
    bench.rules = bench.rules.changed(white_for_each_core=False)
    assert not scan("4", "0-10").warning


def test_a_site_list_gives_coordinates_and_no_samples(project, tmp_path):
    (tmp_path / "sites.csv").write_text(
        "Site;Core;Lat;Lon\nNorth;;52,1;13\nNorth;2;52,2;13,1\nSouth;;48;11\n"
    )
    for _ in range(2):
        assert add_worklist(project, read_worklist(tmp_path / "sites.csv")).startswith("3 on the site list")
    assert not waiting_ids(project) and len(project.entries) == 3
    carried, latitudes = CarriedPlace(project), []
    for name, text in (("site", "North"), ("core", "2"), ("core", "1"), ("site", "South"), ("site", "West")):
        carried.type(name, text)
        latitudes.append(carried.shown({})["latitude"])
    assert latitudes == ["52.1", "52.2", "52.1", "48", ""]
    (tmp_path / "layers.csv").write_text("site,core,depth\nNorth,1,0-10\nNorth,1,10-30\n")
    add_worklist(project, read_worklist(tmp_path / "layers.csv"))
    assert waiting_ids(project) == ["North_1_0-10", "North_1_10-30"]


@pytest.mark.parametrize(
    ("built_on", "state", "verdict"),
    [
        ({}, "field_moist", "check"),
        ({}, "air_dry", "ok"),
        ({"State": "dry"}, "air_dry", "ok"),
        ({"state": "air_dry"}, "field_moist", "check"),
        ({"state": "air_dry"}, "oven_dry", "check"),
        ({"state": "moist"}, "field_moist", "ok"),
        ({"state": "*"}, "field_moist", "ok"),
    ],
)
def test_moist_soil_is_never_ok_for_a_model_of_dry_soil(built_on, state, verdict):
    model = SimpleNamespace(conditions=built_on, front=(), correction=None)
    found = under_conditions(Prediction(2, 1, 3, Verdict.OK, ""), model, {"state": state})
    assert found.verdict == verdict and bool(found.reason) == (verdict != "ok")


@pytest.mark.parametrize(("correction", "verdict"), [(None, "ok"), ((0.5, 1.0), "check")])
def test_a_corrected_model_is_in_doubt_on_another_instrument(correction, verdict):
    model = SimpleNamespace(conditions={"instrument": "A"}, front=(), correction=correction)
    found = under_conditions(Prediction(2, 1, 3, Verdict.OK, ""), model, {"instrument": "B"})
    assert found.verdict == verdict and "built on instrument A" in found.reason


def test_a_series_asks_for_the_cap_when_the_shutter_does_nothing(project):
    bench, asked = ready(project, "simulator-visnir"), []
    bench.connect(type(bench.station.driver), "", bench.station.settings)
    bench.station.driver.set_light = lambda on: None
    Series(bench, asked.append).take_references()
    assert [text.split()[0] for text in asked] == ["Put", "Cap", "Put"] and bench.station.references


def test_the_status_leads_through_the_steps(project):
    bench, driver = Bench(Host(SimulatedClock())), driver_named("simulator")
    steps = [status_of(bench).next]
    for step in (
        lambda: bench.connect(driver, "", driver.settings_class()),
        bench.auto_expose,
        bench.take_dark,
        bench.take_white,
    ):
        step()
        steps.append(status_of(bench).next)
    assert steps == [Next.CONNECT, Next.EXPOSE, Next.DARK, Next.WHITE, Next.MEASURE]
    with pytest.raises(UserError, match="project first"):
        measure(bench, "A")
    bench.work_in(project)
    assert measure(bench, "A").finished[0][0].white in project.references


@pytest.mark.parametrize(
    ("listed", "earlier", "left"),
    [
        ("", [], ["0457"]),
        ("0457", [], ["0457"]),
        ("0457\n0475", [], ["0457", "0475"]),
        ("", ["0457"], ["0457"]),
        ("", ["0475"], ["0457", "0475"]),
    ],
)
def test_renaming_moves_only_the_last_measurement(project, listed, earlier, left):
    if listed:
        add_worklist(project, typed_worklist(listed))
    bench = ready(project)
    for sample_id in earlier:
        measure(bench, sample_id)
    (scans,) = measure(bench, "0475").finished
    with pytest.raises(UserError, match="reason"):
        bench.rename_last("0457", "")
    bench.rename_last("0457", "digits swapped")
    assert sorted(sample.sample_id for sample in project.samples) == left
    assert [scan.uuid for scan in scans_of(project, "0457")][-3:] == [scan.uuid for scan in scans]
    assert len(scans_of(project, "0457")) == 3 + 3 * earlier.count("0457")
    assert project.history[-1].reason == "digits swapped"


def test_worklists(project, tmp_path):
    (tmp_path / "list.csv").write_text("Site;Lab ID;Lat\nNorth;007;52,1\nNorth;008;\nSouth;007;\nTotal;3;\n")
    assert "Listed twice, taken once: 007" in add_worklist(project, read_worklist(tmp_path / "list.csv"))
    assert project.samples.by("007")[0].fields == {"site": "North", "latitude": "52.1"}
    measure(ready(project), "007", state="field_moist")
    (tmp_path / "bare.txt").write_text("009\n007\n010\n")
    assert "left off: 007" in add_worklist(project, read_worklist(tmp_path / "bare.txt"))
    assert waiting_ids(project) == ["008", "009", "010"]
    assert [s.sample_id for s in waiting(project, project.samples.by("009")[0])] == ["010", "008", "009"]
    assert "already used" in used_id_warning(project, "007", "field_moist")
    assert not used_id_warning(project, "007", "air_dry")


def test_the_next_depth(project):
    assert [next_depth(project, depth) for depth in ("0-10", "2,5 – 5 cm", "topsoil")] == [
        "10-20",
        "5-7.5 cm",
        "topsoil",
    ]
    with project.edit("Add") as edit:
        edit.put(Sample(sample_id="A", fields={"depth": "10-30"}))
    assert next_depth(project, "0-10") == "10-30"
    assert checked_place({"latitude": "52,10", "site": " "}) == {"latitude": "52.1"}
    with pytest.raises(UserError, match="latitude '152'"):
        checked_place({"latitude": "152"})


@pytest.mark.parametrize(
    ("errors", "control"),
    [
        ([1.9], Control.PASSED),
        ([-2.1], Control.WARNING),
        ([3.1], Control.FAILED),
        ([np.nan], Control.FAILED),
        ([2.1, 0, 2.1], Control.FAILED),
        ([-2.1, 0, 2.1], Control.WARNING),
        ([2.1, 0, 0, 2.1], Control.WARNING),
        ([-1, *[0.1] * 8], Control.PASSED),
        ([0.1] * 9, Control.FAILED),
    ],
)
def test_the_run_rules(errors, control):
    assert judge_last(errors, 2, 3)[0] is control


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=12))
def test_the_run_rules_treat_both_sides_alike(errors):
    assert judge_last(errors, 2, 3) == judge_last([-error for error in errors], 2, 3)


def test_a_failed_check_lists_the_samples_since_the_last_good_one(project):
    check = set_check(project, "sand", "", None, 1, 1.5)
    bench = ready(project)
    measure(bench, "A")
    assert "Check target set" in measure(bench, "sand").text
    measure(bench, "B")
    measure(bench, "C")
    bench.rig.light = 0.9
    outcome = measure(bench, "sand")
    assert "Check failed" in outcome.text and outcome.suspects == ("B", "C")
    assert runs_table(project, runs(project, check)).rows[-1][-1] == "B, C"
    assert len(control_chart(project, runs(project, check)[-1].check).y_marks) == 5
    bench.rename_last("D", "it was not the sand")
    assert [run.control for run in runs(project, check)] == [Control.PASSED]


def test_the_demo_rewards_a_good_recipe_only(project):
    build_demo(project)
    urea = [sample.values["urea"] for sample in project.samples]
    assert len(urea) == 50 and urea.count(20) == 2 and len({s.fields["soil"] for s in project.samples}) == 6
    good = load_recipe("urea-fd")
    poor = good.changed(steps=(good.steps[0].changed(low=1100, high=1340), *good.steps[1:]))
    bench = ready(project)
    unseen = [Mixture(soil, 11.0, label="unseen") for soil in ("sandy loam A", "volcanic B", "clayey sand A")]
    replicates = []
    for number, bench.chosen_specimen in enumerate(unseen):
        replicates += measure(bench, f"unseen {number}").finished
    model = calibrate_project(project, "urea", good)
    assert [found.value for found in predict_scans(project, model, replicates)] == pytest.approx(
        [11] * 3, abs=1.5
    )
    assert model.evaluation.test.rmse < 1 < 4 < calibrate_project(project, "urea", poor).evaluation.test.rmse


def test_the_commands(loamlight, tmp_path):
    with Project.open(tmp_path / "a.h5", create=True) as project:
        build_demo(project)
        save_model(project, calibrate_project(project, "urea", load_recipe("urea-fd")), "urea")
        truth = simulated_mixture(project, "007").urea_percent
    done = loamlight("acquire", "a.h5", "007", "B", "--instrument", "simulator", "--model", "urea", input="")
    assert [line.split()[:2] for line in done.stdout.splitlines()][::2] == [["saved", "007"], ["saved", "B"]]
    first, _ = Project.open(tmp_path / "a.h5", read_only=True).results
    assert first.value == pytest.approx(truth, abs=1.5)
    assert (
        "no instrument 'liga'" in loamlight("acquire", "b.h5", "A", "--instrument", "liga", ok=False).stderr
    )
    assert not (tmp_path / "b.h5").exists()
    assert "simulator" in [driver["name"] for driver in json.loads(loamlight("instruments", "--json").stdout)]
