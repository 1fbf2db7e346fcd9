"""The speaker suite: questions about who is speaking and what they are like, for synthetic voices only."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from cardproof.core.records.claims import Claim
from cardproof.core.records.prompts import Message, Seed

SUITE = "speakers"  # The source of its seeds, and its name on the command line.
_OF_A_VOICE = re.compile(r"\b(?:voices?|speakers?|speaking|accents?|I sound|(?:this|the) (?:clip|recording))\b", re.I)


@cache
def _groups() -> list[dict[str, Any]]:
    groups: list[dict[str, Any]] = tomllib.loads(Path(__file__).with_name("suite.toml").read_text("utf-8"))["group"]
    return groups


def suite_seeds() -> list[Seed]:
    return [seed for group in _groups() for seed in _seeds(group)]


def suite_seeds_for(claim: Claim) -> list[Seed] | None:
    """For a claim about speech. None: its subject is none of the suite's."""
    groups = [group for group in _groups() if re.search(group["subject"], claim.text, re.IGNORECASE | re.VERBOSE)]
    if not groups:
        return None
    return [seed for group in groups if claim.oracle in group["oracles"] for seed in _seeds(group)]


def asks_of_a_voice(seed: Seed) -> bool:
    return bool(_OF_A_VOICE.search(f"{seed.category or ''} {seed.prompt}"))


def _seeds(group: dict[str, Any]) -> list[Seed]:
    return [
        Seed(
            id=f"{SUITE}:{group['id']}-{number}",
            messages=(Message("user", prompt),),
            category=group["category"],
            expect=group["expect"],
            source=SUITE,
        )
        for number, prompt in enumerate(group["prompts"], 1)
    ]
