"""A file's bytes and text, within limits."""

import gzip
import locale
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

from analysis.errors import UserError

MAX_TABLE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked.
MAX_LINES = 1_000_000
HEAD_BYTES, BLOCK_BYTES = 4096, 1 << 20
GZIP_MARK, UTF_16_MARKS = b"\x1f\x8b", (b"\xff\xfe", b"\xfe\xff")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"It holds more than {limit // 1_000_000} MB, the limit for this kind of file.")


def check_line_count(count: int) -> None:
    if count > MAX_LINES:
        raise UserError(f"It has more than {MAX_LINES:,} lines, the limit for a table.")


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


def refuse_binary(head: bytes) -> None:
    # Some programs pad a text's fields with zeros, so those count for less.
    controls = sum(head.count(code) for code in (*range(1, 9), *range(14, 26))) + head.count(0) / 10
    if controls > len(head) / 50 + 1 and not head.startswith(UTF_16_MARKS):
        raise UserError("It is not a kind of file that Loamlight reads.")


def decode(data: bytes) -> str:
    import charset_normalizer

    # A table has too few letters to judge a code page by, so the first likely one that fits is taken.
    likely = ["utf_8", "utf_16", "cp1252", locale.getencoding()]
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=likely, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UserError("Its text is in an encoding that Loamlight does not read. Save it as CSV UTF-8.")
    return str(match)


def split_lines(text: str) -> list[str]:
    """Unlike `splitlines`, this breaks only at the line ends of text files. `find` is the fastest search."""
    lines, start = [], 0
    while (end := text.find("\n", start)) >= 0:
        line = text[start : end - text.endswith("\r", start, end)]
        lines += line.split("\r") if "\r" in line else [line]
        start = end + 1
    return lines + text[start:].split("\r")


def _blocks(file: BufferedIOBase) -> Iterator[bytes]:
    while block := file.read(BLOCK_BYTES) + file.readline(MAX_TABLE_BYTES):
        check_size(file.tell(), MAX_TABLE_BYTES)
        yield block


def read_lines(path: Path) -> list[str]:
    """The last is empty if the file finishes with a line end. Blocks keep the window from stalling."""
    check_size(path.stat().st_size, MAX_TABLE_BYTES)
    lines = [""]
    try:
        with gzip.open(path) if read_head(path).startswith(GZIP_MARK) else path.open("rb") as file:
            refuse_binary(head := file.read(HEAD_BYTES))
            file.seek(0)
            # A line of UTF-16 does not end at a byte of its own, so that text is one block.
            for block in [b"".join(_blocks(file))] if head.startswith(UTF_16_MARKS) else _blocks(file):
                lines[-1:] = split_lines(decode(block))
                check_line_count(len(lines))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UserError("The compressed file is cut short or damaged.") from None
    return lines
