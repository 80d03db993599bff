"""Writing a file so that a power cut leaves either the old one or the new one."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

HELD_PATIENCE_S = 3.0


def _when_free(action: Callable[[], object]) -> None:
    """Windows refuses while the file is open elsewhere, as it briefly is in a reader or a virus scanner."""
    deadline_s = time.monotonic() + HELD_PATIENCE_S
    while True:
        try:
            action()
            return
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline_s:
                raise
            time.sleep(0.05)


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
        _when_free(lambda: _sync(draft, os.O_RDWR))
        if path.exists():
            with suppress(OSError):  # A USB stick or a share may have no modes.
                shutil.copymode(path, draft)
        _when_free(lambda: draft.replace(path))
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
    if sys.platform == "win32":
        # Windows cannot open a folder. Flushing the file commits its name.
        _when_free(lambda: _sync(path, os.O_RDWR))
    else:
        _sync(path.parent, os.O_RDONLY)
