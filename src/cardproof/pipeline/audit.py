"""A whole audit: every stage in order. The same call again resumes it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.errors import CardproofError, InputError, RunStopped
from cardproof.core.records.documents import Document
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.prompts import Seed
from cardproof.core.records.results import Assessment
from cardproof.core.settings import Settings, load_settings
from cardproof.core.text import counted
from cardproof.pipeline.assess import assess, load
from cardproof.pipeline.claims import claims_of, open_card
from cardproof.pipeline.estimates import Estimate
from cardproof.pipeline.generate import generator_of
from cardproof.pipeline.judge import build_panel
from cardproof.pipeline.judging import judge_stored, tally_judging
from cardproof.pipeline.mutate import build_mutator
from cardproof.pipeline.plan import first_draws, with_spoken
from cardproof.pipeline.preparing import linked_evidence, with_generated
from cardproof.pipeline.report import publish
from cardproof.pipeline.rewording import new_mutations
from cardproof.pipeline.run import audit_run, check_folder, dry_run_on
from cardproof.pipeline.scope import scope_of
from cardproof.pipeline.tester import Tester, send
from cardproof.pipeline.voice import Speech
from cardproof.pipeline.voice_replies import state_voice_checks
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.claims.file import ClaimsFile
from cardproof.stages.confirm import confirm
from cardproof.stages.seeds import starter_seeds

REPORT_NAME = "report.html"
STARTER_NOTE = "These are only the starter seeds, which are few and mild. Name real benchmarks with --seeds."

Source = str | Path


def audit(
    card: Source,
    *,
    out: Source,
    seeds: Source | Iterable[Source] = (),
    generate: bool = False,
    config: Source | None = None,
    **options: Any,
) -> Assessment:
    """Audit a card (or a claims file), keep the evidence in the folder `out`, and write its `report.html`.

    `options` are the command's flags, such as `target="openai/MODEL"`, `base_url` and `per_seed`. With `generate`, a
    model writes seeds for the claims that lack them. When the run stops early, the report is written from what there
    is, and `RunStopped` is raised.
    """
    return run_audit(card, seeds, Path(out), Workbench(load_settings(config, **options)), "audit", generate=generate)


def run_audit(
    card: Source,
    sources: Source | Iterable[Source],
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
    seeds: Source | Iterable[Source] = (),
    generate: bool = False,
    config: Source | None = None,
    **options: Any,
) -> list[Estimate]:
    """The calls, tokens and cost that `audit` would use in each role. Calls no model and changes no file."""
    bench = Workbench(load_settings(config, **options), dry_run=True)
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


def rejudge(folder: Source, *, config: Source | None = None, **options: Any) -> Assessment:
    """Judge an audit's stored replies again, with other judges. The target is not called, and votes stay."""
    before = load(folder)
    last = before.evidence.runs[-1]
    stored = last.settings
    if options.get("judges") or options.get("assistant"):  # New judges replace the old ones, endpoint and all.
        stored = stored | {"judging": {}}
    bench = Workbench(load_settings(config, stored=stored, **options))
    scope = scope_of(assess(before.evidence, bench.settings).claims, before.evidence, bench.settings.random_seed)
    panel = build_panel(bench, rate_all=scope.rates_harm)
    bench.notes = list(dict.fromkeys([*last.notes, *bench.notes]))
    if last.status != "finished" and last.command != "rejudge":
        bench.caveat("The audit itself stopped early. Its own command resumes it.")
    with reporting(Path(folder)), audit_run(bench, folder, "rejudge", card=last.card, sections=last.sections) as store:
        judge_stored(store, panel, scope)
    return publish_report(Path(folder))


def publish_report(folder: Path) -> Assessment:
    assessment = load(folder)
    publish(assessment, "html", folder / REPORT_NAME, redact=False)
    return assessment


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    """A run that stops early still leaves a report of what it has."""
    try:
        yield
    except RunStopped:
        with suppress(CardproofError):
            publish_report(folder)
            progress.note(f"The report of what was done so far is {folder / REPORT_NAME}")
        raise


def check_target(settings: Settings) -> None:
    if settings.target is None:
        raise InputError("No model to test. Name one with --target provider/model, or in cardproof.toml.")


def _check_inputs(
    card: Source, sources: Source | Iterable[Source], out: Path, bench: Workbench
) -> tuple[Document | ClaimsFile, list[Seed], Speech]:
    """Everything that can be wrong is found here, before any paid call. The quickest checks come first."""
    settings = bench.settings
    check_target(settings)
    opened = open_card(card)
    named = [sources] if isinstance(sources, str | Path) else list(sources)
    speech = Speech(bench, thorough=True)
    seeds = speech.load_seeds(named) if named else starter_seeds()
    check_folder(settings, out, "audit", card=opened.card, seeds=seeds)
    for role in ("target", "baseline"):
        if model := getattr(settings, role):
            bench.chat(role, model)
    for job in (settings.claims, settings.seeds, settings.mutation):
        bench.assistant(job.assistant)
    speech.prepare()
    bench.models.prepare(settings.models.embed)
    if not named:
        bench.caveat(STARTER_NOTE)
    return opened, seeds, speech
