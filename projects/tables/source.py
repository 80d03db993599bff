"""A file's bytes and text, within limits."""

import gzip
import locale
import zlib
from pathlib import Path

from analysis.errors import UserError

MAX_TABLE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked.
HEAD_BYTES = 4096


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"It holds more than {limit // 1_000_000} MB, the limit for this kind of file.")


def read_head(path: Path) -> bytes:
    """The first bytes, which tell the format."""
    if path.exists() and not path.is_file():
        raise UserError("It is not a file.")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise UserError("The file is empty.")
    return head


def read_bytes(path: Path, limit: int) -> bytes:
    check_size(path.stat().st_size, limit)
    return path.read_bytes()


def read_gzip(path: Path) -> bytes:
    parts: list[bytes] = []
    try:
        with gzip.open(path) as file:
            while part := file.read(1 << 22):
                if not parts:
                    refuse_binary(part)
                parts.append(part)
                check_size(len(parts) << 22, MAX_TABLE_BYTES)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UserError("The compressed file is cut short or damaged.") from None
    return b"".join(parts)


def refuse_binary(head: bytes) -> None:
    head = head[:HEAD_BYTES]
    # Some programs pad a text's fields with zeros, so those count for less.
    controls = sum(head.count(code) for code in (*range(1, 9), *range(14, 26))) + head.count(0) / 10
    if controls > len(head) / 50 + 1 and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UserError("It is not a kind of file that Loamlight reads.")


def decode(data: bytes) -> str:
    import charset_normalizer

    # Tables have too few letters to tell code pages apart, so only the likely ones are offered.
    likely = ["utf_8", "utf_16", "cp1252", locale.getencoding()]
    matches = charset_normalizer.from_bytes(data, cp_isolation=likely, threshold=100, enable_fallback=False)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise UserError("Its text is in an encoding that Loamlight does not read. Save it as CSV UTF-8.")
    return str(match)


def split_lines(text: str) -> list[str]:
    """Unlike `splitlines`, this breaks only at the line ends of text files."""
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
