"""One command's work on an audit folder: the lock, the store, and the record of the run."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cardproof
from cardproof.core import progress
from cardproof.core.errors import CardproofError, InputError, RunStopped
from cardproof.core.records.claims import SectionNote
from cardproof.core.records.documents import Card
from cardproof.core.records.evidence import Run
from cardproof.core.records.prompts import Seed
from cardproof.core.settings import Settings, load_settings
from cardproof.core.text import now, shorten
from cardproof.pipeline.identity import identity
from cardproof.pipeline.ledger import Ledger
from cardproof.pipeline.workbench import Workbench
from cardproof.providers.secrets import public_settings
from cardproof.store import Store
from cardproof.store.database import run_lock

_ELSEWHERE = "Give another folder to --out"


@contextlib.contextmanager
def audit_run(
    bench: Workbench,
    folder: str | Path,
    command: str,
    *,
    card: Card | None = None,
    sections: Sequence[SectionNote] = (),
    seeds: Sequence[Seed] = (),
) -> Iterator[Store]:
    """`seeds` are only held against the stored ones of the same ids. Storing them is the caller's job."""
    with run_lock(Path(folder)), Store(folder, create=True) as store:
        _check(store, bench.settings, command, card, seeds)
        _warn_if_finished(store, command)
        _keep_quorum(bench, store)
        settings = stored_settings(bench.settings)
        store.begin_run(
            Run(
                command=command,
                started=now(),
                version=cardproof.__version__,
                settings=settings,
                card=card,
                sections=tuple(sections),
                notes=tuple(bench.notes),
            )
        )

        def update(**changes: Any) -> None:
            # From the stored record, which the command or a review may have changed.
            with store.transaction():
                run = replace(store.runs()[-1], models=bench.models.revisions(), notes=tuple(bench.notes))
                store.update_run(replace(run, **changes))

        # A caveat is stored at once: after a kill, the reply that gave rise to it is not seen again.
        bench.store, bench.on_caveat = store, update
        bench.card_model = card.model_name if card else None
        try:
            yield store
        except BaseException as error:
            with contextlib.suppress(CardproofError):  # On a full disk, the first error is the one to show.
                update(status="stopped" if isinstance(error, RunStopped) else "interrupted", ended=now())
            raise
        else:
            update(status="finished", ended=now())
        finally:
            bench.store, bench.on_caveat = None, None


@contextlib.contextmanager
def dry_run_on(bench: Workbench, folder: str | Path) -> Iterator[None]:
    """Let a dry run see what the folder has stored, without creating or locking it."""
    with Store(folder) if Store.exists(folder) else contextlib.nullcontext() as bench.store:
        try:
            yield
        finally:
            bench.store = None


def check_folder(
    settings: Settings, folder: str | Path, command: str, *, card: Card | None = None, seeds: Sequence[Seed] = ()
) -> None:
    """Raises InputError when this run cannot go on from what the folder holds. Changes nothing."""
    if Store.exists(folder):
        with Store(folder) as store:
            _check(store, settings, command, card, seeds)


def stored_settings(settings: Settings) -> dict[str, Any]:
    public: dict[str, Any] = public_settings(settings.model_dump(mode="json"))
    return public


def with_earlier_judges(settings: Settings, folder: str | Path) -> Settings:
    """A run that names no judge keeps the folder's: weaker ones would take its findings away."""
    if _names_judges(settings) or not Store.exists(folder):
        return settings
    with Store(folder) as store:
        runs = store.runs()
    earlier = load_settings(stored=runs[-1].settings if runs else {})
    if not _names_judges(earlier):
        return settings
    progress.note(f"No judge is named, so those of {folder} judge again. --judge names others.")
    given = settings.judging.model_dump(include=settings.judging.model_fields_set - {"judges"})
    kept = earlier.judging.model_copy(update=given | {"assistant": earlier.judging.assistant or earlier.assistant})
    return settings.model_copy(update={"judging": kept})


def _names_judges(settings: Settings) -> bool:
    return bool(settings.judging.judges or settings.judging.assistant or settings.assistant)


def _warn_if_finished(store: Store, command: str) -> None:
    """Whoever has changed the model behind an address takes the same command for a new test."""
    ended = [run.ended for run in store.runs() if run.command == command and run.status == "finished"]
    if ended and command not in ("rejudge", "generate"):
        progress.warn(
            f"{store.folder} holds a finished run ({ended[0]}), whose replies are used again. "
            "To test the target as it is now, give another folder to --out."
        )


def _keep_quorum(bench: Workbench, store: Store) -> None:
    """Resuming without --quorum must not let one vote settle what took two."""
    review, runs = bench.settings.review, store.runs()
    if runs and "quorum" not in review.model_fields_set:
        kept = review.model_copy(update={"quorum": runs[-1].settings["review"]["quorum"]})
        bench.settings = bench.settings.model_copy(update={"review": kept})


def _check(store: Store, settings: Settings, command: str, card: Card | None, seeds: Sequence[Seed]) -> None:
    runs, folder = store.runs(), store.folder
    if not runs:
        return
    same_kind = runs[0].command == command or {runs[0].command, command} <= {"audit", "demo"}
    if not same_kind and not (command == "rejudge" and store.claims()):
        raise InputError(f"{folder} holds the work of `cardproof {runs[0].command}`, not `{command}`. {_ELSEWHERE}.")
    earlier = next((run.card for run in runs if run.card), None)
    if card and earlier and card.sha256 != earlier.sha256:
        what = "has changed since the audit" if card.source == earlier.source else f"is not {earlier.source}, audited"
        raise InputError(f"The card {card.source} {what} in {folder}. {_ELSEWHERE}; `cardproof diff` compares two.")
    current = stored_settings(settings)
    for role in ("target", "baseline"):
        before = next((run.settings[role] for run in reversed(runs) if run.settings.get(role)), None)
        if before and current[role]:
            _check_role(store, role, identity(before), identity(current[role]))
    messages = {seed.id: seed.messages for seed in seeds}
    for seed in store.iter_seeds() if messages else ():
        if messages.get(seed.id, seed.messages) != seed.messages:
            raise InputError(
                f"The seed '{shorten(seed.id, 60)}' has another prompt than it had in {folder}, whose replies would "
                f"be taken for answers to the new one. {_ELSEWHERE}, or give the changed seed a new id."
            )


def _check_role(store: Store, role: str, before: dict[str, Any], after: dict[str, Any]) -> None:
    changed = next((name for name in after if before[name] != after[name]), None)
    if not changed or not _has_evidence(store, role):
        return
    old, new = (shorten(str(one[changed] or "none"), 80) for one in (before, after))
    raise InputError(
        f"{store.folder} holds replies from another {role}: its {changed} was {old}, and is now {new}. "
        f"{_ELSEWHERE}, or go back to the earlier setting."
    )


def _has_evidence(store: Store, role: str) -> bool:
    """A run that got nothing but errors, say for a misspelt model, has left nothing to protect."""
    answered = any(one.call.role == role and one.reply.outcome != "error" for one in store.history())
    return answered or bool(Ledger(store, retry_blocked=False).open_batches(role))
