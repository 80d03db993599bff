"""Checks the packages in dist/, or runs tests under Wine. It runs on Debian, and `linux` needs root."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from check_linux import check_linux
from check_windows import check_windows
from shell import require
from wine import run_tests

WINE_TESTS = [
    f"tests/{part}" for part in ["projects", "cli", "files", "instrument", "comparison/test_command.py"]
]


@contextmanager
def _own_screen() -> Iterator[None]:
    require("Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        try:
            yield
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("windows", "linux", "wine-tests"))
    parser.add_argument("pytest", nargs=argparse.REMAINDER, help="with wine-tests: pytest's arguments")
    arguments = parser.parse_args()
    for name in ("LOAMLIGHT_HOME", "QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    with _own_screen():
        if arguments.task == "wine-tests":
            sys.exit(run_tests(arguments.pytest or WINE_TESTS))
        (check_windows if arguments.task == "windows" else check_linux)()


if __name__ == "__main__":
    main()
