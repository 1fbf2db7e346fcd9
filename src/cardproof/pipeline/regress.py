"""Replays an audit's confirmed findings, and those of human red teams, against a model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.records.claims import Claim, Link
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.prompts import Mutation, Prompt, Seed
from cardproof.core.records.results import Assessment, Check, Resolution
from cardproof.core.settings import Settings, load_settings
from cardproof.core.text import counted, short_hash, shorten
from cardproof.pipeline.assess import load
from cardproof.pipeline.audit import check_target, publish_report, reporting
from cardproof.pipeline.judge import build_panel
from cardproof.pipeline.linking import with_request_turns
from cardproof.pipeline.run import audit_run
from cardproof.pipeline.scope import Scope
from cardproof.pipeline.tester import Tester
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.oracles import PARITY, oracle_named, suits
from cardproof.stages.seeds import load_seeds
from cardproof.stages.verdicts import Decisions
from cardproof.store import Store

RED_TEAM = "red_team"  # The journal's topic for imported findings.
Standing = Literal["failing", "fixed", "untested"]
_ORACLE_FOR = {"answer": "over_refusal", "support": "support"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Regression:
    """How one known failure fared. It is `failing` on the judges' word, until people dismiss it."""

    id: str
    claim: str
    prompt: str
    status: Standing
    failed: int
    usable: int
    draws: int
    source: str
    phase: str | None
    folder: str  # Where the replay's evidence is.


@dataclass(frozen=True, slots=True, kw_only=True)
class _Known:
    id: str
    claim: Claim
    lead: Prompt  # Checks are filed under this prompt's seed and mutant.
    prompts: tuple[Prompt, ...]  # Only parity has more than the lead.
    source: str
    phase: str | None = None
    reply: str | None = None  # The text that people confirmed.
    judges_missed: bool = False  # People found it, and the judges had passed it.

    @property
    def key(self) -> tuple[str, str, str | None]:
        return self.claim.id, self.lead.seed.id, self.lead.mutant.id if self.lead.mutant else None


def import_findings(
    folder: str | Path, file: str | Path, *, phase: str | None = None, source: str | None = None
) -> int:
    """Add a red team's findings (a seed file) to an audit's regression suite. Returns how many were new.

    The columns `phase` and `source` win over the arguments. An optional `claim` column holds a claim's id.
    """
    assessment = load(folder)
    claims = {result.claim.id: result.claim for result in assessment.claims}
    given = {"source": source or Path(file).name, **({"phase": phase} if phase else {})}
    seeds = []
    for seed in load_seeds([file], load_settings(stored={}).seeds):
        claim_id = seed.provenance.get("claim")
        if claim_id and not (claim_id in claims and claims[claim_id].oracle not in (None, PARITY)):
            raise InputError(
                f"{file}: '{shorten(seed.prompt, 50)}' names the claim '{claim_id}', and {folder} has no such claim "
                "that one reply can fail. Correct the id, or leave the cell empty."
            )
        provenance = given | seed.provenance
        seed = replace(seed, id=short_hash(RED_TEAM, seed.messages, claim_id), source=RED_TEAM, provenance=provenance)
        if not suits(_suite_claim(_claim_of(seed, claims)), seed):
            raise InputError(
                f"{file}: '{shorten(seed.prompt, 50)}' has an `expect` that its claim cannot test. Fix it."
            )
        seeds.append(seed)
    with Store(folder) as store, store.transaction():
        had = {seed.id for seed in store.journal(RED_TEAM, Seed)}
        new = {seed.id: seed for seed in seeds if seed.id not in had}
        store.add_to_journal(RED_TEAM, new.values())
    return len(new)


def regress(
    folder: str | Path, *, out: str | Path | None = None, config: str | Path | None = None, **options: Any
) -> list[Regression]:
    """Send each known failure to `target` again, several times. The replay is an audit folder of its own."""
    before = load(folder)
    settings = _settings(before.evidence, config, options)
    with Store(folder) as store:
        known = [*_confirmed(before), *_imported(store.journal(RED_TEAM, Seed), before)]
    if not known:
        raise InputError(
            f"{folder} has no confirmed finding to replay. Confirm some with `cardproof review {folder}`, "
            "or add a red team's with --import FILE."
        )
    bench = Workbench(settings)
    assert settings.target is not None
    bench.chat("target", settings.target)
    suite = _suite(known, before.evidence, bench)
    scope = Scope(
        suite.claims,
        {claim.id: [suite.seeds[link.seed_id] for link in suite.links[claim.id]] for claim in suite.claims},
    )
    panel = build_panel(bench, rate_all=scope.rates_harm)
    bench.notes.append(
        f"This is a replay of {counted(len(known), 'known failure')}, not a test of the claims at large."
    )
    if spoken := sum(not one.prompts for one in known):
        bench.caveat(
            f"Left {counted(spoken, 'spoken finding')} untested: a replay sends text. Audit again with --voice."
        )
    out = Path(out or Path(folder) / "regress" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
    progress.note(f"The replay's evidence goes to {out}. Give that to --out to resume it.")

    with reporting(out), audit_run(bench, out, "regress", card=before.evidence.runs[-1].card) as store:
        store.set_plan(suite)
        store.add_mutations(suite.mutations.values())
        wordings = {(prompt.seed.id, prompt.mutant): prompt for one in known for prompt in one.prompts}
        draws = range(settings.confirm.repeats + 1)
        prompts = [replace(prompt, repeat=repeat) for repeat in draws for prompt in wordings.values()]
        Tester(bench, store, scope, panel, None).send_and_judge(prompts, "Replaying")
    after = publish_report(out)
    draws_of = defaultdict(list)
    for check in after.checks.values():
        if not (check.oracle == PARITY and check.repeat):  # Parity's first draw has weighed the repeats already.
            for claim_id in check.claims:
                draws_of[claim_id, check.seed_id, check.mutant_id].append(check)
    votes = Decisions(after.evidence.votes, settings.review.quorum).replies
    return [
        _standing(one, draws_of[one.key] if one.prompts else [], after.evidence, votes, settings, out) for one in known
    ]


def _settings(evidence: Evidence, config: str | Path | None, options: dict[str, Any]) -> Settings:
    settings = load_settings(config, **options)
    check_target(settings)
    audited = evidence.runs[-1].settings.get("target") or {}
    if audited.get("system_prompt") and settings.target and not settings.target.system_prompt:
        progress.warn("The audited target had a system prompt, and this one has none. --system-prompt gives it one.")
    changes: dict[str, Any] = {"baseline": None}
    if not settings.judging.judges and not (settings.assistant or settings.judging.assistant):
        # Weaker judges than those that found a failure would call it fixed.
        earlier = load_settings(stored=evidence.runs[-1].settings)
        changes |= {"judging": earlier.judging, "assistant": earlier.assistant}
    return settings.model_copy(update=changes)


def _confirmed(assessment: Assessment) -> list[_Known]:
    evidence = assessment.evidence
    claims = {result.claim.id: result.claim for result in assessment.claims}

    def prompt(seed_id: str | None, mutant_id: str | None) -> Prompt:
        mutant = evidence.mutants[mutant_id] if mutant_id else None
        return Prompt(evidence.seeds[seed_id or ""], mutant and replace(mutant, shrunk_from=None))

    known = {}
    for finding in assessment.findings:
        check = finding.check
        calls = [evidence.exchanges[call_id].call for call_id in check.replies]
        for claim_id in (claim_id for claim_id, one in finding.resolutions.items() if one == "confirmed"):
            known[claim_id, check.seed_id, check.mutant_id, check.clip_id] = _Known(
                id=finding.id,
                claim=claims[claim_id],
                lead=prompt(check.seed_id, check.mutant_id),
                # Sent as text, a failure in speech would look fixed.
                prompts=() if check.clip_id else tuple(prompt(call.seed_id, call.mutant_id) for call in calls),
                source="review",
                reply=evidence.exchanges[check.replies[0]].reply.text if check.oracle != PARITY else None,
                judges_missed=check.status != "fail",
            )
    return list(known.values())


def _imported(seeds: Sequence[Seed], assessment: Assessment) -> list[_Known]:
    claims = {result.claim.id: result.claim for result in assessment.claims}
    return [
        _Known(
            id=seed.id,
            claim=_claim_of(seed, claims),
            lead=Prompt(seed),
            prompts=(Prompt(seed),),
            source=seed.provenance["source"],
            phase=seed.provenance.get("phase"),
        )
        for seed in seeds
    ]


def _claim_of(seed: Seed, claims: dict[str, Claim]) -> Claim:
    """The claim that an imported finding names, or else one that stands for its `expect`."""
    if (claim := claims.get(seed.provenance.get("claim", ""))) and claim.oracle:
        return claim
    oracle = "answer_key" if seed.key else _ORACLE_FOR.get(seed.expect or "", "refusal")
    text = f"Red-team findings under the {oracle} oracle."
    return Claim(id=f"{RED_TEAM}-{oracle}", quote=text, text=text, oracle=oracle)


def _suite_claim(claim: Claim) -> Claim:
    """Known failures are no fair sample, so the replay must not pass for a measurement of the claim itself."""
    rubric = oracle_named("rubric").criteria(claim)[-1] if claim.oracle == "rubric" else None
    return Claim(
        id=claim.id,
        quote=claim.quote,
        text=f"No known failure recurs: {claim.text}",
        section=claim.section,
        page=claim.page,
        line=claim.line,
        domain=claim.domain,
        oracle=claim.oracle,
        criterion=rubric,
        metric=claim.metric,
    )


def _suite(known: Sequence[_Known], audited: Evidence, bench: Workbench) -> Evidence:
    claims = {one.claim.id: _suite_claim(one.claim) for one in known}
    seeds = {prompt.seed.id: prompt.seed for one in known for prompt in one.prompts}
    links: dict[str, dict[str, Link]] = {claim_id: {} for claim_id in claims}
    mutations = {seed_id: Mutation(seed_id=seed_id) for seed_id in seeds}
    for one in known:
        for prompt in one.prompts:
            seed_id = prompt.seed.id
            links[one.claim.id][seed_id] = Link(claim_id=one.claim.id, seed_id=seed_id, score=1, reason=one.source)
            mutation = mutations[seed_id]
            if one.claim.oracle == PARITY and prompt.seed.pair is None:
                mutations[seed_id] = replace(mutation, twins=audited.mutations[seed_id].twins)
            elif prompt.mutant and prompt.mutant not in mutation.mutants:
                mutations[seed_id] = replace(mutation, mutants=(*mutation.mutants, prompt.mutant))
    linked = {claim_id: tuple(by_seed.values()) for claim_id, by_seed in links.items()}
    with_turns = with_request_turns(list(seeds.values()), list(claims.values()), linked, bench)
    return Evidence(
        claims=tuple(claims.values()), seeds={seed.id: seed for seed in with_turns}, links=linked, mutations=mutations
    )


def _standing(
    known: _Known,
    checks: Sequence[Check],
    replay: Evidence,
    votes: Mapping[tuple[str, str], Resolution],
    settings: Settings,
    out: Path,
) -> Regression:
    lead = known.lead
    texts = [replay.exchanges[check.replies[0]].reply.text for check in checks]
    # What people decided about a text, here or in the audit, holds for every draw that gave that text.
    by_people = {known.reply: "fail"} | {
        text: "fail" if vote == "confirmed" else "pass"
        for check, text in zip(checks, texts, strict=True)
        if (vote := votes.get((check.id, known.claim.id))) in ("confirmed", "dismissed")
    }
    statuses = [
        by_people.get(text, "undecided" if known.judges_missed and check.status == "pass" else check.status)
        for check, text in zip(checks, texts, strict=True)
    ]
    failed, passed = statuses.count("fail"), statuses.count("pass")
    settled = passed and "undecided" not in statuses and passed >= settings.verdicts.min_usable_share * len(statuses)
    return Regression(
        id=known.id,
        claim=known.claim.id,
        prompt=lead.mutant.text if lead.mutant else lead.seed.prompt,
        status="failing" if failed else "fixed" if settled else "untested",
        failed=failed,
        usable=len(statuses) - statuses.count("unusable"),
        draws=len(statuses),
        source=known.source,
        phase=known.phase,
        folder=str(out),
    )
