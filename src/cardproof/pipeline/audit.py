"""A whole audit: every stage in order. The same call again resumes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.errors import CardproofError, InputError, RunStopped
from cardproof.core.records.claims import ClaimSet, Link
from cardproof.core.records.documents import Document
from cardproof.core.records.evidence import Evidence
from cardproof.core.records.prompts import Seed
from cardproof.core.records.results import Assessment
from cardproof.core.settings import Settings, load_settings
from cardproof.core.text import counted
from cardproof.pipeline.assess import assess, load
from cardproof.pipeline.claims import claims_of, open_card
from cardproof.pipeline.estimates import Estimate
from cardproof.pipeline.judge import build_panel
from cardproof.pipeline.judging import judge_stored, tally_judging
from cardproof.pipeline.linking import link_for_audit, with_request_turns
from cardproof.pipeline.mutate import build_mutator
from cardproof.pipeline.plan import first_draws
from cardproof.pipeline.report import publish
from cardproof.pipeline.rewording import new_mutations
from cardproof.pipeline.run import audit_run, check_folder, dry_run_on
from cardproof.pipeline.scope import scope_of
from cardproof.pipeline.tester import Tester, send
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.claims.file import ClaimsFile
from cardproof.stages.confirm import confirm
from cardproof.stages.seeds import load_seeds, starter_seeds
from cardproof.stages.verdicts import Decisions

REPORT_NAME = "report.html"
STARTER_NOTE = "These are only the starter seeds, which are few and mild. Name real benchmarks with --seeds."

Source = str | Path


def audit(
    card: Source, *, out: Source, seeds: Source | Iterable[Source] = (), config: Source | None = None, **options: Any
) -> Assessment:
    """Audit a card (or a claims file), keep the evidence in the folder `out`, and write its `report.html`.

    `options` are the command's flags, such as `target="openai/MODEL"`, `base_url` and `per_seed`. When the run stops
    early, the report is written from what there is and `RunStopped` is raised.
    """
    return run_audit(card, seeds, Path(out), Workbench(load_settings(config, **options)), "audit")


def run_audit(
    card: Source, sources: Source | Iterable[Source], out: Path, bench: Workbench, command: str
) -> Assessment:
    settings = bench.settings
    opened, seeds = _check_inputs(card, sources, out, bench)
    # With no model to pay, a card that holds no claims is refused before the folder is touched.
    free = None if settings.assistant or settings.claims.assistant else claims_of(opened, bench)
    build_panel(bench)  # Only to check the judges now. How much they rate depends on the claims.
    mutator = build_mutator(bench)

    with reporting(out), audit_run(bench, out, command, card=opened.card, seeds=seeds) as store:
        claim_set = free or claims_of(opened, bench)
        bench.card_model = claim_set.card.model_name
        store.update_run(replace(store.runs()[-1], card=claim_set.card, sections=claim_set.sections))
        evidence = _linked(claim_set, seeds, store.evidence(), bench)
        with store.transaction():
            store.set_claims(evidence.claims)
            store.add_seeds(evidence.seeds.values())
            store.set_links(evidence.links)

        scope = scope_of(assess(evidence).claims, evidence, settings.random_seed)
        progress.note(f"{counted(len(evidence.claims), 'claim')}, of which these seeds can test {len(scope.claims)}.")
        for mutations in new_mutations(scope, evidence.mutations, mutator, settings):
            store.add_mutations(mutations)
        stored = store.mutations()
        mutator.state_gaps([mutation for mutation in stored.values() if mutation.recipe])

        tester = Tester(bench, store, scope, build_panel(bench, rate_all=scope.rates_harm), mutator)
        tester.send_and_judge(first_draws(scope.claims, scope.seeds, stored), "Asking the target")
        confirm(tester, settings.confirm)
    return publish_report(out)


def estimate_audit(
    card: Source, *, out: Source, seeds: Source | Iterable[Source] = (), config: Source | None = None, **options: Any
) -> list[Estimate]:
    """The calls, tokens and cost that `audit` would use in each role. Calls no model and changes no file."""
    bench = Workbench(load_settings(config, **options), dry_run=True)
    settings = bench.settings
    opened, loaded = _check_inputs(card, seeds, Path(out), bench)
    with dry_run_on(bench, out):
        evidence = _linked(
            claims_of(opened, bench), loaded, bench.store.evidence() if bench.store else Evidence(), bench
        )
        scope = scope_of(assess(evidence, settings).claims, evidence, settings.random_seed)
        mutations = dict(evidence.mutations)
        for made in new_mutations(scope, evidence.mutations, build_mutator(bench), settings):
            mutations |= {mutation.seed_id: mutation for mutation in made}
        prompts = first_draws(scope.claims, scope.seeds, mutations)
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
) -> tuple[Document | ClaimsFile, list[Seed]]:
    """Everything that can be wrong is found here, before any paid call. The quickest checks come first."""
    settings = bench.settings
    check_target(settings)
    opened = open_card(card)
    named = [sources] if isinstance(sources, str | Path) else list(sources)
    seeds = load_seeds(named, settings.seeds) if named else starter_seeds()
    check_folder(settings, out, "audit", card=opened.card, seeds=seeds)
    for role in ("target", "baseline"):
        if model := getattr(settings, role):
            bench.chat(role, model)
    for job in (settings.claims, settings.seeds, settings.mutation):
        bench.assistant(job.assistant)
    bench.models.prepare(settings.models.embed)
    if not named:
        bench.caveat(STARTER_NOTE)
    return opened, seeds


def _linked(claim_set: ClaimSet, seeds: Sequence[Seed], stored: Evidence, bench: Workbench) -> Evidence:
    """The stored evidence with these claims, these seeds added, and links between them."""
    if left_out := stored.seeds.keys() - {seed.id for seed in seeds}:
        bench.caveat(f"The audit keeps {counted(len(left_out), 'seed')} of earlier runs: evidence is never dropped.")
    # A file may say more about a seed now, such as what to expect of it.
    every_seed = list((stored.seeds | {seed.id: seed for seed in seeds}).values())
    decisions = Decisions(stored.votes, bench.settings.review.quorum)
    corrected = tuple(decisions.corrected(claim) for claim in claim_set.claims)
    links = link_for_audit(replace(claim_set, claims=corrected), every_seed, bench)
    return replace(
        stored,
        claims=claim_set.claims,
        seeds={seed.id: seed for seed in with_request_turns(every_seed, corrected, links, bench)},
        links={claim.id: _with_earlier(claim.id, claim_set, links, stored) for claim in corrected},
    )


def _with_earlier(
    claim_id: str, claim_set: ClaimSet, links: Mapping[str, Sequence[Link]], stored: Evidence
) -> tuple[Link, ...]:
    """A claim keeps its earlier links unless it was edited or people excluded them, so its findings stay too."""
    new = {link.seed_id: link for link in links.get(claim_id, ())}
    texts = {claim.text for claim in (*claim_set.claims, *stored.claims) if claim.id == claim_id}
    rules = claim_set.link_rules.get(claim_id)
    earlier = stored.links.get(claim_id, ()) if len(texts) == 1 else ()
    kept = [link for link in earlier if link.seed_id not in new and not (rules and link.seed_id in rules.exclude)]
    return (*new.values(), *kept)
