"""Runs in a process of its own for `benchmarks.program`: starts the real window, and prints JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

HOURS = 8
FRAME_INTERVAL_S = 4.0
HEARTBEAT_MS = 2


def _memory_mb(kind: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines() if sys.platform == "linux" else []
    return next((int(line.split()[1]) * 1.024e-3 for line in lines if line.startswith(kind)), 0.0)


def _predict_with_plsr(robot: Any) -> Any:
    from projects.calibrating import calibrate_project
    from projects.models import save_model
    from projects.recipes import load_recipe

    project = robot.window.workspace.project
    save_model(project, calibrate_project(project, "Nt", load_recipe("plsr")), "Nt")
    robot.open_tab("Prediction")
    return robot.window.prediction.content


def _go_live(robot: Any) -> None:
    robot.choose("instrument", "Simulator, 350")
    for step in ("connect", "auto_exposure", "dark", "white"):
        robot.click(step)
    robot.choose("probe", "Sandy loam A")


def _frame_times_s(robot: Any, count: int) -> list[float]:
    """From the spectrum's arrival on the GUI thread until the read-out and plots are painted."""
    from PySide6.QtWidgets import QApplication

    workspace, times_s = robot.window.workspace, []
    scans = list(workspace.project.scans)
    for number in range(count):
        spectrum = workspace.project.spectra([scans[number % len(scans)]])
        start_s = time.perf_counter()
        workspace.live_spectrum.emit(spectrum)
        while workspace.jobs.active:
            workspace.jobs.wait(1)
            QApplication.processEvents()
        QApplication.processEvents()
        times_s.append(time.perf_counter() - start_s)
    return times_s


def frame(robot: Any) -> dict:
    _predict_with_plsr(robot)
    return {"seconds": statistics.median(_frame_times_s(robot, 200))}


def hours(robot: Any) -> dict:
    """The simulator's own clock, moved on so that there is a frame for every few seconds."""
    _predict_with_plsr(robot)
    clock, frames = robot.window.panel.link.worker.bench.host.clock, [0]

    def passed(spectrum: object) -> None:
        frames[0] += 1
        clock.time_s += FRAME_INTERVAL_S

    robot.window.workspace.live_spectrum.connect(passed)
    _go_live(robot)
    start_s, memory_mb = time.perf_counter(), []
    for quarter in range(1, 4 * HOURS + 1):
        robot.wait_until(lambda quarter=quarter: frames[0] * FRAME_INTERVAL_S >= 900 * quarter)
        memory_mb.append(_memory_mb("VmRSS"))
    note = f"{frames[0]} frames. {memory_mb[3]:.0f} MB after one hour, {memory_mb[-1]:.0f} MB after {HOURS}."
    return {"seconds": time.perf_counter() - start_s, "note": note}


def actions(robot: Any) -> dict:
    """Each action's duration, and the longest time for which the GUI thread answered nothing."""
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtWidgets import QApplication

    window, beats = robot.window, [time.perf_counter()]
    project, table = window.workspace.project, window.samples.table
    heartbeat = QTimer(window, interval=HEARTBEAT_MS, timerType=Qt.TimerType.PreciseTimer)
    heartbeat.timeout.connect(lambda: beats.append(time.perf_counter()))
    heartbeat.start()

    def edit() -> None:
        table.setCurrentIndex(table.model().index(0, 2))
        robot.settle()
        QApplication.clipboard().setText("1.5")
        table.paste()

    def measure() -> None:
        robot.fill("sample_id", "new")
        for _ in range(3):
            robot.click("measure")

    steps: dict[str, Callable[[], object]] = {
        "sort": lambda: table.sortByColumn(2, Qt.SortOrder.DescendingOrder),
        "filter": lambda: window.samples.filter.setText("Nt>1.5"),
        "clear the filter": window.samples.filter.clear,
        "select all": table.selectAll,
        "edit a cell": edit,
        "undo": window.menus.undo.trigger,
        "fold": lambda: robot.wait_until(lambda: project.is_folded),
        "open Modeling": lambda: robot.open_tab("Modeling"),
        "choose a recipe": lambda: robot.choose("recipe", "plsr"),
        "principal components": lambda: robot.open_tab("Principal components"),
        "calibrate with PLSR": lambda: robot.click("calibrate"),
        "save the model": lambda: robot.click("save-model"),
        "open Band selection": lambda: robot.open_tab("Band selection"),
        "open Compare": lambda: robot.open_tab("Compare"),
        "open Saved models": lambda: robot.open_tab("Saved models"),
        "open Prediction": lambda: robot.open_tab("Prediction"),
        "predict all samples": lambda: robot.choose_action("predict-stored", "All"),
        "connect and reference": lambda: _go_live(robot),
        "open Samples": lambda: robot.open_tab("Samples"),
        "measure a sample": measure,
    }
    found = {}
    for name, step in steps.items():
        beats[:] = [time.perf_counter()]
        step()
        robot.settle()
        beats.append(time.perf_counter())
        found[name] = beats[-1] - beats[0], max(later - earlier for earlier, later in pairwise(beats))
    return found


def main(task: str, path: Path, started_s: float) -> None:
    import main as entry_point  # noqa: F401  A user waits for this too.
    from gui.launch import load_qt

    load_qt()
    from gui.application import open_window, start_application
    from gui.robot import Robot
    from instrument.host import SimulatedClock

    app = start_application()
    robot = Robot(window := open_window("open", path, SimulatedClock()))
    robot.wait_until(lambda: window.workspace.project.is_open)
    robot.settle()
    app.processEvents()
    found = {"seconds": time.time() - started_s, "peak_mb": _memory_mb("VmHWM")}
    if task != "open":
        found = {"frame": frame, "hours": hours, "actions": actions}[task](robot)
    if window.banner.isVisible():
        sys.exit(window.banner.text.text())
    print(json.dumps(found))
    window.close()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
