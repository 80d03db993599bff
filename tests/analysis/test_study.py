import json

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from analysis.dataset import Dataset
from analysis.errors import UserError
from analysis.selection.description import density_chart, grade_chart, statistics_table
from analysis.selection.study import model_bands, run_study
from analysis.spectra import Axis, Quantity, Spectra
from projects.models import find_model, load_model
from projects.records import Property, Sample, Scan
from projects.selecting import RECIPES, StudySettings, select_bands, study_recipes
from projects.store import Project

AXIS = Axis(np.linspace(4000, 400, 37), "cm-1")


def add_potassium_soils(project, count=24):
    """Simulated: potassium follows the absorbance at 3000 cm⁻¹."""
    random = np.random.default_rng(0)
    x = 0.5 + random.normal(0, 0.02, (count, len(AXIS)))
    y = 135 + 2000 * (x[:, 10] - 0.5) + random.normal(0, 1, count)
    samples = [
        Sample(
            sample_id=f"S{i}",
            values={"K": float(y[i])},
            fields={"train": str(int(i % 4 > 0)), "site": str(i // 2)},
        )
        for i in range(count)
    ]
    with project.edit("Measure") as edit:
        edit.put(Property(name="K", unit="mg/kg"))
        for sample in samples:
            edit.put(sample)
        scans = [Scan(sample=sample.uuid, quantity=Quantity.ABSORBANCE) for sample in samples]
        edit.add_scans(scans, Spectra(x, AXIS, Quantity.ABSORBANCE))


def test_four_recipes_share_one_split_that_keeps_sites_whole(project):
    add_potassium_soils(project)
    study = select_bands(project, "K", StudySettings(group_by="site", seed=3, seed_count=4), {})
    (is_test,) = {tuple(model.evaluation.is_test) for model in study.models.values()}
    assert sum(is_test) == 8
    assert is_test[::2] == is_test[1::2]
    assert [row[0] for row in study.scores_table().rows] == list(RECIPES)
    assert 3000 in model_bands(study.models["cars-plsr"])
    seeds = study.models["cars-plsr"].evaluation.exhibits[-1]
    assert (seeds.title, seeds.y_label) == ("CARS: bands chosen across seeds", "Share of 4 seeds (%)")
    assert seeds.series[0].y[seeds.series[0].x == 3000] == 100


def test_another_recipe_lends_its_pretreatment_and_the_test_set_is_optional(project):
    add_potassium_soils(project, 12)
    study = select_bands(project, "K", StudySettings(pretreatment="plsr", split="none", seed_count=1), {})
    assert all("savgol" in model.recipe_toml for model in study.models.values())
    assert study.scores_table().headers[3:] == ("CV R²", "CV RMSE", "CV MAE")


def test_too_few_samples_get_a_plain_message(project):
    add_potassium_soils(project, 5)
    with pytest.raises(UserError, match="at least 5 samples"):
        select_bands(project, "K", StudySettings(), {})


def test_statistics_of_the_sets():
    sets = {"Calibration": np.array([1.0, 2, 3, 10]), "Test": np.array([2.0, 7, 9])}
    rows = {name: cells for name, *cells in statistics_table(sets, "K").rows}
    assert rows["Mean"] == [4, 6]
    assert rows["CV (%)"][0] == pytest.approx(100 * (50 / 3) ** 0.5 / 4)
    assert rows["Skewness"][0] == pytest.approx(1.7636326)
    assert rows["Excess kurtosis"] == [pytest.approx(3.228), None]
    assert rows["p-value"][1] == pytest.approx(scipy.stats.ttest_ind(*sets.values(), equal_var=False).pvalue)


@pytest.mark.parametrize("test", [[0.1], [0.1] * 5])
def test_a_test_set_without_spread_gives_no_nan(test):
    sets = {"Calibration": np.arange(5.0), "Test": np.array(test)}
    cells = [cell for _, *cells in statistics_table(sets, "K").rows for cell in cells if cell is not None]
    assert np.isfinite(cells).all()
    assert [series.label for series in density_chart(sets, "K").series] == ["Calibration"]


def test_a_grade_includes_its_lower_edge():
    y = np.array([55.0, 100, 149, 200, 266])
    spectra = Spectra(np.tile(y[:, None], len(AXIS)), AXIS, Quantity.ABSORBANCE)
    chart = grade_chart(spectra, y, (100, 150, 200), "K")
    means = {series.label: series.y[0] for series in chart.series}
    assert means == {"< 100 (n = 1)": 55, "100 to 150 (n = 2)": 124.5, "≥ 200 (n = 2)": 233}


def test_the_command_prints_all_four_and_saves_one(loamlight, tmp_path):
    with Project.open(tmp_path / "k.h5", create=True) as project:
        add_potassium_soils(project)
    done = loamlight(
        "select", "k.h5", "--property", "K", "--split-by", "train", "--save", "cars-plsr", "--json"
    )
    rows = json.loads(done.stdout)
    assert [(row["recipe"], row["test"]["n"]) for row in rows] == [(name, 6) for name in RECIPES]
    assert rows[3]["test"]["r2"] > 0.95
    with Project.open(tmp_path / "k.h5", read_only=True) as project:
        assert model_bands(load_model(project, find_model(project, "K cars-plsr"))) == rows[3]["bands"]
    assert "cars-plsr" in loamlight("select", "k.h5", "--property", "K", "--save", "best", ok=False).stderr


@pytest.mark.parametrize(("name", "target"), [("kssl_mir_potassium", "K_ex"), ("yamsys_mir", "ex_K")])
def test_all_four_run_on_real_potassium(shared, name, target):
    """On every eighth band, to be quick."""
    table = pd.read_csv(shared / f"data/{name}.csv.gz").dropna(subset=target)
    table = table.groupby("sample_id").mean(numeric_only=True)
    bands = table.filter(regex=r"^\d").iloc[:, ::8]
    spectra = Spectra(bands.to_numpy(), Axis(bands.columns.astype(float), "cm-1"), Quantity.ABSORBANCE)
    dataset = Dataset(spectra, table[target].to_numpy(), tuple(map(str, table.index)))
    recipes = {name: recipe.changed(folds=3) for name, recipe in study_recipes(StudySettings(), {}).items()}
    for model in run_study(recipes, dataset).models.values():
        assert model.evaluation.test.rmse < 1.5 * dataset.y.std()
