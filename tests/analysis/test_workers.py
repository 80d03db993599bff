import subprocess
import sys
from pathlib import Path

WITHOUT_STANDARD_ERROR = """
import os
from analysis.workers import Processes
os.set_inheritable(2, False)
workers = Processes(1)
print(workers.submit(abs, -7).result())
workers.stop()
"""


def test_workers_run_with_no_standard_error_as_when_started_from_the_start_menu():
    command = [sys.executable, "-c", WITHOUT_STANDARD_ERROR]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).strip() == "7"
