"""Declared settings, from which forms, recipe validation and help text follow."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from analysis.errors import UserError
from analysis.frozen import Frozen


class Settings(BaseModel):
    """Give each field a `title` with its unit, a `description`, and its limits. Nothing is clamped."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Build from what a user typed, with an error that names the setting at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            if problem["type"] == "extra_forbidden":
                message = "there is no such setting"
            place = ".".join(str(part) for part in problem["loc"])
            raise UserError(
                f"{place} = {problem['input']!r}: {message}." if place else f"{message}."
            ) from None

    def changed(self, **changes: Any) -> Self:
        return self.parse(dict(self) | changes)


class Method(Settings, Frozen):
    """A step or a regressor, named in recipes by its `kind`. The docstring's first line is its help text."""

    title: ClassVar[str]

    @classmethod
    def help_text(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    def stored_fields(self) -> dict[str, Any]:
        return dict(self)
