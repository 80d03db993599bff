"""Where a model came from: the models before it, and which of a project's samples it has met."""

from collections.abc import Iterable, Sequence

import numpy as np

from analysis.evaluation import Evaluation
from analysis.model import Model
from projects.merging.differences import Past
from projects.records import Sample, SavedModel
from projects.store import Project

Place = tuple[float, float]


def lineage(project: Project, saved: SavedModel) -> list[SavedModel]:
    """The model, then those that it was corrected or carried from."""
    line = [saved]
    while (parent := project.models.get(line[-1].parent or "")) and parent not in line:
        line.append(parent)
    return line


def variant_name(saved: SavedModel, kinds: Iterable[str]) -> str:
    """For a model of other scans. The original's name must go on meaning the model of the old kind."""
    ending = f" ({', '.join(kinds).replace('@', ' ')})"
    return saved.name.removesuffix(ending) + ending


def correction_text(model: Model) -> str:
    if not model.correction:
        return "None"
    intercept, slope = model.correction
    factor = "" if slope == 1 else f"{slope:.5g} × "
    return (
        f"{factor}uncorrected value {'−' if intercept < 0 else '+'} {abs(intercept):.5g} {model.unit}".strip()
    )


def _fingerprint(place: Place | None) -> tuple[float, ...]:
    return tuple(np.array(place or (), np.float32).tolist())


def rows_in(
    evaluation: Evaluation, project: Project, samples: Sequence[Sample], places: Sequence[Place | None] = ()
) -> list[int | None]:
    """Each sample's row among the model's, however it has been renamed, edited or rescanned since.

    An ID alone does not tell, since a model from another lab may know other soils by the same numbers.
    `places` are the samples' on the model's principal components, which tell the very spectrum.
    """
    row_of_id = {name: row for row, name in enumerate(evaluation.sample_ids)}
    row_of_place = {_fingerprint(tuple(place)): row for row, place in enumerate(evaluation.places)}
    by_spectrum = [row_of_place.get(_fingerprint(place)) for place in places or [None] * len(samples)]
    past = Past(project)
    by_id, by_value = [], []
    for sample in samples:
        versions = [each for each in (sample, *past.versions(sample)) if each.sample_id in row_of_id]
        values = {value for each in (sample, *versions) for value in each.values.values()}
        by_id.append([row_of_id[each.sample_id] for each in versions])
        by_value.append([row for row in by_id[-1] if evaluation.y[row] in values])
    comparable = sum(bool(rows and sample.values) for sample, rows in zip(samples, by_id, strict=True))
    is_home = any(row is not None for row in by_spectrum) or 2 * sum(map(bool, by_value)) >= comparable

    def likeliest(same: int | None, named: list[int]) -> int | None:
        """In doubt, one that calibrated."""
        rows = named if same is None else [same, *named]
        return min(rows, key=lambda row: bool(evaluation.is_test[row]), default=None)

    return list(map(likeliest, by_spectrum, by_id if is_home else by_value))
