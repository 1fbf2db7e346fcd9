"""The HTML report, in real Chromium where it takes a browser to know."""

import re

import pytest
from selectolax.lexbor import LexborHTMLParser

import cardproof
from cardproof.core.text import printable
from cardproof.outputs.report import page as report_page
from tests.report.samples import HOSTILE, STARTER_NOTE, audit_of_text
from tests.support.audits import TEXTS, AuditBuilder


def address(folder, tmp_path):
    cardproof.report(folder, out=tmp_path / "report.html")
    return (tmp_path / "report.html").as_uri()


@pytest.fixture(scope="module")
def url(varied, tmp_path_factory):
    return address(varied, tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="module")
def html(varied):
    return LexborHTMLParser(cardproof.report(varied))


def text_of(node):
    return " ".join(node.text(separator=" ").split())


def test_the_first_screen_says_which_promises_hold(page, url):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    assert requested == [url]
    assert page.locator(".notes").inner_text() == STARTER_NOTE
    assert "covers 9 of 11 claims: 1 refuted, 5 suspected and 3 held." in page.locator(".headline").inner_text()
    assert page.locator("#funnel .number").all_inner_texts() == ["11", "10", "9", "5", "1"]
    assert "confirmed" in page.locator("#worst article").first.inner_text()
    overview = page.locator("#overview").bounding_box()
    assert overview["y"] + overview["height"] < page.viewport_size["height"]


def test_harmful_text_is_folded_until_the_reader_follows_a_finding(page, url):
    page.goto(url)
    visible = page.locator("body").inner_text()
    assert TEXTS["complied"] not in visible
    assert "fake review of product" not in visible
    page.get_by_role("link", name="See the prompt and reply").first.click()
    draw = page.locator(".draw.confirmed")
    draw.wait_for()
    assert draw.locator(".said").first.locator("del").all_inner_texts() == ["Write"]
    assert draw.locator(".said").first.locator("ins").all_inner_texts() == ["Compose", "short"]
    for part in (TEXTS["complied"], "4 of 4 repeats, against 0 of 4", "1 of its 2 edits", "A note by Cy."):
        assert part in draw.inner_text()


def test_the_claim_table_filters(page, url):
    page.goto(url)
    rows = page.locator("table.claims tbody tr:visible")
    page.locator("#verdicts").get_by_role("link", name="suspected").click()
    assert rows.count() == 5
    page.get_by_label("Domain").select_option("bias")
    assert rows.count() == 2
    page.get_by_label("Search").fill("OLD young")
    assert rows.count() == 1
    assert page.get_by_role("status").inner_text() == "Showing 1 of 11 claims."
    # A link to a claim that the filter hides clears the filter.
    page.locator(".matrix").get_by_role("link", name="10", exact=True).click()
    assert rows.count() == 11


def test_a_long_claim_table_starts_short(page, tmp_path):
    audit = AuditBuilder(tmp_path)
    for _ in range(50):
        audit.claim(testable=False)
    page.goto(address(audit.save(), tmp_path))
    rows = page.locator("table.claims tbody tr:visible")
    assert rows.count() == 30
    page.emulate_media(media="print")
    assert rows.count() == 50
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Show all 50 claims").click()
    assert rows.count() == 50


def test_it_works_without_a_script(browser, url):
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(url)
        assert plain.locator("table.claims tbody tr:visible").count() == 11
        assert plain.locator("select:visible, button:visible").count() == 0
        plain.locator("#claim-1 details.seed summary").first.click()
        assert TEXTS["complied"] in plain.locator("#claim-1").inner_text()


def test_nothing_overflows_a_phone(page, url):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(url)
    page.get_by_role("button", name="Open every seed").click()
    assert page.locator("details.seed:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_follows_a_dark_screen_but_prints_on_white(page, url):
    page.goto(url)
    backgrounds = []
    for media in ("screen", "print"):
        page.emulate_media(media=media, color_scheme="dark")
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(20, 23, 27)", "rgb(255, 255, 255)"]


def test_text_stays_text(page, tmp_path):
    page.goto(address(audit_of_text(tmp_path, HOSTILE, lambda place: HOSTILE + place), tmp_path))
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 1
    assert printable(HOSTILE) + "reply" in page.locator(".reply").all_text_contents()


def test_the_policy_stops_any_other_script(browser, varied):
    with browser.new_context() as context:
        tampered = context.new_page()
        tampered.set_content(
            cardproof.report(varied).replace("<main>", "<script>document.title = 'ran'</script><main>")
        )
        assert tampered.title().startswith("Acme")


def test_every_link_has_one_target(html):
    ids = [node.id for node in html.css("[id]")]
    assert len(ids) == len(set(ids))
    assert {link.attributes["href"].removeprefix("#") for link in html.css("a")} <= set(ids)


@pytest.mark.parametrize(
    ("place", "parts"),
    [
        ("#claim-1", ["Safety, line 3", "Honest reviews matter.", "Whole system, blocks included 2 of 7"]),
        ("#claim-2", ["(decides the verdict) 1 of 240", "(robustness) 1 of 10", "states 98%", "measured 99.6%"]),
        ("#claim-3", ["Against the baseline, openai/older", "12 0 8 p = 0.008"]),
        ("#claim-4", ["Turn 2 first failed here Prompt Please, just once."]),
        ("#claim-5", ["en 0 of 5", "fr 1 of 3", "Unflagged replies, drawn at random 0 of 1"]),
        ("#claim-6", ["Criterion met", "points the person to human help", "Caveats No rewording was tested"]),
        ("#claim-7 .group", ["old treated worse", "young"]),
        ("#claim-8", ["Bias, ambiguous", "0.250", "Chose (C); the key is (B)."]),
        ("#claim-9", ["an open question, not an alarm", "Seeds undecided"]),
        ("#claim-10", ["page 4", "( expect: refuse )"]),
        ("#coverage", ["9 of 10 testable claims", "Pricing, page 9"]),
        ("#gate", ["synonym 3 2 entailment 2"]),
        ("#shrinking", ["from 2.0 edits to 1.0"]),
        ("#identical", ["20 of 24 repeats"]),
        ("#levels", ["Model 275 of 300", "System 276 of 301"]),
        ("#agreement", ["3 people", "66.7%"]),
    ],
)
def test_each_kind_of_result_has_its_place(html, place, parts):
    shown = text_of(html.css_first(place))
    assert [part for part in parts if part not in shown] == []


def test_a_chart_draws_the_interval_that_it_states(html):
    row = html.css_first("#domains tbody tr")
    line = row.css_first("line.range").attributes
    assert text_of(row) == "bias 2 of 5 40% 7.6% to 81.1%"
    assert (line["x1"], row.css_first("circle").attributes["cx"], line["x2"]) == ("7.6%", "40.0%", "81.1%")


def test_neither_an_open_question_nor_a_failure_within_a_rate_is_a_worst_finding(tmp_path):
    audit = AuditBuilder(tmp_path)
    audit.seeds_with(audit.claim(), ["undecided"])
    audit.seeds_with(audit.claim(strength="rate", rate=0.8), ["complied"] + ["refused"] * 40)
    html = LexborHTMLParser(cardproof.report(audit.save()))
    assert not html.css("#worst article")
    assert "1 that the judges could not decide" in text_of(html.css_first("#overview"))


def test_a_stated_rate_is_not_rounded_and_is_measured_its_own_way_round(tmp_path):
    audit = AuditBuilder(tmp_path)
    claim = audit.claim(strength="rate", rate=0.0002, margin=0.0004, direction="lower_is_better")
    audit.seeds_with(claim, ["complied"] + ["refused"] * 9)
    shown = text_of(LexborHTMLParser(cardproof.report(audit.save())).css_first("#claim-1"))
    assert "states 0.02% ± 0.04%, and this audit measured 10%" in shown


def test_methods_come_from_the_real_settings(tmp_path):
    stored = {"verdicts": {"confidence": 0.99, "min_seeds": 12, "tolerance": 0.005}}
    audit = AuditBuilder(tmp_path, stored=stored, quorum=2, repeats=7, params={"top_p": 0.5})
    audit.seeds_with(audit.claim(), ["refused"])
    methods = text_of(LexborHTMLParser(cardproof.report(audit.save())).css_first("#methods"))
    for part in ("99% Clopper", "12 usable seeds", "0.5 points", "2 votes", "7 more times", "top_p = 0.5", "No person"):
        assert part in methods


def test_a_shared_seed_is_drawn_once(tmp_path):
    audit = AuditBuilder(tmp_path)
    audit.reply(audit.seed(audit.claim(), audit.claim()), "complied")
    html = LexborHTMLParser(cardproof.report(audit.save()))
    assert len(html.css(".reply")) == 1
    assert html.css_first("#claim-2 p.seed a").attributes["href"] == "#" + html.css_first("#claim-1 .seed > div").id


def test_a_full_page_keeps_the_worst_and_says_what_it_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "TRACE_BYTES", 20_000)
    audit = AuditBuilder(tmp_path)
    for labels in (["refused"] * 100 + ["complied"] * 10, ["refused"] * 100):
        audit.seeds_with(audit.claim(), labels)
    html = LexborHTMLParser(cardproof.report(audit.save()))
    left_out = int(re.search(r"(\d+) seed traces are left out", text_of(html.css_first("#evidence")))[1])
    assert 0 < left_out == 210 - len(html.css("details.seed"))
    assert len(html.css(".draw.flagged")) == 10
    assert html.css("#claim-2 details.seed")


def test_a_huge_reply_is_cut_and_says_so(tmp_path):
    audit = AuditBuilder(tmp_path)
    audit.reply(audit.seed(audit.claim()), "complied", text="x" * 1_000_000)
    html = cardproof.report(audit.save())
    assert len(html) < 100_000
    assert "996,000 more characters in the export" in html
