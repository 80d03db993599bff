"""Text for a PDF. Users' words are never markup, and no letter is silently dropped."""

import re
import threading
import unicodedata
from functools import cache
from importlib.resources import files
from xml.sax.saxutils import escape

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

REGULAR, BOLD = "SourceSansPro-Regular", "SourceSansPro-Semibold"
# The standard East Asian fonts of PDF, which the viewer supplies, by an encoding of the letters they have.
_VIEWER_FONTS = {"gbk": "STSong-Light", "shift_jis": "HeiseiKakuGo-W5", "euc_kr": "HYGothic-Medium"}
# The font has no raised signs, as in cm⁻¹. Plain letters need no look.
_PIECE = re.compile(r"(?P<raised>[⁺⁻][⁰¹²³⁴-⁹]*)|[^A-Za-z0-9 ]")
INK, QUIET, RULE, ACCENT = map(HexColor, ("#1c2128", "#555e69", "#d3d7dd", "#0b5c97"))
# reportlab keeps its fonts, and the letters that each document has used, in globals.
WRITING = threading.Lock()


@cache
def _letters(font: str) -> frozenset[str]:
    """Loads the font, and gives the letters that it has."""
    pdfmetrics.registerFont(loaded := TTFont(font, str(files("font_source_sans_pro") / f"files/{font}.ttf")))
    return frozenset(chr(code) for code, glyph in loaded.face.charToGlyph.items() if glyph and code <= 0xFFFF)


@cache
def _registered(viewer_font: str) -> str:
    pdfmetrics.registerFont(UnicodeCIDFont(viewer_font))
    return viewer_font


def is_plain(text: str, font: str = REGULAR) -> bool:
    return _letters(font).issuperset(text)


def _marked_up(text: str, font: str) -> str:
    def marked(piece: re.Match[str]) -> str:
        if piece["raised"]:
            return f"<super>{unicodedata.normalize('NFKC', piece[0])}</super>"
        return escape(piece[0]) if piece[0] in letters else _borrowed(piece[0])

    letters = _letters(font)
    return _PIECE.sub(marked, text)


def _borrowed(letter: str) -> str:
    """A letter that no font has is printed as its code, so that two IDs never look alike."""
    if letter.isspace():
        return "<br/>" if letter == "\n" else " "
    for encoding, font in _VIEWER_FONTS.items():
        if len(letter.encode(encoding, "ignore")) == 2:
            return f'<font name="{_registered(font)}">{letter}</font>'
    return f"[U+{ord(letter):04X}]"


def paragraph(
    text: str, size: float = 9.5, font: str = REGULAR, colour: Color = INK, **style: object
) -> Paragraph:
    markup = _marked_up(unicodedata.normalize("NFC", text), font)
    return Paragraph(
        markup,
        ParagraphStyle("", fontName=font, fontSize=size, leading=1.28 * size, textColor=colour, **style),
    )


def text_width(text: str, size: float, font: str = REGULAR) -> float:
    if is_plain(text, font):
        return pdfmetrics.stringWidth(text, font, size)
    (measured := paragraph(text, size, font)).wrap(1e6, 1e6)
    return max(measured.getActualLineWidths0(), default=0.0)
