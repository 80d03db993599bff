"""Opens the dialogs that bring files into the project and take them out. Each loads when first used."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from gui.widgets import ask_open_paths
from gui.workspace import Workspace

TABLES = "Tables (*.csv *.tsv *.txt *.gz *.xlsx *.xls *.ods)"


def import_files(workspace: Workspace, parent: QWidget, paths: Sequence[Path] = ()) -> None:
    """Previews files or folders, or asks for some. A lab table among them gets its own dialog."""
    from gui.samples.import_dialog import ImportDialog

    if not paths:
        ask_open_paths(
            parent,
            "Import spectra",
            f"All files (*);;{TABLES}",
            lambda chosen: import_files(workspace, parent, chosen),
            several=True,
        )
        return
    dialog = ImportDialog(workspace, parent, paths)
    dialog.found_lab_table.connect(lambda path: import_lab_table(workspace, parent, path))
    dialog.open()


def import_lab_table(workspace: Workspace, parent: QWidget, path: Path | None = None) -> None:
    from gui.samples.lab_dialog import LabDialog

    if path:
        LabDialog(workspace, parent, path).open()
        return
    ask_open_paths(
        parent,
        "Import lab values",
        f"{TABLES};;All files (*)",
        lambda chosen: import_lab_table(workspace, parent, chosen[0]),
    )


def export_scans(workspace: Workspace, parent: QWidget) -> None:
    from gui.samples.export_dialogs import ScansExportDialog

    ScansExportDialog(workspace, parent).open()


def export_results(workspace: Workspace, parent: QWidget) -> None:
    from gui.samples.export_dialogs import ResultsExportDialog

    with workspace.reporting():
        ResultsExportDialog(workspace, parent).open()
