"""Writing a claims file. The same claims always give the same bytes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from cardproof.core.codec import fields_of
from cardproof.core.files import write_text
from cardproof.core.text import encodable
from cardproof.stages.claims.file.entries import EDITABLE, VERSION, ClaimsFile, Entry

_HEADER = """\
# Claims for cardproof. Give this file to `cardproof audit` in place of the card.
# Change any field, delete a claim, or add one: its text is enough. Under links, list seed ids to add or to drop.
# Extracting to this file again keeps those edits, and your comments.
"""
_RETIRED = "# Claims that you edited and that the card no longer makes. They are not audited.\n"
_BOOKKEEPING = "# Written by cardproof, to tell your edits from its own work. Leave the rest of the file as it is.\n"
OWN_COMMENTS = frozenset((_HEADER + _RETIRED + _BOOKKEEPING).splitlines())
_ALWAYS = ("oracle", "needs")  # Shown even when empty, since these are what people most often set.
_WIDTH = 1_000_000  # No folding: one field is one line in a diff.


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # Only double quotes keep every line break and control character as it is.
    return dumper.represent_scalar("tag:yaml.org,2002:str", encodable(text), style=None if text.isprintable() else '"')


_Dumper.add_representer(str, _text)
_Dumper.add_representer(tuple, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True))


def write_claims_file(file: ClaimsFile, path: str | Path) -> None:
    write_text(path, _parts(file))


def _parts(file: ClaimsFile) -> Iterator[str]:
    yield _HEADER
    yield from (f"{comment}\n" for comment in file.comments)
    yield _yaml({"version": VERSION, "card": _filled(file.card)})
    yield "\nclaims:\n"
    yield "\n".join(_entry(entry, extracted=entry.id in file.origins) for entry in file.entries)
    if file.retired:
        yield f"\n{_RETIRED}retired:\n"
        yield "\n".join(_entry(entry, extracted=True) for entry in file.retired)
    yield f"\n{_BOOKKEEPING}sections:\n"
    yield from (f"- {_yaml(fields_of(note), flow=True)}" for note in file.sections)
    if file.origins:
        yield _yaml({"extracted": {key: _filled(origin) for key, origin in file.origins.items()}}, flow=None)


def _entry(entry: Entry, *, extracted: bool) -> str:
    """A claim that a person added keeps just the fields that they gave."""
    fields = {"id": entry.id} | {
        name: entry.values[name]
        for name in EDITABLE
        if name in entry.values and (not extracted or name in _ALWAYS or entry.values[name] not in (None, (), ""))
    }
    if entry.values.get("testable", True) or entry.links.include or entry.links.exclude:
        fields["links"] = fields_of(entry.links)
    if entry.why:
        fields["why"] = entry.why
    return "".join(f"{comment}\n" for comment in entry.comments) + _yaml([fields])


def _filled(record: Any) -> dict[str, Any]:
    return {name: value for name, value in fields_of(record).items() if value not in (None, "")}


def _yaml(data: Any, *, flow: bool | None = False) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH, default_flow_style=flow)
