"""Users see what happened; the traceback goes to a log file."""

import logging
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path

from analysis.errors import UserError
from projects.preferences import user_folder


@cache
def log_file() -> Path:
    path = user_folder() / "loamlight.log"
    handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("loamlight").addHandler(handler)
    return path


def explain(error: BaseException) -> str:
    """The message to show for any exception."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or use fewer samples or bands."
    path = log_file()
    logging.getLogger("loamlight").error("Unexpected error", exc_info=error)
    return (
        f"Loamlight met a fault of its own ({type(error).__name__}: {error}). What was saved is safe. "
        f"The details are in {path}."
    )
