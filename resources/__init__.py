"""The icon, styles and built-in recipes."""

from pathlib import Path

FOLDER = Path(__file__).parent
VERSION = "0.1.0"


def docs_folder() -> Path:
    """The wheel carries the docs in this package. A checkout has them beside it."""
    return FOLDER / "docs" if (FOLDER / "docs").is_dir() else FOLDER.parent / "docs"
