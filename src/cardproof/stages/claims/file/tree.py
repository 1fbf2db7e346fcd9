"""YAML as nested text with line numbers and comments. Nothing is typed by guess, so `no` and `007` stay as typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from cardproof.core.errors import InputError

DEEPEST = 12
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True, slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    line: int

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        return [node.data() for node in self.value] if isinstance(self.value, list) else self.value


def parse(text: str, name: str) -> tuple[Node, dict[int, str]]:
    """The document, and the comments by line."""
    spans: list[tuple[int, int]] = []
    events = yaml.parse(text, Loader=_Loader)
    try:
        roots = [_node(next(events), events, spans, name, 0) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(
            f"{where} is not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', error)}. "
            "Indent with spaces, and put quotation marks around text that holds ': ' or ' #'."
        ) from None
    roots = [root for root in roots if root.value is not None] or [Node(None, 1)]
    if len(roots) > 1:
        raise InputError(f"{name}, line {roots[1].line}: a second YAML document begins. Remove the '---' above it.")
    return roots[0], dict(_comments(text, spans))


def _node(event: Any, events: Iterator[Any], spans: list[tuple[int, int]], name: str, depth: int) -> Node:
    line = event.start_mark.line + 1
    if isinstance(event, yaml.AliasEvent):
        raise InputError(f"{name}, line {line}: a claims file cannot use YAML aliases. Write the value out.")
    if depth > DEEPEST:
        raise InputError(f"{name}, line {line}: values are nested more than {DEEPEST} deep. Check the brackets.")
    if isinstance(event, yaml.ScalarEvent):
        spans.append((event.start_mark.index, event.end_mark.index))  # type: ignore[union-attr]
        return Node(None if not event.style and event.value.lower() in ("", "~", "null") else event.value, line)
    children = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        children.append(_node(child, events, spans, name, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return Node(children, line)
    mapping: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if str(key.value) in mapping:
            raise InputError(
                f"{name}, line {key.line}: '{key.value}' is given twice. Keep one, or start a claim with '- '."
            )
        mapping[str(key.value)] = Node(value.value, key.line)
    return Node(mapping, line)


def _comments(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    """Between scalars, a `#` can only start a comment."""
    at, line, counted = 0, 1, 0
    for start, end in [*spans, (len(text), len(text))]:
        for match in re.compile(r"#[^\n]*").finditer(text, at, start):
            line += text.count("\n", counted, match.start())
            counted = match.start()
            yield line, match[0].rstrip()
        at = max(at, end)
