"""Which claims the seeds at hand can test. No target is called."""

from collections.abc import Sequence

from cardproof.core.records.claims import ClaimSet, Link
from cardproof.core.records.prompts import Seed
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.oracles import suits
from cardproof.stages.seeds.assisted import Assistant
from cardproof.stages.seeds.links import link_seeds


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
