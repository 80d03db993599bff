"""Where things are, and what every step of building and checking does with files and programs."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

INSTALLER = Path(__file__).resolve().parent
ROOT = INSTALLER.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
VERSION: str = runpy.run_path(str(ROOT / "resources/__init__.py"))["VERSION"]
SETUP = DIST / f"loamlight-{VERSION}-setup.exe"
DEB = DIST / f"loamlight_{VERSION}_amd64.deb"
ARCHIVE = DIST / f"loamlight-{VERSION}-linux-x86_64.tar.xz"


def run(*command: object, **options: Any) -> str:
    """What it printed, if `stdout=subprocess.PIPE`."""
    done = subprocess.run([str(part) for part in command], text=True, **options)
    if done.returncode:
        sys.exit(f"Failed with code {done.returncode}: {' '.join(map(str, command))}")
    return done.stdout


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"This needs {', '.join(missing)} on the PATH. docs/installing.md says where to get them.")


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
