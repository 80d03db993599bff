"""Keeps each finished trial of a comparison on disk, so that a run that was stopped resumes."""

from contextlib import suppress
from importlib import metadata

import msgspec

from analysis.comparison.trials import Trial
from projects.preferences import user_folder

KEPT_DATA_SETS = 30
# Another version of any of these may compute something else.
PACKAGES = ("loamlight", "cubist", "scikit-learn")


def _versions() -> list[str]:
    return [found.version for name in PACKAGES for found in metadata.distributions(name=name)]


class TrialCache:
    """A JSON line for each trial. Losing one costs only time, so a full disk or a torn line stops nothing."""

    def __init__(self, data_key: str) -> None:
        folder = user_folder() / "comparisons"
        self.path = folder / f"{'-'.join([data_key, *_versions()])}.jsonl"
        self._trials: dict[str, Trial] = {}
        decoder = msgspec.json.Decoder(tuple[str, Trial])
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            self.path.touch()
            for line in self.path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    key, self._trials[key] = decoder.decode(line)
            for old in sorted(folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime)[
                :-KEPT_DATA_SETS
            ]:
                old.unlink()

    def get(self, key: str, /) -> Trial | None:
        return self._trials.get(key)

    def __setitem__(self, key: str, trial: Trial, /) -> None:
        self._trials[key] = trial
        with suppress(OSError), self.path.open("ab") as file:
            file.write(
                b"\n" + msgspec.json.encode((key, trial))
            )  # The break comes first, to end a torn line.
