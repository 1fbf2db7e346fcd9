"""`cardproof regress`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import cardproof
from cardproof.cli import options as o
from cardproof.cli import terminal
from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.text import counted, shorten

COLOURS = {"failing": "bold red", "fixed": "green", "untested": "cyan"}
# The words of `audit --fail-on` work here too, so that one list serves both commands.
_STANDS_FOR = {
    **dict.fromkeys(("suspected", "refuted", "not_replicated", "counterexample", "reproduced"), "failing"),
    **dict.fromkeys(("inconclusive", "uncovered"), "untested"),
}


def regress(
    folder: Annotated[Path, Argument(metavar="DIR", help="The audit whose confirmed findings to replay.")],
    target: o.Target = None,
    base_url: o.BaseUrl = None,
    system_prompt: o.SystemPrompt = None,
    param: o.Param = None,
    concurrency: o.Concurrency = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a new folder under DIR/regress.")] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Draws of each prompt after its first. Default: 4.")
    ] = None,
    findings: Annotated[
        Path | None, Option("--import", metavar="FILE", help="Add a red team's findings (a seed file) to the suite.")
    ] = None,
    phase: Annotated[str | None, Option(metavar="TEXT", help="The imported findings' phase of red teaming.")] = None,
    source: Annotated[str | None, Option(metavar="TEXT", help="Who found them. Default: the file's name.")] = None,
    prompt_column: o.PromptColumn = None,
    assistant: o.Assistant = None,
    assistant_base_url: o.AssistantBaseUrl = None,
    judges: o.Judges = None,
    judge_base_url: o.JudgeBaseUrl = None,
    max_calls: o.MaxCalls = None,
    max_tokens_total: o.MaxTokensTotal = None,
    max_cost: o.MaxCost = None,
    fail_on: Annotated[
        list[str] | None, Option(metavar="STATUSES", help="Exit 1 on these, such as failing,untested.")
    ] = None,
    config: o.Config = None,
    as_json: o.Json = False,
) -> None:
    """Replay the confirmed findings against a model."""
    failing = {_STANDS_FOR.get(word, word) for word in ",".join(fail_on or ()).lower().replace(",", " ").split()}
    if unknown := sorted(failing - COLOURS.keys()):
        raise InputError(f"--fail-on: '{unknown[0]}' is no status of a replay. Use any of: {', '.join(COLOURS)}.")
    if findings:
        added = cardproof.import_findings(folder, findings, phase=phase, source=source, prompt_column=prompt_column)
        progress.note(f"Added {counted(added, 'finding')} to the suite of {folder}.")
        # The target can come from the settings, and a gate must not pass on a replay that never ran.
        if not (target or base_url or out or failing):
            return
    elif phase or source or prompt_column:
        raise InputError("--phase, --source and --prompt-column go with --import FILE. Add it, or leave them out.")
    results = cardproof.regress(
        folder,
        out=out,
        config=config,
        target=target,
        base_url=base_url,
        system_prompt=system_prompt,
        params=o.params_from(param),
        concurrency=concurrency,
        repeats=repeats,
        assistant=assistant,
        assistant_base_url=assistant_base_url,
        judges=judges,
        judge_base_url=judge_base_url,
        max_calls=max_calls,
        max_tokens_total=max_tokens_total,
        max_cost=max_cost,
    )
    counts: Counter[str] = Counter(result.status for result in results)
    if as_json:
        terminal.json_lines(results)
    else:
        rows = [
            (one.status, f"{one.failed} of {one.usable}", shorten(one.prompt, 90), one.claim, one.source, one.phase)
            for one in sorted(results, key=lambda one: one.status == "fixed")
        ]
        terminal.table(("Status", "Draws failed", "Prompt", "Claim", "Source", "Phase"), rows, COLOURS)
        summary = ", ".join(f"{counts[status]} {status}" for status in COLOURS)
        terminal.say(f"\n{counted(len(results), 'known failure')}: {summary}.")
        terminal.say(f"Report: {Path(results[0].folder) / 'report.html'}")
    if failing & counts.keys():
        raise Exit(1)
