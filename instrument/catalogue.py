"""Every instrument, by the name that commands use."""

import pkgutil
from importlib import import_module
from typing import Any

import instrument.drivers
from analysis.errors import UserError
from instrument.interface import Instrument


def _declared() -> dict[str, type[Instrument[Any]]]:
    modules = [
        import_module(f"instrument.drivers.{module.name}")
        for module in pkgutil.iter_modules(instrument.drivers.__path__)
    ]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    drivers = {cls.name: cls for cls in classes if issubclass(cls, Instrument) and "name" in vars(cls)}
    return dict(sorted(drivers.items(), key=lambda item: (not item[0].startswith("simulator"), item[0])))


DRIVERS = _declared()


def driver_named(name: str) -> type[Instrument[Any]]:
    if name not in DRIVERS:
        raise UserError(f"There is no instrument {name!r}. Choose from: {', '.join(DRIVERS)}.")
    return DRIVERS[name]
