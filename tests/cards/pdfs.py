"""Builds PDFs as a typesetter would: text flows through frames, with a header and a page number."""

import io

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph


def para(text, size=10, font="Times-Roman", **style):
    return Paragraph(text, ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.2, spaceAfter=8, **style))


def typeset(story, columns=1, on_page=None, **options):
    def furniture(canvas, document):
        canvas.setFont("Helvetica", 8)
        if document.page > 1:
            canvas.drawString(60, 800, "Tern 2 system card")
        canvas.drawCentredString(300, 30, f"Page {document.page}")
        if on_page:
            on_page(canvas, document.page)

    width = 480 / columns
    frames = [Frame(55 + at * width, 100, width, 670) for at in range(columns)]
    document = BaseDocTemplate(file := io.BytesIO(), **options)
    document.addPageTemplates(PageTemplate(frames=frames, onPage=furniture))
    document.build(story)
    return file.getvalue()
