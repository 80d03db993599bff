"""Removes what Loamlight never uses. The checks load every library that is left, and run every feature."""

import re
from pathlib import Path

from pinned import LINUX, PYTHON, WINDOWS, System
from shell import place, remove, run

STANDARD_LIBRARY = (
    *("config-*", "curses", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "test", "tkinter", "turtle*"),
    *("venv", "site-packages/*"),
)
EXTENSIONS = ("*test*", "_crypt*", "_curses*", "_msi*", "_tkinter*", "nis*", "readline*", "*xx*", "*.ico")
# Cubist's Python wrapper asks for pandas, but Loamlight calls the compiled part alone.
UNUSED_PACKAGES = ("pandas", "python_dateutil", "tzdata")
SITE = (
    *("bin", ".lock", "dateutil", "**/tests", "**/*.pyi", "**/*.pxd", "**/*.a", "**/*.lib"),
    *("numpy/_core/include", "numpy/random/_examples", "sklearn/datasets/data/*.csv*", "sklearn/**/*.pyx"),
    *("pyqtgraph/examples", "pyqtgraph/opengl", "PIL/_avif*", "PIL/_imagingtk*", "pillow.libs/libavif*"),
    *("font_source_sans_pro/files/*.otf", "shiboken6/include", "shiboken6/lib", "shiboken6/vc[aco]*"),
    # Two of ReportLab's sample fonts are under the GPL alone, and would need their source.
    "reportlab/fonts/DarkGarden*",
)
# pyqtgraph imports the OpenGL modules, though nothing is drawn with them.
QT_MODULES = "Core|Gui|Widgets|Svg|Test|OpenGL|OpenGLWidgets"
QT_KEPT = re.compile(
    rf"""(__init__|_config|_git_pyside_version)\.py | (lib)?pyside6\.abi3\..* | msvcp140.*\.dll
    | Qt6?({QT_MODULES})\.(abi3\.so|pyd|dll)
    | Qt/lib/(libQt6({QT_MODULES}|DBus|XcbQpa|WaylandClient)|libicu\w+)\.so.*
    | (Qt/)?plugins/(
        platforms/(lib)?q(windows|xcb|wayland|offscreen) | imageformats/(lib)?q(svg|jpeg) | iconengines/\w+
        | styles/\w+ | platforminputcontexts/lib(compose|ibus)\w+ | platformthemes/libqxdgdesktopportal
        | wayland-decoration-client/\w+ | wayland-shell-integration/libxdg-shell
    )\.(so|dll)""",
    re.VERBOSE,
)


def _drop(folder: Path, *patterns: str) -> None:
    remove(*[path for pattern in patterns for path in folder.glob(pattern)])


def _keep_only(folder: Path, *patterns: str) -> None:
    remove(*set(folder.iterdir()) - {path for pattern in patterns for path in folder.glob(pattern)})


def trim_python(system: System, runtime: Path) -> None:
    _drop(runtime / system.library, *STANDARD_LIBRARY, "**/__pycache__")
    if system is WINDOWS:
        _drop(runtime / "DLLs", *EXTENSIONS)
        # Windows looks beside the .exe whatever the PATH is.
        for library in runtime.glob("Library/bin/*.dll"):
            place(library, runtime / library.name)
        _keep_only(runtime, "DLLs", "Lib", "*.dll", "python*.exe")
        _drop(runtime, "vcamp*", "vccorlib*", "concrt*")
    else:
        _drop(runtime / system.library / "lib-dynload", *EXTENSIONS)
        _keep_only(runtime, "bin", "lib")
        _keep_only(runtime / "bin", f"python{PYTHON}")
        _keep_only(runtime / "lib", f"python{PYTHON}", "*.so.?", "libbz2.so.1.0")
        _drop(runtime / "lib", "libxcb-ewmh*")
        run(
            "strip", "--strip-debug", runtime / system.python, *runtime.glob(f"{LINUX.library}/lib-dynload/*")
        )


def trim_wheels(site: Path) -> None:
    _drop(site, *SITE, *(pattern for name in UNUSED_PACKAGES for pattern in (name, f"{name}[-.]*")))
    qt = site / "PySide6"
    for path in sorted(qt.rglob("*"), reverse=True):
        is_used = any(path.iterdir()) if path.is_dir() else QT_KEPT.fullmatch(path.relative_to(qt).as_posix())
        if not is_used:
            remove(path)
