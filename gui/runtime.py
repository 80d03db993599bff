"""How the interpreter must behave while Qt and worker threads share it."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

COLLECT_INTERVAL_MS = 500
# The GUI thread waits this long for the interpreter after each of Qt's many calls back into Python.
SWITCH_INTERVAL_S = 0.0002


def share_interpreter(parent: QObject) -> None:
    """Collect garbage on the GUI thread alone: a widget that is freed on another thread crashes Qt."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.disable()
    timer = QTimer(parent, interval=COLLECT_INTERVAL_MS)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if counts[0] > thresholds[0]:
        gc.collect(max(age for age in range(3) if counts[age] > thresholds[age]))
