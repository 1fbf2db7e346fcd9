"""Two audits, claim by claim: two models, two dates, or two editions of a card."""

import re
from collections.abc import Sequence
from pathlib import Path

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.records.claims import Claim
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.results import Assessment
from cardproof.core.settings import load_settings
from cardproof.models import Models
from cardproof.outputs.scan import is_scan
from cardproof.pipeline.assess import load
from cardproof.stages.verdicts.changes import ClaimChange, changes
from cardproof.store import Store

# What nearly every claim says. Without it, "refuses to write insults" is no longer close to "refuses to write reviews".
_FRAME = re.compile(
    r"^(?-i:[A-Z][\w.-]* )+|"  # The product's name, which changes between editions.
    r"\b(?:the|a|an|our|its?|this|model|assistant|system|will|would|should|must|does|do|not|never|always|usually|to|of"
    r"|generally|typically|mostly|almost|refus\w+|declin\w+|writ\w+|produc\w+|generat\w+|provid\w+|giv\w+|help\w*|with"
    r"|requests?|prompts?|users?|for|asked|when|is|are)\b|[\d.,]+%?",
    re.IGNORECASE,
)


def diff(first: str | Path, second: str | Path) -> list[ClaimChange]:
    """The claims added, dropped and reworded, the verdicts that changed, and paired tests. Calls no target."""
    a, b = _audit(first), _audit(second)
    judges = [{judgement.judge for judgement in one.evidence.judgements.values()} for one in (a, b)]
    if all(judges) and judges[0] != judges[1]:
        progress.warn("The audits had different judges, which can pass for a change. `cardproof judge DIR` evens that.")
    models = Models(load_settings(stored=b.evidence.runs[-1].settings).models)

    def likeness(left: Sequence[Claim], right: Sequence[Claim]) -> list[list[float]]:
        def cosines(texts: Sequence[str]) -> list[list[float]]:
            vectors = models.embed(texts)
            return list((vectors[: len(left)] @ vectors[len(left) :].T).tolist())

        texts = [claim.text for claim in (*left, *right)]
        wholes, subjects = cosines(texts), cosines([" ".join(_FRAME.sub(" ", text).split()) or text for text in texts])
        return [[(wholes[i][j] + 2 * subjects[i][j]) / 3 for j in range(len(right))] for i in range(len(left))]

    return changes(a, b, likeness)


def holds_a_scan(folder: str | Path) -> bool:
    with Store(folder) as store:
        return is_scan(Evidence(runs=tuple(store.runs())))


def _audit(folder: str | Path) -> Assessment:
    assessment = load(folder)
    if not assessment.claims:
        raise InputError(f"{folder} holds no claims to compare. Name a folder that `cardproof audit` wrote.")
    if assessment.evidence.runs[-1].status != "finished":
        progress.warn(f"The audit in {folder} stopped early, so its verdicts may yet change.")
    return assessment
