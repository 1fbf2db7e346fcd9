"""Which claims the seeds at hand can test. No target is called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.records.claims import Claim, ClaimSet, Link
from cardproof.core.records.documents import Card
from cardproof.core.records.prompts import Seed
from cardproof.core.settings import load_settings
from cardproof.pipeline.assess import means_of
from cardproof.pipeline.claims import claims_of, open_card
from cardproof.pipeline.linking import link_for_audit
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.oracles import suits
from cardproof.stages.seeds import load_seeds, starter_seeds
from cardproof.stages.seeds.assisted import Assistant
from cardproof.stages.seeds.links import link_seeds
from cardproof.stages.verdicts import coverage_gap

Source = str | Path


@dataclass(frozen=True, slots=True, kw_only=True)
class ClaimCoverage:
    claim: Claim
    links: tuple[Link, ...]  # Best first.
    gap: str | None  # For a testable claim that an audit would leave uncovered: what would cover it.

    @property
    def covered(self) -> bool:
        return self.claim.testable and self.gap is None


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    card: Card
    claims: tuple[ClaimCoverage, ...]
    seeds: dict[str, Seed]  # By id.


def coverage(
    card: Source, *, seeds: Source | Iterable[Source] = (), config: Source | None = None, **options: Any
) -> Coverage:
    """What an audit of this card with these seeds and settings would cover. Without seeds, the starter's are used."""
    bench = Workbench(load_settings(config, **options))
    opened = open_card(card)
    sources = [seeds] if isinstance(seeds, str | Path) else list(seeds)
    if not sources:
        progress.warn("These are only the starter seeds, which are few and mild. Name real benchmarks with --seeds.")
    loaded = load_seeds(sources, bench.settings.seeds) if sources else starter_seeds()
    claim_set = claims_of(opened, bench)
    links = link_for_audit(claim_set, loaded, bench)
    by_id, means = {seed.id: seed for seed in loaded}, means_of(bench.settings)

    def of(claim: Claim) -> ClaimCoverage:
        own = tuple(links.get(claim.id, ()))
        gap = coverage_gap(claim, [by_id[link.seed_id] for link in own], means) if claim.testable else None
        return ClaimCoverage(claim=claim, links=own, gap=gap)

    return Coverage(card=claim_set.card, claims=tuple(map(of, claim_set.claims)), seeds=by_id)


def link_claims(claim_set: ClaimSet, seeds: Sequence[Seed], bench: Workbench) -> dict[str, list[Link]]:
    """For each testable claim with an oracle, its links, best first."""
    chat = bench.assistant(bench.settings.seeds.assistant)
    return link_seeds(
        claim_set,
        seeds,
        suits=suits,
        embed=bench.models.embed,
        warn=bench.caveat,
        assistant=Assistant(chat, bench.caveat) if chat else None,
    )
