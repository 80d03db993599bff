"""Check samples: their limits, each run against them, and the control chart.

The modelling code is imported where it is used, since the window loads this as it starts.
"""

from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec import Struct

from analysis.charts import Chart, Series, Table
from analysis.errors import UserError
from analysis.run_rules import RUN_LENGTH, Control, judge_last
from projects.acquiring.worklist import find_sample, samples_of, tidy_id
from projects.records import Entry, Sample, Scan, new_uuid, replace, short_time
from projects.store import Project

CHECK_KIND, RUN_KIND = "check", "check_run"
LEVEL = "Mean level of the spectrum (%)"
LEVEL_ERROR = 0.5


class Check(Struct, frozen=True):
    """Watches what the latest version of `model` predicts or, with no model, the spectrum's mean level.

    `warning` and `action` are distances from `target`. The first run sets a missing target.
    """

    sample: str
    model: str
    target: float | None
    warning: float
    action: float

    @property
    def name(self) -> str:
        return f"{self.sample} {self.model}"


class _StoredRun(Struct, frozen=True):
    check: Check  # With the limits that held at the time.
    value: float | None
    scans: tuple[str, ...]


@dataclass(frozen=True)
class Run:
    check: Check
    value: float | None
    scans: tuple[Scan, ...]
    control: Control
    rule: str

    @property
    def time(self) -> str:
        return self.scans[-1].time


def checks(project: Project, sample: Sample | None = None) -> list[Check]:
    stored = (msgspec.convert(entry.value, Check) for entry in project.entries.by(CHECK_KIND))
    return [
        one for one in stored if one.sample in project.samples and (not sample or one.sample == sample.uuid)
    ]


def is_check_sample(project: Project, sample_id: str) -> bool:
    sample = find_sample(project, sample_id)
    return bool(sample and checks(project, sample))


def watched(project: Project, model: str) -> str:
    """What a check of this model watches, with its unit."""
    saved = project.models.by(model)
    return f"{saved[-1].property} ({saved[-1].unit or 'no unit'}), model {model}" if saved else model or LEVEL


def check_title(project: Project, check: Check) -> str:
    return f"{project.samples[check.sample].sample_id}: {watched(project, check.model)}"


def usual_limits(project: Project, model: str) -> tuple[float, float]:
    """Warning and action limits to start from: two and three times the model's error on unseen samples."""
    from projects.models import find_model, load_model

    error = load_model(project, find_model(project, model)).evaluation.headline[1].rmse if model else None
    error = error or LEVEL_ERROR
    return float(f"{2 * error:.2g}"), float(f"{3 * error:.2g}")


def _entry(project: Project, check: Check) -> Entry:
    uuid = next((old.uuid for old in project.entries.by(CHECK_KIND) if old.name == check.name), new_uuid())
    return Entry(uuid=uuid, kind=CHECK_KIND, name=check.name, value=msgspec.to_builtins(check))


def set_check(
    project: Project, sample_id: str, model: str, target: float | None, warning: float, action: float
) -> Check:
    """Make a check, or give it new limits. The run rules then start afresh."""
    from projects.models import find_model

    if not 0 < warning <= action:
        raise UserError("The warning limit must be above zero, and the action limit at least as wide.")
    sample_id = tidy_id(sample_id)
    with project.edit(f"Set the limits of check sample {sample_id}") as edit:
        sample = find_sample(project, sample_id) or Sample(sample_id=sample_id)
        check = Check(sample.uuid, model and find_model(project, model).name, target, warning, action)
        edit.put(sample, _entry(project, check))
    return check


def remove_check(project: Project, check: Check) -> None:
    with project.edit(f"Stop checking {check_title(project, check)}") as edit:
        edit.delete(_entry(project, check))


def runs(project: Project, check: Check) -> list[Run]:
    """Oldest first. A run whose scans were since deleted, excluded or given to another sample is left out."""
    found: list[Run] = []
    errors: dict[Check, list[float]] = {}
    kept = {scan.uuid: scan for scan in project.scans.by(check.sample) if not scan.excluded}
    for entry in project.entries.by(RUN_KIND):
        stored = msgspec.convert(entry.value, _StoredRun)
        limits, scans = stored.check, tuple(kept[uuid] for uuid in stored.scans if uuid in kept)
        if limits.name == check.name and scans:
            series = errors.setdefault(limits, [])
            series.append(np.nan if stored.value is None else stored.value - (limits.target or 0.0))
            verdict = judge_last(series[-RUN_LENGTH:], limits.warning, limits.action)
            found.append(Run(limits, stored.value, scans, *verdict))
    return found


def record_run(project: Project, check: Check, scans: list[Scan]) -> Run:
    from projects.models import find_model
    from projects.predicting import record_results

    if check.model:
        value = record_results(project, [find_model(project, check.model)], [scans])[0].value
    else:
        value = 100 * float(np.nanmean(project.spectra(scans).in_float64().values))
    if check.target is None:
        check = replace(check, target=value)
    stored = _StoredRun(check, value, tuple(scan.uuid for scan in scans))
    with project.edit(f"Check {check_title(project, check)}", undoable=False) as edit:
        edit.put(
            _entry(project, check), Entry(kind=RUN_KIND, name=new_uuid(), value=msgspec.to_builtins(stored))
        )
    return runs(project, check)[-1]


def scans_in_doubt(project: Project, run: Run) -> list[Scan]:
    """What the instrument measured between the last run that passed and this one."""
    earlier = runs(project, run.check)
    earlier = earlier[: earlier.index(run)]
    passed = [other.scans[-1].uuid for other in earlier if other.control is Control.PASSED]
    scans = [scan for scan in project.scans if scan.instrument == run.scans[0].instrument]
    order = {scan.uuid: at for at, scan in enumerate(scans)}
    start = max((order.get(uuid, -1) for uuid in passed), default=-1) + 1
    check_samples = {check.sample for check in checks(project)}
    return [scan for scan in scans[start : order[run.scans[0].uuid]] if scan.sample not in check_samples]


def samples_in_doubt(project: Project, run: Run) -> list[str]:
    return samples_of(project, scans_in_doubt(project, run)) if run.control is Control.FAILED else []


def run_text(project: Project, run: Run) -> str:
    value = "no value" if run.value is None else f"{run.value:.4g} against {run.check.target:.4g}"
    rule = f", {run.rule}" if run.rule else ""
    return f"Check {run.control}: {watched(project, run.check.model)} reads {value}{rule}."


def runs_table(project: Project, all_runs: list[Run]) -> Table:
    rows = tuple(
        (
            short_time(run.time),
            check_title(project, run.check),
            run.value,
            run.check.target,
            run.control.value,
            run.rule,
            run.scans[-1].operator,
            ", ".join(samples_in_doubt(project, run)),
        )
        for run in all_runs
    )
    headers = ("Time", "Check", "Value", "Target", "Outcome", "Rule", "Operator", "Since the last good check")
    return Table("Runs of check samples", headers, rows)


def control_chart(project: Project, check: Check) -> Chart:
    all_runs = runs(project, check)
    numbers = np.arange(1.0, len(all_runs) + 1)
    values = np.array([run.value for run in all_runs], dtype=float)
    series = [Series("value", numbers, values)]
    for control in (Control.WARNING, Control.PASSED, Control.FAILED):  # Amber, green, then red.
        chosen = np.array([run.control is control for run in all_runs], dtype=bool)
        series.append(Series(control.value, numbers[chosen], values[chosen], "points"))
    marks: tuple[tuple[str, float], ...] = ()
    if (target := check.target) is not None:
        limits = (("warning", check.warning), ("action", check.action))
        marks = (("target", target), *((name, target + side * by) for name, by in limits for side in (1, -1)))
    caption = (
        "A check fails on one point past an action limit, two of three past one warning limit, "
        "or nine in a row on one side of the target."
    )
    return Chart(
        f"Control chart of {check_title(project, check)}",
        "Run (number)",
        watched(project, check.model),
        tuple(series),
        (),
        marks,
        caption,
    )
