"""The menu bar."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QTabWidget

import resources
from analysis.errors import UserError
from analysis.progress import Progress
from gui.samples import file_dialogs
from gui.samples.tab import SamplesTab
from gui.theme import apply_theme
from gui.widgets import add_action, ask_open_paths, ask_save_path, menu_text, tip_text
from gui.workspace import Workspace
from gui.writing import ask_to_write
from projects.log import log_file
from projects.preferences import preference, recent_projects, set_preference
from projects.store import HistoryEntry

PROJECT_FILTER = "Loamlight projects (*.h5)"
_ONE_AT_A_TIME = threading.Lock()
THEMES = {"As the system": "system", "Light": "light", "Dark": "dark"}


class Menus(QObject):
    demo_wanted = Signal()

    def __init__(
        self, window: QMainWindow, workspace: Workspace, tabs: QTabWidget, samples: SamplesTab, bench: QMenu
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._samples = window, workspace, samples
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        edit = bar.addMenu("&Edit")
        self.undo = add_action(edit, "Undo", lambda: self._revert(workspace.project.next_undo), "Ctrl+Z")
        self.redo = add_action(
            edit, "Redo", lambda: self._revert(workspace.project.next_redo), "Ctrl+Y", "Ctrl+Shift+Z"
        )
        add_action(edit, "&History…", samples.show_history)
        self._fill_view(bar.addMenu("&View"), tabs)
        bench.setTitle("&Bench")
        bar.addMenu(bench)
        guide = bar.addMenu("&Help")
        add_action(guide, "User &guide", self._show_guide, "F1")
        add_action(guide, "Open the simulated &demo", self.demo_wanted.emit)
        add_action(guide, "&About Loamlight", self._show_about)
        workspace.changed.connect(self._name_undo)
        self._name_undo()

    def take_files(self, paths: list[Path]) -> None:
        """Opens a project, loads a model file, or imports whatever else was dropped."""
        suffix = paths[0].suffix.lower() if len(paths) == 1 else ""
        if suffix == ".h5":
            self._workspace.open_project(paths[0])
        elif suffix == ".loam":
            from gui.modeling.models_page import load_model_file

            load_model_file(self._workspace, paths[0])
        else:
            file_dialogs.import_files(self._workspace, self._window, paths)

    def _fill_file(self, menu: QMenu) -> None:
        here = self._workspace, self._window
        add_action(
            menu,
            "&New project…",
            lambda: ask_save_path(self._window, "New project", PROJECT_FILTER, self._create, "Soils"),
            "Ctrl+N",
        )
        add_action(
            menu,
            "&Open project…",
            lambda: self._ask_project("Open a project", self._workspace.open_project),
            "Ctrl+O",
        )
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add_action(menu, "Save a &copy…", self._save_copy, "Ctrl+Shift+S")
        add_action(
            menu,
            "&Merge another project…",
            self._samples.ask_to_merge,
        )
        menu.addSeparator()
        add_action(menu, "&Import spectra…", partial(file_dialogs.import_files, *here), "Ctrl+I")
        add_action(menu, "Import a &lab table…", partial(file_dialogs.import_lab_table, *here))
        add_action(menu, "&Export scans…", partial(file_dialogs.export_scans, *here), "Ctrl+E")
        add_action(menu, "Export results for a LIM&S…", partial(file_dialogs.export_results, *here))
        menu.addSeparator()
        add_action(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _fill_view(self, menu: QMenu, tabs: QTabWidget) -> None:
        for index in range(tabs.count()):
            add_action(menu, tabs.tabText(index), partial(tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
        menu.addSeparator()
        themes = QActionGroup(self)
        for text, theme in THEMES.items():
            action = themes.addAction(add_action(menu, text, partial(self._use_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme == preference("theme", "system"))

    def _use_theme(self, theme: str) -> None:
        set_preference("theme", theme)
        apply_theme(theme)

    def _ask_project(self, title: str, on_path: Callable[[Path], object]) -> None:
        ask_open_paths(self._window, title, PROJECT_FILTER, lambda paths: on_path(paths[0]))

    def _create(self, path: Path) -> None:
        if path.exists():
            self._workspace.show_error(UserError(f"{path} exists already. Open it, or choose another name."))
        else:
            self._workspace.open_project(path, create=True)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in recent_projects():
            add_action(self.recent, menu_text(str(path)), partial(self._workspace.open_project, path))

    def _save_copy(self) -> None:
        project = self._workspace.project
        name = f"{project.path.stem} copy"
        ask_to_write(
            self._workspace,
            self._window,
            "Save a copy",
            PROJECT_FILTER,
            name,
            lambda path, progress: project.save_copy(path, progress=progress),
        )

    def _name_undo(self) -> None:
        project = self._workspace.project
        for action, verb, entry in (
            (self.undo, "&Undo", project.next_undo()),
            (self.redo, "&Redo", project.next_redo()),
        ):
            what = entry.action.removeprefix("Undo: ").removeprefix("Redo: ") if entry else ""
            action.setText(f"{verb} {menu_text(what[:50])}".strip())
            action.setEnabled(entry is not None)

    def _revert(self, next_entry: Callable[[], HistoryEntry | None]) -> None:
        project = self._workspace.project

        def work(progress: Progress) -> str:
            with _ONE_AT_A_TIME:  # So that keys pressed in a hurry each take back one more change.
                if entry := next_entry():
                    project.revert(entry)
                return project.history[-1].action if entry else ""

        self._workspace.jobs.start("", work, self._workspace.notify)

    def _show_guide(self) -> None:
        from gui.guide import Guide

        Guide(self._window).show()

    def _show_about(self) -> None:
        text = (
            f"Loamlight {resources.VERSION}: soil spectroscopy, from white reference to checked result. "
            f"Its source is under the MIT licence. It uses Qt (LGPL-3.0) and Cubist (GPL-3.0). "
            f"The log is {log_file()}."
        )
        QMessageBox.about(self._window, "About Loamlight", tip_text(text))
