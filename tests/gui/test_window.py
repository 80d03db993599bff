import shutil
import subprocess
import sys
import threading

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from gui.guide import Guide
from gui.robot import Robot
from projects.preferences import recent_projects
from projects.records import Sample
from projects.store import Project
from tests.conftest import ROOT
from tests.gui.file_dialogs import give_path

CTRL = Qt.KeyboardModifier.ControlModifier


def add(project, sample_id):
    with project.edit(f"Add {sample_id}") as edit:
        edit.put(Sample(sample_id=sample_id))


def drop(window, path):
    (data := QMimeData()).setUrls([QUrl.fromLocalFile(path)])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    window.workspace.settle()


def test_the_self_test_passes_and_leaves_its_screenshots(loamlight, tmp_path):
    assert "The self-test passed" in loamlight("self-test", "shots").stdout
    assert len(list((tmp_path / "shots").glob("*.png"))) == 6


def test_the_demo_predicts_live_and_every_page_fits_a_small_screen(window, workspace):
    robot = Robot(window)
    window.start_demo()
    robot.wait_until(lambda: window.prediction.isVisible() and window.prediction.content.strip.frames)
    assert len(window.prediction.content.readouts) == 3
    for page in ("Calibrate", "Band selection", "Compare", "Saved models"):
        robot.open_tab("Modeling", page)
    assert window.minimumSizeHint().width() <= 1366 and window.minimumSizeHint().height() <= 700
    assert not workspace.errors


def test_undo_and_redo_by_their_keys(window, workspace, project, qtbot):
    add(project, "A"), add(project, "B")
    workspace.settle()
    qtbot.waitUntil(window.isActiveWindow)
    window.samples.table.setFocus()
    for key, left in ((Qt.Key.Key_Z, 1), (Qt.Key.Key_Z, 0), (Qt.Key.Key_Y, 1)):
        qtbot.keyClick(window.samples.table, key, CTRL)
        workspace.settle()
        assert len(project.samples) == left


def test_a_pause_makes_the_file_whole_by_itself(workspace, project, qtbot):
    add(project, "A")
    qtbot.waitUntil(lambda: project.is_folded, timeout=60_000)
    shutil.copy(project.path, copy := project.path.with_name("copy.h5"))
    assert Project.open(copy, read_only=True).samples.by("A")


def test_projects_are_made_dropped_and_remembered_and_a_bad_one_changes_nothing(
    window, workspace, project, qtbot, tmp_path
):
    add(project, "A")
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    give_path(Robot(window), tmp_path / "second")
    assert window.windowTitle().startswith("second") and not project.is_open
    (tmp_path / "bad.h5").write_text("no")
    drop(window, tmp_path / "bad.h5")
    assert "not a Loamlight project" in window.banner.text.text() and workspace.project.is_open
    drop(window, project.path)
    assert len(workspace.project.samples) == 1
    assert [path.stem for path in recent_projects()] == ["soils", "second"]


def test_only_the_latest_request_with_a_key_is_answered(workspace):
    release, answers = threading.Event(), []
    for number in range(4):
        workspace.jobs.start(
            "", lambda progress, number=number: release.wait() and number, answers.append, key="preview"
        )
    release.set()
    workspace.settle()
    assert answers == [3]


def test_the_guide_opens_offline(window, qtbot):
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_F1)
    (guide,) = [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Guide)]
    assert "bench" in guide.pages.toPlainText()
    guide.close()


def test_the_window_starts_without_the_slow_libraries():
    code = "import gui.application, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {
        "pandas",
        "sklearn",
        "scipy.linalg",
        "scipy.signal",
        "scipy.stats",
        "reportlab",
        "joblib",
    } & set(loaded)


def test_the_real_start_builds_the_other_tabs_without_a_fault(tmp_path):
    script = f"""
import pathlib, sys
from gui.application import WANTED_SOON, open_window, start_application
from gui.robot import Robot
from gui.widgets import Lazy
from projects.store import Project
Project.open(path := pathlib.Path({str(tmp_path / "new.h5")!r}), create=True).close()
app = start_application()
robot = Robot(window := open_window("open", path))
robot.wait_until(lambda: window.banner.isVisible() or all(it.is_built for it in window.findChildren(Lazy)))
assert sys.modules.keys() >= set(WANTED_SOON)
print(window.banner.isVisible())
window.close()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("False\n", 0), done.stderr
