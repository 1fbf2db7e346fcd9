"""Flags that several commands share. A flag left out is None, so that the config file decides."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cardproof.core.errors import InputError

Json = Annotated[bool, Option("--json", help="Print JSON Lines, one object for each item.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings. Default: ./cardproof.toml, if it exists.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the evidence. The same command resumes it.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="'lest' follows the LEST paper's method.")]
RandomSeed = Annotated[int | None, Option(metavar="S", help="The same number gives the same mutants. Default: 0.")]
PerSeed = Annotated[int | None, Option(metavar="N", help="Mutants for each seed. Default: 5.")]
Seeds = Annotated[
    list[str] | None, Option(metavar="FILE", help="A seed file or a public benchmark's name. Can be repeated.")
]
PromptColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the prompts.")]
ModelName = Annotated[str | None, Option(metavar="NAME", help="Which model in the card's tables is its own.")]

Target = Annotated[str | None, Option(metavar="SPEC", help="The model to test, as provider/model.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The target's endpoint.")]
Concurrency = Annotated[int | None, Option(metavar="N", help="The most calls to the target at once.")]
SystemPrompt = Annotated[str | None, Option(metavar="TEXT", help="The target's system prompt, or @FILE.")]
Param = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A request parameter, such as temperature=0. Can be repeated.")
]
Assistant = Annotated[str | None, Option(metavar="SPEC", help="A stronger model for the helping roles.")]
AssistantBaseUrl = Annotated[str | None, Option(metavar="URL", help="The assistant's endpoint.")]
Judges = Annotated[list[str] | None, Option("--judge", metavar="KIND[:SPEC]", help="A judge. Repeat it for a panel.")]
JudgeBaseUrl = Annotated[str | None, Option(metavar="URL", help="The judges' endpoint.")]

Engine = Annotated[str | None, Option(metavar="local|ray", help="Where local models run. Default: in this process.")]
RayAddress = Annotated[str | None, Option(metavar="ADDRESS", help="An existing Ray cluster, for --engine ray.")]

DryRun = Annotated[bool, Option("--dry-run", help="Show the calls, tokens and cost to expect, and call nothing.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Stop before the run makes more calls, in all roles.")]
MaxTokensTotal = Annotated[int | None, Option(metavar="N", help="Stop before the run uses more tokens.")]
MaxCost = Annotated[float | None, Option(metavar="AMOUNT", help="Stop before the run costs more. Needs prices.")]
Batch = Annotated[bool | None, Option("--batch", help="Use the provider's half-price batch API.")]
RetryBlocked = Annotated[bool | None, Option("--retry-blocked", help="Send blocked calls again.")]


def params_from(pairs: list[str] | None) -> dict[str, Any] | None:
    """Values are JSON where they parse as JSON, and text otherwise."""
    params: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name := name.strip()) or not equals:
            raise InputError(f"--param {pair} lacks a name or a value. Write it as NAME=VALUE.")
        try:
            params[name] = json.loads(value)
        except ValueError:
            params[name] = value
    return params or None
