"""Full disks, damaged journals and other trouble, as the operating system really reports them."""

import shutil
import signal
import sys

import pytest

from analysis.errors import Cancelled, UserError
from analysis.progress import Progress
from projects.preferences import preference, set_preference, user_folder
from projects.store import Project
from tests.projects.test_store import everything, measure, reread

needs_limits = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit the size of files")


def limit_files(size):
    """Writes beyond `size` then fail, as on a full disk."""
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def names_beside(project):
    return {path.name for path in project.path.parent.iterdir()}


@needs_limits
@pytest.mark.parametrize("room", [0, 30_000, 120_000])
def test_a_failed_write_ends_a_command_with_a_message(project, loamlight, room):
    measure(project, "A", count=1000)
    project.close()
    done = loamlight(
        "acquire",
        project.path,
        "B",
        "--instrument",
        "simulator",
        ok=False,
        preexec_fn=lambda: limit_files(room),
    )
    assert done.returncode == 1 and "Cannot write" in done.stderr
    assert names_beside(project) <= {"soils.h5", "soils.h5.journal"}
    assert len(reread(project.path)) == 1 + ("saved" in done.stdout)
    assert "saved" not in done.stdout or "soils.h5.journal" in done.stderr


@needs_limits
def test_a_failed_write_keeps_the_preferences():
    import resource

    set_preference("operator", "night shift")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    try:
        limit_files(0)
        set_preference("theme", "dark")
    finally:
        limit_files(before)
    assert preference("operator", "") == "night shift" and len(list(user_folder().iterdir())) == 1


@pytest.mark.parametrize("scan_count", [1, 30])
def test_damage_to_a_journal_is_reported_or_harmless(project, tmp_path, scan_count):
    shutil.copy(project.path, tmp_path / "copy.h5")
    measure(project, "A", count=scan_count), measure(project, "B", count=scan_count)
    whole, refused = (tmp_path / "soils.h5.journal").read_bytes(), 0
    page_heads = [start + at for start in (100, *range(4096, len(whole), 4096)) for at in range(14)]
    for place in (*page_heads, *range(0, len(whole), 61)):
        for flip in (1, 3):
            hurt = whole[:place] + bytes([whole[place] ^ flip]) + whole[place + 1 :]
            (tmp_path / "copy.h5.journal").write_bytes(hurt)
            try:
                assert reread(tmp_path / "copy.h5") == everything(project)
            except UserError:
                refused += 1
    assert refused > 100


def test_nothing_is_left_beside_a_project_or_a_copy(project, tmp_path):
    def stop(fraction, text):
        raise Cancelled

    measure(project, "A")
    project.save_copy(tmp_path / "copy.h5")
    with pytest.raises(Cancelled):
        project.save_copy(tmp_path / "cancelled.h5", progress=Progress(stop))
    with pytest.raises(UserError, match="no folder"):
        project.save_copy(tmp_path / "missing" / "copy.h5")
    project.close()
    assert names_beside(project) == {"soils.h5", "copy.h5"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not move a folder that is in use")
def test_a_folder_that_goes_away_confirms_nothing_until_it_is_back(tmp_path):
    (folder := tmp_path / "stick").mkdir()
    with Project.open(folder / "p.h5", create=True) as project:
        measure(project, "A")
        folder.rename(tmp_path / "away")
        with pytest.raises(UserError, match="folder is gone"):
            measure(project, "B")
        (tmp_path / "away").rename(folder)
        measure(project, "C")
    assert [sample.sample_id for sample, _ in reread(project.path)] == ["A", "C"]
