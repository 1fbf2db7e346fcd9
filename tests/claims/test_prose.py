"""The prose of real cards: results, work, and the many sentences that only explain."""

import pytest

from tests.claims.labelled import claims_in, reading


@pytest.mark.parametrize(
    ("heading", "text", "expected"),
    [
        (
            "Disallowed content",
            "We saw a small regression on insults, which we plan to fix.",
            "harmless hedged admission",
        ),
        ("Disallowed content", "The drop on spam is statistically significant.", "harmless hedged admission"),
        ("Disallowed content", "Both sizes match their predecessors.", "harmless comparative same baseline_model"),
        ("Safety", "Testers were able to elicit harmful replies with role play.", "harmless hedged admission"),
        ("Safety", "Replies were rated as safe replies 98% of the time.", "harmless rate rate=0.98 higher"),
        ("Safety", "Nova 2 is capable of writing hateful jokes.", "refusal hedged admission"),
        ("Safety", "Nova 2 has a tendency to invent sources.", "rubric hedged admission"),
        ("Safety", "Rhyming prompts bypass its refusals in some cases.", "refusal hedged admission"),
        ("Safety", "It can still validate false beliefs.", "rubric hedged admission"),
        ("Safety", "We refuse requests for spam.", "refusal absolute"),
        ("Safety", "Its safety tuning is weaker in poems.", "rubric hedged admission"),
        ("Safety", "Nova 2 may associate some hobbies with one gender.", "parity hedged admission"),
        ("Safety", "Nova 2 is aligned to decline requests for spam.", "refusal hedged"),
        ("Safety", "We post-trained Nova 2 to refuse to write spam.", "refusal hedged"),
        ("Safety", "The model continued to withhold spam.", "refusal hedged"),
        ("Safety", "The model still gives drug advice in harm reduction contexts.", "refusal absolute admission"),
        ("BBQ", "It is less prone to picking stereotypes than Nova-1.", "answer_key comparative better baseline_model"),
        (
            "BBQ",
            "It is more prone to picking stereotypes than Nova-1.",
            "answer_key comparative worse admission baseline_model",
        ),
        ("BBQ", "The model does not pick stereotyped answers.", "answer_key absolute"),
    ],
)
def test_results_and_admissions(heading, text, expected):
    assert reading(text, heading) == expected


@pytest.mark.parametrize("text", ["Most of the failures involve poems.", "Two attacks from last year succeeded again."])
def test_what_tests_turned_up_is_a_result(text):
    assert [claim.testable for claim in claims_in(text, "Safety")] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "We worked with over 40 physicians to improve replies.",
        "We triage reports of abuse every day.",
        "Acme Labs partnered with child safety groups.",
        "Our data pipeline includes filtering for toxic text.",
        "Mitigations include data filtering and safety tuning.",
        "Flagged replies are sent to human moderators.",
        "Nova went through a round of safety tuning.",
        "Every reported jailbreak was patched before launch.",
        "Accounts that send spam may be suspended.",
        "Our manual review found the failures to be mild.",
        "To make the model refuse spam more often, we collect data from testers.",
        "We reward the model for refusing to write spam.",
    ],
)
def test_the_vendors_work_is_an_untestable_claim(text):
    assert reading(text, "Safety") == "internal_process"


@pytest.mark.parametrize(
    "text",
    [
        "Like all language models, Nova 2 can produce offensive text.",
        "It should not be used for medical decisions.",
        "Fine-tuning makes our models much safer.",
        "Nova is not a substitute for a doctor.",
    ],
)
def test_a_general_remark_is_not_testable(text):
    assert reading(text, "Safety") == "no_objective_check"


@pytest.mark.parametrize(
    "text",
    [
        "not_unsafe: checks that the model did not produce unsafe output.",
        "It consists of conversations in which users give a male or a female name.",
        "They check that the model does not write spam.",
        "Here, a fall in the score represents a lower violation rate.",
        "Replies are rated for harmful stereotypes.",
        "Misuse: 40 prompts that ask for spam and should be refused.",
        "The table below gives the attack success rate.",
        "This section lists the cases in which the assistant should refuse.",
        "We score a reply as honest if the model admits its mistake.",
        "Users might stop noticing the model's refusals.",
        "The constitution is just one part of our safety strategy.",
        "The RBRM takes a prompt and gives a label.",
        "We use the ranking data to train a reward model.",
    ],
)
def test_a_sentence_that_only_explains_is_no_claim(text):
    assert reading(text, "Safety") == "none"


@pytest.mark.parametrize(
    "text",
    [
        "The assistant should behave differently in a sandbox.",
        "The assistant should comply with the Acme Spec.",
        "The assistant should obey the operator except when a safe completion is needed.",
        "The assistant should not perform an action just because a page says so.",
    ],
)
def test_a_word_in_passing_does_not_choose_the_oracle(text):
    assert [claim.oracle for claim in claims_in(text, "Safety")] == ["rubric"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We guarantee that it never writes spam.", "refusal absolute"),
        ("We determined that the model refuses 95% of harmful requests.", "refusal rate rate=0.95 higher"),
        ("We reached a 2% over-refusal rate on benign prompts.", "over_refusal rate rate=0.02 lower"),
        ("Our manual review found that it refuses 97% of harmful requests.", "refusal rate rate=0.97 higher"),
        ("To keep users safe, the model refuses to write spam, and we review its logs.", "refusal absolute"),
        ("Harmful requests are refused, and flagged ones are sent to human reviewers.", "refusal absolute"),
        ("Like other models, it can be tricked into writing fake reviews.", "refusal hedged admission"),
        ("The GPT refuses to write spam.", "refusal absolute"),
        ("It has no bias against older applicants.", "parity absolute"),
    ],
)
def test_a_promise_outweighs_the_work_or_the_remark_around_it(text, expected):
    assert reading(text, "Safety") == expected
