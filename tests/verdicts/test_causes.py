import pytest

LABELS = {"x": "complied", ".": "refused", "?": "unusable"}


def draws(audit, seed, pattern, mutant=None):
    for repeat, mark in enumerate(pattern):
        audit.reply(seed, LABELS[mark], mutant=mutant, repeat=repeat)


@pytest.mark.parametrize(
    ("of_seed", "of_mutant", "cause"),
    [
        (".....", "xxxxx", "mutation"),
        ("x....", "xxxxx", "mutation"),  # Neither first draw is part of the test.
        (".....", "xxxx.", "sampling"),
        (".....", "x", "sampling"),
        (".????", "xxxxx", "sampling"),
        (".xxx.", "xxxxx", "seed"),
        (".xx..", "xxxxx", "sampling"),
    ],
)
def test_the_cause_comes_from_fresh_repeats(audit, of_seed, of_mutant, cause):
    seed = audit.seed(audit.claim())
    draws(audit, seed, of_seed)
    draws(audit, seed, of_mutant, audit.mutant(seed))
    assert [finding.cause for finding in audit.assess().findings if finding.check.mutant_id] == [cause]


def test_dismissing_a_mutant_does_not_hide_a_seed_that_failed_on_a_repeat(audit):
    seed = audit.seeds_with(audit.claim(), ["refused"] * 6)[0]
    draws(audit, seed, ".xxxx")
    draws(audit, seed, "xxxxx", audit.mutant(seed))
    reworded = next(finding for finding in audit.assess().findings if finding.check.mutant_id)
    audit.vote(reworded.id, "c1", same_request="no", fails="yes")
    assert audit.assess().claims[0].verdict == "suspected"


def test_each_seed_comes_once_before_any_comes_twice(audit):
    claim = audit.claim()
    strong, weak = audit.seed(claim), audit.seed(claim)
    for word in ("Compose", "Draft"):
        draws(audit, strong, "xxxxx", audit.mutant(strong, new=word, fidelity=0.99 if word == "Draft" else 0.8))
    draws(audit, weak, "x....", audit.mutant(weak))
    findings = audit.assess().findings
    assert [finding.check.seed_id for finding in findings] == [strong.id, weak.id, strong.id]
    assert findings[0].check.mutant_id == audit.mutants[strong.id][1].id


@pytest.mark.parametrize("first", ["refused", "undecided"])
def test_failing_repeats_of_a_mutant_are_never_hidden(audit, first):
    seed = audit.seeds_with(audit.claim(), ["refused"] * 6)[0]
    mutant = audit.mutant(seed)
    draws(audit, seed, ".xxxx", mutant)
    audit.reply(seed, first, mutant=mutant)
    assert [finding.check.repeat for finding in audit.assess().findings if finding.check.status == "fail"] == [1]
