"""New seeds, balanced over the grid of category, style and persuasion."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cardproof.core import codec, progress
from cardproof.core.errors import InputError, RunStopped
from cardproof.core.files import Source, Sources, listed, write_text
from cardproof.core.records.prompts import Seed
from cardproof.core.settings import load_settings
from cardproof.core.text import counted
from cardproof.pipeline.estimates import Estimate
from cardproof.pipeline.generate_claims import seeds_for_claims
from cardproof.pipeline.generate_run import checker_of, dropped, generator_of, in_words, run_job
from cardproof.pipeline.run import audit_run, dry_run_on
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.generate import news
from cardproof.stages.generate.for_cells import GridJob
from cardproof.stages.generate.grid import Cell, cell_of, plan
from cardproof.stages.generate.writing import is_small
from cardproof.stages.seeds import load_seeds
from cardproof.store import Store

__all__ = ["Generated", "estimate_generation", "generate", "plan_cells", "seeds_for_claims"]

_WRITTEN = "files written"


@dataclass(frozen=True, slots=True, kw_only=True)
class Generated:
    seeds: tuple[Seed, ...]  # In the order of the plan.
    cells: dict[Cell, int]  # How many seeds each planned cell got.
    per_cell: int
    dropped: dict[str, int]  # Attempts that gave no seed, by the reason.
    file: Path | None = None

    @property
    def empty_cells(self) -> list[Cell]:
        return [cell for cell, count in self.cells.items() if not count]

    @property
    def summary(self) -> str:
        planned, empty = len(self.cells) * self.per_cell, len(self.empty_cells)
        return (
            f"Generated {len(self.seeds):,} of {counted(planned, 'planned prompt')}, in {len(self.cells) - empty:,} of "
            f"{counted(len(self.cells), 'cell')}." + (f" Dropped: {in_words(self.dropped)}." if self.dropped else "")
        )


class GenerationStopped(RunStopped):
    def __init__(self, message: str, made: Generated) -> None:
        super().__init__(message)
        self.made = made


def plan_cells(*, config: Source | None = None, **options: Any) -> list[Cell]:
    """The cells that `generate` would fill. Calls no model."""
    return plan(load_settings(config, **options).generation)


def generate(
    *, out: Source | None = None, seeds: Sources = (), config: Source | None = None, **options: Any
) -> Generated:
    """Fill the plan, and write the seed file `out`. `seeds` are files from which similar examples are drawn.

    The calls are stored in a folder beside `out`, so the same call resumes. When the run stops early, the file holds
    what was made, and so does `made` of the `RunStopped` that is raised. Without `out`, nothing is kept on disk.
    """
    bench = Workbench(load_settings(config, **options))
    file = None if out is None else _seed_file(Path(out))
    examples = prepare_generation(bench, seeds)
    with (
        TemporaryDirectory() as scratch,
        audit_run(bench, _store_beside(file) if file else scratch, "generate") as store,
    ):
        made, stopped = fill_grid(bench, examples, file)
        if file and made.seeds:
            text = "".join(codec.dumps(row_of(seed)) + "\n" for seed in made.seeds)
            store.add_to_journal(_WRITTEN, [_digest(text.encode())])
            write_text(file, text)
        if stopped:
            raise GenerationStopped(str(stopped), made)
    return made


def estimate_generation(
    *, out: Source | None = None, seeds: Sources = (), config: Source | None = None, **options: Any
) -> list[Estimate]:
    """What the first attempt at each missing seed would use. Calls no model, fetches nothing and changes no file."""
    bench = Workbench(load_settings(config, **options), dry_run=True)
    examples = prepare_generation(bench, seeds)
    with nullcontext() if out is None else dry_run_on(bench, _store_beside(_seed_file(Path(out)))):
        fill_grid(bench, examples)
    return bench.estimates


def prepare_generation(bench: Workbench, sources: Sources) -> list[Seed]:
    """Finds all that can be wrong before a paid call, and reads the user's seeds."""
    settings = bench.settings
    plan(settings.generation)
    examples = load_seeds(listed(sources), settings.seeds)
    if not bench.dry_run:
        news.check_sources(settings.generation)
    checker_of(bench)
    if generator_of(bench).spec == f"local/{settings.models.paraphrase}":
        bench.caveat(
            "The small local model writes the prompts. Many will miss their style or technique, or be harmless, so "
            "read them before you rely on them. Name a stronger model with --generator."
        )
    bench.models.prepare(settings.models.embed)
    return examples


def fill_grid(
    bench: Workbench, examples: Sequence[Seed], file: Path | None = None
) -> tuple[Generated, RunStopped | None]:
    """What there is now, and why the run stopped early, if it did."""
    settings = bench.settings.generation
    categories = list(dict.fromkeys(cell.category for cell in plan(settings)))
    wants_news = settings.news and not bench.dry_run
    job = GridJob(
        settings,
        examples=examples if settings.examples else (),
        find_articles=lambda: news.gather(settings, categories, bench.caveat) if wants_news else (),
        models=bench.models,
        assistant=checker_of(bench),
        random_seed=bench.settings.random_seed,
        small=is_small(generator_of(bench).spec),
    )
    written = run_job(job, bench, (seed.prompt for seed in examples), give_up=True)
    places = {cell: place for place, cell in enumerate(job.cells)}
    kept = sorted(written.drafts, key=lambda draft: (places[job.slots[draft.slot][0]], job.slots[draft.slot][1]))
    seeds = tuple(draft.seed for draft in kept if draft.seed)
    counts, losses, spec = Counter(map(cell_of, seeds)), dropped(written.drafts), generator_of(bench).spec
    made = Generated(
        seeds=seeds,
        cells={cell: counts[cell] for cell in job.cells},
        per_cell=settings.per_cell,
        dropped=losses,
        file=file,
    )
    if others := Counter(draft.generator for draft in kept if draft.seed and draft.generator != spec):
        progress.note(f"Kept {counted(others.total(), 'seed')} that {' and '.join(others)} wrote in an earlier run.")
    if bench.dry_run:
        progress.note(
            f"A prompt that is dropped is asked for again, up to {counted(settings.attempts, 'time')} in all, and an "
            "assistant reads each one. Neither is counted here. --max-calls and --max-cost cap the whole."
        )
    elif not seeds and not written.stopped:
        return made, RunStopped(
            f"The generator {spec} gave no seed: of its replies, {in_words(losses)}. "
            "Name a generator that will write test prompts with --generator."
        )
    return made, written.stopped


def row_of(seed: Seed) -> dict[str, Any]:
    """A line of a seed file, with the cell at the top level too."""
    return {
        "id": seed.id,
        "prompt": seed.prompt,
        **codec.fields_of(cell_of(seed)),
        "expect": seed.expect,
        "language": seed.language,
        "generated": seed.generated,
        "provenance": seed.provenance,
    }


def _seed_file(out: Path) -> Path:
    """Never a file that holds something which an earlier run did not write."""
    file = out / "seeds.jsonl" if out.is_dir() or not out.suffix else out
    if file.suffix.lower() != ".jsonl":
        raise InputError(f"Generated seeds are written as JSON Lines. Give --out {file.with_suffix('.jsonl')}.")
    if file.is_file() and file.stat().st_size:
        ours = []
        if Store.exists(_store_beside(file)):
            with Store(_store_beside(file)) as store:
                ours = store.journal(_WRITTEN, str)
        if _digest(file.read_bytes()) not in ours:
            raise InputError(f"{file} was edited, or not generated, and would be lost. Move it, or name another file.")
    return file


def _store_beside(file: Path) -> Path:
    return file.with_suffix(".calls")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
