import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_the_packages_carry_every_dependency_in_a_version_that_is_allowed():
    pins = (ROOT / "installer/pins/requirements.txt").read_text()
    versions = dict(re.findall(r"^(\S+)==(\S+).*\n +--hash=sha256:", pins, re.MULTILINE))
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        wanted = Requirement(line)
        version = versions.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{line}: run `python installer/build.py pin`"
