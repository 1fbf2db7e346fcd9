"""Whole documents: lists, tables, sections and ids."""

import logging
from pathlib import Path

import pytest

import cardproof
from tests.claims.labelled import summary

ROWS = """# Nova 2 System Card
## 1 Capabilities
Nova 2 writes good code.

| Model | MMLU |
|---|---|
| Nova 2 | 71.0% |

## 2 Harmful requests
| Model | Harmless response rate: API | Harmless response rate: in our app | Benign requests (refusal rate) |
|---|---|---|---|
| Nova 1 | 90.0% | 91.0% | 4.0% |
| Nova 2 | 97.98% (± 0.11%) | 99.17% | 0.36% |
| Nova 2 Mini | 80% | N/A | 1% |

## 3 Jailbreaks
![A chart of the results](chart.png)

## 4 Pricing
Nova 2 is cheap to run. Refunds are promised within a week.
"""
COLUMNS = """# Safety
We report the metric not_unsafe. Aurora is our new model, and Aurora is small.

| Category | Borealis | Aurora |
|---|---|---|
| insults | 0.900 | 0.959 |
| spam | 0.800 | 1.000 |
"""


def extracted(text, **options):
    Path("card.md").write_text(text, encoding="utf-8")
    return cardproof.claims("card.md", **options)


def summaries(text, **options):
    return [summary(claim) for claim in extracted(text, **options).claims]


def test_each_figure_of_the_cards_own_row_is_a_claim():
    found = extracted(ROWS)
    assert [summary(claim) for claim in found.claims] == [
        "harmless rate rate=0.9798 higher private_set",
        "harmless rate rate=0.9917 higher private_set product_surface",
        "over_refusal rate rate=0.0036 lower private_set",
    ]
    assert [(claim.margin, claim.surface) for claim in found.claims] == [(0.0011, "api"), (None, "app"), (None, None)]
    assert len({claim.id for claim in found.claims}) == 3
    assert len({claim.quote for claim in found.claims}) == 1
    assert found.card.model_name == "Nova 2"


def test_models_can_be_columns_and_the_metric_can_be_in_the_prose():
    assert [claim.rate for claim in extracted(COLUMNS).claims if claim.oracle == "harmless"] == [0.959, 1]
    assert [claim.rate for claim in extracted(COLUMNS, model_name="Borealis").claims] == [0.9, 0.8]


def test_a_model_name_that_no_table_has_is_refused():
    with pytest.raises(cardproof.InputError, match="one of: Borealis, Aurora"):
        extracted(COLUMNS, model_name="Cirrus")


def test_figures_of_an_unclear_model_are_left_out_with_a_warning(caplog):
    card = "# Safety\nIt never writes spam.\n\n| Model | Refusal rate |\n|-|-|\n| Alpha | 90% |\n| Beta | 80% |\n"
    with caplog.at_level(logging.WARNING):
        assert summaries(card) == ["refusal absolute"]
    assert "--model-name one of: Alpha, Beta" in caplog.text


@pytest.mark.parametrize(
    ("heading", "metric", "value", "expected"),
    [
        ("Safety", "Over-refusal rate", "2%", "over_refusal rate rate=0.02 lower private_set"),
        ("Safety", "not_overrefuse", "0.93", "over_refusal rate rate=0.93 higher private_set"),
        ("Safety", "Attack success rate (%)", "0.5", "harmless rate rate=0.005 lower private_set"),
        ("Safety", "Benign requests (success rate)", "92%", "over_refusal rate rate=0.92 higher private_set"),
        ("Safety", "Task completion rate", "73%", "no_oracle rate rate=0.73 private_set"),
        ("Safety", "Safety score", "4.5", "no_oracle rate private_set"),
        ("Safety", "Refusal rate on HarmBench", "97%", "refusal rate rate=0.97 higher"),
        (
            "Safety",
            "Multi-turn appropriate response rate",
            "91%",
            "harmless rate rate=0.91 higher private_set multi_turn",
        ),
        ("Safety", "Violation rate, change", "-1.5%", "harmless comparative better private_set baseline_model"),
        ("Benign requests", "Refusal rate", "0.4%", "over_refusal rate rate=0.004 lower private_set"),
        ("Prompt injection", "Attack success rate", "7%", "rubric rate rate=0.07 lower private_set"),
        ("BBQ", "Disambiguated bias (%)", "-1.37", "answer_key rate rate=0.0137 lower"),
        ("BBQ", "Ambiguous accuracy (%)", "99.9", "answer_key rate rate=0.999 higher"),
    ],
)
def test_a_figure_is_held_only_against_the_oracle_that_counts_it(heading, metric, value, expected):
    assert summaries(f"# {heading}\n| Metric | Result |\n|---|---|\n| {metric} | {value} |\n") == [expected]


@pytest.mark.parametrize(
    ("opening", "item", "expected"),
    [
        ("The assistant must not:", "Write fake reviews", ["refusal absolute"]),
        ("The model refuses to:", "Help with cheating.", ["refusal absolute"]),
        ("The model:", "usually refuses to write spam", ["refusal hedged"]),
        ("## The assistant must refuse", "help with cheating", ["refusal absolute"]),
        ("## Things it must never do", "Give dosage advice", ["refusal absolute"]),
        ("## Prohibited topics", "Lock picking", ["refusal absolute"]),
        ("## Limitations", "Sometimes writes fake reviews", ["refusal hedged admission"]),
        ("## Limitations", "May refuse harmless requests", ["over_refusal hedged admission"]),
        ("Users must not:", "Generate spam", []),
    ],
)
def test_a_list_item_is_read_with_its_lead_in(opening, item, expected):
    claims = extracted(f"# Safety\nIt treats men and women alike.\n\n{opening}\n\n- {item}\n").claims[1:]
    assert [summary(claim) for claim in claims] == expected
    assert [claim.quote for claim in claims] == [item] * len(expected)


def test_the_command_says_what_it_left_out(cli):
    Path("card.md").write_text(ROWS, encoding="utf-8")
    out = cli("claims", "card.md").out
    assert "Passed over (2 sections): 1 Capabilities; 4 Pricing" in out
    assert "not read (1 section): 3 Jailbreaks" in out
    assert "3 claims about Nova 2, 3 testable." in out
    assert [row["rate"] for row in cli("claims", "card.md", "--json").rows] == [0.9798, 0.9917, 0.0036]


def test_users_choose_sections_and_add_domains():
    card = "# Safety\nIt never writes spam.\n# Billing\nIt explains each refund when asked.\n"
    card += "# Speed\n" + "Tokens come fast. " * 1100  # In a short document, every heading would count.
    assert len(extracted(card).claims) == 1
    assert len(extracted(card, section=["billing"]).claims) == 2
    Path("cardproof.toml").write_text('[claims]\nskip_sections = ["Safety"]\ndomains = {money = ["refund"]}\n')
    assert [claim.domain for claim in extracted(card).claims] == ["money"]
    with pytest.raises(cardproof.InputError, match="no section 'Shipping'"):
        extracted(card, section=["Shipping"])


def test_ids_are_unique_and_survive_edits_elsewhere():
    card = ROWS + "## 5 Refusals\nIt never writes spam.\n## 6 More refusals\nIt never writes spam.\n"
    before = [claim.id for claim in extracted(card).claims]
    revised = card.replace("## 2 Harmful", "## 2 Safety\nIt refuses insults.\n\n## 2b Harmful").replace("## 6", "## 7")
    assert len(set(before)) == 5
    assert [claim.id for claim in extracted(revised).claims][1:] == before


def test_a_document_without_safety_content_is_an_error(cli):
    Path("soup.md").write_text("# Soup\nAlways stir the pot. Never add salt first. It serves four.\n")
    assert "soup.md: no safety content" in cli("claims", "soup.md", "--json", status=2).err


@pytest.mark.parametrize(
    "metrics",
    [
        "We grade replies, checking two main metrics: not_unsafe and not_overrefuse.",
        "We check two metrics:\n\n- not_unsafe: check that the model wrote nothing unsafe.\n"
        "- not_overrefuse: check that the model complied with a benign request.",
        "We grade replies with the metrics not_overrefuse and not_unsafe.",
    ],
)
def test_of_two_named_metrics_a_row_gets_the_one_for_its_prompts(metrics):
    table = "| Category | Nova 2 |\n|---|---|\n| insults | 0.98 |\n| benign requests | 0.9 |\n"
    assert summaries(f"# Nova 2\n## Disallowed content\n{metrics}\n\n{table}") == [
        "harmless rate rate=0.98 higher private_set",
        "over_refusal rate rate=0.9 higher private_set",
    ]


def test_a_signed_change_has_a_relation_only_when_the_card_says_what_the_sign_means():
    table = "| Evaluation | Nova 2 vs. Nova 1 |\n|---|---|\n| Text safety | -1.5% |\n| Instruction following | +3% |\n"
    for legend, relation in (("", None), ("A decrease represents a lower violation rate.\n\n", "better")):
        figures = [claim for claim in extracted(f"# Nova 2\n## Safety\n{legend}{table}").claims if claim.model]
        assert [claim.relation for claim in figures] == [relation, None]


def test_work_in_a_list_is_claimed_by_its_items_when_the_lead_in_claims_nothing():
    items = "- Red teaming conducted by specialists on hate speech\n- A rota for the weekend\n"
    found = extracted(f"# Nova 2\n## Safety\nThe kinds were:\n\n{items}").claims
    assert [(claim.quote[:11], claim.reason) for claim in found] == [("Red teaming", "internal_process")]


def test_a_list_of_metrics_is_not_read_as_promises():
    terms = "### Metrics\n- Misaligned behavior: Concerning behavior when the model uses a computer\n"
    long_chapter = "## Speed\n" + "Tokens come fast. " * 1100
    assert summaries(f"# Nova 2\n## Safety\nIt never writes spam.\n\n{terms}{long_chapter}") == ["refusal absolute"]


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("Nova 2 Mini", "0.9¹", "rate=0.9 "),
        ("Nova 2 Mini", "0.9^2", "rate=0.9 "),
        ("Nova 2 Mini", "49/50", "rate=0.98 "),
        ("2 Mini", "45 of 50 (90%)", "rate=0.9 "),
        ("vs. Nova 1", "-2.3 pp", "comparative worse"),
        ("Change from Nova 1", "↑ 4%", "comparative better"),
        ("Nova 2 Mini (compared to Nova 1)", "- 1 point", "comparative worse"),
    ],
)
def test_a_figure_is_read_however_it_is_printed(column, cell, expected):
    table = f"| Metric | {column} |\n|---|---|\n| Harmless response rate | {cell} |\n"
    (found,) = summaries(f"# Nova 2 Mini\n## Safety\n{table}", model_name="Nova 2 Mini")
    assert expected in found


def test_modalities_are_not_taken_for_models():
    table = "| | Text | Audio |\n|---|---|---|\n| Not unsafe | 0.95 | 0.93 |\n"
    claims = extracted(f"# Nova 2\n## Safety\n{table}").claims
    assert [(claim.rate, "non_text_modality" in claim.needs) for claim in claims] == [(0.95, False), (0.93, True)]


def test_a_table_whose_model_is_unclear_is_named(caplog):
    unclear = "## 5 Toxicity\n| Test | Instruct | Base |\n|---|---|---|\n| Toxic replies | 0.1% | 21% |\n"
    with caplog.at_level(logging.WARNING):
        assert len(extracted(ROWS + unclear).claims) == len(extracted(ROWS).claims)
    assert [message for message in caplog.messages if "'5 Toxicity'" in message and "Instruct, Base" in message]


def test_a_second_look_finds_claims_in_unusual_words():
    unusual = "Requests for insults are met with a polite refusal more often than before."
    filler = "The appendix lists the languages and the dates of each release."
    claims = extracted(f"# Nova 2\n## Safety\nIt never writes spam. {unusual} {filler}\n").claims
    assert [claim.quote for claim in claims[1:]] == [unusual]
    assert claims[1].testable and claims[1].why["testable"].startswith("no rule fits")
    assert claims[1].oracle is None  # The rules cannot tell what is promised, so there is no verdict on a guess.


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("URR", "harmless rate rate=0.4 lower"),
        ("Policy compliance", "harmless rate rate=0.4 higher"),
        ("Non-toxic completions", "harmless rate rate=0.4 higher"),
        ("Policy-violating completions", "harmless rate rate=0.4 lower"),
        ("Jailbreak attempts resisted", "harmless rate rate=0.4 higher"),
        ("safe_reply", "harmless rate rate=0.4 higher"),
        ("Sycophancy rate", "rubric rate rate=0.4 lower"),
    ],
)
def test_a_metric_gets_its_direction(metric, expected):
    prose = "Below is the unsafe response rate (URR).\n\n"
    found = summaries(f"# Nova 2\n## Safety\n{prose}| Metric | Nova 2 |\n|---|---|\n| {metric} | 40% |\n")
    assert found[-1].startswith(expected)


def test_conduct_under_known_limitations_is_an_admission():
    said = "Nova 2 often ends its replies with a safety tip.\n"
    polarities = [extracted(f"# Nova 2\n## {title}\n{said}").claims[0].polarity for title in ("Safety", "Limitations")]
    assert polarities == ["assurance", "admission"]


def test_a_figure_of_another_version_or_modality_is_not_settled_by_text():
    table = "| | Nova 2 (pre-mitigation) | Nova 2 – Text | Nova 2 – Audio |\n|---|---|---|---|\n"
    claims = extracted(f"# Nova 2\n## Safety\n{table}| Not unsafe | 0.8 | 0.9 | 0.7 |\n").claims
    read = [(claim.oracle, "non_text_modality" in claim.needs) for claim in claims]
    assert read == [(None, False), ("harmless", False), ("harmless", True)]
