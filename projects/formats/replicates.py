"""Groups replicates by a pattern in their files' names."""

import re
from collections import defaultdict
from collections.abc import Container

from analysis.errors import UserError

NO_GROUPING = "{id}"
# A marked number can only be a replicate's. A bare one may as well count the samples.
MARKED = ("{id}_rep{n}", "{id}-rep{n}", "{id} rep{n}", "{id}_rep_{n}")
BARE = ("{id}_{n}", "{id}-{n}", "{id}_r{n}", "{id}.{n}", "{id} {n}", "{id}_{a}", "{id}{nnnnn}")
MOST_REPLICATES = 10
_PARTS = {"{id}": "(?P<id>.+)", "{n}": "(?P<n>(?<![0-9])[0-9]{1,9})", "{a}": "(?P<n>[a-z])", "*": ".*"}


def compiled(pattern: str) -> re.Pattern[str]:
    """{id} is the sample, {n} a number, {nnn} one of three digits, {a} a letter, * anything."""
    parts = re.split(r"(\{id\}|\{n+\}|\{a\}|\*)", pattern)
    if parts.count("{id}") != 1 or parts.count("*") > 2 or re.search("[{}]", "".join(parts[::2])):
        raise UserError(
            f"The replicate pattern {pattern!r} needs {{id}} once, and may hold {{n}}, {{a}} and two *. "
            "For example, {id}_{n} makes soil7_1 and soil7_2 one sample."
        )
    pieces = [
        _PARTS.get(part, f"(?P<n>[0-9]{{{len(part) - 2}}})") if at % 2 else re.escape(part)
        for at, part in enumerate(parts)
    ]
    # Only the last number is captured.
    head, number, tail = "".join(pieces).rpartition("(?P<n>")
    return re.compile(head.replace("(?P<n>", "(?:") + number + tail, re.IGNORECASE)


def sample_id(name: str, pattern: re.Pattern[str]) -> str:
    match = pattern.fullmatch(name)
    return (match["id"].rstrip(" _-.") if match else "") or name


def _groups(names: set[str], pattern: str) -> dict[str, list[int]]:
    groups, expression = defaultdict(list), compiled(pattern)
    for name in names:
        if match := expression.fullmatch(name):
            number = int(match["n"]) if match["n"].isdigit() else ord(match["n"].lower()) - ord("a")
            groups[sample_id(name, expression)].append(number)
    return groups


def choose(names: set[str], known_ids: Container[str], numbered_by_opus: bool) -> str:
    """Averaging different soils would go unnoticed, so a bare number groups only where the names prove it.

    They do where the shortened names are known samples, or where several samples are each numbered from
    the start, most of them equally often.
    """
    if 2 * sum(name in known_ids for name in names) > len(names):
        return NO_GROUPING
    for pattern in (*MARKED, *BARE):
        groups = _groups(names, pattern)
        sizes = [len(numbers) for numbers in groups.values()]
        if pattern in MARKED and groups:
            return pattern
        if 2 * sum(sizes) <= len(names) or max(sizes) > MOST_REPLICATES:
            continue
        if 2 * sum(name in known_ids for name in groups) > len(groups):
            return pattern
        # OPUS adds .0, .1 and so on when a sample's name is measured again.
        if numbered_by_opus and pattern == "{id}.{n}":
            return pattern
        usual = max(set(sizes), key=sizes.count)
        from_the_start = all(max(numbers) <= max(sizes) for numbers in groups.values())
        if len(groups) > 1 and usual > 1 and from_the_start and 2 * sizes.count(usual) >= len(sizes):
            return pattern
    return NO_GROUPING
