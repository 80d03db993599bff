"""Lays out the folder that a package installs: bin, licences, and a private CPython in runtime."""

import hashlib
import io
import os
import shutil
import sys
import zipfile
from pathlib import Path

from notices import write_notices
from pinned import LINUX, PYTHON, REQUIREMENTS, WINDOWS, System, install_wheels, python_folder
from shell import BUILD, INSTALLER, ROOT, emptied, place, remove, run
from trimming import trim_python, trim_wheels


def _compile(runtime: Path) -> None:
    """An installed copy may be read-only, and an archive may change the times of files."""
    options = ("-qq", "-j0", "--invalidation-mode", "unchecked-hash", "-s", runtime)
    run(python_folder(LINUX) / LINUX.python, "-I", "-m", "compileall", *options, runtime)


def _isolate(system: System, runtime: Path) -> None:
    """With a ._pth file, no process of this Python, workers included, imports from the user's own folders."""
    folders = [system.library, "DLLs" if system is WINDOWS else f"{system.library}/lib-dynload", system.site]
    if system is WINDOWS:
        path = runtime / f"python{PYTHON.replace('.', '')}._pth"
    else:
        path, folders = runtime / f"{system.python}._pth", [f"../{folder}" for folder in folders]
    path.write_text("\n".join([*folders, ""]))


def dependencies(system: System) -> Path:
    """The runtime without Loamlight. It is kept until the pins or these scripts change."""
    runtime, stamp = BUILD / f"runtime-{system.name}", BUILD / f"runtime-{system.name}.sha256"
    inputs = (REQUIREMENTS, system.pins, INSTALLER / "trimming.py", Path(__file__))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return runtime
    remove(stamp, runtime)
    # Links become files, since a USB stick cannot hold them.
    shutil.copytree(python_folder(system), runtime, ignore=shutil.ignore_patterns("compiler_compat"))
    trim_python(system, runtime)
    site = runtime / system.site
    install_wheels(system, site, "--no-deps", "--require-hashes", "-r", REQUIREMENTS)
    trim_wheels(site)
    # Qt looks beside itself, and Loamlight's check for missing libraries looks beside Python.
    for library in runtime.glob("lib/libxcb-*"):
        place(library, site / "PySide6/Qt/lib" / library.name)
    _isolate(system, runtime)
    _compile(runtime)
    stamp.write_text(digest)
    return runtime


def _windows_command(tree: Path) -> None:
    """An .exe, since a .cmd file would read a sample's name such as `A&B` as a command."""
    distlib = tree / "runtime" / WINDOWS.site / "distlib"
    with zipfile.ZipFile(script := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", "from main import main\nmain()\n")
    first_line = b'#!<launcher_dir>\\"..\\runtime\\python.exe"\n'
    (tree / "bin/loamlight.exe").write_bytes(
        (distlib / "t64.exe").read_bytes() + first_line + script.getvalue()
    )
    remove(distlib)


def stage(system: System) -> Path:
    tree = emptied(BUILD / system.name) / "loamlight"
    shutil.copytree(dependencies(system), tree / "runtime", copy_function=os.link)
    run("uv", "build", "-q", "--wheel", "--python", sys.executable, "--out-dir", tree.parent, ROOT)
    own = tree.parent / "own"
    install_wheels(system, own / system.site, "--no-deps", *tree.parent.glob("*.whl"))
    remove(own / system.site / "bin", own / system.site / ".lock", *own.rglob("direct_url.json"))
    _compile(own)
    shutil.copytree(own, tree / "runtime", dirs_exist_ok=True)
    (tree / "bin").mkdir()
    if system is WINDOWS:
        _windows_command(tree)
        place(INSTALLER / "windows/loamlight.ico", tree / "loamlight.ico")
        place(INSTALLER / "windows/user_path.py", tree / "user_path.py")
    else:
        place(INSTALLER / "linux/loamlight", tree / "bin/loamlight")
        place(ROOT / "resources/udev/60-loamlight.rules", tree / "60-loamlight.rules")
    write_notices(system, tree)
    return tree
