"""A new Wine prefix that stands in for Windows 10, and the tests run in it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pinned import REQUIREMENTS, WINDOWS, install_conda, install_wheels
from shell import BUILD, INSTALLER, ROOT, emptied, place, remove, require, run
from staging import dependencies

STARTUP = INSTALLER / "wine_startup/sitecustomize.py"
ICU = 78
# Wine's own C runtime lacks functions that NumPy calls, and its WMI crashes Python's `platform` module.
OVERRIDES = "ucrtbase=n,b;wbemprox,mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d"
TEST_TOOLS = ("hypothesis", "pandas", "pypdf", "pytest", "pytest-qt", "pytest-timeout")


def windows_path(path: Path) -> str:
    return run("wine", "winepath", "--windows", path, stdout=subprocess.PIPE).strip()


def _forward(library: Path, targets: dict[str, str]) -> None:
    """Links a library with no code, whose functions are those of others."""
    lines = [f"LIBRARY {library.name}", "EXPORTS", *(f"{name} = {to}" for name, to in targets.items())]
    (definition := library.with_suffix(".def")).write_text("\n".join([*lines, ""]))
    run("x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", library, definition)


def _add_system_libraries(system32: Path) -> None:
    """What Windows 10 has and Wine 8 lacks: the C runtime, ICU for Qt, and random numbers for Rust."""
    install_conda(WINDOWS, parts := BUILD / "wine-parts", "ucrt", f"icu={ICU}")
    for name in ("ucrtbase.dll", f"icuuc{ICU}.dll", f"icudt{ICU}.dll"):
        remove(system32 / name)
        place(parts / "Library/bin" / name, system32 / name)
    headers = run("x86_64-w64-mingw32-objdump", "-p", system32 / f"icuuc{ICU}.dll", stdout=subprocess.PIPE)
    names = re.findall(rf"\b((?:ucnv|UCNV)_\w+)_{ICU}$", headers, re.MULTILINE)
    _forward(system32 / "icuuc.dll", {name: f"icuuc{ICU}.{name}_{ICU}" for name in names})
    _forward(system32 / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})


@contextmanager
def new_prefix(name: str) -> Iterator[Path]:
    """Yields drive C. Meanwhile, `wine` runs programs in this prefix."""
    require("wine", "wineserver", "micromamba", "x86_64-w64-mingw32-ld")
    prefix = emptied(BUILD / name)
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES=OVERRIDES, LC_ALL="C.UTF-8")
    try:
        run("wine", "winecfg", "-v", "win10", stderr=subprocess.DEVNULL)
        run("wineserver", "--wait")
        for link in prefix.glob("drive_c/users/*/*"):
            if link.is_symlink():  # Documents and the like lead to the real user's folders.
                emptied(link)
        _add_system_libraries(prefix / "drive_c/windows/system32")
        yield prefix / "drive_c"
    finally:
        subprocess.run(["wineserver", "--kill"])  # This prefix's server alone.


def run_tests(arguments: list[str]) -> int:
    """The checkout's tests, on the Python and libraries of the Windows package."""
    with new_prefix("wine-tests") as drive:
        shutil.copytree(dependencies(WINDOWS), runtime := drive / "Python", copy_function=os.link)
        remove(*runtime.glob("*._pth"))  # Tests start programs from the checkout.
        install_wheels(WINDOWS, tools := drive / "tools", "--constraint", REQUIREMENTS, *TEST_TOOLS)
        site = runtime / WINDOWS.site
        for tool in tools.iterdir():
            if not (site / tool.name).exists():
                tool.rename(site / tool.name)
        place(STARTUP, site / STARTUP.name)
        if data := os.environ.get("LOAMLIGHT_TEST_DATA"):
            os.environ["LOAMLIGHT_TEST_DATA"] = windows_path(Path(data))
        options = (r"--basetemp=C:\Böden und Proben", "-p", "no:cacheprovider")
        command = ["wine", str(runtime / "python.exe"), "-m", "pytest", *options, *arguments]
        return subprocess.run(command, cwd=ROOT).returncode
