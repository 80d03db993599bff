"""The spectra after a recipe's steps, and their principal components, before any model is fitted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from analysis.charts import Chart, Exhibit
from analysis.exploration import after_steps, pca_charts, peak_exhibits
from analysis.progress import Progress
from analysis.spectra import Spectra
from analysis.steps import Step
from analysis.steps.peak_areas import PeakAreas
from analysis.steps.splice import Splice
from projects.datasets import replicate_scans, sample_spectra
from projects.records import Sample
from projects.store import Project


@dataclass(frozen=True)
class Request:
    steps: Sequence[Step] = ()
    where: dict[str, str] = field(default_factory=dict)
    property_name: str = ""


@dataclass(frozen=True, eq=False)
class Treated:
    """`peaks` stand in for the spectra where the last step leaves only peak areas."""

    spectra: Spectra
    samples: list[Sample]
    title: str
    caption: str
    peaks: tuple[Exhibit, ...]


@dataclass(frozen=True, eq=False)
class Components:
    charts: Sequence[Chart]
    samples: list[Sample]
    fields: list[str]


def _scanned(project: Project, where: dict[str, str]) -> list[Sample]:
    samples = [each for each in project.samples if not each.excluded and project.scans.by(each.uuid)]
    if not where:
        return samples
    return [project.samples[scans[0].sample] for scans in replicate_scans(project, where, samples)]


def treated_spectra(
    project: Project, request: Request, thin: Callable[[int], Iterable[int]], progress: Progress
) -> Treated:
    """`thin` gives the rows that are worth drawing, of so many."""
    steps = list(takewhile(lambda step: not step.supervised, request.steps))
    shows_peaks = bool(steps) and isinstance(steps[-1], PeakAreas)
    everyone = _scanned(project, request.where)
    drawn = everyone if shows_peaks else [everyone[row] for row in thin(len(everyone))]
    found = sample_spectra(project, request.where, drawn)
    spectra, axis = after_steps(found.spectra, steps, progress), found.spectra.axis
    remarks = list(found.notes)
    if len(drawn) < len(everyone):
        remarks.append(f"{len(drawn)} of {len(everyone):,} samples are drawn.")
    if len(steps) < len(request.steps):
        remarks.append(f"{request.steps[len(steps)].title} needs a calibration to be seen.")
    if axis.joins and not steps:
        joins = " and ".join(f"{join:g}" for join in axis.joins)
        remarks.append(f"Detectors join at {joins} {axis.unit.symbol}. The step {Splice.title} levels them.")
    peaks: tuple[Exhibit, ...] = ()
    if shows_peaks:
        y = np.array([sample.values.get(request.property_name, np.nan) for sample in found.samples])
        ids = tuple(sample.sample_id for sample in found.samples)
        peaks = peak_exhibits(spectra, ids, y, request.property_name)
    title = f"After {steps[-1].title}" if steps else "As measured"
    return Treated(spectra, found.samples, title, " ".join(remarks), peaks)


def principal_components(
    project: Project, request: Request, pair: tuple[int, int], progress: Progress
) -> Components:
    steps = list(takewhile(lambda step: not step.reduces, request.steps))
    found = sample_spectra(project, request.where)
    ids = tuple(sample.sample_id for sample in found.samples)
    fields = list(dict.fromkeys(name for sample in found.samples for name in sample.fields))
    return Components(
        pca_charts(after_steps(found.spectra, steps, progress), ids, pair), found.samples, fields
    )
