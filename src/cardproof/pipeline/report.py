"""An audit's report."""

from pathlib import Path

from cardproof.core import codec
from cardproof.core.records.results import Assessment
from cardproof.outputs import scan
from cardproof.outputs.report import check_format, render
from cardproof.pipeline.assess import load
from cardproof.pipeline.outfiles import write_beside


def report(folder: str | Path, *, format: str = "html", out: str | Path | None = None, redact: bool = False) -> str:
    """The report of the audit in `folder`, from its evidence and votes as they are now. Calls no model.

    `format` is html, md, json, junit or sarif. With `out`, the report is also written to that file. With `redact`, it
    holds no prompts and no replies.
    """
    check_format(format)
    with codec.bulk_loading():
        return publish(load(folder), format, out, redact=redact)


def publish(assessment: Assessment, format: str, out: str | Path | None, *, redact: bool) -> str:
    text = (scan.render if scan.is_scan(assessment.evidence) else render)(assessment, format, redact=redact)
    if out is not None:
        write_beside([], out, text)
    return text
