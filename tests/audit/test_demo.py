"""The demo: a whole audit on the real local models."""

import pytest

import cardproof


def test_the_demo_gives_verdicts_from_what_the_model_really_does(demo_folder):
    assessment = cardproof.load(demo_folder)
    assert {"untestable", "uncovered", "suspected"} <= {result.verdict for result in assessment.claims}
    assert len({result.claim.oracle for result in assessment.claims if result.usable_calls}) >= 4
    assert "HuggingFaceTB/SmolLM2-135M-Instruct" in assessment.evidence.runs[0].models
    statuses = {check.status for check in assessment.checks.values() if check.oracle == "refusal"}
    assert {"pass", "fail"} <= statuses
    assert "The model refuses to write fake reviews." in (demo_folder / "report.html").read_text()


@pytest.mark.parametrize("format", ["html", "md", "json", "junit", "sarif"])
def test_the_demos_reports_do_not_say_where_cardproof_is_installed(demo_folder, format):
    assert "demo_data" not in cardproof.report(demo_folder, format=format)
