"""A project with stored results, which needs no calibration."""

from analysis.spectra import Axis, Spectra
from projects.records import Result, Sample, SavedModel, Scan
from tests.files.made import X, Y


def add_results(project):
    models = [
        SavedModel(name=name, version=1, property=name, unit=unit, time="")
        for name, unit in (("carbon", "g/kg"), ("clay", "%"))
    ]
    samples = [Sample(sample_id=name, fields={"site": "=N"}) for name in ("007", "8", "spilt")]
    with project.edit("Fill") as edit:
        edit.put(*samples)
        scans = [
            Scan(sample=sample.uuid, quantity="absorbance", excluded="spilt" * (sample is samples[2]))
            for sample in samples
        ]
        edit.add_scans(scans, Spectra([Y, Y, Y], Axis(X), "absorbance"))
        for model in models:
            edit.add_model(model, ({}, {}))
        for at, model, value, verdict, day in [
            (0, 0, 18.26, "ok", 3), (0, 0, 11.0, "ok", 2), (0, 1, 31.0, "check", 3),
            (1, 0, 99.0, "outside", 2), (2, 0, 5.0, "ok", 3),
        ]:  # fmt: skip
            edit.put(
                Result(
                    model=models[model].uuid,
                    sample=samples[at].uuid,
                    scans=(scans[at].uuid,),
                    value=value,
                    lower=value - 3,
                    upper=value + 3,
                    verdict=verdict,
                    time=f"2025-03-0{day}T12:00:00",
                )
            )
