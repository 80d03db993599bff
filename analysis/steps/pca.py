from pydantic import Field

from analysis.pca import Pca
from analysis.progress import Progress
from analysis.steps import Step, Transform
from analysis.training import Training


class PcaStep(Step, kind="pca"):
    """Replace each spectrum by its scores on the leading principal components."""

    title = "PCA"
    reduces = True

    components: int = Field(20, ge=1, le=500, title="Components", description="At most this many.")

    def fit(self, training: Training, progress: Progress) -> Transform:
        return Pca.of(training.spectra.values, self.components)
