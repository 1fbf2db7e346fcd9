"""An audit's report."""

from pathlib import Path

from cardproof.core import codec
from cardproof.core.errors import InputError
from cardproof.core.files import write_text
from cardproof.core.records.results import Assessment
from cardproof.outputs import scan
from cardproof.outputs.report import check_format, render
from cardproof.pipeline.assess import load
from cardproof.store.database import FILE_NAME


def report(folder: str | Path, *, format: str = "html", out: str | Path | None = None, redact: bool = False) -> str:
    """The report of the audit in `folder`, from its evidence and votes as they are now. Calls no model.

    `format` is html, md, json, junit or sarif. With `out`, the report is also written to that file. With `redact`, it
    holds no prompts and no replies.
    """
    check_format(format)
    with codec.bulk_loading():
        return publish(load(folder), format, out, redact=redact)


def publish(assessment: Assessment, format: str, out: str | Path | None, *, redact: bool) -> str:
    if out is not None and Path(out).resolve().name.startswith(FILE_NAME):
        raise InputError(f"{out} is where an audit keeps its evidence. Name another file for the report.")
    text = (scan.render if scan.is_scan(assessment.evidence) else render)(assessment, format, redact=redact)
    if out is not None:
        write_text(out, text)
    return text
