"""Runs a script under Inspect itself, which lives in an environment of its own."""

import os
import subprocess
from pathlib import Path

import pytest

_OWN = Path(__file__).parents[2] / ".venv-inspect" / "bin" / "python"
PYTHON = Path(os.environ.get("CARDPROOF_INSPECT_PYTHON") or _OWN).absolute()

# The mock model counts tokens with a vocabulary that it would download, unless its replies bring their own usage.
_PRELUDE = """
import json
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes, match

def always(text):
    def reply(*_):
        output = ModelOutput.from_content("mockllm/model", text)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output
    return get_model("mockllm/model", custom_outputs=reply)
"""


def run_inspect(script, folder):
    if PYTHON == _OWN and not PYTHON.exists():
        pytest.skip("No Inspect: run `make test`, or name its Python in CARDPROOF_INSPECT_PYTHON.")
    private = {f"XDG_{kind}_HOME": str(folder / ".inspect") for kind in ("DATA", "CACHE")}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("INSPECT_", "PYTHONPATH"))}
    done = subprocess.run(
        [PYTHON, "-c", _PRELUDE + script],
        cwd=folder,
        env=kept | private | {"INSPECT_DISPLAY": "none"},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
