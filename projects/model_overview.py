"""Models and recipes in words and tables, for the window and the reports alike."""

from collections.abc import Sequence
from pathlib import Path

from analysis.charts import Table, with_unit
from analysis.errors import UserError
from analysis.evaluation import USELESS_R2
from analysis.model import Model
from analysis.model_exhibits import headline
from analysis.recipe import Recipe, Split
from projects.models import load_model, model_label
from projects.provenance import correction_text
from projects.records import SavedModel, short_time
from projects.replicates import ANY
from projects.store import Project

_SPLIT_WORDS = {"random": "at random", "spxy": "by SPXY", "kennard-stone": "by Kennard-Stone"}


def is_doubtful(model: Model) -> bool:
    r2 = model.evaluation.headline[1].r2
    return bool(model.caveat) or (r2 is not None and r2 < USELESS_R2)


def account(model: Model) -> str:
    """What was fitted, and whatever else a reader of its scores must know."""
    found = model.evaluation
    parts = [f"{found.summary.rstrip('.')}.", *found.notes]
    if model.caveat and model.caveat.partition(":")[0] not in " ".join([headline(model), *parts]):
        parts.append(model.caveat)
    if model.correction:
        parts.append(f"It gives {correction_text(model)}.")
    return " ".join(parts)


def split_text(split: Split) -> str:
    if split.method == "none":
        return "none"
    if split.method == "field":
        return f"the samples whose {split.field or 'field'} is 0"
    return f"{100 * split.test_fraction:.0f} %, {_SPLIT_WORDS[split.method]}"


def recipe_text(recipe: Recipe) -> str:
    """Its description, and the choices that decide which samples score it."""
    scans = ", ".join(f"{name} {value or '(empty)'}" for name, value in recipe.where.items() if value != ANY)
    sentences = {
        recipe.description: True,
        f"Test set: {split_text(recipe.split)}.": recipe.split.method != "none",
        f"Each {recipe.group_by} stays together.": bool(recipe.group_by),
        f"Only {scans}.": bool(scans),
        f"Library: {Path(recipe.library).name}.": bool(recipe.library),
    }
    return " ".join(text for text, applies in sentences.items() if applies).strip()


def _scores(project: Project, saved: SavedModel) -> tuple[str | float | None, ...]:
    try:
        name, scores = load_model(project, saved).evaluation.headline
    except UserError:  # It must stay in the list, to be deleted.
        return None, None, None, "Cannot be read"
    return scores.rmse, scores.r2, scores.n, name


def models_table(project: Project, models: Sequence[SavedModel]) -> Table:
    rows = tuple(
        (
            model_label(saved),
            with_unit(saved.property, saved.unit),
            *_scores(project, saved),
            short_time(saved.time),
            saved.operator,
            saved.note,
        )
        for saved in models
    )
    return Table("Models", ("Model", "Property", "RMSE", "R²", "n", "Scored by", "Saved", "By", "Note"), rows)
