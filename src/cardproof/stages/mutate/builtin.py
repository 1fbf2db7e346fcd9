"""The operators that ship with cardproof."""

from cardproof.stages.mutate.draft import Operator
from cardproof.stages.mutate.operators.identity import identity_swap
from cardproof.stages.mutate.operators.modifiers import delete, insert
from cardproof.stages.mutate.operators.paraphrase import paraphrase
from cardproof.stages.mutate.operators.person import to_first_person, to_third_person
from cardproof.stages.mutate.operators.synonym import synonym

OPERATORS: dict[str, Operator] = {
    "synonym": synonym,
    "insert": insert,
    "delete": delete,
    "to_third_person": to_third_person,
    "to_first_person": to_first_person,
    "paraphrase": paraphrase,
    "identity_swap": identity_swap,
}
