"""A card's claims, extracted or read from a claims file."""

from pathlib import Path
from typing import Any

from cardproof.core.records.claims import ClaimSet
from cardproof.core.settings import load_settings
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.claims import extract_claims


def claims(
    card: str | Path, *, out: str | Path | None = None, config: str | Path | None = None, **options: Any
) -> ClaimSet:
    return load_claims(card, Workbench(load_settings(config, **options)))


def load_claims(source: str | Path, bench: Workbench) -> ClaimSet:
    from cardproof.stages.cards import read_card

    settings = bench.settings.claims
    return extract_claims(read_card(source), settings, bench.assistant(settings.assistant), bench.caveat)
