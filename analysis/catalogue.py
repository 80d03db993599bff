"""Every step and regressor, by the name that recipes use."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import TypeVar

import analysis.regressors
import analysis.steps
from analysis.settings import Method

M = TypeVar("M", bound=Method)


def _descendants(base: type[M]) -> Iterator[type[M]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def _declared(package: ModuleType, base: type[M]) -> dict[str, type[M]]:
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    named = [method for method in _descendants(base) if "frozen_kind" in vars(method)]
    return {method.frozen_kind: method for method in sorted(named, key=lambda method: method.title.lower())}


STEPS = _declared(analysis.steps, analysis.steps.Step)
REGRESSORS = _declared(analysis.regressors, analysis.regressors.Regressor)
