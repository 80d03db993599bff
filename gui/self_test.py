"""`loamlight self-test`: the main job, from white reference to live prediction, through the real window."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from analysis.errors import UserError
from gui.prediction.tab import PredictionTab
from gui.robot import Robot
from gui.window import MainWindow
from gui.workspace import Workspace
from instrument.host import SimulatedClock
from instrument.simulator.soils import SOILS

MIXTURE_COUNT = 50
UNSEEN_SOIL, UNSEEN_UREA_PERCENT = "sandy loam A", 11.2
# One step of the series.
ALLOWED_ERROR_PERCENT = 2.5
FRAMES_WATCHED = 20
MOST_PRESSES = 400


class _SelfTest:
    def __init__(self, folder: Path, project_path: Path) -> None:
        self.folder, self.project_path = folder, project_path
        self.lines: list[str] = []
        self.errors: list[str] = []
        self.robot: Robot | None = None

    def run(self) -> None:
        self.measure(robot := self.start())
        self.calibrate(robot)
        robot.window.close()
        self.watch(self.start())

    def start(self) -> Robot:
        (workspace := Workspace()).failed.connect(self.errors.append)
        self.robot = robot = Robot(MainWindow(workspace, SimulatedClock()))
        robot.window.show()
        workspace.open_project(self.project_path, create=True)
        robot.settle()
        robot.choose("instrument", "Simula")
        for step in ("connect", "auto_exposure", "dark", "white"):
            robot.click(step)
        return robot

    def check(self, passed: bool, text: str, picture: str = "") -> None:
        if picture and self.robot:
            self.robot.window.grab().save(str(self.folder / f"{picture}.png"))
        if self.errors or not passed:
            raise UserError(" ".join([text, *self.errors]))
        self.lines.append(f"ok: {text}")
        print(self.lines[-1], flush=True)

    def measure(self, robot: Robot) -> None:
        project, soils = robot.window.workspace.project, list(SOILS)
        for names, levels in ((soils, "0; 2.5; 5; 7.5; 10; 12.5; 15; 17.5"), (soils[::4], "20")):
            robot.choose_action("add", "Spiking series")
            robot.fill("soils", "; ".join(names))
            robot.fill("levels_percent", levels)
            robot.click("ok")
        self.check(
            len(project.samples) == MIXTURE_COUNT, f"{len(project.samples)} mixtures are planned.", "1-plan"
        )
        measured: list[object] = []
        robot.window.workspace.sample_measured.connect(measured.append)
        for _ in range(MOST_PRESSES):
            if len(measured) < MIXTURE_COUNT:
                robot.click("measure")
        text = f"{len(measured)} simulated mixtures are measured, in {len(project.scans)} scans."
        self.check(len(measured) == MIXTURE_COUNT, text, "2-samples")

    def calibrate(self, robot: Robot) -> None:
        robot.open_tab("Modeling")
        robot.choose("property", "urea")
        robot.choose("recipe", "urea-fd")
        robot.click("edit-recipe")
        self.check(robot["steps"].count() == 5, "The recipe urea-fd is in the editor.", "3-recipe")
        robot.click("edit-recipe")
        robot.click("calibrate")
        robot.click("save-model")
        self.check(len(robot.window.workspace.project.models) == 1, robot["headline"].text(), "4-calibration")

    def watch(self, robot: Robot) -> None:
        robot.choose("probe", UNSEEN_SOIL)
        robot.fill("urea_percent", str(UNSEEN_UREA_PERCENT))
        robot.open_tab("Prediction")
        tab = robot.window.prediction.content
        assert isinstance(tab, PredictionTab)
        (readout,) = tab.readouts.values()

        def watched() -> list[float]:
            tab.strip.frames.clear()
            robot.wait_until(lambda: len(tab.strip.frames) >= FRAMES_WATCHED, "live predictions")
            return [frame[-1] for frame in tab.strip.frames]

        value = statistics.median(watched())
        text = (
            f"After a restart, an unseen mixture with {UNSEEN_UREA_PERCENT} % urea reads {value:.1f} % "
            f"({readout.verdict.text()}). The error may be {ALLOWED_ERROR_PERCENT}."
        )
        self.check(abs(value - UNSEEN_UREA_PERCENT) <= ALLOWED_ERROR_PERCENT, text, "5-prediction")
        robot.choose("probe", "White panel")
        watched()
        is_flagged = readout.shown is not None and readout.shown.verdict == "outside"
        self.check(is_flagged, f"The white panel reads: {readout.verdict.text()}.", "6-white-panel")


def self_test(folder: Path) -> int:
    """Leaves screenshots and self-test.txt in `folder`, and nothing in the user's own settings."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["LOAMLIGHT_HOME"] = scratch
        test = _SelfTest(folder, Path(scratch) / "Simulated self-test.h5")
        sys.excepthook = lambda kind, error, trace: test.errors.append(f"{kind.__name__}: {error}")
        try:
            test.run()
            test.lines.append("The self-test passed.")
            print(test.lines[-1])
        except UserError as error:
            test.lines.append(f"The self-test failed. {' '.join(dict.fromkeys([str(error), *test.errors]))}")
            raise UserError(test.lines[-1]) from None
        finally:
            (folder / "self-test.txt").write_text("\n".join([*test.lines, ""]), encoding="utf-8")
            if test.robot:
                test.robot.window.close()
    return 0
