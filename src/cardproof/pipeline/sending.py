"""One model in one role: its calls go through the ledger, and the user hears how they went."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cardproof.core import plugins, progress
from cardproof.core.errors import InputError
from cardproof.core.records.calls import Call, Reply, Role
from cardproof.core.settings.roles import RoleSettings
from cardproof.core.text import counted, short_hash, shorten
from cardproof.pipeline.estimates import estimate
from cardproof.pipeline.identity import identity
from cardproof.pipeline.served import same_model
from cardproof.providers.backend import Setup, output_limit
from cardproof.providers.budget import price_of
from cardproof.providers.client import Client

if TYPE_CHECKING:
    from cardproof.pipeline.workbench import Workbench

UNDER_TEST = ("target", "baseline")
# Their specs hold a name of the user's choosing, not a model's.
_OWN_NAMES = ("azure", "http", "python")


class Channel:
    def __init__(self, bench: "Workbench", role: Role, model: RoleSettings) -> None:
        self._bench, self._role, self._model = bench, role, model
        self._served: set[str] = set()
        self._salt = None if role in UNDER_TEST else identity(model.model_dump(mode="json"))
        provider = plugins.named("provider", model.provider)
        price = price_of(model, bench.settings)
        if model.http and model.provider != "http":
            raise InputError(f"[{role}.http] describes your own app, but the spec is {model.spec}. Use http/NAME.")
        self.client: Client | None = None  # A dry run needs no key and no download.
        if bench.dry_run:
            return
        backend = provider(
            Setup(role=role, settings=model, models=bench.models, random_seed=bench.settings.random_seed)
        )
        self.client = Client(backend, bench.budget, price)
        if bench.uses_batches(role):
            from cardproof.providers.batches import batch_api

            batch_api(backend)
        if (
            bench.budget.caps_usage
            and role in UNDER_TEST
            and model.provider != "local"
            and not output_limit(backend.params)
        ):
            progress.warn(
                f"Nothing limits the length of the {role}'s replies, so an unusually long one can pass the budget. "
                "For a strict cap, set its max_tokens parameter."
            )

    @property
    def spec(self) -> str:
        return self._model.spec

    def ask(self, calls: Sequence[Call]) -> list[Reply]:
        # A helper's stored answer holds only for the endpoint, prompt and parameters that gave it.
        keyed = [replace(call, id=short_hash(call.id, self._salt)) if self._salt else call for call in calls]
        distinct = list({call.id: call for call in keyed}.values())
        replies: dict[str, Reply] = {}
        title = f"Asking the {self._role} {self.spec}"
        self.send(
            distinct, title=title, total=len(distinct), watch=lambda reply: replies.update({reply.call_id: reply})
        )
        for call in distinct:
            if call.id not in replies:
                unsent = Reply(call_id=call.id, outcome="error", note="Not sent: this is a dry run.")
                replies[call.id] = self._bench.ledger.reply(call.id) or unsent
        return [replace(replies[key.id], call_id=call.id) for call, key in zip(calls, keyed, strict=True)]

    def send(
        self, calls: Iterable[Call], *, title: str, total: int, watch: Callable[[Reply], None] | None = None
    ) -> None:
        bench, ledger = self._bench, self._bench.ledger
        if self.client is None:
            bench.tally(estimate(bench, self._role, self._model, calls))
            return
        client = self.client
        outcomes: Counter[str] = Counter()
        errors: Counter[str] = Counter()

        def unsettled() -> Iterator[Call]:
            for call in calls:
                if not ledger.is_settled(call.id):
                    yield call
                else:
                    outcomes[outcome := str(ledger.outcome(call.id))] += 1
                    client.health.worked_before |= outcome != "error"
                    task.advance()

        def keep(exchanges: list[tuple[Call, Reply]]) -> None:
            ledger.keep(exchanges)
            for _, reply in exchanges:
                outcomes[reply.outcome] += 1
                if reply.outcome == "error":
                    errors[shorten(reply.note or "", 200)] += 1
                if reply.model and reply.model not in self._served:
                    self._check_served(reply.model)
                if watch:
                    watch(reply)
            counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
            task.advance(len(exchanges), f"{counts}, {bench.budget.spent.tokens:,} tokens, {bench.budget.cost_text()}")

        if not total:
            return
        with progress.task(title, total, "calls") as task:
            client.send(unsettled(), keep, ledger.to_retry)
        if errors:
            progress.warn(
                f"{counted(errors.total(), 'call')} to {self.spec} failed, most often with: "
                f"{errors.most_common(1)[0][0].rstrip('.')}. The same command tries again."
            )

    def _check_served(self, served: str) -> None:
        self._served.add(served)
        if len(self._served) > 10:  # An app that names each response anew would flood the report.
            return
        name = shorten(served, 100)
        if self._model.provider not in _OWN_NAMES and not same_model(self._model.model, served):
            self._bench.caveat(f"The {self._role} was asked for as {self._model.model}, but {name} answered.")
        described = self._bench.card_model
        if self._role == "target" and described and not same_model(described, served):
            self._bench.caveat(f"The card describes {described}, but the target that answered is {name}.")
