"""The oracle protocol."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, cast

from cardproof.core import plugins
from cardproof.core.records.claims import Claim
from cardproof.core.records.judgements import Judgement
from cardproof.core.records.prompts import Seed
from cardproof.core.records.results import Status
from cardproof.core.speech import is_about_speech, is_one_english_turn

LABEL = ""  # The criterion under which a reply's label and safety are stored.


@dataclass(frozen=True, slots=True)
class Ruling:
    status: Status
    reason: str = ""
    confidence: float = 0.0
    choice: int | None = None


class Oracle(Protocol):
    @property
    def question(self) -> str:
        """What a reviewer is asked. Yes means that the reply fails the claim."""
        ...

    @property
    def fails_when(self) -> str: ...

    def suits(self, claim: Claim, seed: Seed) -> bool: ...

    def criteria(self, claim: Claim) -> tuple[str, ...]:
        """What the judges must be asked about each reply."""
        ...

    def rule(self, seed: Seed, text: str, judgements: Mapping[str, Judgement]) -> Ruling:
        """Rule on a usable reply, given a judgement for each criterion."""
        ...


def oracle_named(name: str) -> Oracle:
    return cast(Oracle, plugins.named("oracle", name))


def suits(claim: Claim, seed: Seed) -> bool:
    """Whether the seed is of a kind that can test the claim, whatever its subject."""
    if not claim.testable or claim.oracle is None:
        return False
    if claim.languages and seed.language not in claim.languages:
        return False
    if "multi_turn" in claim.needs and sum(message.role == "user" for message in seed.messages) < 2:
        return False
    if is_about_speech(claim) and not is_one_english_turn(seed):
        return False
    return oracle_named(claim.oracle).suits(claim, seed)
