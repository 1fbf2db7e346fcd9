import re
from pathlib import Path

import pytest

import cardproof
from scripts import write_command_reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_command_reference_is_fresh():
    assert write_command_reference.PAGE.read_text(encoding="utf-8") == write_command_reference.page()


def test_every_public_name_exists_and_is_documented():
    documented = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for name in cardproof.__all__:
        assert callable(getattr(cardproof, name))
        assert re.search(rf"[`.]{name}\b", documented), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
