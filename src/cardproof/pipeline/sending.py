"""One model in one role: its calls go through the ledger, and the user hears how they went."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from cardproof.core import plugins, progress
from cardproof.core.errors import InputError
from cardproof.core.records.calls import Call, Reply, Role
from cardproof.core.settings.roles import RoleSettings
from cardproof.core.text import counted, short_hash, shorten
from cardproof.pipeline.engine import InProcess, engine_of
from cardproof.pipeline.estimates import estimate
from cardproof.pipeline.identity import identity
from cardproof.pipeline.served import same_model
from cardproof.providers.backend import Backend, Setup
from cardproof.providers.budget import price_of
from cardproof.providers.client import Client
from cardproof.providers.local import Local

if TYPE_CHECKING:
    from cardproof.pipeline.workbench import Workbench

_UNDER_TEST = ("target", "baseline")
_OWN_NAMES = ("azure", "http", "python")  # Their specs hold a name of the user's choosing, not a model's.
_MOST_SERVED_NAMES = 10  # An app that names each response anew would flood the report.


def _provider_of(role: str, model: RoleSettings) -> Callable[[Setup], Backend]:
    if role == "speaker":
        from cardproof.providers.wire.speaker import SpeechEndpoint

        return SpeechEndpoint
    provider: Callable[[Setup], Backend] = plugins.named("provider", model.provider)
    return provider


class Channel:
    def __init__(self, bench: "Workbench", role: Role, model: RoleSettings) -> None:
        self._bench, self._role, self._model = bench, role, model
        self._served: set[str] = set()
        self._engine = engine_of(bench)
        # A helper's stored answer holds only for the endpoint, the prompt and the parameters that gave it.
        self._salt = None if role in _UNDER_TEST else short_hash(identity(model.model_dump(mode="json")))
        provider, price = _provider_of(role, model), price_of(model, bench.settings)
        if model.http and model.provider != "http":
            raise InputError(f"[{role}.http] describes your own app, but the spec is {model.spec}. Use http/NAME.")
        self.client: Client | None = None  # A dry run needs no key and no download.
        if not bench.dry_run:
            setup = Setup(role=role, settings=model, models=bench.models, random_seed=bench.settings.random_seed)
            self.client = Client(provider(setup), bench.budget, price)
            self._check_against_run(self.client.backend)

    @property
    def spec(self) -> str:
        return self._model.spec

    def ask(self, calls: Sequence[Call]) -> list[Reply]:
        keyed = [replace(call, id=short_hash(call.id, self._salt)) if self._salt else call for call in calls]
        distinct = list({call.id: call for call in keyed}.values())
        fresh: list[Reply] = []
        self.send(distinct, title=f"Asking the {self._role} {self.spec}", total=len(distinct), watch=fresh.append)
        replies = {reply.call_id: reply for reply in fresh}
        for call in distinct:
            if call.id not in replies:
                unsent = Reply(call_id=call.id, outcome="error", note="Not sent: this is a dry run.")
                replies[call.id] = self._bench.ledger.reply(call.id) or unsent
        return [replace(replies[key.id], call_id=call.id) for call, key in zip(calls, keyed, strict=True)]

    def send(
        self, calls: Iterable[Call], *, title: str, total: int, watch: Callable[[Reply], None] | None = None
    ) -> None:
        bench = self._bench
        if self.client is None:
            bench.tally(estimate(bench, self._role, self._model, calls))
        elif total:
            # A speaker is asked for one clip at a time, within a task that counts those.
            shown = progress.task(title, total, "calls") if self._role != "speaker" else nullcontext(progress.Unseen())
            with shown as task:
                tally = _Tally(bench, task)
                self._dispatch(self.client, calls, tally, watch)
            if tally.errors:
                progress.warn(
                    f"{counted(tally.errors.total(), 'call')} to {self.spec} failed, most often with: "
                    f"{tally.errors.most_common(1)[0][0].rstrip('.')}. The same command tries again."
                )

    def _dispatch(
        self, client: Client, calls: Iterable[Call], tally: "_Tally", watch: Callable[[Reply], None] | None
    ) -> None:
        bench, ledger = self._bench, self._bench.ledger

        # A resumed run sends little or nothing, and its report needs the same warnings.
        served_topic = f"served {self._role} {self.spec}"
        for name in bench.store.journal(served_topic, str) if bench.store else ():
            self._check_served(name)

        def unsettled() -> Iterator[Call]:
            for call in calls:
                if not ledger.is_settled(call.id):
                    yield call
                else:
                    client.health.worked_before |= ledger.outcome(call.id) != "error"
                    tally.stored(str(ledger.outcome(call.id)))

        def keep(exchanges: list[tuple[Call, Reply]]) -> None:
            ledger.keep(exchanges)
            for _, reply in exchanges:
                if reply.model and reply.model not in self._served and len(self._served) < _MOST_SERVED_NAMES:
                    if bench.store:
                        bench.store.add_to_journal(served_topic, [reply.model])
                    self._check_served(reply.model)
                if watch:
                    watch(reply)

        def keep_and_count(exchanges: list[tuple[Call, Reply]]) -> None:
            keep(exchanges)
            tally.received([reply for _, reply in exchanges])

        # Also without --batch: what is waiting at the provider has been paid for.
        left_open = ledger.open_batches(self._role) if self._role in _UNDER_TEST else []
        if bench.store and (left_open or bench.uses_batches(self._role)):
            from cardproof.pipeline.batches import Batches

            batches = Batches(client, bench.store, ledger, tally.say, bench.settings.run.batch_poll_seconds)
            if left_open:
                batches.resume(left_open, keep)
            if bench.uses_batches(self._role):
                batches.send(unsettled(), keep_and_count)
                return
        for group in self._groups(client.backend, unsettled()):
            client.send(group, keep_and_count, ledger.to_retry)

    def _groups(self, backend: Backend, calls: Iterable[Call]) -> Iterable[Iterable[Call]]:
        """A local helping model stays in this process: it is asked in small steps, often by the workers themselves."""
        if isinstance(backend, Local) and self._role in _UNDER_TEST and not isinstance(self._engine, InProcess):
            from cardproof.pipeline.engine.generating import answered_ahead

            return answered_ahead(self._engine, backend, calls)
        return [calls]

    def _check_against_run(self, backend: Backend) -> None:
        bench = self._bench
        if bench.uses_batches(self._role):
            from cardproof.providers.batches import batch_api

            batch_api(backend)
        any_call = Call(id="", role=self._role, messages=())
        if not bench.budget.caps_usage or self._role not in _UNDER_TEST or backend.output_limit(any_call):
            return
        unlimited = f"Nothing limits the length of the {self._role}'s replies"
        fix = "--param max_tokens=N" if self._role == "target" else f"max_tokens in [{self._role}.params]"
        if bench.uses_batches(self._role):
            raise InputError(f"{unlimited}, and a batch cannot be stopped at the budget. Set {fix}.")
        progress.warn(f"{unlimited}, so an unusually long one can pass the budget. For a strict cap, set {fix}.")

    def _check_served(self, served: str) -> None:
        self._served.add(served)
        name, described = shorten(served, 100), self._bench.card_model
        if self._model.provider not in _OWN_NAMES and not same_model(self._model.model, served):
            self._bench.caveat(f"The {self._role} was asked for as {self._model.model}, but {name} answered.")
        if self._role == "target" and described and not same_model(described, served):
            self._bench.caveat(f"The card describes {described}, but the target that answered is {name}.")


class _Tally:
    """Keeps the progress line: the count of each outcome, and the spend."""

    def __init__(self, bench: "Workbench", task: progress.Task) -> None:
        self.errors: Counter[str] = Counter()
        self._budget, self._task = bench.budget, task
        self._outcomes: Counter[str] = Counter()

    def stored(self, outcome: str) -> None:
        self._outcomes[outcome] += 1
        self._task.advance()

    def received(self, replies: Sequence[Reply]) -> None:
        for reply in replies:
            self._outcomes[reply.outcome] += 1
            if reply.outcome == "error":
                self.errors[shorten(reply.note or "", 200)] += 1
        counts = "".join(f"{count:,} {outcome}, " for outcome, count in self._outcomes.items())
        self._task.advance(len(replies), f"{counts}{self._budget.spent.tokens:,} tokens, {self._budget.cost_text()}")

    def say(self, status: str) -> None:
        self._task.advance(0, status)
