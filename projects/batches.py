"""A day's results, and what quality control has to say about them."""

from collections.abc import Sequence
from datetime import date

from analysis.domain import Verdict
from analysis.errors import UserError
from analysis.run_rules import Control
from projects.acquiring.checks import Run, checks, runs, scans_in_doubt
from projects.acquiring.raw import drifted_whites
from projects.datasets import scan_conditions
from projects.lims import latest_results
from projects.records import Result, Scan
from projects.store import Project


def scans_behind(project: Project, result: Result) -> list[Scan]:
    return list(filter(None, map(project.scans.get, result.scans)))


def results_of_day(project: Project, day: str = "") -> list[Result]:
    """`day` is YYYY-MM-DD, or by default the last with a result. Check samples are left out.

    Of a sample that was measured or predicted again in the same condition, the last result counts.
    """
    standards = {check.sample for check in checks(project)}
    results = sorted((each for each in project.results if each.sample not in standards), key=lambda r: r.time)
    if not results:
        raise UserError(f"{project.path.name} has no stored results yet. Measure or predict samples first.")
    try:
        day = date.fromisoformat(day or results[-1].time[:10]).isoformat()
    except ValueError:
        raise UserError(f"Write the day as YYYY-MM-DD, not as {day!r}.") from None
    latest = {}
    for result in results:
        if result.time.startswith(day):
            conditions = [scan_conditions(scan) for scan in scans_behind(project, result)[:1]]
            kind = frozenset(item for each in conditions for item in each.items())
            latest[result.sample, project.models[result.model].name, kind] = result
    if not latest:
        raise UserError(f"No result was stored on {day}. The last is from {results[-1].time[:10]}.")
    return list(latest.values())


def for_wet_chemistry(project: Project) -> list[Result]:
    """The latest results that lie outside the calibration, where the laboratory has given no value yet."""
    standards = {check.sample for check in checks(project)}
    return [
        result
        for sample, latest in latest_results(project).items()
        for name, (result, _) in latest.items()
        if result.verdict == Verdict.OUTSIDE
        and sample not in standards
        and name not in project.samples[sample].values
    ]


def quality_control(project: Project, scans: Sequence[Scan]) -> tuple[list[Run], dict[str, str]]:
    """The runs of check samples that bear on these scans, and by UUID why a scan is in doubt."""
    days, wanted = {(scan.time[:10], scan.instrument) for scan in scans}, {scan.uuid for scan in scans}
    first_day = min((day for day, _ in days), default="")
    drifts = drifted_whites(project)
    doubts = {
        scan.uuid: "The white had drifted by the time of the next." for scan in scans if scan.white in drifts
    }
    bearing = []
    for run in (run for check in checks(project) for run in runs(project, check) if run.time >= first_day):
        failed = run.control is Control.FAILED
        suspects = (
            wanted.intersection(scan.uuid for scan in scans_in_doubt(project, run)) if failed else set()
        )
        doubts |= dict.fromkeys(suspects, "Measured between the last good check and one that failed.")
        if suspects or (run.time[:10], run.scans[0].instrument) in days:
            bearing.append(run)
    for scan in scans:
        if reason := scan.excluded or project.samples[scan.sample].excluded:
            doubts[scan.uuid] = (
                f"{'A scan' if scan.excluded else 'The sample'} was excluded: {reason.rstrip('.')}."
            )
    return sorted(bearing, key=lambda run: run.time), doubts
