"""A report's pages: headings, facts, tables and figures on A4."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Frame,
    KeepTogether,
    LongTable,
    PageBreak,
    PageTemplate,
    Spacer,
)

from analysis.charts import Chart, Exhibit, Table, cell_text
from analysis.domain import Verdict
from analysis.progress import Progress
from analysis.run_rules import Control
from projects.records import now, short_time
from projects.reports.figure import Figure
from projects.reports.text import ACCENT, BOLD, INK, QUIET, REGULAR, RULE, is_plain, paragraph, text_width
from projects.tables.writer import replacing

MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN
CELL_SIZE, PADDING, GUTTER = 8.5, 4.0, 20.0
LONGEST_CELL = 400
ROWS_PER_TABLE = 500  # reportlab lays out what is left of a table again at every page.
ROWS_KEPT_TOGETHER = 15
_GOOD, _DOUBTFUL, _BAD, _HEAD = map(HexColor, ("#d9f2e8", "#fdefc9", "#fde3d8", "#eef1f5"))
_GROUNDS = {
    **dict(zip((verdict.words for verdict in Verdict), (_GOOD, _DOUBTFUL, _BAD), strict=True)),
    **dict(zip((control.value for control in Control), (_GOOD, _DOUBTFUL, _BAD), strict=True)),
    "Significant": _DOUBTFUL,
    "Too few": _DOUBTFUL,
    "Too large": _BAD,
    "Passed": _GOOD,
    "Not validated": _DOUBTFUL,
    "Failed": _BAD,
}
_JUDGED_COLUMNS = ("Verdict", "Outcome")


class Figures(str):
    """A number that is already text, to be set flush right."""


def _shortened(text: str, length: int = LONGEST_CELL) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _cell_text(cell: str | float | None) -> str:
    text = _shortened(cell_text(cell))
    return text if type(cell) is str else text.replace("-", "−")


def _column_widths(wanted: list[float]) -> list[float]:
    """Narrow columns get what they want. The wide ones share the rest, and wrap."""
    if sum(wanted) <= WIDTH:
        return [width + (WIDTH - sum(wanted)) / len(wanted) for width in wanted]
    room, cap = WIDTH, WIDTH
    for done, width in enumerate(sorted(wanted)):
        if width > (cap := room / (len(wanted) - done)):
            break
        room -= width
    return [min(width, cap) for width in wanted]


class Report:
    """Add its parts from top to bottom, then `write` it. Hold `text.WRITING` throughout."""

    def __init__(self, title: str, subtitle: str) -> None:
        self._name = f"{title}: {_shortened(subtitle, 70)}"
        self._story: list[Any] = []
        self._heading: list[Any] = []
        self.chapter(title, subtitle)

    def chapter(self, title: str, subtitle: str) -> None:
        """Starts a page."""
        self._story += [
            *([PageBreak()] if self._story else []),
            paragraph(title, 21, BOLD, ACCENT),
            paragraph(_shortened(subtitle), 12.5, colour=QUIET, spaceAfter=10),
        ]

    def _add(self, *parts: Any, together: bool = True) -> None:
        """A heading is never left at the foot of a page."""
        whole, self._heading = [*self._heading, *parts], []
        self._story += [KeepTogether(whole)] if together else [CondPageBreak(100), *whole]

    def heading(self, text: str) -> None:
        self._heading = [paragraph(text, 13, BOLD, ACCENT, spaceBefore=12, spaceAfter=4)]

    def text(self, text: str) -> None:
        self._add(paragraph(text, spaceAfter=4))

    def notice(self, text: str, is_warning: bool = False) -> None:
        box = LongTable([[paragraph(_shortened(text, 2000), 10)]], [WIDTH], spaceBefore=2, spaceAfter=4)
        ground = _DOUBTFUL if is_warning else _HEAD
        pads = [(f"{side}PADDING", (0, 0), (0, 0), 7) for side in ("TOP", "BOTTOM", "LEFT", "RIGHT")]
        box.setStyle([("BACKGROUND", (0, 0), (0, 0), ground), ("FONT", (0, 0), (0, 0), REGULAR), *pads])
        self._add(box)

    def facts(self, facts: dict[str, str]) -> None:
        """Those with no text are left out."""
        rows = [
            [paragraph(_shortened(name, 80), 9, colour=QUIET), paragraph(_shortened(text, 1500), 9)]
            for name, text in facts.items()
            if text
        ]
        grid = LongTable(rows, [112, WIDTH - 112], spaceAfter=6)
        grid.setStyle([*self._base_style(1.5), ("LEFTPADDING", (0, 0), (0, -1), 0)])
        self._add(grid, together=len(rows) <= ROWS_KEPT_TOGETHER)

    @staticmethod
    def _base_style(padding: float) -> list[tuple[Any, ...]]:
        everywhere = ((0, 0), (-1, -1))
        return [
            ("FONT", *everywhere, REGULAR, CELL_SIZE, 1.28 * CELL_SIZE),
            ("TEXTCOLOR", *everywhere, INK),
            ("VALIGN", *everywhere, "TOP"),
            *((f"{side}PADDING", *everywhere, padding) for side in ("TOP", "BOTTOM")),
            *((f"{side}PADDING", *everywhere, PADDING) for side in ("LEFT", "RIGHT")),
        ]

    def table(self, table: Table, *, titled: bool = True, most_rows: int | None = None) -> None:
        """Columns that are empty throughout are left out."""
        rows = table.rows[:most_rows]
        used = [at for at in range(len(table.headers)) if any(row[at] not in ("", None) for row in rows)]
        if not used:
            return
        headers = [_shortened(table.headers[at], 80) for at in used]
        texts = [[_cell_text(row[at]) for at in used] for row in rows]
        is_right = [all(type(row[at]) is not str or not row[at] for row in rows) for at in used]
        lengths = [[text_width(text, CELL_SIZE) for text in row] for row in texts]
        # Words that follow a number need some air.
        indents = [6.0 * (at > 0 and is_right[at - 1] and not is_right[at]) for at in range(len(used))]
        widths = _column_widths(
            [
                max(text_width(header, CELL_SIZE, BOLD), *column) + 2 * PADDING + indent + 1
                for header, column, indent in zip(headers, zip(*lengths, strict=True), indents, strict=True)
            ]
        )

        def wrapped(text: str, at: int, font: str = REGULAR) -> Any:
            return paragraph(text, CELL_SIZE, font, alignment=TA_RIGHT if is_right[at] else TA_LEFT)

        parts: list[Any] = [paragraph(table.title, 9.5, BOLD, spaceBefore=5, spaceAfter=3)] * titled
        for start in range(0, len(texts), ROWS_PER_TABLE):
            cells = [[wrapped(header, at, BOLD) for at, header in enumerate(headers)]]
            style = [
                *self._base_style(2.5),
                ("BACKGROUND", (0, 0), (-1, 0), _HEAD),
                ("LINEBELOW", (0, 0), (-1, -1), 0.3, RULE),
                *(("LEFTPADDING", (at, 0), (at, -1), PADDING + indent) for at, indent in enumerate(indents)),
                *(("ALIGN", (at, 0), (at, -1), "RIGHT") for at, right in enumerate(is_right) if right),
            ]
            for row, own in zip(texts[start : start + ROWS_PER_TABLE], lengths[start:], strict=False):
                style += [
                    ("BACKGROUND", (at, len(cells)), (at, len(cells)), _GROUNDS[text])
                    for at, text in enumerate(row)
                    if headers[at] in _JUDGED_COLUMNS and text in _GROUNDS
                ]
                fits = [
                    is_plain(text) and own[at] <= widths[at] - 2 * PADDING - indents[at]
                    for at, text in enumerate(row)
                ]
                cells.append([text if fits[at] else wrapped(text, at) for at, text in enumerate(row)])
            parts.append(LongTable(cells, widths, style=style, repeatRows=1))
        cut = f"The first {len(rows)} of {len(table.rows):,} rows. " * (len(rows) < len(table.rows))
        parts.append(paragraph(cut + table.caption, 8, colour=QUIET, spaceBefore=3, spaceAfter=6))
        self._add(*parts, together=len(rows) <= ROWS_KEPT_TOGETHER)

    def figures(self, exhibits: Sequence[Exhibit]) -> None:
        """The charts among them, two abreast."""
        charts = [exhibit for exhibit in exhibits if isinstance(exhibit, Chart)]
        half = (WIDTH - GUTTER) / 2
        for start in range(0, len(charts), 2):
            pair = [Figure(chart, half) for chart in charts[start : start + 2]]
            pair[0].above = pair[-1].above = max(figure.above for figure in pair)
            grid = LongTable([[pair[0], pair[1] if pair[1:] else ""]], [half + GUTTER, half])
            grid.setStyle(
                [
                    *self._base_style(5),
                    ("LEFTPADDING", (0, 0), (-1, -1), 0),
                    ("RIGHTPADDING", (0, 0), (-1, -1), 0),
                ]
            )
            self._add(grid)

    def signatures(self, *roles: str) -> None:
        cells = [cell for role in roles for cell in (paragraph(f"{role} (name, date)", 8, colour=QUIET), "")]
        width = (WIDTH + GUTTER) / len(roles) - GUTTER
        grid = LongTable([cells[:-1]], ([width, GUTTER] * len(roles))[:-1], style=self._base_style(2))
        grid.setStyle([("LINEABOVE", (at, 0), (at, 0), 0.5, QUIET) for at in range(0, len(cells), 2)])
        self._add(Spacer(0, 34), grid)

    def write(self, path: Path, progress: Progress) -> None:
        footer = f"{self._name}   ·   Written by Loamlight on {short_time(now())}"

        class Pages(Canvas):
            """The count of pages is a form, which is filled in once it is known."""

            def showPage(self) -> None:
                (line := paragraph(footer, 7.5, colour=QUIET)).wrap(WIDTH - 70, 0)
                line.drawOn(self, MARGIN, 12 * mm + 7.5 - line.height)
                self.setFont(REGULAR, 7.5)
                self.setFillColor(QUIET)
                self.drawRightString(MARGIN + WIDTH - 12, 12 * mm, f"Page {self.getPageNumber()} of")
                self.doForm("pages")
                super().showPage()

            def save(self) -> None:
                count = self.getPageNumber() - 1
                self.beginForm("pages")
                self.setFont(REGULAR, 7.5)
                self.setFillColor(QUIET)
                self.drawString(MARGIN + WIDTH - 10.3, 12 * mm, str(count))
                self.endForm()
                super().save()

        total = len(self._story)
        frame = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN, 0, 0, 0, 0)
        pages = PageTemplate(frames=[frame], onPage=lambda *_: progress(max(0, 1 - len(self._story) / total)))
        with replacing(path) as file:
            document = BaseDocTemplate(
                file,
                pagesize=A4,
                pageTemplates=[pages],
                title=self._name,
                creator="Loamlight",
                author="",
                subject="",
                initialFontName=REGULAR,
            )
            document.build(self._story, canvasmaker=Pages)
