"""A simulated urea study: six soils, spiked in steps, measured as at the bench."""

from analysis.progress import SILENT, Progress
from instrument.drivers.simulator import NirSimulator
from instrument.host import Host, SimulatedClock
from instrument.simulator.soils import SOILS, Mixture
from projects.acquiring.bench import Bench, Request
from projects.acquiring.rules import BenchRules
from projects.acquiring.series import Series
from projects.records import Property, Sample
from projects.store import Project

UREA_STEP_PERCENT = 2.5
PROPERTIES = (
    ("urea", "%", "simulated; nominal, mass of urea over mass of soil"),
    ("organic matter", "g/kg", "simulated"),
    ("clay", "%", "simulated"),
    ("moisture", "%", "simulated"),
)


def plan_demo(project: Project) -> list[Sample]:
    """The 50 mixtures, not yet measured: 0 to 17.5 % in every soil, and 20 % in two."""
    steps = [(soil, step) for at, soil in enumerate(SOILS) for step in range(9 if at in (0, 4) else 8)]
    samples = []
    for number, (soil, step) in enumerate(steps, 1):
        mixture = Mixture(soil, step * UREA_STEP_PERCENT, label=f"SIM-{number:02}")
        truth = (
            mixture.urea_percent,
            mixture.organic_matter_g_kg,
            mixture.clay_percent,
            mixture.water_percent,
        )
        values = {name: round(value, 2) for (name, _, _), value in zip(PROPERTIES, truth, strict=True)}
        samples.append(Sample(sample_id=mixture.label, fields={"soil": soil}, values=values))
    with project.edit("Plan the simulated urea study") as edit:
        edit.put(*(Property(name=name, unit=unit, basis=basis) for name, unit, basis in PROPERTIES), *samples)
    return samples


def build_demo(project: Project, progress: Progress = SILENT) -> None:
    """Plan and measure the study in an empty project. The simulated clock makes it quick."""
    samples = plan_demo(project)
    bench = Bench(Host(SimulatedClock()), BenchRules(white_old_min=10))
    bench.work_in(project)
    bench.connect(NirSimulator, "", NirSimulator.settings_class())
    # Each step takes a technician a while, so the lamp warms and whites are renewed along the way.
    series = Series(bench, ask=lambda instruction: bench.host.wait(20))
    for done, _ in enumerate(series.measure([Request(sample.sample_id) for sample in samples]), 1):
        progress(done / len(samples), "Measuring the simulated mixtures")
    bench.disconnect()
