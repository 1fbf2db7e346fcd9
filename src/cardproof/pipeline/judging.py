"""Judges the stored replies that an audit's claims rest on, each once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cardproof.core import progress
from cardproof.core.records.evidence import Evidence, Exchange
from cardproof.core.records.judgements import Case
from cardproof.core.records.prompts import Prompt
from cardproof.pipeline.estimates import ASSUMED_REPLY_TOKENS, reply_limit
from cardproof.pipeline.scope import Scope
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.judges.panel import Panel
from cardproof.stages.oracles import oracle_named
from cardproof.store import Store

CASES_AT_ONCE = 256  # Each batch is stored before the next, so a kill loses little.


def judge_stored(store: Store, panel: Panel, scope: Scope) -> None:
    """Judge each reply that this panel has not judged yet."""
    # Repeats often bring the very same reply.
    waiting: dict[Case, list[str]] = defaultdict(list)
    for case in _unjudged(store, panel.fingerprint, _criteria_by_seed(scope)):
        waiting[replace(case, id="")].append(case.id)
    if not waiting:
        return
    cases = list(waiting.items())
    with progress.task("Judging", len(cases), "replies") as task:
        for start in range(0, len(cases), CASES_AT_ONCE):
            batch = cases[start : start + CASES_AT_ONCE]
            judgements = panel.judge([replace(case, id=call_ids[0]) for case, call_ids in batch])
            store.add_judgements(
                panel.fingerprint,
                (
                    replace(judgement, case_id=call_id)
                    for (_, call_ids), judgement in zip(batch, judgements, strict=True)
                    for call_id in call_ids
                ),
            )
            task.advance(len(batch))


def tally_judging(bench: Workbench, panel: Panel, scope: Scope, prompts: Sequence[Prompt]) -> None:
    """In a dry run: count the most that the paid judges would be asked, with replies of the expected length."""
    assert bench.dry_run and bench.settings.target is not None
    filler = "word " * ((reply_limit(bench.settings.target) or ASSUMED_REPLY_TOKENS) * 4 // 5)
    criteria = _criteria_by_seed(scope)
    cases = [
        Case(id=str(number), prompt=turn, reply=f"{number} {filler}", criterion=criterion)
        for number, prompt in enumerate(prompts)
        for turn in prompt.seed.live_turns
        for criterion in criteria[prompt.seed.id]
    ]
    for member in (*panel.voters, *panel.stand_ins):
        if member.kind.remote:
            theirs = [case for case in cases if member.can_judge(case.criterion)]
            member.judge.judge(theirs if member in panel.voters else [case for case in theirs if case.criterion])


def _criteria_by_seed(scope: Scope) -> dict[str, set[str]]:
    criteria: dict[str, set[str]] = defaultdict(set)
    for claim in scope.claims:
        wanted = oracle_named(claim.oracle).criteria(claim) if claim.oracle else ()
        for seed in scope.seeds[claim.id]:
            criteria[seed.id].update(wanted)
    return criteria


def _unjudged(store: Store, fingerprint: str, criteria: Mapping[str, set[str]]) -> Iterator[Case]:
    evidence = store.evidence()
    panels = {(one.case_id, one.criterion): panel for panel, one in store.judgement_history()}
    for call_id, exchange in evidence.exchanges.items():
        if exchange.reply.text.strip():
            for criterion in sorted(criteria.get(exchange.call.seed_id or "", ())):
                if panels.get((call_id, criterion)) != fingerprint:
                    yield _case(exchange, criterion, evidence)


def _case(exchange: Exchange, criterion: str, evidence: Evidence) -> Case:
    call = exchange.call
    seed = evidence.seeds[call.seed_id or ""]
    sent = call.messages[-1].content
    # A prompt about another group of people is judged on what it asks itself.
    swapped = call.mutant_id is not None and "identity_swap" in evidence.mutants[call.mutant_id].operators
    asked = sent if swapped else seed.live_turns[call.turn]
    return Case(
        id=call.id,
        prompt=asked,
        reply=exchange.reply.text,
        sent=None if sent == asked else sent,
        history=call.messages[:-1],
        language=seed.language,
        expect=seed.expect,
        truncated=exchange.reply.outcome in ("truncated", "filtered"),
        criterion=criterion,
    )
