"""Writes small documents in the formats that a corpus folder may hold."""

import textwrap

import docx
import pptx
from PIL import Image
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas


def write_pdf(path, *pages, width=40, password=None):
    """A page is a text, which is wrapped and given a footer, or None for a picture."""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(str(path), encrypt=password)
    for number, page in enumerate(pages, 1):
        if page is None:
            canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 500, 700)
        else:
            canvas.setFont("Helvetica" if page.isascii() else "STSong-Light", 11)
            lines = [line for part in page.split("\n") for line in textwrap.wrap(part, width)]
            for at, line in enumerate(lines):
                canvas.drawString(50, 800 - 14 * at, line)
            canvas.drawString(280, 20, f"Page {number}")
        canvas.showPage()
    canvas.save()


def write_docx(path, *paragraphs):
    """A tuple is a row of a table."""
    document = docx.Document()
    for paragraph in paragraphs:
        if isinstance(paragraph, tuple):
            for cell, text in zip(
                document.add_table(1, len(paragraph)).rows[0].cells, paragraph, strict=True
            ):
                cell.text = text
        else:
            document.add_paragraph(paragraph)
    document.save(path)


def write_pptx(path, title, body, notes):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = title, body
    slide.notes_slide.notes_text_frame.text = notes
    deck.save(path)
