import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from analysis.recipe import Recipe
from analysis.spectra import Quantity
from gui.modeling import calibrate_page
from gui.robot import Robot
from projects.calibrating import calibrate_project
from projects.models import find_model, model_label, open_models, save_model
from projects.recipes import load_recipe
from projects.records import Property, replace
from tests.gui.file_dialogs import give_path
from tests.projects.filling import fill


@pytest.fixture
def robot(window, project, reference):
    fill(project, reference.spectra, reference.y)
    robot = Robot(window)
    robot.settle()
    robot.open_tab("Modeling")
    robot.choose("recipe", "plsr")
    return robot


@pytest.fixture
def page(robot):
    return robot.window.modeling.content.calibrate


def test_an_empty_project_says_what_to_do(window, workspace):
    robot = Robot(window)
    robot.open_tab("Modeling")
    assert "Measure or import" in window.modeling.content.calibrate.preview.advice.text()
    robot.click("calibrate")
    assert "Samples tab" in robot["error"].text()


def test_the_preview_follows_each_step_as_it_is_edited(robot, page, reference, qtbot):
    robot.click("edit-recipe")
    qtbot.keyClick(robot["steps"], Qt.Key.Key_Home)
    robot.choose_action("add-step", "Range")
    robot.fill("low", "1400,5")
    shown = page.preview.plot.spectra
    assert (shown.axis.low, shown.quantity) == (1404, Quantity.REFLECTANCE)
    robot.click("step-down")
    np.testing.assert_allclose(
        page.preview.plot.spectra.values, -np.log10(reference.spectra.values[:, 38:]), rtol=1e-6
    )
    robot.fill("high", "1000")
    robot.click("calibrate")
    assert "must be below" in robot["error"].text() and page.model is None
    robot.click("remove-step")
    assert page.editor.recipe == load_recipe("plsr")


def test_peak_areas_and_principal_components_are_shown_and_a_click_picks_everywhere(
    robot, page, workspace, qtbot
):
    robot.open_tab("Principal components")
    scores = page.pca.plots[0]
    points = scores.chart.series[0]
    far = points.x.argmax()
    place = scores.view.mapFromScene(scores.item.vb.mapViewToScene(QPointF(points.x[far], points.y[far])))
    qtbot.mouseClick(scores.view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert [workspace.project.samples[uuid].sample_id for uuid in workspace.picked_samples] == [f"S{far}"]
    robot.open_tab("Spectra")
    robot.click("edit-recipe")
    robot.choose_action("add-step", "Peak areas")
    assert [series.label for series in page.preview.peaks.plot.chart.series] == ["1490 nm", "1520 nm"]


def test_calibrate_save_see_every_plot_and_export(robot, page, project, tmp_path):
    robot.click("edit-recipe")
    robot.open_tab("Validation")
    robot.choose("method", "kennard-stone")
    robot.choose("report_by", "site")
    robot.click("calibrate")
    assert [row[1] for row in robot["scores"].table.rows] == [42, 42, 18, 60]
    titles = [robot["right-exhibit"].itemText(index) for index in range(robot["right-exhibit"].count())]
    assert {"Residuals", "Scores by site", "Coefficients", "T² against Q"} < set(titles)
    for title in titles:
        robot.choose("right-exhibit", title)
    for name in ("plot.png", "plot.svg"):
        page.view.left.plot.save(tmp_path / name)
        assert (tmp_path / name).stat().st_size > 5000
    robot.fill("model-name", "<b>clay</b>")
    robot.click("save-model")
    assert [saved.name for saved in project.models] == ["<b>clay</b>"]
    robot.open_tab("Saved models")
    for action, name in (
        ("Model file", "clay.loam"),
        ("Coefficients", "b.csv"),
        ("Calibration report", "r.pdf"),
    ):
        robot.choose_action("export-model", action)
        give_path(robot, tmp_path / name)
        assert (tmp_path / name).exists()
    robot.choose_action("more-model", "Edit its recipe")
    assert page.isVisible() and page.editor.recipe.report_by == "site"
    assert robot["recipe"].currentText() == "<b>clay</b>@1"


def add_property(project, name):
    with project.edit("Add") as edit:
        edit.put(Property(name=name))
        edit.put(
            *(replace(each, values=each.values | {name: each.values["clay"] / 2}) for each in project.samples)
        )


def test_sites_stay_together_when_the_recipe_changes_and_a_changed_one_says_so(robot, page):
    robot.click("edit-recipe")
    robot.open_tab("Validation")
    robot.choose("group_by", "site")
    robot.choose("recipe", "auto")
    assert page.editor.recipe.group_by == "site" and "Each site stays together" in page.description.text()
    robot.open_tab("Regression")
    robot.choose("regressor", "PLSR")
    robot.click("calibrate")
    used = Recipe.from_toml(page.model.recipe_toml)
    assert (used.group_by, used.description) == ("site", "Changed from auto.")


def test_the_property_stays_chosen_from_page_to_page_and_follows_a_saved_model(robot, page, project):
    add_property(project, "pH")
    robot.settle()
    robot.choose("property", "pH")
    robot.click("calibrate")
    robot.fill("model-name", "acidity")
    robot.click("save-model")
    robot.open_tab("Compare")
    assert robot["property"].currentText() == "pH"
    robot.choose("property", "clay")
    robot.open_tab("Saved models")
    assert robot["saved-models"].table.rows[0][:3] == (
        "acidity@1",
        "pH",
        page.model.evaluation.cross_validation.rmse,
    )
    robot.choose_action("more-model", "Edit its recipe")
    robot.click("calibrate")
    robot.click("save-model")
    assert find_model(project, "acidity@2").property == "pH"


def test_an_outlier_is_excluded_where_it_is_seen(robot, workspace, project):
    assert not robot["exclude-picked"].isEnabled()
    workspace.pick([project.samples.by("S3")[0].uuid])
    robot.click("exclude-picked")
    robot.fill("reason", "stone")
    robot.click("ok")
    assert [(each.sample_id, each.excluded) for each in project.samples if each.excluded] == [("S3", "stone")]


def test_a_release_holds_the_newest_model_of_each_property(robot, project, tmp_path):
    add_property(project, "pH")
    for name in ("clay", "clay", "pH"):
        save_model(project, calibrate_project(project, name, load_recipe("plsr")), name)
    robot.open_tab("Saved models")
    robot.click("release")
    robot.click("ok")
    give_path(robot, tmp_path / "spring.loam")
    assert list(map(model_label, open_models(tmp_path / "spring.loam").models)) == ["clay@2", "pH@1"]
    assert (tmp_path / "spring.pdf").exists()


def test_a_double_click_does_not_stop_what_it_starts(robot, page, qtbot):
    qtbot.mouseClick(robot["calibrate"], Qt.MouseButton.LeftButton)
    qtbot.mouseDClick(robot["calibrate"], Qt.MouseButton.LeftButton)
    robot.settle()
    assert page.model


def test_a_changed_recipe_is_saved_and_offered_again(robot, page):
    robot.click("edit-recipe")
    robot.open_tab("Regression")
    robot.fill("components", "3")
    robot.click("save-recipe")
    give_path(robot, "mine")
    assert load_recipe("mine").regressor.components == 3 and robot["recipe"].currentText() == "mine"


@pytest.mark.parametrize("ending", ["cancel", "other project", "quit"])
def test_a_calibration_can_be_left_at_any_moment(
    robot, page, workspace, monkeypatch, qtbot, tmp_path, ending
):
    started, real = threading.Event(), calibrate_page.calibrate_project

    def endless(*arguments):
        started.set()
        while True:
            real(*arguments)

    monkeypatch.setattr(calibrate_page, "calibrate_project", endless)
    qtbot.mouseClick(robot["calibrate"], Qt.MouseButton.LeftButton)
    robot.wait_until(started.is_set)
    if ending == "cancel":
        robot.click("cancel-job")
    elif ending == "quit":
        robot.window.close()
    else:
        workspace.open_project(tmp_path / "other.h5", create=True)
    workspace.settle()
    assert page.model is None and page.calibrate_button.text() == "Calibrate" and not workspace.errors
