"""The run rules of a control chart, after ISO 12099."""

from collections.abc import Sequence
from enum import StrEnum

RUN_LENGTH = 9


class Control(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    FAILED = "failed"


def judge_last(errors: Sequence[float], warning: float, action: float) -> tuple[Control, str]:
    """The state of the newest error, and the rule behind it. The limits are distances from zero."""
    last = errors[-1]
    side = 1 if last > 0 else -1
    if not abs(last) <= action:  # Also true of NaN.
        return Control.FAILED, "past the action limit"
    if abs(last) > warning and sum(side * error > warning for error in errors[-3:]) >= 2:
        return Control.FAILED, "two of the last three past one warning limit"
    if sum(side * error > 0 for error in errors[-RUN_LENGTH:]) == RUN_LENGTH:
        return Control.FAILED, "nine in a row on one side of the target"
    if abs(last) > warning:
        return Control.WARNING, "past the warning limit"
    return Control.PASSED, ""
