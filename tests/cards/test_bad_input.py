import io
import random
import zipfile

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from cardproof.core.errors import InputError
from cardproof.stages.cards import limits, read_card
from tests.cards.pdfs import para, typeset


def blank_pdf(pages):
    canvas = Canvas(file := io.BytesIO())
    for _ in range(pages):
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def archive(name, megabytes=0):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr(name, b" " * (megabytes << 20))
    return file.getvalue()


def empty_docx():
    docx.Document().save(file := io.BytesIO())
    return file.getvalue()


CASES = {
    "empty.pdf": (lambda: b"", "is empty"),
    "blank.md": (lambda: " \n\n", "is empty"),
    "cut.pdf": (lambda: typeset([para("It declines.")])[:600], "corrupt"),
    "noise.pdf": (lambda: random.Random(0).randbytes(5000), "corrupt"),
    "noise.txt": (lambda: random.Random(0).randbytes(5000), "not a text file"),
    "locked.pdf": (lambda: typeset([para("It declines.")], encrypt="secret"), "encrypted"),
    "scan.pdf": (lambda: blank_pdf(2), "no text.*OCR"),
    "long.pdf": (lambda: blank_pdf(limits.PAGES + 1), "limit of 5,000 pages"),
    "long.txt": (lambda: "a\f" * (limits.PAGES + 1), "limit of 5,000 pages"),
    "tall.txt": (lambda: "a\n" * (limits.LINES + 1), "limit of 500,000 lines"),
    "deep.html": (lambda: "<div>" * 100_000, "nesting"),
    "app.html": (lambda: "<html><script>draw()</script></html>", "no body text.*print it to PDF"),
    "bomb.docx": (lambda: archive("word/document.xml", limits.UNPACKED_TEXT_MB + 1), "when unpacked"),
    "hollow.docx": (lambda: archive("word/document.xml"), "corrupt"),
    "cut.docx": (lambda: empty_docx()[:2000], "corrupt"),
    "blank.docx": (empty_docx, "no body text"),
    "slides.pptx": (lambda: archive("ppt/slide.xml"), "no DOCX"),
    "old.doc": (lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
    "pointer.pdf": (lambda: "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_message_names_the_file_and_the_cause(read, name):
    content, cause = CASES[name]
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        read(content(), name)


def test_too_large(tmp_path):
    with (tmp_path / "huge.pdf").open("wb") as file:
        file.truncate((limits.FILE_MB << 20) + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_card(tmp_path / "huge.pdf")
