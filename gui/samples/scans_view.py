"""The listed samples' spectra, beside the scans of the picked sample."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from gui.plots.colouring import Colouring
from gui.plots.spectra_plot import MOST_HIGHLIGHTS, SpectraPlot, rows_to_draw
from gui.plots.table_view import TableView
from gui.samples import prompts
from gui.samples.table import SampleTable
from gui.widgets import ComboBox, OrEmpty, button, column, holding, label, menu_button, row
from gui.workspace import Workspace
from projects.records import Scan
from projects.samples.cells import Kind
from projects.samples.editing import include_scans
from projects.samples.listing import ScanKind
from projects.samples.overviews import SCAN_DETAILS, column_title, column_values, scans_table
from projects.wording import counted

REDRAW_DELAY_MS = 30


class ScansView(QSplitter):
    """One plot shows one axis and one quantity. A list names the others."""

    def __init__(self, workspace: Workspace, table: SampleTable) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self._workspace, self._table = workspace, table
        self._kinds: list[ScanKind] = []
        self._scans: Sequence[Scan] = ()
        self._drawn: object = None
        self.colour_by, self.kind = ComboBox("colour-by", 12), ComboBox("scan-kind", 24)
        self.drawn_count = label("", "quiet")
        self.plot = SpectraPlot(workspace)
        self.plot_or_advice = OrEmpty(self.plot)
        self.scans, self._heading = TableView("scans"), label("", "heading")
        self._heading.setMinimumWidth(60)
        self._scans_or_advice = OrEmpty(self.scans)
        self.exclude = button("Exclude…", self._exclude_or_include, name="exclude-scans")
        self.more = menu_button(
            "More",
            {
                "Move to another sample…": lambda: prompts.move_scans(self, workspace, self._selected()),
                "Delete…": lambda: prompts.delete_scans(self, workspace, self._selected()),
            },
            "scan-actions",
        )
        choices = row(label("Colour by"), self.colour_by, (self.kind, 100), self.drawn_count, None)
        self.addWidget(holding(column(choices, (self.plot_or_advice, 1))))
        actions = row((self._heading, 1), self.exclude, self.more)
        self.addWidget(holding(column(actions, (self._scans_or_advice, 1))))
        self.setSizes([650, 340])
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_DELAY_MS)
        self._redraw.timeout.connect(self._draw)
        table.listed.connect(self._draw_soon)
        workspace.picked.connect(self._picked)
        self.colour_by.currentIndexChanged.connect(self._draw)
        self.kind.currentIndexChanged.connect(self._draw)
        self.scans.rows_selected.connect(self._highlight)
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw_soon()

    def _draw_soon(self) -> None:
        if not self._redraw.isActive():  # Or a stream of scans would put it off for ever.
            self._redraw.start()

    @property
    def _shown_kind(self) -> ScanKind | None:
        return next((kind for kind in self._kinds if " ".join(kind) == self.kind.currentData()), None)

    def _offer_choices(self) -> None:
        project, listing = self._workspace.project, self._table.listing
        self._kinds = sorted(listing.scans, key=lambda kind: -len(listing.scans[kind]))
        self.kind.set_choices(
            {
                f"{number}. {quantity.capitalize()}, {project.axis(axis)}": f"{axis} {quantity}"
                for number, (axis, quantity) in enumerate(self._kinds, 1)
            }
        )
        self.kind.setVisible(len(self._kinds) > 1)
        names = [name for kind, name in listing.columns if kind in (Kind.PROPERTY, Kind.FIELD)]
        choices = {column_title(project, name): name for name in (*names, *listing.scan_fields)}
        choices |= {"(nothing)": ""}
        had_none = self.colour_by.itemData(0) == ""
        self.colour_by.set_choices(choices | {name: name for name in SCAN_DETAILS})
        if had_none and self.colour_by.itemData(0):
            self.colour_by.setCurrentIndex(0)

    def _draw(self) -> None:
        if not self.isVisible():
            return
        project, listing = self._workspace.project, self._table.listing
        self._offer_choices()
        uuids = listing.scans[kind] if (kind := self._shown_kind) else []
        found = (project.scans.get(uuids[at]) for at in rows_to_draw(len(uuids)))
        scans = [
            scan
            for scan in found
            if scan and (owner := project.samples.get(scan.sample)) and not owner.excluded
        ]
        total = sum(map(len, listing.scans.values()))
        self.drawn_count.setText(f"{len(scans):,} of " * (len(scans) < total) + counted(total, "scan"))
        self.plot_or_advice.set_advice(
            "" if scans else "These samples have no scans yet. Measure or import some."
        )
        samples, heading = [project.samples[scan.sample] for scan in scans], self.colour_by.currentText()
        values = column_values(project, self.colour_by.currentData() or "", samples, scans)
        if self._drawn != (drawn := (scans, heading, values)):
            self._drawn = drawn
            self.plot.show_spectra(
                project.spectra(scans) if scans else None,
                [scan.sample for scan in scans],
                Colouring.by(heading, values) if self.colour_by.currentData() else None,
            )
        self._list_scans()

    def _picked(self) -> None:
        self._list_scans()
        own = [" ".join((scan.axis, scan.quantity)) for scan in self._scans if not scan.excluded]
        if own and self.kind.currentData() not in own and (index := self.kind.findData(own[0])) >= 0:
            self.kind.setCurrentIndex(index)

    def _list_scans(self) -> None:
        project, picked = self._workspace.project, self._workspace.picked_samples
        sample = project.samples.get(next(iter(picked))) if len(picked) == 1 else None
        scans = project.scans.by(sample.uuid) if sample else ()
        self._heading.setText(f"Scans of {sample.sample_id}" if sample else "Scans")
        advice = "It has not been measured yet." if sample else "Pick one sample to see its scans."
        self._scans_or_advice.set_advice("" if scans else advice)
        if scans != self._scans:
            self._scans = scans
            self.scans.show_table(scans_table(project, scans))
        self._highlight()

    def _selected(self) -> list[Scan]:
        return [self._scans[at] for at in self.scans.selected_rows() if at < len(self._scans)]

    def _highlight(self) -> None:
        project, selected, kind = self._workspace.project, self._selected(), self._shown_kind
        self.exclude.setEnabled(bool(selected))
        self.more.setEnabled(bool(selected))
        self.exclude.setText(
            "Include" if selected and all(scan.excluded for scan in selected) else "Exclude…"
        )
        picked = islice(self._workspace.picked_samples, MOST_HIGHLIGHTS)
        scans = selected or [scan for uuid in picked for scan in project.scans.by(uuid) if not scan.excluded]
        scans = [scan for scan in scans if (scan.axis, scan.quantity) == kind][:MOST_HIGHLIGHTS]
        self.plot.highlight(project.spectra(scans) if scans else None)

    def _exclude_or_include(self) -> None:
        project, scans = self._workspace.project, self._selected()
        if all(scan.excluded for scan in scans):
            self._workspace.jobs.start(
                "", lambda progress: include_scans(project, [scan.uuid for scan in scans])
            )
        else:
            prompts.exclude_scans(self, self._workspace, scans)
