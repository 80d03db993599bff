"""Gathers every part's licence, and writes the notice that says where the source is."""

import re
import shutil
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path
from string import Template

from pinned import System, conda_records, python_folder
from shell import INSTALLER, ROOT, VERSION, place

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
COMMON_LICENCES = Path("/usr/share/common-licenses")
# These wheels lack the text of the licence that they are used under.
UNDER_LGPL_3 = ("pyside6_essentials", "shiboken6")
PUBLIC_DOMAIN = ("libsqlite",)


def _licence_name(wheel: Distribution) -> str:
    metadata = wheel.metadata.json
    classified = [
        line.split(" :: ")[-1] for line in metadata.get("classifier", []) if line.startswith("License")
    ]
    stated = str(metadata.get("license_expression") or metadata.get("license") or "")
    return (
        stated if 0 < len(stated) < 70 and stated != "UNKNOWN" else ", ".join(classified) or "see its folder"
    )


def write_notices(system: System, tree: Path) -> None:
    folder = tree / "licences"
    for name in ("GPL-3", "LGPL-2.1", "LGPL-3"):
        place(COMMON_LICENCES / name, folder / f"{name}.txt")
    shutil.copytree(
        INSTALLER, folder / "build-scripts/installer", ignore=shutil.ignore_patterns("__pycache__")
    )
    place(ROOT / "pyproject.toml", folder / "build-scripts/pyproject.toml")
    parts: dict[str, tuple[str, str]] = {}
    for record in conda_records(python_folder(system)):
        parts[record["name"]] = record["version"], record["license"]
        if (texts := Path(record["extracted_package_dir"], "info/licenses")).is_dir():
            shutil.copytree(texts, folder / record["name"])
    for wheel in distributions(path=[str(tree / "runtime" / system.site)]):
        name = wheel.name.lower().replace("-", "_")
        parts[name] = wheel.version, _licence_name(wheel)
        if name in UNDER_LGPL_3:
            place(COMMON_LICENCES / "LGPL-3", folder / name / "LGPL-3.txt")
            continue
        for file in wheel.files or []:
            if LICENCE_FILE.search(str(file)) and file.suffix != ".py" and Path(file.locate()).is_file():
                # Flat names, since Windows allows a path only 260 characters.
                place(Path(file.locate()), folder / name / "-".join(file.parts[1:][-3:]))
    if bare := [name for name in parts if name not in PUBLIC_DOMAIN and not (folder / name).is_dir()]:
        sys.exit(f"There is no licence text for {', '.join(bare)}. Supply it in {__file__}.")
    notice = Template((INSTALLER / "notice.txt").read_text()).substitute(
        version=VERSION,
        site=f"runtime/{system.site}",
        cubist=parts["cubist"][0],
        qt=parts["pyside6_essentials"][0],
        parts="\n".join(f"{name} {version}: {licence}" for name, (version, licence) in sorted(parts.items())),
    )
    (tree / "NOTICE.txt").write_text(notice, encoding="utf-8")
