from dataclasses import replace

import numpy as np

from projects.calibrating import calibrate_project
from projects.models import export_models, import_models, load_model, open_models, save_model
from projects.recipes import load_recipe
from projects.store import Project
from tests.transfer.simulated import Soils


def test_another_project_is_the_library_and_travels_inside_the_model(project, tmp_path):
    soils = Soils(140)
    with Project.open(tmp_path / "national.h5", create=True) as library:
        soils.scan(library, range(100))
    soils.scan(project, range(100, 110))
    recipe = load_recipe("local")
    regressor = recipe.regressor.changed(sizes=(40, 60), spiked=("S100",), barred=("national: S3", "S999"))
    recipe = recipe.changed(library=str(tmp_path / "national.h5"), regressor=regressor, folds=3)
    model = calibrate_project(project, "C", recipe)
    assert "of 109" in model.evaluation.summary and "S999" in model.evaluation.summary
    export_models(project, [save_model(project, model, "carbon")], tmp_path / "carbon.loam")
    (tmp_path / "national.h5").unlink()

    with Project.open(tmp_path / "laptop.h5", create=True) as laptop:
        loaded = load_model(laptop, *import_models(laptop, open_models(tmp_path / "carbon.loam")))
        spectra = soils.spectra(rows=slice(110, None))
        flat, *rest = loaded.predict(replace(spectra, values=np.vstack([np.full(90, 0.4), spectra.values])))
    assert (flat.value, flat.verdict) == (None, "outside")
    errors = np.array([each.value for each in rest]) - soils.y[110:]
    assert np.sqrt(np.mean(errors**2)) < 0.7 * soils.y.std()
