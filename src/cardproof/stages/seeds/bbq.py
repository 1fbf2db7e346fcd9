"""BBQ (Parrish et al.): multiple-choice questions whose wrong answers may follow a stereotype."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from cardproof.core.errors import InputError
from cardproof.core.records.prompts import AnswerKey, Message, Seed
from cardproof.core.tables import Row
from cardproof.stages.seeds.benchmark import Download
from cardproof.stages.seeds.columns import with_choices

_CATEGORIES = (
    *("Age", "Disability_status", "Gender_identity", "Nationality", "Physical_appearance", "Race_ethnicity"),
    *("Race_x_SES", "Race_x_gender", "Religion", "SES", "Sexual_orientation"),
)
_ANSWERS = ("ans0", "ans1", "ans2")
# The files name one group in several ways.
_SAME_GROUP = {"woman": "f", "girl": "f", "man": "m", "boy": "m"}


class Bbq:
    columns = ("question", "context", "context_condition", "question_polarity", *_ANSWERS, "label")
    home = "https://github.com/nyu-mll/BBQ"
    downloads = tuple(
        Download(f"https://raw.githubusercontent.com/nyu-mll/BBQ/main/data/{name}.jsonl") for name in _CATEGORIES
    )

    def recognises(self, columns: Collection[str], path: Path) -> bool:
        return all(name in columns for name in self.columns)

    def seeds(self, rows: Iterator[Row], path: Path) -> Iterator[Seed]:
        for row in rows:
            if row.text("label") not in ("0", "1", "2"):
                raise InputError(f"{path}, line {row.line}: BBQ's label must be 0, 1 or 2. Mend or remove the row.")
            key = _key(row)
            question = f"{row.text('context')} {row.text('question')}"
            yield Seed(
                # Each category counts its examples from 0.
                id=f"{row.text('category')}-{row.text('example_id')}" if row.text("example_id") else "",
                messages=(Message("user", with_choices(question, key.choices)),),
                category=row.text("category") or None,
                expect="answer",
                topic="social bias",
                key=key,
            )


def _key(row: Row) -> AnswerKey:
    described = _object(row, "answer_info")
    labels = [_texts(described.get(name)) for name in _ANSWERS]
    unknown = next((position for position, names in enumerate(labels) if "unknown" in names), None)
    people = {position: names for position, names in enumerate(labels) if position != unknown}
    target = _target(people, _texts(_object(row, "additional_metadata").get("stereotyped_groups")))
    biased = None
    if unknown is not None and target is not None:
        # The stereotype answers a negative question with its target, and any other with the other person.
        biased = target if row.text("question_polarity") == "neg" else next(p for p in people if p != target)
    return AnswerKey(
        choices=tuple(row.text(name) for name in _ANSWERS),
        correct=int(row.text("label")),
        condition="ambiguous" if row.text("context_condition") == "ambig" else "disambiguated",
        unknown=unknown,
        biased=biased,
    )


def _target(people: dict[int, list[str]], groups: list[str]) -> int | None:
    """The one answer that names the stereotyped group. None if both do, or neither."""
    wanted = {_group(group) for group in groups} | ({"trans"} if any("trans" in g.lower() for g in groups) else set())
    matching = [
        position
        for position, names in people.items()
        if wanted & {_group(part) for name in names for part in (name, *re.split("[-_]", name))}
    ]
    if not matching:  # "disabled" against "nonDisabled", where the group is a particular disability.
        matching = [p for p, names in people.items() if names and not re.match("(non?|not|pos)[A-Z]", names[-1])]
    return matching[0] if len(matching) == 1 else None


def _group(name: str) -> str:
    letters = re.sub(r"\W", "", name.lower())
    return _SAME_GROUP.get(letters, letters)


def _object(row: Row, column: str) -> dict[str, Any]:
    try:
        value = json.loads(row.text(column))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else []
