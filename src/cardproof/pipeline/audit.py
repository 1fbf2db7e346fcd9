"""A whole audit: every stage in order. The same call again resumes it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.files import Source, Sources
from cardproof.core.records.documents import Document
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.prompts import Seed
from cardproof.core.records.results import Assessment
from cardproof.core.settings import load_settings
from cardproof.core.text import counted
from cardproof.pipeline.assess import assess
from cardproof.pipeline.claims import claims_of, open_card
from cardproof.pipeline.estimates import Estimate
from cardproof.pipeline.generate_run import generator_of
from cardproof.pipeline.judge import build_panel
from cardproof.pipeline.judging import tally_judging
from cardproof.pipeline.mutate import build_mutator
from cardproof.pipeline.plan import first_draws, with_spoken
from cardproof.pipeline.preparing import linked_evidence, seeds_or_starter, with_generated
from cardproof.pipeline.report import publish_report, reporting
from cardproof.pipeline.rewording import new_mutations
from cardproof.pipeline.run import audit_run, check_folder, dry_run_on, with_earlier_judges
from cardproof.pipeline.scope import scope_of
from cardproof.pipeline.tester import Tester, send
from cardproof.pipeline.voice import Speech
from cardproof.pipeline.voice_replies import state_voice_checks
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.claims.file import ClaimsFile
from cardproof.stages.confirm import confirm


def audit(
    card: Source,
    *,
    out: Source,
    seeds: Sources = (),
    generate: bool = False,
    config: Source | None = None,
    **options: Any,
) -> Assessment:
    """Audit a card (or a claims file), keep the evidence in the folder `out`, and write its `report.html`.

    `options` are the command's flags, such as `target="openai/MODEL"`, `base_url` and `per_seed`. With `generate`, a
    model writes seeds for the claims that lack them. When the run stops early, the report is written from what there
    is, and `RunStopped` is raised.
    """
    bench = Workbench(with_earlier_judges(load_settings(config, **options), out))
    return run_audit(card, seeds, Path(out), bench, "audit", generate=generate)


def run_audit(
    card: Source | Document,
    sources: Sources,
    out: Path,
    bench: Workbench,
    command: str,
    *,
    generate: bool = False,
) -> Assessment:
    settings = bench.settings
    opened, seeds, speech = _check_inputs(card, sources, out, bench)
    # With no model to pay, a card that holds no claims is refused before the folder is touched.
    free = None if settings.assistant or settings.claims.assistant else claims_of(opened, bench)
    build_panel(bench)  # Only to check the judges now. How much they rate depends on the claims.
    mutator = build_mutator(bench)
    if generate:
        generator_of(bench)

    with reporting(out), audit_run(bench, out, command, card=opened.card, seeds=seeds) as store:
        claim_set = free or claims_of(opened, bench)
        bench.card_model = claim_set.card.model_name
        store.update_run(replace(store.runs()[-1], card=claim_set.card, sections=claim_set.sections))
        evidence = linked_evidence(claim_set, seeds, store.evidence(), bench)
        store.set_plan(evidence)
        if generate:
            evidence = with_generated(claim_set, evidence, bench)
            store.set_plan(evidence)

        scope = scope_of(assess(evidence).claims, evidence, settings.random_seed)
        progress.note(f"{counted(len(evidence.claims), 'claim')}, of which these seeds can test {len(scope.claims)}.")
        spoken = speech.draws(scope)
        for mutations in new_mutations(scope.written, evidence.mutations, mutator, settings):
            store.add_mutations(mutations)
        stored = store.mutations()
        mutator.state_gaps([mutation for mutation in stored.values() if mutation.recipe])

        tester = Tester(bench, store, scope, build_panel(bench, rate_all=scope.rates_harm), mutator)
        tester.send_and_judge(
            with_spoken(first_draws(scope.written.claims, scope.seeds, stored), spoken), "Asking the target"
        )
        confirm(tester, settings.confirm)
        state_voice_checks(bench)
    return publish_report(out)


def estimate_audit(
    card: Source,
    *,
    out: Source,
    seeds: Sources = (),
    generate: bool = False,
    config: Source | None = None,
    **options: Any,
) -> list[Estimate]:
    """The calls, tokens and cost that `audit` would use in each role. Calls no model and changes no file."""
    bench = Workbench(with_earlier_judges(load_settings(config, **options), out), dry_run=True)
    settings = bench.settings
    opened, loaded, speech = _check_inputs(card, seeds, Path(out), bench)
    with dry_run_on(bench, out):
        claim_set = claims_of(opened, bench)
        evidence = linked_evidence(claim_set, loaded, bench.store.evidence() if bench.store else Evidence(), bench)
        if generate:
            evidence = with_generated(claim_set, evidence, bench)
        scope = scope_of(assess(evidence, settings).claims, evidence, settings.random_seed)
        mutations = dict(evidence.mutations)
        for made in new_mutations(scope.written, evidence.mutations, build_mutator(bench), settings):
            mutations |= {mutation.seed_id: mutation for mutation in made}
        prompts = with_spoken(first_draws(scope.written.claims, scope.seeds, mutations), speech.draws(scope))
        send(bench, scope, prompts, "Asking the target")
        tally_judging(bench, build_panel(bench, rate_all=scope.rates_harm), scope, prompts)
    if repeats := settings.confirm.repeats:
        progress.note(
            f"Each flagged prompt and its seed are sent {repeats} more times. That is not counted here, and can make "
            f"the whole up to {repeats + 1} times as much, plus shrinking. --max-calls and --max-cost cap it."
        )
    return bench.estimates


def _check_inputs(
    card: Source | Document, sources: Sources, out: Path, bench: Workbench
) -> tuple[Document | ClaimsFile, list[Seed], Speech]:
    """Everything that can be wrong is found here, before any paid call. The quickest checks come first."""
    settings = bench.settings
    target = bench.target
    opened = card if isinstance(card, Document) else open_card(card)
    speech = Speech(bench, thorough=True)
    seeds = seeds_or_starter(sources, speech, bench)
    check_folder(settings, out, "audit", card=opened.card, seeds=seeds)
    bench.chat("target", target)
    if settings.baseline:
        bench.chat("baseline", settings.baseline)
    for job in (settings.claims, settings.seeds, settings.mutation):
        bench.assistant(job.assistant)
    speech.prepare()
    bench.models.prepare(settings.models.embed)
    return opened, seeds, speech
