"""What a step at the bench has to tell the user."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.errors import UserError
from analysis.run_rules import Control
from projects.acquiring.checks import checks, record_run, run_text, samples_in_doubt, watched
from projects.acquiring.worklist import id_list
from projects.records import Result, Scan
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
        sets_target = check.target is None and run.value is not None
        text = (
            f"Check target set: {watched(project, check.model)} reads {run.value:.4g}." if sets_target else ""
        )
        outcome += Outcome(text or run_text(project, run), warning=run.control is not Control.PASSED)
        suspects += samples_in_doubt(project, run)
        failed |= run.control is Control.FAILED
    return outcome + since_last_good("check", list(dict.fromkeys(suspects))) if failed else outcome


def result_text(project: Project, result: Result) -> str:
    """Such as "urea 10.2 ± 0.9 %: OK"."""
    from projects.predicting import rounded  # Not at the top: the window loads this as it starts.

    saved = project.models[result.model]
    words = "OK" if result.verdict == "ok" else result.verdict.capitalize()  # Shorter than `Verdict.words`.
    if result.value is None or result.lower is None or result.upper is None:
        return f"{saved.property}, no value: {words}"
    below, above = result.value - result.lower, result.upper - result.value
    value, lower, upper = rounded(result.value, result.lower, result.upper)
    half = f"{max(below, above):.{len(value.partition('.')[2])}f}"
    interval = f"± {half}" if math.isclose(below, above, rel_tol=0.05) else f"({lower} to {upper})"
    return f"{f'{saved.property} {value} {interval} {saved.unit}'.strip()}: {words}"


def result_advice(project: Project, results: Sequence[Result]) -> str:
    """Whose results they are, what to do with the sample, and the first reason why the worst is not ok."""
    from analysis.domain import Verdict

    worst = max(results, key=lambda result: list(Verdict).index(Verdict(result.verdict)))
    sample = project.samples[worst.sample]
    if worst.verdict == "ok":
        return f"Result of {sample.sample_id}"
    is_for_lab = worst.verdict == "outside" and not checks(project, sample)
    opening = (
        f"Keep {sample.sample_id} for wet chemistry." if is_for_lab else f"Result of {sample.sample_id}."
    )
    return f"{opening} {worst.reason.partition('. ')[0].rstrip('.')}."
