from analysis.pls.fit import fit_pls
from analysis.pls.regressor import LatentRegressor
from analysis.pls.validation import cross_validate_pls


class Plsr(LatentRegressor, kind="plsr"):
    """Partial least squares: a linear model on the components that vary most with the property."""

    title = "PLSR"
    fit_all_counts = fit_pls
    cross_validate = cross_validate_pls
