from analysis.spectra import Quantity, Spectra
from analysis.steps import RowStep


class Absorbance(RowStep, kind="absorbance"):
    """Convert to log10(1 / reflectance). Spectra that are already absorbance stay as they are."""

    title = "Absorbance"

    def apply(self, spectra: Spectra) -> Spectra:
        return spectra.as_quantity(Quantity.ABSORBANCE)
