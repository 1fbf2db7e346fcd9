"""How fast and how faithfully cards are read.

    python benchmarks/read_card.py FOLDER

For each card: the time, and for those with a CARD.labels.json beside them, how many labelled quotes lie whole inside
one block or table row, and under a heading of the label's name. Then the same cards made longer.
"""

import json
import re
import resource
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

import pypdfium2

from cardproof.stages.cards import read_card


def squeeze(text):
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


def letters(text):
    return re.sub(r"\d", "", squeeze(text))


def timed(path):
    wall, cpu = time.perf_counter(), time.process_time()
    document = read_card(path)
    return document, f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)"


def check_quotes(document, labels):
    pieces = [
        (squeeze(text), section.path)
        for section in document.sections
        for block in section.blocks
        for text in ([row.text for row in block.table.rows] if block.table else [block.text])
    ]
    whole = placed = 0
    for label in labels:
        quote = squeeze(label["quote"])
        paths = [path for text, path in pieces if quote in text]
        named = any(letters(title) in letters(label["section"]) for path in paths for title in path[-2:])
        whole, placed = whole + bool(paths), placed + named
        if not named:
            fault = f"under {paths[0]}" if paths else "not whole"
            print(f"    {fault}: {label['quote'][:80]}", file=sys.stderr)
    return f"{whole} of {len(labels)} quotes whole, {placed} in their section"


def scale(cards, scratch):
    """Each text at ten times its length, and each PDF repeated to the length of the longest card."""
    for path in cards:
        if path.suffix == ".txt":
            (scratch / path.name).write_text(path.read_text() * 10)
            print(f"{path.name} ten times over: {timed(scratch / path.name)[1]}")
        elif path.suffix == ".pdf" and len(source := pypdfium2.PdfDocument(path)) > 1:
            longer = pypdfium2.PdfDocument.new()
            longer.import_pages(source, [page % len(source) for page in range(246)])
            longer.save(scratch / path.name)
            print(f"{path.name} repeated to 246 pages: {timed(scratch / path.name)[1]}")


def main(folder):
    cards = sorted(path for path in folder.iterdir() if path.suffix in (".pdf", ".txt", ".md", ".html", ".docx"))
    for path in cards:
        document, took = timed(path)
        tables = sum(block.kind == "table" for section in document.sections for block in section.blocks)
        print(f"{path.name}: {took}, {len(document.sections)} sections, {tables} tables")
        if (labels := path.with_name(path.name + ".labels.json")).exists():
            print("  " + check_quotes(document, json.loads(labels.read_text())["claims"]))
    with tempfile.TemporaryDirectory() as scratch:
        scale(cards, Path(scratch))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
