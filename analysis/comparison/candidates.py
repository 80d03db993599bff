"""What is compared: pairs of a pre-treatment and a regressor, chosen by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from analysis.catalogue import REGRESSORS
from analysis.comparison.pretreatments import PRETREATMENTS, pretreatment_steps
from analysis.errors import UserError
from analysis.local.configurations import CONFIGURATIONS, MAIN
from analysis.regressors import Regressor
from analysis.regressors.cubist import Cubist
from analysis.regressors.forest import Forest
from analysis.regressors.lasso import Lasso
from analysis.regressors.pcr import Pcr
from analysis.regressors.plsr import Plsr
from analysis.spectra import Spectra
from analysis.steps import RowStep

# As MLSP sets them, cheapest first.
STANDARD_MODELS: dict[str, Regressor] = {
    "plsr": Plsr(autoscale=True, rule="one-sigma", max_components=20),
    "pcr": Pcr(autoscale=True, rule="one-sigma", max_components=20),
    "cubist": Cubist(autoscale=False),
    "lasso": Lasso(),
    "forest": Forest(),
}
# Names that stand for others.
SHORTHANDS = {
    "pls": ("plsr",),
    "rf": ("forest",),
    "local-main": MAIN,
    "local-all": tuple(CONFIGURATIONS),
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """The steps learn nothing from the samples, so they are applied once for all splits and regressors."""

    pretreatment: str
    steps: tuple[RowStep, ...]
    model: str
    regressor: Regressor

    @property
    def name(self) -> str:
        return f"{self.pretreatment} + {self.model}"


def models() -> dict[str, Regressor]:
    """Every model on offer, in the order in which they run."""
    others = {kind: regressor() for kind, regressor in REGRESSORS.items() if kind not in STANDARD_MODELS}
    return STANDARD_MODELS | {"cubist-scaled": Cubist()} | others | CONFIGURATIONS


def _chosen(patterns: Iterable[str], known: Mapping[str, object], noun: str) -> list[str]:
    chosen: set[str] = set()
    for pattern in patterns:
        wanted = pattern.strip().lower()
        matching = {
            name for name in known if fnmatchcase(name.lower(), wanted) or name in SHORTHANDS.get(wanted, ())
        }
        if not matching:
            names = [name for name in known if " " not in name]
            raise UserError(f"There is no {noun} {pattern!r}. Choose from {', '.join(names)}.")
        chosen |= matching
    if not chosen:
        raise UserError(f"Choose at least one {noun}.")
    return [name for name in known if name in chosen]


def candidates_for(
    spectra: Spectra, pretreatments: Sequence[str], model_names: Sequence[str]
) -> list[Candidate]:
    """Every pair, cheap models first. Names may hold the wildcard `*`."""
    regressors = models()
    steps = {
        name: pretreatment_steps(name, spectra.axis, spectra.quantity)
        for name in _chosen(pretreatments, PRETREATMENTS, "pre-treatment")
    }
    return [
        Candidate(name, steps[name], model, regressors[model])
        for model in _chosen(model_names, regressors, "model")
        for name in steps
    ]
