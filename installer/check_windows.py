"""Installs, upgrades, uses and removes the setup program's package, under Wine."""

import subprocess
from pathlib import Path

from pinned import WINDOWS
from shell import BUILD, INSTALLER, SETUP, VERSION, emptied, place, run
from wine import STARTUP, new_prefix, windows_path

UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Loamlight"
# Longer than the strings that NSIS can hold.
OWN_PATH = ";".join(rf"C:\tools\{number}" for number in range(150))


def _registry(key: str, name: str) -> str:
    done = subprocess.run(["wine", "reg", "query", key, "/v", name], capture_output=True, encoding="cp437")
    return done.stdout.partition("_SZ")[2].strip()


def _check_upgrade(program: Path) -> None:
    (stale := program / "runtime" / WINDOWS.site / "of_an_older_version.py").touch()
    waiting = ["wine", str(program / "runtime/python.exe"), "-c", "print(flush=True); input()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout and running.stdout.readline()
        assert subprocess.run(["wine", SETUP, "/S"]).returncode and stale.exists(), (
            "It replaced a running copy"
        )
        running.communicate(b"\n")
    run("wine", SETUP, "/S")
    assert not stale.exists()
    print("ok: an upgrade waits for Loamlight to close, and leaves nothing of the old version")


def _check_shortcut(shortcut: Path, drive: Path) -> None:
    """The window is closed as a user closes it."""
    # Wine neither waits for a shortcut's program nor gives its exit code.
    started = subprocess.Popen(["wine", "start", "/unix", shortcut])
    search = ("search", "--sync", "--onlyvisible", "--name", "My soils")
    window = run("xdotool", *search, stdout=subprocess.PIPE, timeout=120).split()[0]
    run("xdotool", "windowfocus", "--sync", window, "key", "alt+F4")
    started.wait(120)
    run("wineserver", "--wait", timeout=120)
    assert [path.name for path in drive.glob("users/*/Documents/*.h5*")] == ["My soils.h5"]
    print("ok: the Start menu's entry opens the window, and closing it leaves no process, lock or journal")


def check_windows() -> None:
    shots = emptied(BUILD / "checked-windows")
    with new_prefix("wine-check") as drive:
        # NSIS takes the rest of the line as the folder, and Wine would put one argument in quotes.
        run("wine", SETUP, "/S", r"/D=C:\Mes", r"données\Loamlight")
        home = drive / "Mes données/Loamlight"
        program = home / "loamlight-program"
        (project := home / "My soils.h5").write_text("A project, saved in an unwise place.")
        (shortcut,) = drive.glob("users/*/**/Start Menu/Programs/Loamlight.lnk")
        assert "self-test" in run("wine", "cmd", "/c", "loamlight", "--help", stdout=subprocess.PIPE)
        run("wine", "reg", "add", r"HKCU\Environment", "/f", "/v", "Path", "/d", OWN_PATH)
        _check_upgrade(program)
        assert _registry(UNINSTALL_KEY, "DisplayVersion") == VERSION
        assert _registry(r"HKCU\Environment", "Path") == f"{OWN_PATH};{windows_path(program / 'bin')}"

        place(STARTUP, program / "runtime" / WINDOWS.site / STARTUP.name)
        with next(program.glob("runtime/*._pth")).open("a") as search_path:
            search_path.write("import site\n")
        paths = map(windows_path, (INSTALLER / "exercise.py", program / "bin/loamlight.exe", shots))
        run("wine", program / "runtime/python.exe", *paths, stdin=subprocess.DEVNULL)
        _check_shortcut(shortcut, drive)

        run("wine", home / "uninstall.exe", "/S")
        run("wineserver", "--wait")  # The uninstaller returns before it is done.
        assert list(home.iterdir()) == [project] and not shortcut.exists()
        assert not _registry(UNINSTALL_KEY, "DisplayVersion")
        assert _registry(r"HKCU\Environment", "Path") == OWN_PATH
        assert list(drive.glob("users/*/Documents/My soils.h5"))
    print(f"{SETUP.name} passed under Wine. Look at the screenshots in {shots}.")
