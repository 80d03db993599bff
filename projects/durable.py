"""Writing a file so that a power cut leaves either the old one or the new one."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. It is then synced, renamed to `path`, and the rename is synced."""
    draft = path.with_name(f"{path.name}.draft")
    try:
        yield draft
        _sync(draft, os.O_RDWR)
        if path.exists():
            with suppress(OSError):  # A USB stick or a share may have no modes.
                shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
    if sys.platform == "win32":
        _sync(path, os.O_RDWR)  # Windows cannot open a folder. Flushing the file commits its name.
    else:
        _sync(path.parent, os.O_RDONLY)
