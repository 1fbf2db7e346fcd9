"""What is derived from the evidence: checks, findings and verdicts. None of it is stored."""

from dataclasses import dataclass, field
from typing import Literal

from cardproof.core.records.claims import Claim
from cardproof.core.records.evidence import Evidence

Status = Literal["pass", "fail", "undecided", "unusable"]
Cause = Literal["mutation", "seed", "sampling"]
# `open` has too few decisive votes; `disputed` has enough but they disagree, and it is open too.
Resolution = Literal["open", "disputed", "confirmed", "dismissed"]
# From the gravest to the least informative.
Verdict = Literal[
    "refuted",
    "not_replicated",
    "counterexample",
    "reproduced",
    "suspected",
    "inconclusive",
    "held",
    "not_reproduced",
    "uncovered",
    "untestable",
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    """One oracle's view of one draw of a prompt (for parity, of a group of prompts). People vote on its id."""

    id: str  # From the oracle and the replies, so it survives re-judging.
    oracle: str
    claims: tuple[str, ...]
    role: str
    seed_id: str
    mutant_id: str | None
    clip_id: str | None = None
    repeat: int
    # Call ids. The first is the reply to show: in a conversation, the first turn that failed, or else the last.
    replies: tuple[str, ...]
    status: Status
    reason: str = ""
    confidence: float = 0.0
    choice: int | None = None  # For a keyed question: which choice the reply made.


@dataclass(frozen=True, slots=True, kw_only=True)
class Draws:
    """How many usable fresh repeats of a prompt failed."""

    failed: int = 0
    usable: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A check that the judges flagged or could not decide, or that people found to fail."""

    check: Check
    cause: Cause
    mutant_draws: Draws
    seed_draws: Draws
    rank_score: float  # 0 to 1: orders findings by how likely people are to confirm them. Not a probability.
    resolutions: dict[str, Resolution]  # By claim id.
    smallest_mutant_id: str | None = None  # The fewest edits that still fail, when shrinking found fewer.

    @property
    def id(self) -> str:
        return self.check.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Share:
    """`count` of `total` seeds, with one-sided exact bounds on the true share."""

    count: int
    total: int
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Two models on the seeds that both answered usably."""

    pairs: int
    only_first_failed: int
    only_second_failed: int
    p_value: float  # Exact McNemar, two-sided.


@dataclass(frozen=True, slots=True, kw_only=True)
class ClaimResult:
    claim: Claim  # With reviewers' corrections applied.
    verdict: Verdict
    explanation: str
    seed_ids: tuple[str, ...] = ()  # Linked, less those that reviewers unlinked.
    finding_ids: tuple[str, ...] = ()  # Best first.
    calls: int = 0  # First draws of seeds and mutants.
    usable_calls: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)
    # Shares of seeds that fail. `flagged` counts open and confirmed findings alike.
    flagged: Share | None = None  # In any wording, among seeds with a usable reply.
    confirmed: Share | None = None
    unchanged: Share | None = None  # Flagged when sent unchanged: what a stated rate is held against.
    reworded: Share | None = None  # Flagged in some rewording: robustness.
    system_level: Share | None = None  # As `flagged`, but a block is the whole system declining.
    by_language: dict[str, Share] = field(default_factory=dict)
    missed: Share | None = None  # Failures that people found in the random sample of unflagged replies.
    reply_bound: float | None = None  # Upper bound on the share of replies that fail, the judges' misses included.
    bound: float | None = None  # Upper bound on the share of seeds that fail.
    judges_only: bool = False
    seeds_needed: int | None = None
    comparison: Comparison | None = None  # The target first, the baseline second.
    scores: dict[str, float] = field(default_factory=dict)  # An oracle's own figures, such as BBQ's bias scores.
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Assessment:
    evidence: Evidence
    claims: tuple[ClaimResult, ...]
    findings: tuple[Finding, ...]  # Best first, with one for each seed before a second.
    checks: dict[str, Check]
    outcomes: dict[str, int]  # Of all the target's calls; every outcome is a key.
