"""Several recipes on one split, side by side: the whole spectrum against each band selector."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.calibration import calibrate, usable_spectra
from analysis.charts import Chart, Exhibit, Series, Table, with_unit
from analysis.dataset import Dataset
from analysis.model import Model
from analysis.pipeline import apply_all
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.selection.description import density_chart, grade_chart, statistics_table
from analysis.selection.selector import BandSelection
from analysis.spectra import Spectra


@dataclass(frozen=True, eq=False)
class Study:
    """`exhibits` are those that the models share. Each model has its own besides."""

    models: dict[str, Model]
    exhibits: tuple[Exhibit, ...]

    def scores_table(self) -> Table:
        rows = []
        for name, model in self.models.items():
            found = model.evaluation
            sets = (found.test, found.cross_validation) if found.is_test.any() else (found.cross_validation,)
            scores = [value for each in sets for value in (each.r2, each.rmse, each.mae)]
            rows.append((name, len(model_bands(model)), found.components, *scores))
        names = ("Test", "CV")[-len(sets) :]
        return Table(
            with_unit(f"Band selection for {model.property}", model.unit),
            ("Recipe", "Bands", "Components", *(f"{n} {s}" for n in names for s in ("R²", "RMSE", "MAE"))),
            tuple(rows),
            f"{found.calibration.n} samples calibrate and {found.test.n} test. Cross-validation (CV) chooses "
            "the bands anew in each fold. The best of several scores is a little lucky.",
        )


def selection_of(model: Model) -> BandSelection | None:
    return next((each for each in model.pipeline.transforms if isinstance(each, BandSelection)), None)


def model_bands(model: Model) -> list[float]:
    """The positions of the bands that the regressor reads."""
    flat = Spectra(np.full(len(model.axis), 0.5), model.axis, model.quantity)
    return model.pipeline.treat(flat)[1].axis.positions.tolist()


def run_study(
    recipes: dict[str, Recipe],
    dataset: Dataset,
    seed_count: int = 1,
    grades: tuple[float, ...] = (),
    progress: Progress = SILENT,
) -> Study:
    """The recipes should differ only in their selector. Each selector also runs with `seed_count` seeds."""
    models = {}
    for done, (name, recipe) in enumerate(recipes.items()):
        part = _named(progress, name).part(done / len(recipes), (done + 1) / len(recipes))
        share = (recipe.folds + 1) / (recipe.folds + seed_count)
        model = calibrate(recipe, dataset, part.part(0, share))
        models[name] = _with_seeds(model, recipe, dataset, seed_count, part.part(share, 1))
    found = model.evaluation
    sets = {"Calibration": found.y[~found.is_test], "Test": found.y[found.is_test]}
    sets = {name: values for name, values in sets.items() if len(values)}
    label = with_unit(dataset.property, dataset.unit)
    selections = [selection for each in models.values() if (selection := selection_of(each))]
    return Study(
        models,
        (
            *([_bands_chart(selections)] if selections else []),
            density_chart(sets, label),
            statistics_table(sets, label),
            grade_chart(usable_spectra(dataset, recipe), dataset.y, grades, label),
        ),
    )


def _named(progress: Progress, name: str) -> Progress:
    return Progress(lambda fraction, text: progress(fraction, f"{name}: {text}"))


def _with_seeds(model: Model, recipe: Recipe, dataset: Dataset, seed_count: int, progress: Progress) -> Model:
    """The model, with a chart of the bands that other seeds choose from the same calibration samples."""
    selection, found, transforms = selection_of(model), model.evaluation, model.pipeline.transforms
    if selection is None or seed_count < 2:
        return model
    place = transforms.index(selection)
    training = replace(dataset, spectra=usable_spectra(dataset, recipe)).training(recipe)
    training = training.rows(np.isin(dataset.sample_ids, np.array(found.sample_ids)[~found.is_test]))
    spectra = apply_all(transforms[:place], training.spectra)
    training = replace(training, spectra=spectra, y=model.pipeline.response.forward(training.y))
    repeats = [
        recipe.steps[place].fit(
            replace(training, seed=recipe.seed + extra),
            progress.part((extra - 1) / (seed_count - 1), extra / (seed_count - 1)),
        )
        for extra in range(1, seed_count)
    ]
    chart = selection.frequency_chart([selection, *repeats], "seeds")
    return replace(model, evaluation=replace(found, exhibits=(*found.exhibits, chart)))


def _bands_chart(selections: list[BandSelection]) -> Chart:
    """Each selector's marks run above the last one's, since they would hide each other on the curve."""
    charts = [selection.bands_chart() for selection in selections]
    curve = charts[0].series[0]
    marks = [
        Series(f"{selection.method} ({len(own.x)})", own.x, own.y + 0.05 * place * np.ptp(curve.y), "points")
        for place, (selection, (_, own)) in enumerate(
            zip(selections, (c.series for c in charts), strict=True)
        )
    ]
    caption = "The marks are stacked upwards so that none hides another."
    return replace(charts[0], title="Bands chosen by each selector", series=(curve, *marks), caption=caption)
