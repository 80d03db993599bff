"""The batch report: results, with the operators, models, references and checks behind them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from analysis.charts import Table, cell_text
from analysis.domain import Verdict
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from projects.acquiring.checks import checks, control_chart, runs_table
from projects.batches import quality_control, scans_behind
from projects.models import load_model, model_label
from projects.predicting import rounded
from projects.provenance import correction_text
from projects.records import Result, SavedModel, short_time
from projects.replicates import is_label
from projects.reports.calibration import SIMULATED, is_simulated
from projects.reports.document import Figures, Report
from projects.reports.text import WRITING
from projects.store import Project
from projects.tracing import references_table
from projects.wording import counted

MOST_RESULTS = 20_000
MOST_REFERENCES = 200
LEGEND = (
    "Values are predicted from spectra. About nine in ten true values lie within the interval. OK: like "
    "the calibration samples. Check: see the remark before using it. Outside the calibration: do not use "
    "the value; the sample needs wet chemistry."
)


def _distinct(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, texts)))


def _span(times: Iterable[str]) -> str:
    ordered = sorted(filter(None, times))
    return " to ".join(dict.fromkeys(ordered[:1] + ordered[-1:]))


def _row(project: Project, result: Result, doubts: dict[str, str]) -> tuple[str, ...]:
    """A result that quality control has since put in doubt is never printed as OK."""
    saved, scans = project.models[result.model], scans_behind(project, result)
    doubt = " ".join(dict.fromkeys(doubts[scan.uuid] for scan in scans if scan.uuid in doubts))
    verdict = Verdict.CHECK if doubt and result.verdict == Verdict.OK else Verdict(result.verdict)
    value, interval = "–", ""
    if result.value is not None and result.lower is not None and result.upper is not None:
        value, lower, upper = rounded(result.value, result.lower, result.upper)
        interval = f"{lower} to {upper}"
    is_old = any(scan.settings.get("white_is_old") for scan in scans)
    return (
        project.samples[result.sample].sample_id,
        _distinct(text for scan in scans for name, text in scan.fields.items() if not is_label(name)),
        saved.property,
        Figures(value),
        saved.unit,
        Figures(interval),
        verdict.words,
        model_label(saved),
        " ".join(filter(None, (doubt, result.reason, "The white was overdue." * is_old))),
    )


def _models_table(project: Project, models: list[SavedModel]) -> Table:
    rows = []
    for saved in models:
        model = load_model(project, saved)
        name, scores = model.evaluation.headline
        rows.append(
            (
                model_label(saved),
                saved.property,
                f"{' to '.join(map(cell_text, model.domain.y_range))} {saved.unit}",
                f"{scores.rmse or 0:.3g} {saved.unit} ({name.lower()}, n = {scores.n})",
                correction_text(model) if model.correction else "",
                saved.time[:10],
            )
        )
    return Table(
        "Models", ("Model", "Property", "Calibrated range", "RMSE", "Correction", "Saved"), tuple(rows)
    )


def write_batch_report(
    project: Project, results: Sequence[Result], path: Path, progress: Progress = SILENT
) -> None:
    if not 0 < len(results) <= MOST_RESULTS:
        raise UserError(f"A batch report holds 1 to {MOST_RESULTS:,} results, and this has {len(results):,}.")
    scans = list({scan.uuid: scan for result in results for scan in scans_behind(project, result)}.values())
    check_runs, doubts = quality_control(project, scans)
    models = [project.models[uuid] for uuid in dict.fromkeys(result.model for result in results)]
    places = {uuid: at for at, uuid in enumerate(dict.fromkeys(result.sample for result in results))}
    rows = [_row(project, result, doubts) for result in sorted(results, key=lambda each: places[each.sample])]
    verdicts = Counter(row[6] for row in rows)
    if len({saved.property for saved in models}) == len(models):  # The property then tells the model.
        rows = [(*row[:7], "", row[8]) for row in rows]
    headers = (
        "Sample",
        "Condition",
        "Property",
        "Value",
        "Unit",
        "90 % interval",
        "Verdict",
        "Model",
        "Remark",
    )
    progress(0.2, "Writing the pages")
    with WRITING:
        report = Report("Batch report", f"{project.path.stem}, {_span(each.time[:10] for each in results)}")
        tally = ", ".join(
            f"{verdicts[each.words]:,} {each.words}" for each in Verdict if verdicts[each.words]
        )
        report.notice(
            f"{counted(len(results), 'result')} for {counted(len(places), 'sample')}: {tally}.",
            is_warning=verdicts[Verdict.OK.words] < len(rows),
        )
        if is_simulated(*(scan.instrument for scan in scans)):
            report.notice(SIMULATED, is_warning=True)
        outcomes = Counter(run.control.value for run in check_runs)
        report.facts(
            {
                "Project": project.path.name,
                "Measured": _span(short_time(scan.time) for scan in scans),
                "Operator": _distinct(scan.operator for scan in scans)
                or _distinct(r.operator for r in results),
                "Instrument": _distinct(scan.instrument for scan in scans),
                "Scans": f"{len(scans):,}",
                "Check samples": ", ".join(f"{n} {word}" for word, n in outcomes.items())
                or "None were measured",
            }
        )
        report.heading("Results")
        report.table(Table("", headers, tuple(rows), LEGEND), titled=False)
        report.heading("Models")
        report.table(_models_table(project, models), titled=False)
        if check_runs:
            report.heading("Check samples")
            report.table(runs_table(project, check_runs), titled=False)
            names = {run.check.name for run in check_runs}
            report.figures(
                [control_chart(project, check) for check in checks(project) if check.name in names]
            )
        report.heading("References")
        if (references := references_table(project, scans)).rows:
            report.table(references, titled=False, most_rows=MOST_REFERENCES)
        else:
            report.text("The spectra came from files, which do not hold their dark and white references.")
        report.signatures("Measured by", "Released by")
        report.write(path, progress.part(0.2, 1))
