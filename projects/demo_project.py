"""The project that `loamlight demo` opens."""

from pathlib import Path

from analysis.progress import Progress
from projects.calibrating import calibrate_project
from projects.demo import build_demo
from projects.models import save_model
from projects.predicting import predict_samples
from projects.preferences import user_folder
from projects.recipes import load_recipe
from projects.store import Project

RECIPES = {"urea": "urea-fd", "organic matter": "auto", "clay": "auto"}


def demo_project(progress: Progress) -> Path:
    """Built once. After that it is the user's, with whatever they have added."""
    path = user_folder() / "Simulated urea study.h5"
    if not path.exists():
        project = Project.in_memory()
        build_demo(project, progress.part(0, 0.7))
        for name, recipe in RECIPES.items():
            save_model(
                project, calibrate_project(project, name, load_recipe(recipe), progress.part(0.7, 1)), name
            )
        predict_samples(project, list(project.models), list(project.samples)[::7])
        project.save_copy(path)
    return path
