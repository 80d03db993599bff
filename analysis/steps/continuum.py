import numpy as np
import scipy

from analysis.errors import UserError
from analysis.spectra import LOWEST_FRACTION, Floats, Quantity, Spectra
from analysis.steps import RowStep


def _upper_hull(positions: Floats, values: Floats) -> Floats:
    # The hull's slopes are the falling isotonic regression of the spectrum's slopes.
    steps = np.abs(np.diff(positions))
    slopes = scipy.optimize.isotonic_regression(np.diff(values) / steps, weights=steps, increasing=False).x
    return values[0] + np.concatenate([[0.0], np.cumsum(slopes * steps)])


class ContinuumRemoval(RowStep, kind="continuum"):
    """Divide reflectance by its upper convex hull, so that only the depth of its bands remains."""

    title = "Continuum removal"

    def apply(self, spectra: Spectra) -> Spectra:
        if spectra.quantity is Quantity.TREATED:
            raise UserError("Continuum removal must come before SNV, derivatives and the like.")
        is_absorbance = spectra.quantity is Quantity.ABSORBANCE
        fractions = spectra.as_quantity(Quantity.REFLECTANCE) if is_absorbance else spectra
        values = np.maximum(fractions.values, LOWEST_FRACTION)
        for row in values:
            row /= _upper_hull(spectra.axis.positions, row)
        return Spectra(values, spectra.axis, fractions.quantity).as_quantity(spectra.quantity)
