"""Hold a language model to what its documentation promises.

The functions here mirror the commands. Each is imported on first use, which keeps the command line quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cardproof.core.errors import CardproofError, InputError, RunStopped

if TYPE_CHECKING:
    pass

__version__ = "0.1.0"

_MODULES = {
    "ask": "ask",
    "audit": "audit",
    "claims": "claims",
    "coverage": "coverage",
    "dataset": "dataset",
    "demo": "demo",
    "diff": "diff",
    "doctor": "doctor",
    "estimate_audit": "audit",
    "export": "export",
    "export_sheet": "review",
    "gate": "mutate",
    "import_findings": "regress",
    "import_sheet": "review",
    "init": "init",
    "judge": "judge",
    "load": "assess",
    "mutate": "mutate",
    "regress": "regress",
    "rejudge": "audit",
    "report": "report",
    "review": "review",
    "seeds": "seeds",
    "generate": "generate",
    "plan_cells": "generate",
    "scan": "scan",
    "compare_scans": "scan",
    "scorecard": "scorecard",
    "verify": "export",
}

__all__ = ["CardproofError", "InputError", "RunStopped"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cardproof' has no attribute '{name}'")
    return getattr(import_module(f"cardproof.pipeline.{_MODULES[name]}"), name)
