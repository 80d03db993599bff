"""Whether a scan is of a soil at all, and whether a sample's replicates agree."""

import numpy as np

from analysis.spectra import Floats


def implausible(values: Floats) -> str:
    """Why these well-lit bands, relative to the white, are no soil's. Empty if they may be."""
    low, middle, high = np.percentile(values, [10, 50, 90])
    if abs(middle - 1) < 0.04 and high - low < 0.03:
        return "This looks like the white reference, not a soil. Put the sample under the probe."
    if middle > 1.1:
        return "This is brighter than the white reference. Take a new white, on the clean panel."
    if high < 0.015:
        return "Almost no light comes back. Check the lamp, and take the cap off the probe."
    return ""


def distances_from_median(replicates: Floats) -> Floats:
    """Each row's RMS distance from the median spectrum."""
    return np.sqrt(np.mean((replicates - np.median(replicates, axis=0)) ** 2, axis=1))


def odd_one_out(replicates: Floats, limit: float) -> int | None:
    """The row that disagrees most, if any passes `limit`. Of two rows, it is the later."""
    distances = distances_from_median(replicates)
    if distances.max() <= limit:
        return None
    return int(distances.argmax()) if len(replicates) > 2 else 1
