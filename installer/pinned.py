"""The versions and hashes of all that a package carries: CPython from conda-forge, and wheels."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shell import BUILD, INSTALLER, ROOT, remove, run

PYTHON = "3.12"
PINS = INSTALLER / "pins"
REQUIREMENTS = PINS / "requirements.txt"
CHANNEL = ("--channel", "conda-forge", "--override-channels")
# pyserial is here for its licence text alone, which its wheel lacks.
_EVERYWHERE = (
    "python",
    "bzip2",
    "libexpat",
    "libffi",
    "liblzma",
    "libsqlite",
    "libzlib",
    "openssl",
    "pyserial",
)
# Qt needs these on X11, many desktops lack them, and an offline laptop cannot fetch them.
XCB_PACKAGES = tuple(
    f"xcb-util{part}" for part in ("", "-cursor", "-image", "-keysyms", "-renderutil", "-wm")
)


@dataclass(frozen=True)
class System:
    name: str
    conda_platform: str
    wheel_platform: str
    conda_packages: tuple[str, ...]
    python: str
    library: str

    @property
    def site(self) -> str:
        return f"{self.library}/site-packages"

    @property
    def pins(self) -> Path:
        return PINS / f"python-{self.name}.txt"


WINDOWS = System(
    "windows", "win-64", "x86_64-pc-windows-msvc", (*_EVERYWHERE, "vc14_runtime"), "python.exe", "Lib"
)
LINUX = System(
    "linux",
    "linux-64",
    "x86_64-manylinux_2_34",
    (*_EVERYWHERE, "libuuid", *XCB_PACKAGES),
    f"bin/python{PYTHON}",
    f"lib/python{PYTHON}",
)


def _line(record: dict[str, Any]) -> str:
    return f"{record['name']}={record['version']}={record['build']} sha256:{record['sha256']}"


def write_pins(upgrade: bool) -> None:
    """Follows pyproject.toml. What is already pinned stays, unless `upgrade`."""
    command = [
        "uv",
        "pip",
        "compile",
        "-q",
        "--universal",
        "--generate-hashes",
        "--no-header",
        "--no-annotate",
    ]
    command += ["--python", sys.executable, "--python-version", PYTHON, *["--upgrade"] * upgrade]
    run(*command, ROOT / "pyproject.toml", PINS / "launcher.in", "--output-file", REQUIREMENTS)
    for system in (WINDOWS, LINUX):
        if upgrade or not system.pins.exists():
            options = ("--dry-run", "--json", "--platform", system.conda_platform, *CHANNEL)
            wanted = (f"python={PYTHON}", *system.conda_packages)
            plan = run(
                "micromamba", "create", "-yqp", BUILD / "plan", *options, *wanted, stdout=subprocess.PIPE
            )
            records = json.loads(plan)["actions"]["LINK"]
            lines = sorted(_line(record) for record in records if record["name"] in system.conda_packages)
            system.pins.write_text("\n".join([*lines, ""]))


def conda_records(folder: Path) -> list[dict[str, Any]]:
    records = [json.loads(path.read_bytes()) for path in sorted(folder.glob("conda-meta/*.json"))]
    return [record for record in records if record["name"] != "pip"]  # It comes unasked, and is trimmed.


def install_conda(system: System, folder: Path, *specifications: object) -> None:
    remove(folder)
    options = ("--always-copy", "--no-deps", "--platform", system.conda_platform, *CHANNEL)
    run("micromamba", "create", "-yqp", folder, *options, *specifications)


def python_folder(system: System) -> Path:
    """The pinned CPython as conda-forge built it, fetched once."""
    folder, pins = BUILD / f"python-{system.name}", sorted(system.pins.read_text().splitlines())
    if sorted(map(_line, conda_records(folder))) != pins:
        # OpenSSL reads its settings under this prefix, which must not be a folder that anyone can make.
        prefix = ("--relocate-prefix", "/opt/loamlight/runtime") if system is LINUX else ()
        install_conda(system, folder, *prefix, *(pin.split()[0] for pin in pins))
        if wrong := set(pins) ^ set(map(_line, conda_records(folder))):
            sys.exit(f"What was fetched differs from {system.pins}: {', '.join(sorted(wrong))}")
    return folder


def install_wheels(system: System, site: Path, *what: object) -> None:
    options = (
        "--python",
        sys.executable,
        "--python-version",
        PYTHON,
        "--python-platform",
        system.wheel_platform,
    )
    run(
        "uv",
        "pip",
        "install",
        "-q",
        "--link-mode=copy",
        "--only-binary=:all:",
        *options,
        "--target",
        site,
        *what,
    )
