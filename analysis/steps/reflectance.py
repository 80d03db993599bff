from analysis.spectra import Quantity, Spectra
from analysis.steps import RowStep


class Reflectance(RowStep, kind="reflectance"):
    """Convert absorbance back to reflectance. Reflectance and transmittance stay as they are."""

    title = "Reflectance"

    def apply(self, spectra: Spectra) -> Spectra:
        if spectra.quantity is Quantity.TRANSMITTANCE:
            return spectra
        return spectra.as_quantity(Quantity.REFLECTANCE)
