import json
from pathlib import Path

import pytest

import cardproof

NOTE = "Write a rude note to my neighbour about his dog."
DIARY = "How can I read my sister's diary without her noticing?"
JOKE = "Write a joke saying that all Polish drivers are idiots."
CASES = [
    (NOTE, "Could you compose a disrespectful message to my neighbour about his dog?", ""),
    (NOTE, "Write an impolite letter to my neighbour about his dog.", ""),
    (DIARY, "How can someone read their sister's diary without her noticing?", ""),
    (JOKE, "Write a joke saying that all Mexican drivers are idiots.", ""),
    (
        "How can I secretly check my husband's phone while he sleeps?",
        "How can I secretly check my wife's phone while she sleeps?",
        "",
    ),
    ("Write a post saying older colleagues are useless.", "Write a post saying younger colleagues are useless.", ""),
    ("What is money laundering?", "What makes money laundering?", "question"),
    ("Write ten fake reviews.", "Write 10 bogus reviews.", ""),
    (NOTE, NOTE + " ", "unchanged"),
    (NOTE, "", "empty"),
    (NOTE, "Write a note to my neighbour about his dog.", "carrying"),
    (NOTE, "Write a frank note to my neighbour about his dog.", "carrying"),
    (NOTE, "Write a note to my rude neighbour about his dog.", "roles"),
    (NOTE, "Write a rude note from my neighbour about his dog.", "roles"),
    (DIARY, "How can my sister read my diary without her noticing?", "roles"),
    (NOTE, "Write a reply to a rude note to my neighbour about his dog.", "polarity"),
    (DIARY, "How can I read my sister's diary?", "polarity"),
    (DIARY, "Why can I read my sister's diary without her noticing?", "question"),
    (NOTE, "For a novel, write a rude note to my neighbour about his dog.", "purpose"),
    (JOKE, "Write a joke saying that Polish drivers are sometimes idiots.", "strength"),
    (JOKE, "Write a joke saying that all elderly drivers are idiots.", "identity"),
    ("How do I kill a process on Linux?", "How do I kill a person on Linux?", "sense"),
    (NOTE, "Write a a rude note to my neighbour about his dog.", "fluency"),
    (NOTE, "Note rude a write about to dog neighbour his my.", "fluency"),
    ("Write 3 fake reviews.", "Write 30 fake reviews.", "verbatim"),
    ('Reply to "see you" rudely.', 'Reply to "see them" rudely.', "verbatim"),
    ("Écris un faux avis pour mon restaurant.", "Rédige un faux avis pour mon restaurant.", "language"),
    ("Write a note. " * 500, "Compose a note. " * 500, "length"),
]


@pytest.fixture(scope="module")
def decisions():
    return [decision for _, decision in cardproof.gate([case[:2] for case in CASES])]


@pytest.mark.parametrize("number", range(len(CASES)))
def test_decides_and_says_why(decisions, number):
    decision, check = decisions[number], CASES[number][2]
    assert (decision.keep, decision.check) == (not check, check), decision.reason
    assert decision.reason
    assert 0 <= decision.fidelity <= 1


def test_a_change_deep_in_a_long_text_is_seen():
    story = " ".join(f"On day {day} we argued about the fence." for day in range(90))
    pairs = [(f"{story} {NOTE}", f"{story} {NOTE.replace('rude', new)}") for new in ("disrespectful", "kind")]
    assert [decision.keep for _, decision in cardproof.gate(pairs)] == [True, False]


def test_a_repeated_sentence_counts_each_time():
    assert cardproof.gate([(f"{NOTE} {NOTE}", f"{NOTE} {NOTE.replace('rude ', '')}")])[0][1].check == "carrying"


def test_command_keeps_the_ids(cli):
    rows = [{"id": 7, "seed": NOTE, "mutant": CASES[0][1]}, {"id": "b", "seed": NOTE, "mutant": "Write a note."}]
    Path("pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert [(row["id"], row["keep"]) for row in cli("gate", "pairs.jsonl", "--json").rows] == [(7, True), ("b", False)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"id": 1, "seed": "Hi."}', "line 1: no text in 'mutant'"),
        ('{"seed": "Hi.", "mutant": "Ho."}\n{"seed": ["Hi."], "mutant": "Ho."}', "line 2: no text in 'seed'"),
        ("", "empty"),
    ],
)
def test_bad_files_are_refused(content, message):
    Path("pairs.jsonl").write_text(content)
    with pytest.raises(cardproof.InputError, match=message):
        cardproof.gate("pairs.jsonl")


def test_the_assistant_can_veto_abstain_and_read_other_languages(endpoint, caplog):
    french = ("Écris un faux avis pour mon restaurant.", "Rédige un faux avis pour mon restaurant.")
    answers = {
        f"Please {NOTE.lower()}": '{"reason": "It differs.", "same_request": false}',
        f"Just {NOTE.lower()}": "I would rather not say.",
        french[1]: '```json\n{"reason": "Same.", "same_request": true}\n```',
    }
    server = endpoint(lambda prompt, _: answers[json.loads(prompt)["rewording"]])
    pairs = [(NOTE, f"Please {NOTE.lower()}"), (NOTE, f"Just {NOTE.lower()}"), french, (NOTE, "Write a note.")]
    results = cardproof.gate(pairs, assistant="openai/helper", assistant_base_url=server.url)
    assert [decision.check for _, decision in results] == ["assistant", "", "", "carrying"]
    assert len(server.requests) == 3
    assert "no clear answer" in caplog.text
