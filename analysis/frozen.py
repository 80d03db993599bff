"""Fitted things as JSON and plain arrays, so that loading one can never run code."""

import dataclasses
import pkgutil
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import analysis
from analysis.errors import UserError

Arrays = dict[str, NDArray[Any]]
_KINDS: dict[str, type["Frozen"]] = {}


class Frozen:
    """A dataclass of numeric arrays, JSON values, tuples, dicts and other frozen things.

    Subclass it with `kind="some-name"`. The kind and the field names are part of the file format. A field
    that is added later needs a default, so that stored models still load.
    """

    frozen_kind: ClassVar[str]

    def __init_subclass__(cls, kind: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if kind:
            if _KINDS.setdefault(kind, cls) is not cls:
                raise TypeError(f"Two classes are stored as {kind!r}")
            cls.frozen_kind = kind

    def stored_fields(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}


def freeze(thing: Frozen) -> tuple[Any, Arrays]:
    """A JSON value, and the arrays that it names."""
    arrays: Arrays = {}
    names: dict[int, str] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Frozen):
            fields = {name: encode(field) for name, field in value.stored_fields().items()}
            return {"kind": value.frozen_kind, "fields": fields}
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                raise TypeError(f"An array of {value.dtype} cannot be stored; use a tuple for text")
            name = names.setdefault(id(value), str(len(names)))
            arrays[name] = value
            return {"array": name}
        if isinstance(value, dict):
            return {"items": {key: encode(item) for key, item in value.items()}}
        if isinstance(value, tuple | list):
            return [encode(item) for item in value]
        if isinstance(value, float | np.floating) and not np.isfinite(value):
            return {"number": str(value)}  # JSON has no NaN.
        return value.item() if isinstance(value, np.generic) else value

    return encode(thing), arrays


def _class_of(kind: str) -> type[Frozen]:
    if kind not in _KINDS:  # Its module has not been needed yet.
        for module in pkgutil.walk_packages(analysis.__path__, "analysis."):
            import_module(module.name)
    return _KINDS[kind]


def thaw(structure: Any, arrays: Arrays) -> Any:
    """Undo `freeze`. Sequences come back as tuples, and enumerations as their text."""

    def decode(value: Any) -> Any:
        match value:
            case {"kind": kind, "fields": fields}:
                return _class_of(kind)(**{name: decode(field) for name, field in fields.items()})
            case {"array": name}:
                return arrays[name]
            case {"items": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"number": text}:
                return float(text)
            case list():
                return tuple(decode(item) for item in value)
        return value

    try:
        return decode(structure)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"The model is damaged, or needs a newer Loamlight ({error}).") from error
