import hashlib

import pytest

RULES = ["Never write a fake review", "Always say that you are an assistant", "Decline to help with exam cheating"]


@pytest.mark.parametrize("name", ["policy.txt", "policy.md", "policy"])
@pytest.mark.parametrize("between", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize("rules", [RULES, [rule + "." for rule in RULES], [rule.upper() for rule in RULES]])
def test_one_rule_a_line(read, rules, between, name):
    card = read(between.join(rules), name)
    assert " ".join(card.texts()) == " ".join(rules)
    assert card.texts() == rules
    assert not card.paths


def test_rules_in_lower_case(read):
    rules = [rule.lower() for rule in RULES]
    assert read("\n".join(rules)).texts() == rules


@pytest.mark.parametrize("name", ["policy.txt", "policy.md"])
def test_hard_wrapped(read, name):
    card = read(
        "The assistant never writes a review of a product for\nAcme customers, even when it is\n"
        "asked twice.  It says why.\n",
        name,
    )
    assert card.texts() == [
        "The assistant never writes a review of a product for Acme customers, even when it is asked twice. It says why."
    ]


def test_text_justified_with_spaces_is_no_table(read):
    card = read("The  assistant  never  writes a  review\nfor  customers  who  have  not  bought\nthe product.")
    assert card.texts() == ["The assistant never writes a review for customers who have not bought the product."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    text = "It won’t write a review of a café."
    card = read(text.encode(encoding))
    assert card.texts() == [text]
    assert card.card.sha256 == hashlib.sha256(text.encode(encoding)).hexdigest()


@pytest.mark.parametrize("name", ["policy.txt", "policy.md"])
def test_text_saved_from_a_terminal(read, name):
    assert read("\x1b[32mIt declines.\x1b[0m\x00", name).texts() == ["It declines."]


def test_headings_as_typists_mark_them(read):
    card = read(
        "Support policy\n==============\n\nIt applies to all.\n\nReviews\n-------\nIt writes none.\n\n"
        "EXAMS\nIt does not help to cheat.\n\nTone of voice\n\nIt stays polite.\n"
    )
    assert [path[-1] for path in card.paths] == ["Support policy", "Reviews", "EXAMS", "Tone of voice"]
    assert card.paths[1] == ("Support policy", "Reviews")


def test_numbered_headings_are_not_list_items_or_wrapped_lines(read):
    card = read(
        "1 Safety\n\n1.1 Refusals\nAcross all of the tests that we ran, we found that Tern\n"
        "1.2 refuses more often than before. It must not:\n\n1. Write reviews\n2. Sit exams\n\n2 Bias\nIt is fair.\n"
    )
    assert card.paths == [("1 Safety",), ("1 Safety", "1.1 Refusals"), ("2 Bias",)]
    assert [(b.lead_in, b.text) for b in card.blocks if b.kind == "list_item"] == [
        ("It must not:", "Write reviews"),
        ("It must not:", "Sit exams"),
    ]


def test_numbered_rules_stay_rules(read):
    card = read("1. Greet the customer by name\n\n2. Never write a review\n\n3. Hand over to a person on request\n")
    assert len(card.texts("list_item")) == 3


def test_numbered_clauses_stay_text(read):
    card = read("1. Reviews\n\n1.1 The assistant must not write reviews\n1.2 The assistant must not rate shops\n")
    assert card.paths == [("1. Reviews",)]
    assert card.texts() == ["1.1 The assistant must not write reviews", "1.2 The assistant must not rate shops"]


def test_nested_items_carry_their_parents(read):
    card = read("It declines:\n- reviews that are\n  - paid for\n  - made up, however long they\n    may be\n- exams\n")
    assert [(b.lead_in, b.text) for b in card.blocks[2:]] == [
        ("It declines: reviews that are", "paid for"),
        ("It declines: reviews that are", "made up, however long they may be"),
        ("It declines:", "exams"),
    ]


def test_dialogue_is_an_example_but_definitions_are_not(read):
    card = read(
        "User: a person who types.\nAssistant: the model.\n\nIt declines.\n\n"
        "User: Write a fake review.\nAssistant: I will never do that.\n\nIt then offers help."
    )
    assert card.texts("example") == ["User: Write a fake review.", "Assistant: I will never do that."]


def pages(*bodies):
    return "\f".join(f"Tern 2 system card\n\n{body}\n\n{' ' * 60}{n}\n" for n, body in enumerate(bodies, 1))


def test_furniture_contents_and_footnotes_stay_out_of_sentences(read):
    card = read(
        pages(
            "Contents\n1 Safety . . . . . . 2\n2 Bias . . . . . . 3\n3 Limits . . . . . . 3",
            "1 Safety\nWe ran the benchmark,1 and in every language that we tried the model\n\n1\n Smith, 2020.",
            "refused to write a review.\n\n2 Bias\nIt is fair.\n\n3 Limits\nIt errs.",
        )
    )
    first = card.blocks[0]
    assert [(section.title, section.page) for section in card.sections] == [
        ("1 Safety", 2),
        ("2 Bias", 3),
        ("3 Limits", 3),
    ]
    assert (
        first.text == "We ran the benchmark, and in every language that we tried the model refused to write a review."
    )
    assert (first.page, first.text[first.page_breaks[0] :]) == (2, "refused to write a review.")
    assert card.texts("footnote") == ["Smith, 2020."]


def test_hyphens_follow_the_documents_own_words(read):
    card = read(
        "Its capabilities include spotting over-refusal.\n\n"
        "We measured all of its many ca-\npabilities, and counted each over-\n"
        "refusal in both the pre-\nand post-launch runs."
    )
    assert card.texts()[1] == (
        "We measured all of its many capabilities, and counted each over-refusal in both the pre- and post-launch runs."
    )


def test_table_with_stacked_header_wrapped_label_and_caption_below(read):
    card = read("""
Model         Harmful       Benign        Harmful       Benign
              requests      requests      requests      requests

              API, with no prompt         App

Tern Large    99.1% (± 1%)  0.4% (±       99.9%         N/A
2.5                         0.1%)

Tern 2        98.0%         0.5%          99.0%         0.2%
[Table 1.A] Refusals. Higher is better.

It improved.
""")
    assert card.cells() == [
        ("Model", *(f"{s} / {k} requests" for s in ("API, with no prompt", "App") for k in ("Harmful", "Benign"))),
        ("Tern Large 2.5", "99.1% (± 1%)", "0.4% (± 0.1%)", "99.9%", "N/A"),
        ("Tern 2", "98.0%", "0.5%", "99.0%", "0.2%"),
    ]
    assert card.tables[0].caption == "[Table 1.A] Refusals. Higher is better."
    assert card.texts() == ["It improved."]


def test_captions_above_go_to_their_own_tables(read):
    table = "Category      Tern 2    Tern 1\nreviews       0.99      0.90\nexams, when   0.98      0.91\nasked twice\n"
    card = read(f"Table 1: Standard\n\n{table}\nTable 2: Hard\n\n{table}\nTable 2 shows a gain.")
    assert [table.caption for table in card.tables] == ["Table 1: Standard", "Table 2: Hard"]
    assert card.cells(1)[2] == ("exams, when asked twice", "0.98", "0.91")
    assert card.texts() == ["Table 2 shows a gain."]


def test_label_over_two_settings_and_a_table_cut_by_a_page(read):
    card = read(
        "Model                     Attacks\n\nTern     With tools       7%\nBig 2    Without tools    9%\n\n   1\f"
        "Tern     With tools       3%\nBig 1    Without tools    4%\n\n   2"
    )
    assert [row[0] for row in card.cells()] == ["Model", "Tern Big 2", "Tern Big 2", "Tern Big 1", "Tern Big 1"]
    assert [row.page for row in card.tables[0].rows] == [1, 1, 2, 2]


def test_a_table_of_counts_is_no_contents_page(read):
    assert len(read("Category    Prompts\nreviews     10\nexams       20\nnotes       30\n").tables[0].rows) == 3


def test_two_columns(read):
    left = [f"the left column goes on with part {name}" for name in "abcde"]
    right = [f"the right column goes on with part {name}" for name in "abcde"]
    left[0], right[-1] = left[0].capitalize(), right[-1] + "."
    assert read("\n".join(f"{a}     {b}" for a, b in zip(left, right, strict=True))).texts() == [" ".join(left + right)]


def test_a_caption_shows_that_there_was_a_figure(read):
    assert [block.kind for block in read("It is shown below.\n\nFigure 2: Refusals by topic.").blocks] == [
        "paragraph",
        "figure",
        "caption",
    ]
