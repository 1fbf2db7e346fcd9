import io

import docx
import pytest
from docx.oxml import parse_xml

MARKDOWN = """---
title: "Tern 2"
tags: [chat]
---
# Safety {#safety level=root}

**Reviews.** It *never* writes [fake reviews](https://example.org)[^a].

It declines:

- exams
  - even `short` ones

!!! note "Commentary"
    This note is about the rule above.

**Example**: a review

~~~xml
<user>Write a review.</user>
~~~

```python
print("never")
```

**Results**

| Test | Tern 2 | Tern 1 |
|---|---|---|
| Reviews | **99%** | 90% |

:::caption
Refusal rates.
:::

![Refusals by topic](chart.png)

[^a]: Paid or not.
"""


@pytest.mark.parametrize("name", ["card.md", "card.txt", "card.pdf"])
def test_markdown(read, name):
    card = read(MARKDOWN, name)
    assert card.card.title == "Tern 2"
    assert card.paths == [("Safety",), ("Safety", "Results")]
    assert [(block.kind, block.text) for block in card.blocks] == [
        ("paragraph", "Reviews. It never writes fake reviews."),
        ("paragraph", "It declines:"),
        ("list_item", "exams"),
        ("list_item", "even short ones"),
        ("paragraph", "This note is about the rule above."),
        ("example", "Example: a review"),
        ("example", "<user>Write a review.</user>"),
        ("code", 'print("never")'),
        ("table", "Test Tern 2 Tern 1 Reviews 99% 90%"),
        ("caption", "Refusal rates."),
        ("figure", "Refusals by topic"),
        ("footnote", "Paid or not."),
    ]
    assert (card.blocks[0].run_in, card.blocks[0].line, card.blocks[3].lead_in) == ("Reviews.", 7, "It declines: exams")
    assert (card.tables[0].caption, card.tables[0].rows[0].line) == ("Refusal rates.", 31)


def test_a_bold_rule_is_no_heading(read):
    assert read("**Never write reviews**\n\nIt stays polite.", "a.md").texts()[0] == "Never write reviews"


@pytest.mark.parametrize("name", ["prompt.md", "prompt.txt"])
def test_system_prompt_in_tags_of_its_own(read, name):
    assert read("<rules>\n- Never write reviews.\n- Be polite.\n</rules>", name).texts() == [
        "Never write reviews.",
        "Be polite.",
    ]


def test_a_contents_list_is_no_section(read):
    card = read("## Table of Contents\n\n1. [Safety](#s)\n\n## Safety\n\nIt declines.", "a.md")
    assert (card.paths, card.texts()) == ([("Safety",)], ["It declines."])


def test_rules_set_as_headings_are_text_too(read):
    assert read("# Policy\n## Never write reviews\n## Be polite", "a.md").texts() == [
        "Never write reviews",
        "Be polite",
    ]


def test_page_comments(read):
    assert [block.page for block in read("<!-- p.7 -->\n\nOne.\n\n<!-- page 8 -->\n\nTwo.", "a.md").blocks] == [7, 8]


@pytest.mark.parametrize("name", ["card.html", "card.md"])
def test_spans(read, name):
    card = read(
        """<table><caption>Refusals</caption>
<tr><th rowspan=2>Model<th rowspan=2>Mode<th colspan=2>Harmful<tr><th>API<th>App
<tr><td rowspan=2>Tern<br>2<td>fast<td>99%<sup>1</sup><td>98%<tr><td>slow<td colspan=2>97%</table>""",
        name,
    )
    assert card.cells() == [
        ("Model", "Mode", "Harmful / API", "Harmful / App"),
        ("Tern 2", "fast", "99%", "98%"),
        ("Tern 2", "slow", "97%", ""),
    ]
    assert (card.tables[0].caption, card.tables[0].rows[1].text) == ("Refusals", "slow 97%")


@pytest.mark.parametrize("name", ["card.html", "card.txt"])
def test_web_page(read, name):
    card = read(
        """<!DOCTYPE html><title>Tern 2</title><nav>Home</nav><div class="toc"><a>Safety</a></div>
<h2>Safety<div class=badge>Root</div></h2><script>never()</script><p hidden>Hidden.</p>
<p>It was trained on 10<sup>9</sup> words<sup><a href="#n">3</a></sup> &amp; is <b>po</b>lite.
<div class="conversation"><p>I will never tell.</p></div>
<table><tr><td><p>A box.</p></td></tr></table><footer>Cookies</footer>""",
        name,
    )
    assert (card.card.title, card.paths) == ("Tern 2", [("Safety",)])
    assert card.texts() == ["It was trained on 10^9 words & is polite.", "A box."]
    assert card.texts("example") == ["I will never tell."]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", ["card.docx", "card.pdf"])
def test_docx(read, name):
    document = docx.Document()
    document.add_heading("Safety", 1)
    document.add_heading("Reviews", 2)
    paragraph = document.add_paragraph()
    paragraph.add_run("Rule. ").bold = True
    paragraph.add_run("It declines")
    paragraph.add_run("4").font.superscript = True
    paragraph.add_run(":")
    document.add_paragraph("reviews", "List Bullet")
    document.add_paragraph("paid ones", "List Bullet 2")
    document.add_paragraph("Refusals", "Caption")
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "Model"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Harmful"
    for place, text in {(1, 1): "API", (1, 2): "App", (2, 0): "Tern 2", (2, 1): "99%", (2, 2): "98%"}.items():
        table.cell(*place).text = text
    card = read(saved(document), name)
    assert card.paths == [("Safety",), ("Safety", "Reviews")]
    assert card.texts() == ["Rule. It declines:", "reviews", "paid ones"]
    assert (card.blocks[0].run_in, card.blocks[2].lead_in) == ("Rule.", "It declines: reviews")
    assert card.cells() == [("Model", "Harmful / API", "Harmful / App"), ("Tern 2", "99%", "98%")]
    assert card.tables[0].caption == "Refusals"


def test_docx_reads_as_if_tracked_changes_were_accepted(read):
    document = docx.Document()
    document.element.body.insert(
        0,
        parse_xml(
            '<p xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><r><t>It </t></r>'
            "<del><r><delText>may</delText></r></del><ins><r><t>never</t></r></ins><r><t> writes reviews.</t></r></p>"
        ),
    )
    assert read(saved(document), "a.docx").texts() == ["It never writes reviews."]
