"""Loads pytest-qt only where Qt can start, so that the other tests run on a machine with no desktop."""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("PYTEST_QT_API", "pyside6")

from gui.launch import missing_libraries_advice

QT_ADVICE = missing_libraries_advice()
if QT_ADVICE and os.environ.get("CI"):
    raise RuntimeError(QT_ADVICE)

pytest_plugins = [] if QT_ADVICE else ["pytestqt.plugin"]
collect_ignore = ["tests/gui"] if QT_ADVICE else []


def pytest_terminal_summary(terminalreporter):
    if QT_ADVICE:
        terminalreporter.write_line(f"The window's tests were left out. {QT_ADVICE}", yellow=True)
