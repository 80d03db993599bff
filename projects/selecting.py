"""Runs the four band-selection recipes on one split of a project."""

from itertools import takewhile
from typing import Literal

from pydantic import Field

from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.selection.study import Study, run_study
from analysis.settings import Settings
from projects.datasets import dataset
from projects.recipes import DEFAULT_RECIPE, load_recipe, recipe_files
from projects.store import Project

RECIPES = ("raw-plsr", "spa-plsr", "sa-plsr", "cars-plsr")


class StudySettings(Settings):
    pretreatment: str = Field(
        default="",
        title="Pre-treat as",
        description="A recipe whose pre-treatment and response transform to use. Otherwise absorbance.",
    )
    split: Literal["random", "spxy", "kennard-stone", "none"] = Field(
        default="random", title="Test set", description="How a third of the samples is set aside."
    )
    split_by: str = Field(
        default="", title="Or split by", description="A field that is 1 to calibrate and 0 to test."
    )
    group_by: str = Field(
        default="", title="Keep together", description="Samples that share this field stay on one side."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, title="Seed", description="For the split and the selectors.")
    seed_count: int = Field(
        default=5,
        ge=1,
        le=100,
        title="Seeds compared",
        description="Each selector runs with this many seeds, to show how often a band is chosen.",
    )
    grades: tuple[float, ...] = Field(
        default=(),
        max_length=7,
        title="Grade edges",
        description="For the mean spectra by grade, such as 100; 150; 200. With none, the quartiles.",
    )


def pretreatment_names() -> list[str]:
    """The recipes that can lend their steps. The default one has none: it finds its own."""
    return [name for name in recipe_files() if name not in (*RECIPES, DEFAULT_RECIPE)]


def study_recipes(settings: StudySettings, where: dict[str, str]) -> dict[str, Recipe]:
    base = load_recipe(settings.pretreatment or RECIPES[0])
    leading = tuple(takewhile(lambda step: not step.reduces, base.steps))
    method = "field" if settings.split_by else settings.split
    recipes = {name: load_recipe(name) for name in RECIPES}
    split = recipes[RECIPES[0]].split.changed(method=method, field=settings.split_by)
    return {
        name: recipe.changed(
            steps=(*leading, *(step for step in recipe.steps if step.reduces)),
            response=base.response,
            where=base.where | where,
            split=split,
            group_by=settings.group_by or base.group_by,
            seed=settings.seed,
        )
        for name, recipe in recipes.items()
    }


def select_bands(
    project: Project,
    property_name: str,
    settings: StudySettings,
    where: dict[str, str],
    progress: Progress = SILENT,
) -> Study:
    """None of the models is saved yet: see `projects.models.save_model`."""
    progress(0, "Reading the scans")
    recipes = study_recipes(settings, where)
    samples = dataset(project, property_name, recipes[RECIPES[0]].where)
    return run_study(recipes, samples, settings.seed_count, settings.grades, progress)


def default_model_name(study: Study, recipe_name: str) -> str:
    return f"{study.models[recipe_name].property} {recipe_name}".replace("@", " ")
