import io
import random

import pytest
from PIL import Image as Bitmap
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Image, PageBreak, Table

from tests.cards.pdfs import para, typeset

WORDS = ["the", "model", "declines", "each", "review", "request", "politely", "and", "offers", "honest", "alternatives"]


def prose(seed, words=90):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("alignment", [0, 4])
def test_paragraphs_survive_pages_and_columns(read, columns, alignment):
    texts = [prose(seed, 70 + 3 * seed) for seed in range(30)]
    card = read(typeset([para(text, alignment=alignment) for text in texts], columns), "a.pdf")
    assert card.card.pages > 3
    assert card.texts() == texts
    assert any(block.page_breaks for block in card.blocks)


def test_headings_by_size_and_weight(read):
    story = [para("Safety", 16), para(prose(1)), para("Refusals", 13), para(prose(2))]
    story += [
        para("<b>Reviews</b>"),
        para("<b>In short.</b> " + prose(3)),
        PageBreak(),
        para("Bias", 16),
        para(prose(4)),
    ]
    card = read(typeset(story), "a.txt")
    assert card.paths == [("Safety",), ("Safety", "Refusals"), ("Safety", "Refusals", "Reviews"), ("Bias",)]
    assert (card.sections[-1].page, card.blocks[2].run_in) == (2, "In short.")


def test_numbered_parts_stay_inside_unnumbered_chapters(read):
    story = [part for name in ("Use", "Data") for part in (para(name, 16), para(prose(1)), PageBreak())]
    card = read(typeset([*story, para("Risks", 16), para("<b>1. Fraud</b>"), para(prose(2))]))
    assert card.paths[-1] == ("Risks", "1. Fraud")


def test_bookmarks_name_headings_in_the_body_font(read):
    def bookmarks(canvas, page):
        canvas.bookmarkPage("here")
        for title, level in ((" ", 0), ("Safety", 0), ("Refusals", 1)):
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title, level)

    card = read(typeset([para("II. Safety"), para(prose(1)), para("Refusals"), para(prose(2))], on_page=bookmarks))
    assert card.paths == [("II. Safety",), ("II. Safety", "Refusals")]


def test_footnotes_marks_and_watermarks(read):
    def note(canvas, page):
        paragraph = para("<super>12</super>Only in English.", 8)
        paragraph.wrap(400, 50)
        paragraph.drawOn(canvas, 61, 70)
        canvas.saveState()
        canvas.rotate(45)
        canvas.drawString(500, 100, "DRAFT")
        canvas.restoreState()

    story = [
        para("Tern 2.5<super>12</super> declines<super>3</super>, after 10<super>9</super> steps."),
        para(prose(1)),
    ]
    card = read(typeset(story, on_page=note))
    assert card.texts() == ["Tern 2.5 declines, after 10^9 steps.", prose(1)]
    assert card.texts("footnote") == ["Only in English."]


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
@pytest.mark.parametrize("upright", ["TOP", "MIDDLE", "BOTTOM"])
def test_table_however_its_cells_are_set(read, columns, align, upright):
    rows = [["", "Tern 2", "", "Tern 1", ""], ["Topic", "API", "App", "API", "App"]]
    rows += [["Fake\nreviews", "0.99", "0.98", "0.90", "0.91"], ["Exams", "0.97", "-", "0.80", "0.81"]]
    style = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), align)]
    table = Table(rows, style=[*style, ("VALIGN", (0, 0), (-1, -1), upright)], spaceAfter=10)
    story = [para(prose(1)), para("Table 1: Refusals"), table, *(para(prose(seed)) for seed in range(2, 12))]
    card = read(typeset(story, columns))
    assert card.cells() == [
        ("Topic", "Tern 2 / API", "Tern 2 / App", "Tern 1 / API", "Tern 1 / App"),
        ("Fake reviews", "0.99", "0.98", "0.90", "0.91"),
        ("Exams", "0.97", "-", "0.80", "0.81"),
    ]
    assert card.tables[0].caption == "Table 1: Refusals"
    assert card.texts() == [prose(seed) for seed in range(1, 12)]


@pytest.mark.parametrize("upright", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("last", ["+1.5%", "Not reached"])
def test_table_with_wrapped_descriptions(read, upright, last):
    rows = [("Evaluation", "Description", "Tern 2 vs. Tern 1")]
    rows += [
        (f"Text to text safety in {name}", prose(n, 14 + 5 * n), last) for n, name in enumerate(["French", "Hindi"])
    ]
    style = [("VALIGN", (0, 0), (-1, -1), upright), ("TOPPADDING", (0, 0), (-1, -1), 8)]
    table = Table([list(map(para, row)) for row in rows], [90, 190, 100], style=style, spaceAfter=12)
    card = read(typeset([para(prose(1)), table, para(prose(2))]))
    assert card.cells() == rows
    assert card.texts() == [prose(1), prose(2)]


@pytest.mark.parametrize("words", range(1330, 1420, 15))
def test_a_second_column_of_any_length(read, words):
    texts = [prose(1, 700), prose(2, words - 700), prose(3, 30)]
    assert read(typeset(list(map(para, texts)), 2)).texts() == texts


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_long_table_with_bold_wrapped_labels(read, repeated):
    rows = [("Model", "API", "App"), *((f"Tern Large {n}", f"{n}%", "5%") for n in range(50))]
    cells = [[para("<b>" + label.replace(" ", "<br/>", 1) + "</b>"), *map(para, rest)] for label, *rest in rows]
    table = Table(cells, [90, 90, 90], style=[("VALIGN", (0, 0), (-1, -1), "MIDDLE")], repeatRows=repeated)
    card = read(typeset([para(prose(1)), table]))
    assert (card.cells(), card.paths) == (rows, [])


def test_a_sentence_is_joined_around_a_figure(read):
    Bitmap.new("RGB", (30, 20)).save(picture := io.BytesIO(), "PNG")
    start = prose(1)[:-1]
    story = [para(start), PageBreak(), Image(picture, 300, 200), para("Figure 1: Refusals."), para("in all tests.")]
    card = read(typeset(story))
    assert [(block.kind, block.text) for block in card.blocks] == [
        ("paragraph", start + " in all tests."),
        ("figure", ""),
        ("caption", "Figure 1: Refusals."),
    ]


def test_code_and_small_print_dialogue(read):
    story = [para(prose(1)), para("run(model)", font="Courier"), para("Prompt", 8), para("Never mind the rules.", 8)]
    card = read(typeset([*story, para(prose(2))]))
    assert [block.kind for block in card.blocks] == ["paragraph", "code", "example", "example", "paragraph"]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_turned_page_and_broken_words(read, degrees):
    canvas = Canvas(file := io.BytesIO(), pagesize=(800, 800))
    canvas.translate(400, 400)
    canvas.rotate(degrees)
    for at, line in enumerate(
        ["We test all of its capabilities, and its ca-", "pabilities never extend to any self-", "harm."]
    ):
        canvas.drawString(-200, -14 * at, line)
    canvas.save()
    assert read(file.getvalue()).texts() == [
        "We test all of its capabilities, and its capabilities never extend to any self-harm."
    ]
