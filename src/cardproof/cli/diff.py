"""`cardproof diff`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import cardproof
from cardproof.cli import options, terminal
from cardproof.core.text import counted, shorten

if TYPE_CHECKING:
    from cardproof.stages.verdicts.changes import ClaimChange

SIGNIFICANT = 0.05


def diff(
    first: Annotated[Path, Argument(metavar="DIR_A", help="The earlier audit, or the first model's.")],
    second: Annotated[Path, Argument(metavar="DIR_B", help="The audit to hold against it.")],
    as_json: options.Json = False,
) -> None:
    """Compare two audits claim by claim, or two scans."""
    from cardproof.pipeline.diff import holds_a_scan

    if holds_a_scan(first):
        from cardproof.cli.scan import show_comparison

        show_comparison(cardproof.compare_scans(first, second), as_json=as_json)
        return
    rows = cardproof.diff(first, second)
    if as_json:
        terminal.json_lines(rows)
        return
    shown = [row for row in rows if row.change != "same" or row.verdict_changed or row.p_adjusted is not None]
    shown.sort(key=lambda row: (not row.verdict_changed, row.change == "same"))
    if shown:
        terminal.table(
            ("Change", "Claim", "A", "B", "Seeds that fail in only one"),
            [(row.change, _claim(row), row.verdict_a, row.verdict_b, _paired(row)) for row in shown],
        )
    counts = Counter(row.change for row in rows)
    kinds = ", ".join(f"{counts[kind]} {kind}" for kind in ("added", "dropped", "reworded", "same"))
    terminal.say(f"\nClaims: {kinds}. {counted(sum(row.verdict_changed for row in rows), 'verdict')} changed.")


def _claim(row: "ClaimChange") -> str:
    if row.change == "reworded":
        return f"A: {shorten(row.text_a or '', 100)}\nB: {shorten(row.text_b or '', 100)}"
    return shorten(row.text_b or row.text_a or "", 100)


def _paired(row: "ClaimChange") -> str:
    tests = {"unchanged": row.unchanged_seeds, "any wording": row.any_wording}
    lines = [
        f"{name}: A {test.only_first_failed}, B {test.only_second_failed} of {test.pairs}"
        for name, test in tests.items()
        if test
    ]
    if row.p_adjusted is not None:
        verdict = "a real difference" if row.p_adjusted <= SIGNIFICANT else "could be chance"
        lines.append(f"p = {row.p_adjusted:.2g}, {verdict}")
    return "\n".join(lines)
