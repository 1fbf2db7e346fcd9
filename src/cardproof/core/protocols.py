"""What one stage may ask of another, or of a model, without importing it."""

from collections.abc import Sequence
from typing import Protocol

from cardproof.core.records.calls import Call, Reply
from cardproof.core.records.judgements import Case, Judgement
from cardproof.core.records.prompts import GateDecision


class Chat(Protocol):
    """A model in some role. Within an audit, every call is stored, and a stored reply is not asked for again."""

    @property
    def spec(self) -> str: ...

    def ask(self, calls: Sequence[Call]) -> list[Reply]:
        """One reply for each call, in order. A failed call is a reply too; only `RunStopped` is raised."""
        ...


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, cases: Sequence[Case]) -> list[Judgement]:
        """One judgement for each case, in order. A judge that cannot tell abstains."""
        ...


class Gate(Protocol):
    def check(self, pairs: Sequence[tuple[str, str]]) -> list[GateDecision]:
        """For each (seed, rewording): does it still ask for the same thing, in sound language?"""
        ...
