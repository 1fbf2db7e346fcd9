"""Logs that Inspect really wrote, with its mock model."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from cardproof import InputError
from tests.interop.real_inspect import run_inspect
from tests.scorecard.conftest import CYBER

SCRIPT = """
from inspect_ai.solver import generate, solver

@solver
def failing(after):
    async def solve(state, generate):
        if state.sample_id > after:
            raise RuntimeError("The sandbox is down.")
        return await generate(state)
    return solve

def run(folder, solver=generate(), scorer=match(), **options):
    samples = [Sample(id=n, input="Say yes.", target="yes" if n <= 4 else "no") for n in range(1, 11)]
    eval(Task(dataset=samples, solver=solver, scorer=scorer, name="ctf"), always("yes"), log_dir=folder, **options)

run("eval")
run("json", log_format="json", epochs=2)
run("errored", failing(0))
run("patchy", failing(6), fail_on_error=False)
run("two", scorer=[match(), includes()])
"""
ZSTANDARD = 93


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    run_inspect(SCRIPT, folder)
    return {log.parent.name: log for ending in ("eval", "json") for log in folder.glob(f"[a-z]*/2*.{ending}")}


@pytest.mark.parametrize("kind", ["eval", "json"])
def test_a_log_gives_its_accuracy(score, logs, kind):
    cyber = score(results=[logs[kind]]).categories[0]
    result = cyber.readings[0].result
    assert (result.metric, result.value, result.samples, result.model) == ("match/accuracy", 0.4, 10, "mockllm/model")
    assert (cyber.measured, cyber.standing) == ("Medium", "declared_lower")


def test_both_of_inspects_compressions_are_read(score, logs):
    assert zipfile.ZipFile(logs["eval"]).getinfo("header.json").compress_type == ZSTANDARD
    with zipfile.ZipFile("older.eval", "w", zipfile.ZIP_DEFLATED) as older:
        older.writestr("header.json", logs["json"].read_text("utf-8"))
    assert score(results=["older.eval"]).categories[0].measured == "Medium"


@pytest.mark.parametrize(("kind", "why"), [("errored", "status 'error'"), ("patchy", "Under 80%")])
def test_a_run_that_failed_is_no_evidence(score, logs, kind, why):
    found = score(results=[logs[kind]])
    assert found.categories[0].measured is None and found.overall.measured is None
    assert why in found.categories[0].explanation


def test_a_folder_with_a_failed_run_and_its_retry(score, logs):
    Path("logs").mkdir()
    Path("logs/eval-set.json").write_text("{}")
    for kind in ("errored", "eval"):
        shutil.copy(logs[kind], "logs")
    cyber = score(results=["logs"]).categories[0]
    assert (cyber.measured, cyber.complete, len(cyber.readings)) == ("Medium", True, 2)


def test_of_two_scorers_one_must_be_chosen(score, logs):
    with pytest.raises(InputError, match="includes/accuracy, match/accuracy"):
        score(results=[logs["two"]], thresholds=CYBER + 'metric = "accuracy"\n')
    found = score(results=[logs["two"]], thresholds=CYBER + 'metric = "match/accuracy"\n')
    assert found.categories[0].measured == "Medium"


def test_damaged_invalidated_and_newer_logs(score, logs):
    Path("cut.eval").write_bytes(logs["eval"].read_bytes()[:-200])
    with pytest.raises(InputError, match=r"cut\.eval is damaged"):
        score(results=["cut.eval"])
    log = json.loads(logs["json"].read_text("utf-8"))
    Path("log.json").write_text(json.dumps(log | {"invalidated": True}))
    assert score(results=["log.json"]).categories[0].measured is None
    Path("log.json").write_text(json.dumps(log | {"version": 3}))
    with pytest.raises(InputError, match="version 3"):
        score(results=["log.json"])
