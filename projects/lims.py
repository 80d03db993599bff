"""Results as one row for each sample, in the columns that a laboratory's LIMS expects."""

from collections import defaultdict
from datetime import date, datetime
from pathlib import Path

import msgspec

from analysis.charts import Table
from analysis.domain import Verdict
from analysis.errors import UserError
from projects.models import model_label
from projects.records import Entry, Result, Sample, SavedModel, replace
from projects.store import Project
from projects.tables import write_table

ENTRY_KIND = "export-layout"
SAMPLE_SOURCES = ("sample_id", "date", "time", "operator", "instrument")
RESULT_PARTS = ("value", "lower", "upper", "unit", "verdict", "reason", "model", "uncorrected")
_NUMBERS = ("value", "lower", "upper", "uncorrected")
Latest = dict[str, tuple[Result, SavedModel]]  # By property.


class LayoutColumn(msgspec.Struct, frozen=True):
    """`source` is one of `sources`, such as "sample_id", "field:site" or "value:carbon"."""

    header: str
    source: str


class Layout(msgspec.Struct, frozen=True):
    columns: tuple[LayoutColumn, ...]
    separator: str = ""
    decimal: str = "."
    decimals: int | None = None  # None keeps every digit.


def _properties(project: Project) -> list[str]:
    return list(dict.fromkeys(model.property for model in project.models))


def sources(project: Project) -> list[str]:
    fields = dict.fromkeys(name for sample in project.samples for name in sample.fields)
    parts = [f"{part}:{name}" for name in _properties(project) for part in RESULT_PARTS]
    return [*SAMPLE_SOURCES, *parts, *(f"field:{name}" for name in fields)]


def usual_header(source: str) -> str:
    part, _, name = source.partition(":")
    return name if part in ("value", "field") else f"{name} {part}".strip()


def default_layout(project: Project) -> Layout:
    parts = ("value", "lower", "upper", "unit", "verdict")
    chosen = ["sample_id", "date", *(f"{part}:{name}" for name in _properties(project) for part in parts)]
    return Layout(tuple(LayoutColumn(usual_header(source), source) for source in chosen))


def saved_layouts(project: Project) -> dict[str, Layout]:
    try:
        return {entry.name: msgspec.convert(entry.value, Layout) for entry in project.entries.by(ENTRY_KIND)}
    except msgspec.ValidationError as error:
        raise UserError(f"A saved export layout is damaged, or needs a newer Loamlight ({error}).") from None


def saved_layout(project: Project, name: str) -> Layout:
    layouts = saved_layouts(project)
    if name not in layouts:
        raise UserError(f"There is no layout {name!r}. Saved layouts: {', '.join(layouts) or 'none'}.")
    return layouts[name]


def check_layout(project: Project, layout: Layout) -> None:
    """A field may be absent from a day's samples, but a property that no model predicts is a slip."""
    if not layout.columns:
        raise UserError("Choose at least one column.")
    known = sources(project)
    for column in layout.columns:
        if column.source not in known and not column.source.startswith(("field:", "text:")):
            raise UserError(
                f"There is no column {column.source!r}. Choose from: {', '.join(known)}, text:TEXT."
            )


def save_layout(project: Project, name: str, layout: Layout) -> None:
    if not (name := name.strip()):
        raise UserError("Give the layout a name.")
    check_layout(project, layout)
    with project.edit(f"Save export layout {name}") as edit:
        new = Entry(kind=ENTRY_KIND, name=name, value=msgspec.to_builtins(layout))
        old = [entry for entry in project.entries.by(ENTRY_KIND) if entry.name == name]
        edit.put(replace(new, uuid=old[0].uuid) if old else new)


def _moment(result: Result) -> datetime:
    return datetime.fromisoformat(result.time or "2000-01-01").astimezone()


def latest_results(project: Project, since: date | None = None) -> dict[str, Latest]:
    """Each sample's newest result for each property. What was excluded since does not go to a customer."""
    latest: dict[str, Latest] = defaultdict(dict)
    for result in sorted(project.results, key=_moment):
        scans = [project.scans.get(uuid) for uuid in result.scans]
        is_withdrawn = project.samples[result.sample].excluded or any(
            not one or one.excluded for one in scans
        )
        if not is_withdrawn and (since is None or _moment(result).date() >= since):
            model = project.models[result.model]
            latest[result.sample][model.property] = result, model
    return latest


def _cell(
    project: Project, sample: Sample, latest: Latest, source: str, layout: Layout
) -> str | float | None:
    part, _, name = source.partition(":")
    if part in ("field", "text"):
        return sample.fields.get(name) if part == "field" else name
    if part in SAMPLE_SOURCES:
        newest = max((result for result, _ in latest.values()), key=_moment)
        return {
            "sample_id": sample.sample_id,
            "date": newest.time[:10],
            "time": newest.time[11:19],
            "operator": newest.operator,
            "instrument": project.scans[newest.scans[0]].instrument if newest.scans else "",
        }[part]
    if name not in latest:
        return None
    result, model = latest[name]
    if part not in _NUMBERS:
        return {"unit": model.unit, "model": model_label(model)}.get(part, getattr(result, part, ""))
    number = getattr(result, part)
    # Without its verdict beside it, a number from outside the calibration would pass for a good one.
    has_verdict = any(column.source == f"verdict:{name}" for column in layout.columns)
    if number is None or not (has_verdict or result.verdict != Verdict.OUTSIDE):
        return None
    return number if layout.decimals is None else round(number, layout.decimals) + 0.0


def results_table(project: Project, layout: Layout, since: date | None = None) -> Table:
    check_layout(project, layout)
    latest = latest_results(project, since)
    rows = tuple(
        tuple(_cell(project, project.samples[uuid], own, column.source, layout) for column in layout.columns)
        for uuid, own in latest.items()
    )
    outside = sum(any(one.verdict == Verdict.OUTSIDE for one, _ in own.values()) for own in latest.values())
    caption = (
        f"Outside the calibration: {outside}. Such values are written only beside their verdict."
        * bool(outside)
    )
    return Table("Results", tuple(column.header for column in layout.columns), rows, caption)


def export_results(project: Project, path: Path, layout: Layout, since: date | None = None) -> Table:
    table = results_table(project, layout, since)
    if not table.rows:
        raise UserError(f"There are no results{f' since {since}' if since else ''} to export.")
    write_table(path, table, layout.separator, layout.decimal)
    return table
