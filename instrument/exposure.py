"""Automatic exposure: the integration time that brings the white to 82 % of full scale."""

from collections.abc import Callable

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats
from instrument.referencing import Exposure, running_median

TARGET_SHARE = 0.82
ACCEPTED_SHARES = (0.78, 0.86)
# When the time can be tuned no further, this much will do.
TOLERATED_SHARES = (0.25, 0.95)
TRIES = 8


def peak_counts(counts: Floats) -> float:
    """The highest level, leaving out single hot pixels."""
    return float(running_median(counts, 3).max())


def find_time_ms(
    expose: Callable[[float], Exposure], start_ms: float, limits_ms: tuple[float, float], full_scale: float
) -> float:
    time_ms = start_ms
    for attempt in range(1, TRIES + 1):
        exposure = expose(time_ms)
        peak = peak_counts(exposure.counts)
        share = 1.0 if exposure.saturated else peak / full_scale
        if ACCEPTED_SHARES[0] <= share <= ACCEPTED_SHARES[1]:
            return time_ms
        # No dark exists yet at this time; the dimmest bands stand in for it.
        floor = float(np.percentile(exposure.counts, 1))
        wanted = (TARGET_SHARE * full_scale - floor) / max(peak - floor, 1.0)
        factor = 0.25 if exposure.saturated else min(max(wanted, 0.25), 10.0)
        proposal_ms = round(time_ms * factor, 0 if limits_ms[0] >= 1 else 2)
        proposal_ms = min(max(proposal_ms, limits_ms[0]), limits_ms[1])
        if proposal_ms == time_ms or attempt == TRIES:
            break
        time_ms = proposal_ms
    if share > TOLERATED_SHARES[1]:
        raise UserError("Too much light, even at the shortest time. Dim the lamp or move the probe away.")
    if share < TOLERATED_SHARES[0]:
        raise UserError("Too little light. Check that the lamp is on and the white panel is under the probe.")
    return time_ms
