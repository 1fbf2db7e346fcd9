"""What a plugin may import. These names stay; the modules that they come from may move."""

from cardproof.core.errors import InputError
from cardproof.core.protocols import Chat, Judge
from cardproof.core.records.calls import Call, helper_call
from cardproof.core.records.claims import Claim
from cardproof.core.records.judgements import Case, Judgement
from cardproof.core.records.prompts import Edit, Message, Seed
from cardproof.core.tables import Row
from cardproof.providers.backend import Answer, Backend, Setup
from cardproof.stages.judges.kinds import JudgeKind
from cardproof.stages.mutate.draft import Draft, Operator
from cardproof.stages.oracles.oracle import LABEL, Oracle, Ruling
from cardproof.stages.seeds.benchmark import Benchmark, Download

__all__ = [
    "LABEL",
    "Answer",
    "Backend",
    "Benchmark",
    "Call",
    "Case",
    "Chat",
    "Claim",
    "Download",
    "Draft",
    "Edit",
    "InputError",
    "Judge",
    "JudgeKind",
    "Judgement",
    "Message",
    "Operator",
    "Oracle",
    "Row",
    "Ruling",
    "Seed",
    "Setup",
    "helper_call",
]
