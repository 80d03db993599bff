"""The main window: the acquisition panel beside three tabs."""

from pathlib import Path

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QMessageBox, QTabWidget, QWidget

from analysis.errors import UserError
from gui.acquisition.panel import AcquisitionPanel
from gui.menus import Menus
from gui.samples.tab import SamplesTab
from gui.status import Banner, StatusBar
from gui.widgets import Lazy, column, holding, row, tip_text
from gui.workspace import Workspace
from instrument.host import Clock
from projects.preferences import preference, set_preference

# A 1366 x 768 screen, less its task bar and the window's own title.
FIRST_SIZE_PX = 1366, 700


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, clock: Clock | None = None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.workspace = workspace
        self.panel = AcquisitionPanel(workspace, clock)
        self.banner = Banner(workspace)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setObjectName("parts")
        self.samples = SamplesTab(workspace)
        self.modeling, self.prediction = Lazy(self._modeling_tab), Lazy(self._prediction_tab)
        for title, tab in (
            ("Samples", self.samples),
            ("Modeling", self.modeling),
            ("Prediction", self.prediction),
        ):
            self.tabs.addTab(tab, title)
        (divider := QFrame()).setProperty("role", "divider")
        parts = row(self.panel, divider, (self.tabs, 1))
        whole = column(self.banner, (parts, 1))
        for layout in (parts, whole):
            layout.setSpacing(0)
        self.setCentralWidget(holding(whole))
        self.setStatusBar(StatusBar(workspace))
        self.menus = Menus(self, workspace, self.tabs, self.samples, self.panel.menu)
        self.menus.demo_wanted.connect(self.start_demo)
        workspace.project_opened.connect(self._show_title)
        self._show_title()
        self.resize(*FIRST_SIZE_PX)
        self.restoreGeometry(QByteArray.fromHex(preference("window", "").encode()))

    def _modeling_tab(self) -> QWidget:
        from gui.modeling.tab import ModelingTab

        return ModelingTab(self.workspace)

    def _prediction_tab(self) -> QWidget:
        from gui.prediction.tab import PredictionTab

        return PredictionTab(self.workspace)

    def start_demo(self) -> None:
        from projects.demo_project import demo_project

        def show() -> None:
            self.tabs.setCurrentWidget(self.prediction)
            self.panel.start_simulator()

        self.workspace.jobs.start(
            "Preparing the simulated study",
            demo_project,
            lambda path: self.workspace.open_project(path, then=show),
            key=self,
        )

    def _show_title(self) -> None:
        project = self.workspace.project
        self.setWindowTitle(f"{project.path.stem} – Loamlight" if project.is_open else "Loamlight")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.menus.take_files(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        set_preference("window", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        self.panel.shut_down()
        try:
            self.workspace.close()
        except UserError as error:
            QMessageBox.warning(self, "Loamlight", tip_text(str(error)))
