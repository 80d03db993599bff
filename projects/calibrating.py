"""Runs a recipe on a project."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from analysis.calibration import calibrate
from analysis.dataset import Dataset
from analysis.errors import UserError
from analysis.model import Model
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.spectra import Mask, Spectra
from projects.datasets import dataset, scan_choices
from projects.replicates import common_axis, common_quantity, same_text
from projects.store import Project


def calibrate_project(
    project: Project, property_name: str, recipe: Recipe, progress: Progress = SILENT
) -> Model:
    """The model is not saved yet: see `projects.models.save_model`."""
    progress(0, "Reading the scans")
    return calibrate(
        recipe, dataset_with_library(project, property_name, recipe.where, recipe.library), progress
    )


def _not_in(own: Dataset, shelf: Dataset) -> Mask:
    """A sample that is in both would predict itself. Its spectrum tells it, or its ID with its value."""

    def spectra(part: Dataset) -> Iterator[bytes]:
        return (row.astype(np.float32).tobytes() for row in part.spectra.values)

    own_spectra, own_values = set(spectra(own)), dict(zip(own.sample_ids, own.y, strict=True))
    rows = zip(spectra(shelf), shelf.sample_ids, shelf.y, strict=True)
    return np.array([spectrum not in own_spectra and own_values.get(name) != y for spectrum, name, y in rows])


def dataset_with_library(
    project: Project, property_name: str, where: dict[str, str], library: str
) -> Dataset:
    """The project's own samples, if any have values, followed by those of the project at `library`."""
    if not library:
        return dataset(project, property_name, where)
    other = Project.open(Path(library), read_only=True)
    # A choice between the project's own scans may mean nothing in the library.
    choices = {name.casefold() for name in scan_choices(other)}
    shelf = dataset(
        other, property_name, {name: value for name, value in where.items() if name.casefold() in choices}
    )
    if not any(
        shelf.property in sample.values and project.scans.by(sample.uuid) for sample in project.samples
    ):
        return replace(shelf, notes=(*shelf.notes, f"All {len(shelf)} samples come from {other.path.name}."))
    own = dataset(project, property_name, where)
    if not same_text(own.unit, shelf.unit):
        raise UserError(
            f"{own.property} is in {own.unit or 'no unit'} here, but in {shelf.unit or 'no unit'} in "
            f"{other.path.name}. Give both the same unit."
        )
    axis = common_axis([shelf.spectra.axis, own.spectra.axis])
    quantity = common_quantity([own.spectra.quantity, shelf.spectra.quantity])
    own, shelf = (
        replace(part, spectra=part.spectra.on_axis(axis).as_quantity(quantity)) for part in (own, shelf)
    )
    new = _not_in(own, shelf)

    def joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
        return (*(first or [""] * len(own)), *compress(second or [""] * len(shelf), new))

    return replace(
        own,
        spectra=Spectra(np.concatenate([own.spectra.values, shelf.spectra.values[new]]), axis, quantity),
        y=np.concatenate([own.y, shelf.y[new]]),
        sample_ids=joined(own.sample_ids, [f"{other.path.stem}: {name}" for name in shelf.sample_ids]),
        fields={
            name: joined(own.fields.get(name, ()), shelf.fields.get(name, ()))
            for name in own.fields | shelf.fields
        },
        library_count=int(new.sum()),
        notes=(
            *own.notes,
            *shelf.notes,
            f"{new.sum()} samples from {other.path.name} also calibrate, on {axis}.",
        ),
    )
