"""A local model under test answers on the engine's workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from cardproof.core.records.calls import Call
from cardproof.core.settings.roles import RoleSettings
from cardproof.pipeline.engine import Engine, Stage, batched
from cardproof.pipeline.workbench import Workbench
from cardproof.providers.backend import Answer, Setup
from cardproof.providers.local import Local


def answered_ahead(engine: Engine, backend: Local, calls: Iterable[Call]) -> Iterator[list[Call]]:
    """The calls in groups, each once the backend holds its answers.

    Sending a group then counts it against the budget and stores it, like any other calls. The groups are those that
    the backend would form by itself, so the samples are the same.
    """
    waiting: deque[list[Call]] = deque()

    def groups() -> Iterator[list[Call]]:
        for group in batched(calls, backend.concurrency):
            waiting.append(group)
            yield group

    for answers in engine.map(Stage(backend.answer_all, partial(_answering, backend.role, backend.settings)), groups()):
        group = waiting.popleft()
        backend.ahead = {call.id: answer for call, answer in zip(group, answers, strict=True)}
        yield group


def _answering(role: str, model: RoleSettings, bench: Workbench) -> Callable[[Sequence[Call]], list[Answer]]:
    setup = Setup(role=role, settings=model, models=bench.models, random_seed=bench.settings.random_seed)
    return Local(setup).answer_all
