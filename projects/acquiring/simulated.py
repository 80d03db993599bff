"""What the simulator puts under its probe for a sample of the project."""

from instrument.simulator.soils import SOILS, Mixture
from projects.acquiring.worklist import find_sample
from projects.records import Sample
from projects.store import Project
from projects.tables import parse_number

FIELD_MOIST_WATER_PERCENT = 15.0


def simulated_mixture(project: Project, sample_id: str, state: str = "") -> Mixture:
    """A planned sample's `soil` and `urea` are followed. What is not planned is made up from the ID."""
    from projects.samples.spiking import SOIL_MASS_FIELD, UREA_MASS_FIELD  # Slow to load at start-up.

    invented = Mixture.invented(sample_id)
    sample = find_sample(project, sample_id) or Sample(sample_id=sample_id)
    soil = sample.fields.get("soil", invented.soil)
    if soil not in SOILS:
        # Other names take the six soils in the order in which the project first has them.
        names = list(
            dict.fromkeys(other.fields["soil"] for other in project.samples if "soil" in other.fields)
        )
        soil = list(SOILS)[names.index(soil) % len(SOILS)]
    urea_percent = sample.values.get("urea", invented.urea_percent)
    urea_g, soil_g = (
        parse_number(sample.fields.get(name, "")) for name in (UREA_MASS_FIELD, SOIL_MASS_FIELD)
    )
    if urea_g is not None and soil_g:  # The property may be on a nitrogen basis; the masses are not.
        urea_percent = 100 * urea_g / soil_g
    water_percent = FIELD_MOIST_WATER_PERCENT if state == "field_moist" else 0.0
    return Mixture(soil, max(urea_percent, 0.0), water_percent, sample_id)
