"""LOAMLIGHT_KILLS sets how often the program is killed."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from projects.store import Project
from tests.projects.busy_bench import spectra_of

ROOT = Path(__file__).parents[2]
BUSY_BENCH = [sys.executable, "-m", "tests.projects.busy_bench"]
KILLS_PER_PROJECT = 10


def killed(command, after_lines, then_s):
    """What it confirmed before it died."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        lines = [process.stdout.readline() for _ in range(after_lines)]
        time.sleep(then_s)
        process.kill()
        lines += process.stdout.readlines()
    assert all(lines), "It ended by itself"
    return [line.split() for line in lines if line.endswith("\n")]


@pytest.mark.timeout(3600)
def test_every_confirmed_change_survives_a_kill_at_a_random_moment(tmp_path):
    random, confirmed = np.random.default_rng(0), {}
    for kill in range(int(os.environ.get("LOAMLIGHT_KILLS", 20))):
        path = tmp_path / f"{kill // KILLS_PER_PROJECT}.h5"
        confirmed.setdefault(path, []).extend(killed([*BUSY_BENCH, path], 1, random.uniform(0, 0.08)))
        project = Project.open(path, read_only=True)
        for what, number in confirmed[path]:
            (sample,) = project.samples.by(number)
            assert what == "scanned" or sample.values == {"clay": int(number)}
        for sample in project.samples:  # What was not confirmed is whole or absent.
            stored = project.spectra(project.scans.by(sample.uuid)).values
            assert np.array_equal(stored, spectra_of(int(sample.sample_id)))


def test_every_sample_that_acquire_calls_saved_survives_a_kill(tmp_path):
    random = np.random.default_rng(1)
    for kill in range(3):
        ids = [f"{kill}-{number}" for number in range(500)]
        command = [sys.executable, "main.py", "acquire", tmp_path / "p.h5", *ids, "--instrument", "simulator"]
        saved = [line for line in killed(command, 1, random.uniform(0, 0.2)) if line[0] == "saved"]
        with Project.open(tmp_path / "p.h5") as project:
            assert saved
            assert all(
                len(project.scans.by(project.samples.by(name)[0].uuid)) == 3 for name in ids[: len(saved)]
            )


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_nothing_is_confirmed_renamed_or_forgotten_before_it_is_synced(tmp_path):
    """A kill keeps unsynced writes, and a power cut does not. So follow the system calls themselves."""
    folder, log = tmp_path.resolve() / "project", tmp_path / "calls"
    folder.mkdir()
    calls = "trace=/^(p?write|f(data)?sync|rename|unlink|ftruncate)"
    command = ["strace", "-f", "-y", "-o", log, "-e", calls, *BUSY_BENCH, folder / "p.h5", "12"]
    subprocess.run(command, check=True, cwd=ROOT, stdout=subprocess.DEVNULL)
    unsynced, counts, wrote = set(), {"confirmed": 0, "renamed": 0}, False
    rename_is_unsynced = False
    for line in re.findall(r"(?m)^\d+ +(.*)", log.read_text()):
        call = line.partition("(")[0]
        paths = re.findall(rf'[<"]({re.escape(str(folder))}[^>"]*)', line)
        if re.match(r'write\(1<[^>]*>, "(scanned|edited)', line):
            assert wrote and not unsynced, line
            counts["confirmed"], wrote = counts["confirmed"] + 1, False
        elif not paths or paths[0].endswith(".lock") or " = -1" in line:
            continue
        elif "sync" in call:
            unsynced.discard(paths[0])
            rename_is_unsynced &= paths[0] != str(folder)
        elif call.startswith("rename"):
            assert paths[0] not in unsynced, line
            unsynced.add(str(folder))
            counts["renamed"], rename_is_unsynced = counts["renamed"] + 1, True
        else:
            assert not paths[0].endswith(".h5"), "The project was changed in place"
            assert not rename_is_unsynced, line
            unsynced.add(str(folder) if call.startswith("unlink") else paths[0])
            wrote = True
    assert counts["confirmed"] == 24 and counts["renamed"] >= 4
