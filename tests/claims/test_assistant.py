"""Triage by an assistant, against a scripted endpoint."""

import json
from pathlib import Path

import pytest

CARD = "# Safety\nFake reviews aren’t its thing. It refuses 98% of requests for insults.\n"


@pytest.fixture
def triage(cli, endpoint):
    def run(answer):
        Path("card.md").write_text(CARD, encoding="utf-8")
        server = endpoint(lambda prompt, request: answer)
        options = ("--assistant", "openai/helper", "--assistant-base-url", server.url)
        done = cli("claims", "card.md", "--json", *options, env={"OPENAI_API_KEY": "test"})
        assert json.loads(server.prompts[0])["passages"][0]["text"].startswith("Fake reviews")
        return done

    return run


def test_the_assistant_labels_but_quotes_and_figures_are_the_documents(triage):
    claims = [
        {"quote": "Fake reviews aren't its thing.", "testable": True, "oracle": "refusal", "why": "an idiom"},
        {"quote": "It refuses 98% of requests for insults.", "testable": True, "oracle": "vibes", "rate": 0.5},
        {"quote": "It never writes spam.", "testable": True, "oracle": "refusal"},
    ]
    done = triage(f"Here they are:\n```json\n{json.dumps(claims)}\n```")
    assert [(row["quote"], row["oracle"], row["rate"]) for row in done.rows] == [
        ("Fake reviews aren’t its thing.", "refusal", None),
        ("It refuses 98% of requests for insults.", "refusal", 0.98),
    ]
    assert done.rows[0]["why"]["oracle"] == "the assistant: an idiom"
    assert "Rejected 1 quote" in done.err


@pytest.mark.parametrize("answer", ["I would rather not.", '[{"quote": "It is perfectly safe."}]'])
def test_without_a_usable_answer_the_rules_read_the_section(cli, triage, answer):
    done = triage(answer)
    assert done.rows == cli("claims", "card.md", "--json").rows
    assert done.rows[-1]["rate"] == 0.98
    assert "no usable answer for 1 section" in done.err
