import csv
import json
import os

import numpy as np
import pytest

SCORES = {"n", "rmse", "r2", "bias", "mae", "rpd", "rpiq"}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def calibrated_and_predicted(loamlight, folder, table, quantity, name):
    loamlight("import", "p.h5", table, "--quantity", quantity)
    arguments = "--property", name, "--recipe", "plsr", "--split-by", "train", "--name", "m", "--json"
    found = json.loads(loamlight("calibrate", "p.h5", *arguments).stdout)
    before = (folder / "p.h5").read_bytes()
    loamlight("predict", "p.h5", table, "--model", "m", "--out", "out.csv", "--quantity", quantity)
    assert (folder / "p.h5").read_bytes() == before
    return found, {row["sample_id"]: row for row in rows_of(folder / "out.csv")}


def test_import_calibrate_predict_and_carry_the_model(loamlight, tmp_path, reference):
    found, predicted = calibrated_and_predicted(loamlight, tmp_path, reference.path, "reflectance", "y")
    assert found["model"] == "m" and found["test"]["n"] == 10
    assert all(set(found[part]) >= SCORES for part in ("calibration", "cross_validation", "test"))
    assert " ".join(predicted["S00"]).startswith("sample_id property value lower upper unit verdict model")
    values = np.array([float(row["value"]) for row in predicted.values()])
    assert np.sqrt(np.mean((values[60:] - reference.unknown_y) ** 2)) == pytest.approx(found["test"]["rmse"])
    info = json.loads(loamlight("info", "p.h5", "--json").stdout)
    assert [info[key] for key in ("samples", "scans", "properties", "models")] == [70, 70, ["y"], ["m"]]
    loamlight("export-model", "p.h5", "--model", "m", "--out", "m.loam")
    loamlight(
        "predict", "m.loam", reference.path, "--model", "m", "--out", "again.csv", "--quantity", "reflectance"
    )
    assert rows_of(tmp_path / "again.csv") == list(predicted.values())


def test_nitrogen_in_real_soil(loamlight, tmp_path, shared):
    import pandas as pd

    table = shared / "data/nirsoil.csv.gz"
    found, predicted = calibrated_and_predicted(loamlight, tmp_path, table, "absorbance", "Nt")
    assert found["test"]["n"] == 160 and found["test"]["rmse"] < 0.85
    truth = (
        pd.read_csv(table, usecols=range(5), dtype={"sample_id": str}).query("train == 0").dropna(subset="Nt")
    )
    errors = [
        float(predicted[name]["value"]) - nt for name, nt in zip(truth.sample_id, truth.Nt, strict=True)
    ]
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(found["test"]["rmse"], rel=1e-7)


def test_bad_input_gets_one_message_and_creates_nothing(loamlight, tmp_path, reference):
    assert "There is no project" in loamlight("info", "missing.h5", ok=False).stderr
    assert not list(tmp_path.iterdir())
    loamlight("import", "p.h5", reference.path, "--quantity", "reflectance")
    assert "properties are: y" in loamlight("calibrate", "p.h5", "--property", "clay", ok=False).stderr
    assert (
        "recipes are"
        in loamlight("calibrate", "p.h5", "--property", "y", "--recipe", "best", ok=False).stderr
    )
    assert (
        "no model 'm'"
        in loamlight("predict", "p.h5", "x.csv", "--model", "m", "--out", "o.csv", ok=False).stderr
    )


def imported(loamlight, *arguments):
    lines = loamlight(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_loads_nothing_heavy_and_no_command_loads_qt(loamlight):
    assert not imported(loamlight, "--help") & {"numpy", "pydantic", "h5py", "PySide6"}
    assert not imported(loamlight, "recipes") & {"sklearn", "pandas", "PySide6"}


def test_missing_qt_libraries_are_named_with_their_packages(monkeypatch):
    from gui import launch

    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(launch, "_loads", lambda library: library != "libxcb-cursor.so.0")
    assert launch.missing_libraries_advice().endswith("sudo apt install libxcb-cursor0")
