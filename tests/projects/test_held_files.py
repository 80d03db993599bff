"""Windows does not replace a file that is open."""

import sys
import threading

import pytest

from analysis.errors import UserError
from projects.store import Project
from tests.projects.test_store import measure


def test_saving_outlasts_a_brief_reader(project):
    measure(project, "A")
    reader = project.path.open("rb")
    (leaving := threading.Timer(0.3, reader.close)).start()
    project.fold()
    leaving.join()
    assert project.is_folded


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows refuses")
def test_a_program_that_keeps_the_project_open_is_named_as_the_cause_and_costs_no_scan(project):
    measure(project, "A")
    with project.path.open("rb"), pytest.raises(UserError, match="another program holds it"):
        project.close()
    with Project.open(project.path) as again:
        assert again.scans.by(again.samples.by("A")[0].uuid)
