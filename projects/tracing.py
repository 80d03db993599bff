"""Traces a stored result to its scans, references and model, and computes it again."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.charts import Table, with_unit
from analysis.errors import UserError
from analysis.model import Prediction
from projects.acquiring.raw import drifted_whites, recompute_spectrum
from projects.models import load_model, model_label
from projects.predicting import predict_scans
from projects.provenance import correction_text, lineage
from projects.records import Reference, Result, Scan, short_time
from projects.store import Project

# Another processor, or another size of batch, may sum in another order. This allows for that alone.
RELATIVE_TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Trace:
    result: Result
    again: Prediction
    agrees: bool
    conclusion: str
    tables: tuple[Table, ...]


def find_results(project: Project, sample_id: str, model: str = "") -> list[Result]:
    """A sample's stored results, oldest first. `model` is NAME or NAME@VERSION."""
    if not (samples := project.samples.by(sample_id)):
        raise UserError(f"{project.path.name} has no sample {sample_id!r}.")
    results = [
        result
        for result in project.results.by(samples[0].uuid)
        if model in ("", (saved := project.models[result.model]).name, model_label(saved))
    ]
    if not results:
        raise UserError(f"{sample_id} has no stored result{f' from {model}' if model else ''}.")
    return results


def _matches_counts(project: Project, scan: Scan) -> bool | None:
    """None for a scan that has no raw counts."""
    if scan.counts_row is None:
        return None
    again, stored = recompute_spectrum(project, scan).values, project.spectra([scan]).values
    return bool(np.allclose(again, stored, rtol=FLOAT32_TOLERANCE, atol=0, equal_nan=True))


def _same(stored: float | None, again: float | None, scale: float) -> bool:
    if stored is None or again is None:
        return stored is again
    return math.isclose(stored, again, rel_tol=RELATIVE_TOLERANCE, abs_tol=RELATIVE_TOLERANCE * scale)


def trace(project: Project, result: Result) -> Trace:
    saved, sample = project.models[result.model], project.samples[result.sample]
    scans = [project.scans[uuid] for uuid in result.scans if uuid in project.scans]
    if len(scans) < len(result.scans):
        raise UserError("A scan behind this result is gone. Take back its deletion in the history.")
    model = load_model(project, saved)
    (again,) = predict_scans(project, model, [scans])
    numbers = {
        "Value": (result.value, again.value),
        "Lower end of the 90 % interval": (result.lower, again.lower),
        "Upper end of the 90 % interval": (result.upper, again.upper),
    }
    if model.correction:
        numbers["Before the correction"] = (result.uncorrected, again.uncorrected)
    scale = float(np.ptp(model.evaluation.y))
    matches = [_matches_counts(project, scan) for scan in scans]
    same_numbers = all(_same(*pair, scale) for pair in numbers.values())
    if not same_numbers:
        conclusion = "Computed again, the result DIFFERS from the stored one. Do not rely on it."
    elif False in matches:
        conclusion = "A stored spectrum DIFFERS from what its raw counts give. Do not rely on the result."
    else:
        origin = "stored spectra" if None in matches else "raw counts"
        conclusion = f"Computed again from the {origin}, the result is the same."
    if any(scan.excluded for scan in scans):
        conclusion += " A scan behind it has since been excluded."
    outcome = Table(
        with_unit(f"{saved.property} of {sample.sample_id}", saved.unit),
        ("What", "Stored", "Computed again"),
        (
            *((what, *("–" if n is None else f"{n:.10g}" for n in pair)) for what, pair in numbers.items()),
            ("Verdict", result.verdict, again.verdict.value),
        ),
        f"Stored on {short_time(result.time)} by {result.operator or 'unknown'}. {result.reason}".strip(),
    )
    models = Table(
        "Model",
        ("Version", "Saved", "By", "Note", "UUID"),
        tuple(
            (model_label(each), short_time(each.time), each.operator, each.note, each.uuid)
            for each in lineage(project, saved)
        ),
        f"{model.evaluation.summary.rstrip('.')}. Correction: {correction_text(model)}.",
    )
    tables = (
        outcome,
        models,
        _scans_table(scans, matches),
        references_table(project, scans),
        _changes_table(project, {sample.uuid, result.uuid, *result.scans}),
    )
    agrees = same_numbers and False not in matches
    return Trace(result, again, agrees, conclusion, tuple(table for table in tables if table.rows))


def _scans_table(scans: list[Scan], matches: list[bool | None]) -> Table:
    words = {True: "Equals its raw counts", False: "DIFFERS from its raw counts"}
    rows = tuple(
        (
            short_time(scan.time),
            scan.instrument,
            scan.operator,
            f"From {scan.source or 'a file'}" if match is None else words[match],
            f"Excluded: {scan.excluded}" if scan.excluded else "",
            scan.uuid,
        )
        for scan, match in zip(scans, matches, strict=True)
    )
    return Table("Scans", ("Time", "Instrument", "Operator", "Spectrum", "Remark", "UUID"), rows)


def references_table(project: Project, scans: list[Scan]) -> Table:
    """The darks, whites and certificates behind these scans."""
    uses: dict[str, int] = {}
    for scan in scans:
        for uuid in filter(None, (scan.dark, scan.white, scan.settings.get("certificate"))):
            uses[uuid] = uses.get(uuid, 0) + 1
    drifts = drifted_whites(project)

    def remark(reference: Reference) -> str:
        if reference.uuid in drifts:
            return f"The next white differed by {drifts[reference.uuid]:.1%}"
        if reference.kind == "certificate":
            return (
                f"Panel {reference.settings.get('serial', '')} {reference.settings.get('date', '')}".strip()
            )
        time_ms = reference.settings.get("integration_time_ms")
        return f"{time_ms:g} ms" if time_ms else ""

    rows = tuple(
        (
            each.kind.capitalize(),
            short_time(each.time),
            each.instrument,
            each.operator,
            uses[each.uuid],
            remark(each),
        )
        for each in filter(None, map(project.references.get, uses))
    )
    return Table("References", ("Kind", "Time", "Instrument", "Operator", "Scans", "Remark"), rows)


def _changes_table(project: Project, uuids: set[str]) -> Table:
    rows = tuple(
        (short_time(entry.time), entry.operator, entry.action, entry.reason)
        for entry in project.history[:]
        if any(uuid in records for records in entry.before.values() for uuid in uuids)
    )
    return Table("History", ("Time", "Who", "What", "Why"), rows)
