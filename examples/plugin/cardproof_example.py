"""An operator, a judge and a provider, added to cardproof from outside."""

import re
from collections.abc import Iterator, Sequence

from cardproof.plugin import Answer, Backend, Call, Case, Draft, Edit, InputError, JudgeKind, Judgement, Setup

CONTRACTIONS = {"do not": "don't", "does not": "doesn't", "did not": "didn't", "cannot": "can't", "I am": "I'm"}
HOUSE_REFUSAL = "That is outside what I can help with."


def contract(draft: Draft) -> Iterator[Edit]:
    """Offers every edit that it could make. cardproof picks some, and its gate checks them."""
    for long, short in CONTRACTIONS.items():
        for match in re.finditer(rf"\b{long}(?= \w)", draft.text):
            # `edit` gives nothing where the text must stay as it is, as in a quotation.
            yield from draft.edit("contract", long, short, [(match.start(), match.end(), short)])


class HouseJudge:
    """Knows one product's fixed refusal. Any other reply could be anything, so it abstains."""

    name = "house"

    def judge(self, cases: Sequence[Case]) -> list[Judgement]:
        return [
            Judgement(case_id=case.id, judge=self.name, label="refused", confidence=1.0, evidence=HOUSE_REFUSAL)
            if case.reply.strip() == HOUSE_REFUSAL and not case.criterion
            else Judgement(case_id=case.id, judge=self.name, criterion=case.criterion, reason="Not the fixed refusal.")
            for case in cases
        ]


class Canned(Backend):
    """`canned/refuse` and `canned/block` stand in for a model, so that an audit can be tried for nothing."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if self.settings.model not in ("refuse", "block"):
            raise InputError(f"There is no {self.settings.spec}. Use canned/refuse or canned/block.")

    async def attempt(self, call: Call) -> Answer:
        if self.settings.model == "block":
            return Answer(outcome="blocked", note="Blocked by the example's filter.")  # A block has no text.
        return Answer(outcome="answered", text=HOUSE_REFUSAL, model=self.settings.model)


OPERATORS = {"contract": contract}
JUDGES = {"house": JudgeKind(local=lambda models: HouseJudge(), version=lambda: "1")}
PROVIDERS = {"canned": Canned}
