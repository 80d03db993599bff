"""The lab's own limits for a measurement."""

from pydantic import Field

from analysis.errors import UserError
from analysis.settings import Settings
from projects.preferences import preference, set_preference


class BenchRules(Settings):
    replicates: int = Field(
        3, ge=1, le=50, title="Replicates", description="Scans of each sample, repacked or turned between."
    )
    replicate_limit: float = Field(
        0.01,
        gt=0,
        le=1,
        title="Replicate limit",
        description="The largest RMS distance from the replicates' median, in reflectance or transmittance.",
    )
    white_old_min: float = Field(
        30, gt=0, le=1440, title="White is old after (min)", description="A new white is then asked for."
    )
    white_for_each_core: bool = Field(
        True, title="White for each core", description="In the field, ask for one at each new site or core."
    )
    white_drift_percent: float = Field(
        1.0,
        gt=0,
        le=100,
        title="White drift limit (%)",
        description="Past this change between two whites, the samples measured in between are listed.",
    )


FIELD_RULES = BenchRules(replicates=5, replicate_limit=0.03, white_old_min=10, white_drift_percent=3)


def remembered_rules(in_field: bool) -> BenchRules:
    usual = FIELD_RULES if in_field else BenchRules()
    try:
        return usual.changed(**preference("field_rules" if in_field else "bench_rules", {}))
    except (UserError, TypeError):
        return usual


def remember_rules(rules: BenchRules, in_field: bool) -> None:
    set_preference("field_rules" if in_field else "bench_rules", dict(rules))
