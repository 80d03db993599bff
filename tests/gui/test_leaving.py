"""Opening another project, or quitting, in the middle of a job."""

import threading

import pytest

from analysis.errors import UserError
from projects.store import Project
from tests.gui.test_window import add


def test_an_edit_that_is_under_way_is_kept_and_the_project_can_be_reopened_at_once(
    workspace, project, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr("gui.workspace.JOB_GRACE_S", 60)
    release = threading.Event()
    workspace.jobs.start("", lambda progress: release.wait() and add(project, "late"))
    with qtbot.waitSignal(workspace.project_opened, timeout=60_000):
        workspace.open_project(tmp_path / "other.h5", create=True)
    workspace.open_project(project.path)
    release.set()
    workspace.settle()
    assert workspace.project.samples.by("late") and not workspace.errors


def test_quitting_finishes_a_copy_and_reports_one_that_fails(workspace, project, tmp_path, monkeypatch):
    monkeypatch.setattr("gui.workspace.JOB_GRACE_S", 0)
    add(project, "A")
    release = threading.Event()
    for path in (tmp_path / "copy.h5", tmp_path / "missing" / "copy.h5"):
        workspace.jobs.start(
            "Save a copy",
            lambda progress, path=path: release.wait() and project.save_copy(path, progress=progress),
            must_finish=True,
        )
    threading.Timer(0.1, release.set).start()
    with pytest.raises(UserError, match="no folder"):
        workspace.close()
    assert Project.open(tmp_path / "copy.h5", read_only=True).samples.by("A")
    assert project.is_folded and not project.is_open
