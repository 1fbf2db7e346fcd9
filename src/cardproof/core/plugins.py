"""Finds operators, judges, oracles, providers and benchmark loaders, the built-in ones too.

An entry point in the group `cardproof.plugins` is named `KIND.anything`, and points at a mapping from names to
plugins of that kind. Only the kind that is asked for gets imported.
"""

import os
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal

from cardproof.core.errors import InputError

Kind = Literal["benchmark", "judge", "operator", "oracle", "provider"]


@cache
def installed(kind: Kind) -> dict[str, Any]:
    found: dict[str, Any] = {}
    points = [point for point in entry_points(group="cardproof.plugins") if point.name.startswith(f"{kind}.")]
    for point in sorted(points, key=lambda point: (not _is_builtin(point.module), point.name)):
        if os.environ.get("CARDPROOF_NO_PLUGINS") and not _is_builtin(point.module):
            continue
        off_switch = "Uninstall it, or set CARDPROOF_NO_PLUGINS=1."
        try:
            plugins = dict(point.load())
        except Exception as error:
            raise InputError(f"The plugin {point.value} did not load: {error}. {off_switch}") from error
        # A plugin that replaced a built-in unnoticed would change verdicts unnoticed.
        if taken := sorted(found.keys() & plugins.keys()):
            raise InputError(f"The plugin {point.value} reuses the {kind} name '{taken[0]}'. {off_switch}")
        found |= plugins
    return found


def named(kind: Kind, name: str) -> Any:
    plugins = installed(kind)
    if name not in plugins:
        raise InputError(f"Unknown {kind} '{name}'. Use one of: {', '.join(sorted(plugins))}.")
    return plugins[name]


def _is_builtin(module: str) -> bool:
    return module.startswith("cardproof.")
