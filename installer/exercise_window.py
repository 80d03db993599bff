"""`PYTHON exercise_window.py PROJECT FOLDER STARTED` checks what the self-test leaves out of the window."""

import os
import sys
import time
import traceback
from pathlib import Path

PROJECT, SHOTS, STARTED_S = Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])


def exercise() -> str:
    from gui.launch import load_qt

    load_qt()
    from gui.application import open_window, start_application

    assert sys.platform != "win32" or sys.stderr is None
    app = start_application()
    window = open_window("open", PROJECT)
    app.processEvents()
    timing = f"The window opened in {time.time() - STARTED_S:.2f} s ({time.process_time():.2f} s of CPU)."

    from PySide6.QtGui import QAction

    from analysis.workers import Processes
    from gui.guide import Guide
    from gui.robot import Robot

    (robot := Robot(window)).settle()
    assert window.workspace.project.models
    assert not app.windowIcon().pixmap(32).isNull()
    next(action for action in window.findChildren(QAction) if action.shortcut() == "F1").trigger()
    robot.settle()
    guide = window.findChild(Guide)
    assert guide and "At the bench" in guide.pages.toPlainText()
    assert guide.grab().save(str(SHOTS / "7-guide.png"))
    guide.pages.setSource(guide.pages.source().resolved("installing.md"))
    assert "USB stick" in guide.pages.toPlainText()
    guide.close()

    workers = Processes(1)
    assert workers.submit(os.getpid).result(120) != os.getpid()
    workers.submit(time.sleep, 600)
    workers.stop()
    window.close()
    return timing


if __name__ == "__main__":
    try:
        outcome, code = exercise(), 0
    except Exception:
        outcome, code = traceback.format_exc(), 1
    (SHOTS / "window.txt").write_text(outcome, encoding="utf-8")  # There may be no console to print to.
    sys.exit(code)
