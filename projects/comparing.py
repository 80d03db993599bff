"""Compares pre-treatments and models on a project, and turns a row into a saved model."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from analysis.calibration import calibrate
from analysis.comparison.candidates import Candidate
from analysis.comparison.leaderboard import Leaderboard, Ranking
from analysis.comparison.pools import Cluster, Cores
from analysis.comparison.runner import Comparison, Plan
from analysis.progress import SILENT, Progress
from projects.datasets import dataset
from projects.models import save_model
from projects.records import SavedModel
from projects.store import Project
from projects.trial_cache import TrialCache


def prepare_comparison(project: Project, property_name: str, plan: Plan) -> Comparison:
    return Comparison(dataset(project, property_name, plan.where), plan)


def run_comparison(
    comparison: Comparison,
    ranking: Ranking,
    progress: Progress = SILENT,
    show: Callable[[Leaderboard], None] = lambda leaderboard: None,
    scheduler: str = "",
    cores: int | None = None,
) -> Leaderboard:
    """Goes on from wherever a run on the same data stopped."""
    progress(0, f"Connecting to {scheduler}" if scheduler else "Starting")
    with closing(Cluster(scheduler) if scheduler else Cores(cores)) as pool:
        return comparison.run(ranking, pool, TrialCache(comparison.data_key), progress, show)


def save_candidate(
    project: Project,
    comparison: Comparison,
    candidate: Candidate,
    name: str = "",
    progress: Progress = SILENT,
) -> SavedModel:
    """Calibrates on the samples as they are now, so that a value corrected since the comparison counts."""
    progress(0, "Reading the scans")
    current = prepare_comparison(project, comparison.dataset.property, comparison.plan)
    is_unchanged = current.data_key == comparison.data_key
    if not is_unchanged:
        candidate = next(each for each in current.candidates if each.name == candidate.name)
    data, recipe = current.dataset, current.recipe(candidate)
    caution = f"This recipe was picked from {len(current.candidates)}, which flatters its cross-validation. "
    if not is_unchanged:
        caution += "The samples have changed since, so a test set may have had a say too. "
    caution += f"Judge it by {'its test set' if is_unchanged and len(current.test_rows) else 'new samples'}."
    model = calibrate(recipe, replace(data, notes=(*data.notes, caution)), progress)
    usual_name = f"{data.property} {candidate.pretreatment} {candidate.model}".replace("@", " ")
    return save_model(project, model, name or usual_name, recipe.description)
