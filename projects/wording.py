"""Small helpers for the sentences that users read."""

import re

_OPTION = re.compile(r" \(--[^()]*\)")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_options(message: str) -> str:
    """A message names the command line's option in brackets. The window has a control for it instead."""
    return _OPTION.sub("", message)
