"""A recipe says how to calibrate. It is a small TOML value."""

import tomllib
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from analysis.catalogue import REGRESSORS, STEPS
from analysis.errors import UserError
from analysis.regressors import Regressor
from analysis.settings import Method, Settings
from analysis.steps import Step


class Split(Settings):
    """Which samples are kept out of the calibration, to test it."""

    method: Literal["none", "spxy", "kennard-stone", "random", "field"] = Field(
        "none",
        title="Test set",
        description="With none, every sample calibrates and cross-validation scores.",
    )
    test_fraction: float = Field(0.3, gt=0, lt=1, title="Test fraction")
    field: str = Field("", title="Field", description="1 in this field calibrates, and 0 tests.")


def _method(value: Any, catalogue: dict[str, Any], what: str) -> Any:
    if isinstance(value, Method):
        return value
    kind = value.get("kind") if isinstance(value, dict) else None
    if not isinstance(kind, str) or kind not in catalogue:
        raise UserError(f"A {what} needs a `kind`, one of {', '.join(catalogue)}; it has {kind!r}.")
    try:
        return catalogue[kind].parse({name: setting for name, setting in value.items() if name != "kind"})
    except UserError as error:
        raise UserError(f"In the {what} {kind!r}: {error}") from None


class Recipe(Settings):
    description: str = Field("", title="Description")
    where: dict[str, str] = Field(
        {}, title="Scans", description="Use only the scans with these field values."
    )
    steps: tuple[Step, ...] = ()
    response: Literal["plain", "log", "sqrt"] = Field(
        "plain", title="Response", description="Fit the logarithm or square root of a skewed property."
    )
    regressor: Regressor
    split: Split = Split()
    folds: int = Field(10, ge=2, le=1000, title="Folds")
    group_by: str = Field(
        "", title="Keep together", description="Samples that share this field never straddle a split or fold."
    )
    report_by: str = Field(
        "", title="Score by", description="Also score each value of this field, and leave each out in turn."
    )
    library: str = Field("", title="Library", description="Another project, whose samples also calibrate.")
    seed: int = Field(0, ge=0, lt=2**31, title="Seed")

    @field_validator("steps", mode="before")
    @classmethod
    def _steps(cls, steps: Any) -> Any:
        return [_method(step, STEPS, "step") for step in steps] if isinstance(steps, list | tuple) else steps

    @field_validator("regressor", mode="before")
    @classmethod
    def _regressor(cls, regressor: Any) -> Any:
        return _method(regressor, REGRESSORS, "regressor")

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            return cls.parse(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"The recipe is not valid TOML: {error}.") from None

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(_table(self))


def _table(value: Any) -> Any:
    """Every setting is written out, so a stored recipe does not depend on later defaults."""
    if isinstance(value, Settings):
        kind = {"kind": value.frozen_kind} if isinstance(value, Method) else {}
        return kind | {name: _table(setting) for name, setting in value if setting is not None}
    return [_table(item) for item in value] if isinstance(value, tuple) else value
