"""Renders Markdown as a PDF on a firm's letterhead, locked or not."""

from collections.abc import Iterator
from html import escape
from io import BytesIO
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from reportlab.lib.colors import Color, HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import letter
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

from .templates import Values

WIDTH, HEIGHT = letter
MARGIN = 50
GREY, RULE, TINT = HexColor("#666666"), HexColor("#d5d8dc"), HexColor("#eef1f4")
BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=9.5, leading=13, spaceAfter=7)
_TAGS = {"strong": "b", "em": "i"}
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


def typeset(title: str, text: str, letterhead: Values, password: str | None = None) -> bytes:
    color = HexColor(letterhead["color"])

    def decorate(canvas: Any, document: Any) -> None:
        canvas.setFillColor(color)
        canvas.roundRect(MARGIN, HEIGHT - 66, 26, 26, 5, stroke=0, fill=1)
        canvas.setFont("Helvetica-Bold", 16)
        canvas.drawString(MARGIN + 34, HEIGHT - 59, letterhead["name"])
        canvas.setStrokeColor(color)
        canvas.line(MARGIN, HEIGHT - 76, WIDTH - MARGIN, HEIGHT - 76)
        canvas.setFillColor(HexColor("#ffffff"))
        canvas.drawCentredString(MARGIN + 13, HEIGHT - 59, letterhead["name"][0])
        canvas.setFillColor(GREY)
        canvas.setFont("Helvetica", 8)
        for number, line in enumerate(letterhead["address"]):
            canvas.drawRightString(WIDTH - MARGIN, HEIGHT - 50 - 11 * number, line)
        canvas.drawString(MARGIN, 32, letterhead["footer"])
        canvas.drawRightString(WIDTH - MARGIN, 32, f"Page {document.page}")

    file = BytesIO()
    sides = MARGIN - 6  # the frame has padding of its own
    margins = {"leftMargin": sides, "rightMargin": sides, "topMargin": 84, "bottomMargin": 48}
    # 128-bit RC4 takes no random salt, as AES does, so the same seed gives the same bytes.
    lock = StandardEncryption(password, strength=128) if password else None
    document = SimpleDocTemplate(
        file, pagesize=letter, title=title, author=letterhead["name"], invariant=True, encrypt=lock, **margins
    )
    blocks = SyntaxTreeNode(_markdown.parse(text)).children
    parts = [part for block in blocks for part in _set(block, color)]
    document.build(parts, onFirstPage=decorate, onLaterPages=decorate)
    return file.getvalue()


def _inline(node: SyntaxTreeNode) -> str:
    if node.type == "softbreak":
        return "<br/>"
    inner = "".join(map(_inline, node.children)) if node.children else escape(node.content)
    return f"<{_TAGS[node.type]}>{inner}</{_TAGS[node.type]}>" if node.type in _TAGS else inner


def _set(block: SyntaxTreeNode, color: Color) -> Iterator[Any]:
    if block.type == "heading":
        size = 15 if block.tag == "h1" else 11
        looks = {"fontName": "Helvetica-Bold", "fontSize": size, "leading": size + 3, "textColor": color}
        yield Paragraph(_inline(block), ParagraphStyle("heading", BODY, spaceBefore=7, **looks))
    elif block.type == "table":
        yield _table([row.children for part in block.children for row in part.children])
        yield Spacer(0, 9)
    elif block.type in ("bullet_list", "ordered_list"):
        style = ParagraphStyle("item", BODY, leftIndent=16, bulletIndent=2, spaceAfter=4)
        for number, item in enumerate(block.children, 1):
            yield Paragraph(_inline(item), style, "•" if block.type == "bullet_list" else f"{number}.")
    else:
        yield Paragraph(_inline(block), BODY)


def _table(rows: list[list[SyntaxTreeNode]]) -> Table:
    texts = [[_inline(cell) for cell in row] for row in rows]
    widths = [min(60, max(map(len, column))) + 4 for column in zip(*texts, strict=True)]
    sides = [TA_RIGHT if "right" in str(cell.attrs.get("style")) else TA_LEFT for cell in rows[0]]
    styles = [ParagraphStyle("cell", BODY, fontSize=8.5, leading=10.5, alignment=side) for side in sides]
    texts[0] = [f"<b>{text}</b>" for text in texts[0]]
    return Table(
        [[Paragraph(text, style) for text, style in zip(row, styles, strict=True)] for row in texts],
        colWidths=[(WIDTH - 2 * MARGIN) * width / sum(widths) for width in widths],
        repeatRows=1,
        style=[
            ("BACKGROUND", (0, 0), (-1, 0), TINT),
            ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ],
    )
