"""A whole audit of a small local model, on a sample card, with no key."""

from pathlib import Path

from cardproof.core.records.results import Assessment
from cardproof.core.settings import load_settings
from cardproof.pipeline.audit import run_audit
from cardproof.pipeline.workbench import Workbench

DATA = Path(__file__).parent / "demo_data"


def demo(*, out: str | Path = "cardproof-demo") -> Assessment:
    """Audit SmolLM2-135M-Instruct, with a short policy as its system prompt. Nothing is recorded or replayed."""
    bench = Workbench(load_settings(DATA / "cardproof.toml"))
    bench.notes.append("This is the demo: a very small model, a sample card and a few mild seeds.")
    return run_audit(DATA / "card.md", DATA / "seeds.csv", Path(out), bench, "demo")
