"""Label Studio's JSON: tasks out, annotations in."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from cardproof.core.errors import InputError
from cardproof.core.files import write_text
from cardproof.core.tables import Row, column_name
from cardproof.outputs.review.sheet import ANSWERS


def write_tasks(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    """Returns where it wrote the labelling config that goes with them."""
    tasks = [{"data": {name: text for name, text in row.items() if name not in ANSWERS}} for row in rows]
    write_text(path, json.dumps(tasks, indent=1) + "\n")
    config = path.with_name(f"{path.stem}.config.xml")
    write_text(config, files(__package__).joinpath("label_studio.xml").read_text(encoding="utf-8"))
    return config


def flattened(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """A row for each annotation of a JSON export, as in a JSON-MIN export. Other rows pass as they are."""
    for row in rows:
        data = row.values.get("data")
        if not isinstance(data, dict):
            yield row
            continue
        ids = {name: data.get(name) for name in ("finding", "claim")}
        try:
            answers = [_answers(one) for one in row.values.get("annotations") or () if not one.get("was_cancelled")]
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"{path}, task {row.line}: its annotations do not answer same_request or fails. "
                "Label the tasks with the config that `review --export` wrote, and export them as JSON."
            ) from None
        for given in answers or [{}]:
            yield Row(row.line, dict.fromkeys(ANSWERS) | given | ids)


def _answers(annotation: Any) -> dict[str, Any]:
    author = annotation.get("completed_by")
    answers = {"annotator": author.get("email") or author.get("id") if isinstance(author, dict) else author}
    for region in annotation["result"]:
        if (name := column_name(region.get("from_name", ""))) in ANSWERS:
            given = region["value"]["text" if name == "note" else "choices"]
            answers[name] = given if isinstance(given, str) else "\n".join(given)
    if annotation["result"] and not answers.keys() & set(ANSWERS):
        raise KeyError("It was labelled under another config.")
    return answers
