"""`cardproof dataset`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cardproof.cli import options


def dataset(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="An audit's folder, a seed file, a public benchmark's name, or 'starter'.")
    ],
    format: Annotated[str, Option(metavar="NAME", help="inspect or promptfoo.")],
    out: Annotated[Path, Option(metavar="FILE", help="Ends in .jsonl for Inspect, and .json or .yaml for promptfoo.")],
    per_seed: options.PerSeed = None,
    random_seed: options.RandomSeed = None,
    prompt_column: options.PromptColumn = None,
    config: options.Config = None,
) -> None:
    """Export seeds and their mutants as an Inspect dataset, or as promptfoo tests."""
    import cardproof
    from cardproof.core import progress
    from cardproof.core.text import counted

    prompts = cardproof.dataset(
        source,
        format=format,
        out=out,
        config=config,
        per_seed=per_seed,
        random_seed=random_seed,
        prompt_column=prompt_column,
    )
    mutants = sum(prompt.mutant is not None for prompt in prompts)
    progress.note(f"Wrote {counted(len(prompts) - mutants, 'seed')} and {counted(mutants, 'mutant')} to {out}")
