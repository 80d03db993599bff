"""Builds Loamlight's packages into dist/, or pins the versions that they carry."""

import argparse
import os
import shutil
from pathlib import Path
from string import Template

from pinned import LINUX, WINDOWS, write_pins
from shell import ARCHIVE, DEB, DIST, INSTALLER, ROOT, SETUP, VERSION, place, require, run
from staging import stage


def _size_kib(tree: Path) -> int:
    return sum(path.lstat().st_size for path in tree.rglob("*")) // 1024


def build_windows(fast: bool) -> list[Path]:
    require("makensis")
    tree = stage(WINDOWS)
    values = {"TREE": tree, "SETUP": SETUP, "VERSION": VERSION, "SIZE_KIB": _size_kib(tree)}
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    run("makensis", "-V2", "-WX", *definitions, *["-DFAST"] * fast, INSTALLER / "windows/setup.nsi")
    return [SETUP]


def build_linux(fast: bool) -> list[Path]:
    require("dpkg-deb", "strip", "tar", "xz")
    tree = stage(LINUX)
    run("chmod", "-R", "u=rwX,go=rX", tree)
    root = tree.with_name("deb")
    shutil.copytree(tree, root / "opt/loamlight", copy_function=os.link)
    for source, target in (
        (INSTALLER / "linux/loamlight.desktop", "usr/share/applications/loamlight.desktop"),
        (INSTALLER / "linux/postinst", "DEBIAN/postinst"),
        (ROOT / "resources/icon.svg", "usr/share/icons/hicolor/scalable/apps/loamlight.svg"),
        (tree / "60-loamlight.rules", "lib/udev/rules.d/60-loamlight.rules"),
        (tree / "NOTICE.txt", "usr/share/doc/loamlight/copyright"),
    ):
        place(source, root / target)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/loamlight").symlink_to("/opt/loamlight/bin/loamlight")
    control = Template((INSTALLER / "linux/control").read_text())
    (root / "DEBIAN/control").write_text(control.substitute(version=VERSION, size_kib=_size_kib(root)))
    run("chmod", "-R", "u=rwX,go=rX", root)
    level = 0 if fast else 6
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{level}", "--build", root, DEB)
    owners = ("--owner=0", "--group=0", "--numeric-owner", "--sort=name")
    run(
        "tar",
        "-cf",
        ARCHIVE,
        f"--use-compress-program=xz -{level} -T0",
        *owners,
        "-C",
        tree.parent,
        tree.name,
    )
    return [DEB, ARCHIVE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("windows", "linux", "pin"))
    parser.add_argument("--fast", action="store_true", help="compress lightly, to try a change")
    parser.add_argument("--upgrade", action="store_true", help="with pin: take the newest versions")
    arguments = parser.parse_args()
    require("micromamba", "uv")
    if arguments.task == "pin":
        write_pins(arguments.upgrade)
        return
    DIST.mkdir(exist_ok=True)
    for package in (build_windows if arguments.task == "windows" else build_linux)(arguments.fast):
        print(f"{package}: {package.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
