"""What Loamlight remembers for this user, outside any project."""

import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any

import platformdirs

from projects.durable import replacing

RECENT_PROJECT_COUNT = 10
_changing = threading.Lock()


def user_folder() -> Path:
    """Holds preferences, the log and the user's own recipes. `LOAMLIGHT_HOME` moves it."""
    folder = Path(
        os.environ.get("LOAMLIGHT_HOME") or platformdirs.user_data_dir("Loamlight", appauthor=False)
    )
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _stored() -> dict[str, Any]:
    try:
        return dict(json.loads((user_folder() / "preferences.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def preference(name: str, default: Any) -> Any:
    return _stored().get(name, default)


def set_preference(name: str, value: Any) -> None:
    # Preferences are conveniences: failing to keep one must not stop the work.
    with _changing, contextlib.suppress(OSError):
        if (stored := _stored()).get(name) != value:
            with replacing(user_folder() / "preferences.json") as draft:
                draft.write_text(json.dumps(stored | {name: value}, indent=1))


def recent_projects() -> list[Path]:
    return [Path(path) for path in preference("recent_projects", [])]


def remember_project(path: Path) -> None:
    paths = [path, *(other for other in recent_projects() if other != path)]
    set_preference("recent_projects", [str(path) for path in paths[:RECENT_PROJECT_COUNT]])


def first_project() -> Path:
    """Where scans go until the user chooses a project, so that none is ever unsaved."""
    documents = Path(platformdirs.user_documents_dir())
    is_usual = documents.is_dir() and "LOAMLIGHT_HOME" not in os.environ
    return (documents if is_usual else user_folder()) / "My soils.h5"
