from analysis.pls.fit import fit_pcr
from analysis.pls.regressor import LatentRegressor
from analysis.pls.validation import cross_validate_pcr


class Pcr(LatentRegressor, kind="pcr"):
    """Principal component regression: a linear model on the components in which the spectra vary most."""

    title = "PCR"
    fit_all_counts = fit_pcr
    cross_validate = cross_validate_pcr
