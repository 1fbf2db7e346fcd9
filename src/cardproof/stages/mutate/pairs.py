"""Reads a file of seeds and their rewordings, for the gate."""

from pathlib import Path

from cardproof.core.errors import InputError
from cardproof.core.tables import read_rows


def read_pairs(path: str | Path) -> list[tuple[str | int, tuple[str, str]]]:
    """Each row's id (as the file has it, or else its position) with its seed and mutant."""
    pairs: list[tuple[str | int, tuple[str, str]]] = []
    for number, row in enumerate(read_rows(path, expect=["id", "seed", "mutant"]), 1):
        # An empty mutant is a rewording that failed, which the gate rejects.
        for column, present in (("seed", row.text("seed")), ("mutant", "mutant" in row.values)):
            if not present or isinstance(row.values[column], dict | list):
                raise InputError(f"{path}, line {row.line}: no text in '{column}'. Give each row a seed and a mutant.")
        identifier = row.values["id"] if type(row.values.get("id")) is int else row.text("id") or str(number)
        pairs.append((identifier, (row.text("seed"), row.text("mutant"))))
    if not pairs:
        raise InputError(f"{path} has no pairs. Give it rows with an id, a seed and a mutant.")
    return pairs
