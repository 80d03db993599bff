"""A maker's own software, which saves a file for each spectrum."""

import tempfile
from pathlib import Path

import numpy as np

NM = np.arange(1000.0, 1801.0, 4.0)


def spectrum_text(specimen):
    rows = "".join(f"{nm:g},{value:.6f}\n" for nm, value in zip(NM, specimen(NM), strict=True))
    return f"Wavelength (nm),Reflectance\n{rows}"


class FolderEmulator:
    driver = "folder"

    def __init__(self, clock):
        self.clock, self.environment = clock, {}
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self._temporary.name) / "saved"
        self.folder.mkdir()
        self.port = str(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._temporary.cleanup()

    def save(self, name, specimen):
        (self.folder / name).write_text(spectrum_text(specimen))

    def unplug(self):
        self.folder.rename(self.folder.with_name("away"))

    def replug(self):
        self.folder.with_name("away").rename(self.folder)
