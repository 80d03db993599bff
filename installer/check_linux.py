"""Installs, uses and removes both Linux packages in a clean Debian root, with no Python and no network."""

import os
import re
import subprocess
from pathlib import Path

from shell import ARCHIVE, BUILD, DEB, INSTALLER, ROOT, emptied, remove, require, run

RELEASE = "bookworm"
USER = 1000
PORTABLE = "/home/user/Mes données"


def _clean_root() -> Path:
    """Debian's smallest system, and only the libraries that the .deb depends on."""
    depends = re.sub(r"\(.*?\)|\s", "", run("dpkg-deb", "--field", DEB, "Depends", stdout=subprocess.PIPE))
    base, stamp, root = BUILD / "root-base", BUILD / "root-base.txt", BUILD / "root"
    if not stamp.exists() or stamp.read_text() != depends:
        remove(stamp, base)
        run(
            "debootstrap",
            "--variant=minbase",
            f"--include={depends}",
            RELEASE,
            base,
            stdout=subprocess.DEVNULL,
        )
        stamp.write_text(depends)
    remove(root)
    run("cp", "--archive", base, root)
    assert not list(root.glob("usr/bin/python*"))
    return root


def _inside(root: Path, *command: object, as_user: bool = True) -> None:
    """The X server runs outside, so that its libraries cannot hide one that the package lacks."""
    socket = f"/tmp/.X11-unix/X{os.environ['DISPLAY'].removeprefix(':')}"
    options = ["--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--unshare-net", "--unshare-pid"]
    for folder in ("/tmp", "/dev/shm"):
        options += ["--perms", "1777", "--tmpfs", folder]
    options += ["--perms", "755", "--dir", "/tmp/.X11-unix", "--bind", socket, socket, "--chdir", "/"]
    options += ["--ro-bind", ROOT, "/mnt", "--die-with-parent"]
    variables = (
        "PATH=/usr/sbin:/usr/bin",
        "HOME=/home/user",
        "LANG=C.UTF-8",
        f"DISPLAY={os.environ['DISPLAY']}",
    )
    user = ("setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups") if as_user else ()
    run("bwrap", *options, "env", "--ignore-environment", *variables, *user, *command)


def _seen_inside(path: Path) -> Path:
    return "/mnt" / path.relative_to(ROOT)


def _exercise(root: Path, folder: str, command: str, shots: Path) -> None:
    script = _seen_inside(INSTALLER / "exercise.py")
    _inside(root, f"{folder}/runtime/bin/python3.12", script, command, "/home/user/shots")
    (root / "home/user/shots").rename(shots)


def check_linux() -> None:
    require("debootstrap", "bwrap", "dpkg-deb", "desktop-file-validate")
    root, shots = _clean_root(), emptied(BUILD / "checked-linux")
    _inside(root, "useradd", "--create-home", f"--uid={USER}", "user", as_user=False)
    before = set(root.glob("[lou]*/**/*loamlight*"))

    for _ in ("install", "upgrade"):
        _inside(root, "dpkg", "--install", _seen_inside(DEB), as_user=False)
    run("desktop-file-validate", root / "usr/share/applications/loamlight.desktop")
    assert (root / "lib/udev/rules.d/60-loamlight.rules").is_file()
    _exercise(root, "/opt/loamlight", "loamlight", shots / "deb")
    _inside(root, "dpkg", "--purge", "loamlight", as_user=False)
    assert set(root.glob("[lou]*/**/*loamlight*")) == before

    _inside(root, "mkdir", PORTABLE)
    # From outside, since Debian's smallest system has no xz.
    run("tar", "-xf", ARCHIVE, "-C", root / PORTABLE.removeprefix("/"))
    _exercise(root, f"{PORTABLE}/loamlight", f"{PORTABLE}/loamlight/bin/loamlight", shots / "portable")
    remove(root)
    print(f"{DEB.name} and {ARCHIVE.name} passed. Look at the screenshots in {shots}.")
