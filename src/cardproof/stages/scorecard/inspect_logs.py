"""Reads the results in an Inspect log, without Inspect."""

import json
import math
import sys
import zlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cardproof.core.errors import InputError
from cardproof.core.files import MEGABYTE, read_text
from cardproof.core.records.scorecard import Result
from cardproof.core.tables import LIMIT_MB

NEWEST_VERSION = 2
LEAST_SCORED = 0.8  # Of the samples, as for an audit's usable replies.
_HEADER_LIMIT_MB = 100
_HEADERS = ("header.json", "_journal/start.json")  # A run that was killed has only the second.
_SPREADS = ("stderr", "bootstrap_stderr", "std", "var")
_SHARES = ("accuracy",)


class _Metric(BaseModel):
    value: float | None = None


class _Score(BaseModel):
    name: str
    reducer: str | None = None
    scored_samples: int | None = None
    unscored_samples: int | None = None
    metrics: dict[str, _Metric] = {}


class _Results(BaseModel):
    total_samples: int = 0
    completed_samples: int = 0
    scores: list[_Score] = []


class _Spec(BaseModel):
    task: str
    model: str
    config: dict[str, Any] = {}


class _Log(BaseModel):
    version: int = NEWEST_VERSION
    status: str = "started"
    invalidated: bool = False
    eval: _Spec
    results: _Results | None = None


def read_log(path: Path) -> list[Result] | None:
    """None for a file that is no Inspect log."""
    if path.suffix.lower() == ".eval":
        header = _zipped_header(path)
    elif path.suffix.lower() == ".json":
        try:
            header = json.loads(read_text(path, limit_mb=LIMIT_MB))
        except (ValueError, RecursionError):
            return None
        if not isinstance(header, dict) or not isinstance(header.get("eval"), dict):
            return None
    else:
        return None
    try:
        log = _Log.model_validate(header)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "header"
        raise InputError(
            f"{path} is not a whole Inspect log: its {where} cannot be read. Run the task again."
        ) from None
    if log.version > NEWEST_VERSION:
        raise InputError(f"{path} has version {log.version} of Inspect's format. Update cardproof, or give a CSV.")
    return _results(log, str(path))


def _zipped_header(path: Path) -> Any:
    # Inspect compresses with Zstandard, which zipfile reads only from Python 3.14.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            name = next((name for name in _HEADERS if name in archive.namelist()), _HEADERS[0])
            if archive.getinfo(name).file_size > _HEADER_LIMIT_MB * MEGABYTE:
                raise InputError(f"{path} has a header of over {_HEADER_LIMIT_MB} MB. Give its results as a CSV.")
            with archive.open(name) as member:
                return json.loads(member.read(_HEADER_LIMIT_MB * MEGABYTE))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
        raise InputError(
            f"{path} is damaged, or is not an Inspect log. Copy it again, or run the task again."
        ) from None


def _results(log: _Log, source: str) -> list[Result]:
    task = log.eval.task
    shared: dict[str, Any] = {"source": source, "name": task, "model": log.eval.model}
    shared["aliases"] = (task.rpartition("/")[2],)
    if log.status != "success" or log.invalidated:
        why = "was invalidated" if log.invalidated else f"has the status '{log.status}'"
        return [Result(**shared, gap=f"The log {why}.")]
    epochs = log.eval.config.get("epochs")
    epochs = epochs if isinstance(epochs, int) and epochs > 0 else 1
    totals, results = log.results or _Results(), []
    for score in totals.scores:
        planned = totals.total_samples // epochs
        scored = totals.completed_samples // epochs if score.scored_samples is None else score.scored_samples
        too_few = scored < LEAST_SCORED * planned or totals.completed_samples < LEAST_SCORED * totals.total_samples
        for name, metric in score.metrics.items():
            if name in _SPREADS:
                continue
            gap = f"Under {LEAST_SCORED:.0%} of the log's {planned:,} samples have a score." if too_few else ""
            if metric.value is None or not math.isfinite(metric.value):
                gap = gap or "The log's metric is not a number."
            full_name = "/".join(filter(None, (score.name, score.reducer, name)))
            value = None if gap else metric.value
            results.append(
                Result(**shared, metric=full_name, value=value, is_share=name in _SHARES, samples=scored, gap=gap)
            )
    return results or [Result(**shared, gap="The log has no scores.")]
