"""Starts Qt, or says what it lacks. Importing this module does not import Qt."""

import builtins
import ctypes
import gc
import os
import sys
from pathlib import Path

from analysis.errors import UserError

# Each library that Qt's wheel takes from the system, and the Debian or Ubuntu package that has it.
BASE_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries_advice() -> str:
    """What to install, or nothing. Qt itself would abort with a message that helps nobody."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    needed = BASE_LIBRARIES | (X11_LIBRARIES if platform == "xcb" else {})
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return ""
    return (
        f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
        f"On Debian or Ubuntu: sudo apt install {' '.join(missing.values())}"
    )


def load_qt() -> None:
    """Spares the imports that follow two costs, which together are a fifth of the start."""
    gc.disable()  # Until `share_interpreter` takes the collecting over.
    plain_import = builtins.__import__
    import PySide6.QtCore  # noqa: F401

    # PySide's hook reads the source of every module that is imported, to serve `__feature__`, which we lack.
    builtins.__import__ = plain_import


def launch(task: str, path: Path | None) -> int:
    """Run "open", "demo" or "self-test", and return the exit code."""
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in screens):
        if task != "self-test":
            raise UserError(
                "There is no screen to open the window on. `loamlight --help` lists the commands."
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if advice := missing_libraries_advice():
        raise UserError(advice)
    load_qt()
    from gui.application import run

    return run(task, path)
