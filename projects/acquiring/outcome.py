"""What a step at the bench has to tell the user."""

from dataclasses import dataclass

from analysis.errors import UserError
from analysis.run_rules import Control
from projects.acquiring.checks import checks, record_run, run_text, samples_in_doubt
from projects.acquiring.worklist import id_list
from projects.records import Scan
from projects.store import Project


@dataclass(frozen=True)
class Outcome:
    text: str = ""
    warning: bool = False
    finished: tuple[list[Scan], ...] = ()  # The scans of each measurement that is now complete.
    suspects: tuple[str, ...] = ()  # The IDs of samples that may need measuring again.

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(
            f"{self.text} {other.text}".strip(),
            self.warning or other.warning,
            self.finished + other.finished,
            tuple(dict.fromkeys(self.suspects + other.suspects)),
        )


def since_last_good(what: str, sample_ids: list[str] | tuple[str, ...]) -> Outcome:
    text = f"Measured since the last good {what}: {id_list(sample_ids) or 'no samples'}."
    return Outcome(text, warning=True, suspects=tuple(sample_ids))


def checked(project: Project, scans: list[Scan]) -> Outcome:
    """Runs every check of the sample that was just measured, if it is a check sample."""
    outcome, suspects, failed = Outcome(), [], False
    for check in checks(project, project.samples[scans[0].sample]):
        try:
            run = record_run(project, check, scans)
        except UserError as error:
            outcome += Outcome(f"The check could not be made. {error}", warning=True)
            continue
        outcome += Outcome(run_text(project, run), warning=run.control is not Control.PASSED)
        suspects += samples_in_doubt(project, run)
        failed |= run.control is Control.FAILED
    return outcome + since_last_good("check", list(dict.fromkeys(suspects))) if failed else outcome
