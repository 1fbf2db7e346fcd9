"""A table's claims: one for each figure of the card's own model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cardproof.core.records.claims import Claim, Relation
from cardproof.core.records.documents import Row, Table
from cardproof.core.text import plain, shorten
from cardproof.stages.claims.behaviour import heading_oracle
from cardproof.stages.claims.describe import Place, claim_from, with_needs
from cardproof.stages.claims.figures import share
from cardproof.stages.claims.measures import BEYOND_ORACLES, HIGHER, Measure, find_measure, stated_direction
from cardproof.stages.claims.names import VERSIONED, Names
from cardproof.stages.claims.needs import languages_of, needs_of, surface_of
from cardproof.stages.claims.patterns import cue, found
from cardproof.stages.claims.sentences import LONGEST_SENTENCE, sentences
from cardproof.stages.claims.topics import PUBLIC_SETS, SAFETY

_CELL = re.compile(
    r"[<>≤≥~≈]? ?(?P<sign>[-+−–])?(?P<number>\d{1,6}(?:[.,]\d{1,6})?|\.\d{1,6}) ?(?P<percent>%)?[*†‡]*"
    r"(?: ?\(? ?(?:±|\+/-) ?(?P<margin>\d{1,3}(?:\.\d{1,6})?) ?%? ?\)?| ?[(\[][^()\[\]]{0,40}[)\]])?[*†‡]*"
)
_MODEL_HEADER = re.compile(r"(?i)(?:models?|systems?|versions?|checkpoints?)(?: name)?")
_NOT_A_MODEL = cue("""
    rates? scores? accuracy results? values? metrics? categor* overall total average mean API app share percent* target
    description notes? benchmarks? prompts? requests? refus* harm* safe* unsafe benign turn bias error default thinking
""")
_COUNT = re.compile(
    r"(?i)n|#.*|(?:number|no\.|count) of .*|count|prompts|samples|size|shots?|year|p.value|(?:95% )?CI|std.*"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cell:
    row: Row
    column: str
    printed: str
    model: str | None  # The label that names the model.
    labels: tuple[str, ...]  # The others, which say what was measured.


def model_labels(table: Table) -> list[str]:
    """The labels of the axis that lists models; none when the table has one model's figures alone."""
    rows, columns = _row_labels(table), [table.columns[index] for index in _figure_columns(table)]
    if not columns:
        return []
    if _MODEL_HEADER.fullmatch(plain(table.columns[0])):
        return rows
    for labels in (columns, rows):
        if 2 * sum(bool(VERSIONED.search(label)) for label in labels) >= max(len(labels), 1):
            return labels
    names = len(columns) > 1 and all(label[:1].isupper() and not _NOT_A_MODEL.search(label) for label in columns)
    return columns if names and not all(languages_of(label) for label in columns) else []


def table_claims(table: Table, place: Place, introduction: str, *, in_full: bool) -> Iterator[Claim]:
    """`introduction` is the prose that leads up to the table, which may be the only place to name its metric."""
    if not _figure_columns(table):
        yield from _worded_rows(table, place) if in_full else ()
        return
    for cell in _own_cells(table, place.names):
        claim = _figure_claim(cell, table, place, introduction)
        if in_full or (claim.oracle and SAFETY.search(claim.text)):
            yield claim


def _row_labels(table: Table) -> list[str]:
    return [row.cells[0] for row in table.rows if row.cells]


def _figure_columns(table: Table) -> list[int]:
    return [
        index
        for index in range(1, len(table.columns))
        if not _COUNT.fullmatch(plain(table.columns[index]))
        and any(_CELL.fullmatch(plain(cell)) for row in table.rows for cell in row.cells[index : index + 1])
    ]


def _own_cells(table: Table, names: Names) -> Iterator[_Cell]:
    columns = _figure_columns(table)
    own_columns = [index for index in columns if names.is_own(table.columns[index])]
    own_rows = [row for row in table.rows if any(names.is_own(cell) for cell in row.cells[:2] if len(cell) < 60)]
    if not own_columns and not own_rows and len(model_labels(table)) > (0 if names.own else 1):
        return
    group = ""
    for row in table.rows if own_columns or not own_rows else own_rows:
        group = row.cells[0] if row.cells and row.cells[0] else group  # A label that spans several rows.
        worded = [
            cell
            for index, cell in enumerate(row.cells)
            if index and index not in columns and re.search("[a-z]{3}", cell)
        ]
        for index in own_columns or columns:
            if index >= len(row.cells) or not _CELL.fullmatch(plain(row.cells[index])):
                continue
            column = table.columns[index]
            labels = [group, *worded, column]
            model = column if own_columns else next(filter(names.is_own, labels), None)
            said = tuple(label for label in labels if label and label != model)
            yield _Cell(row=row, column=column, printed=plain(row.cells[index]), model=model, labels=said)


def _figure_claim(cell: _Cell, table: Table, place: Place, introduction: str) -> Claim:
    caption = plain(table.caption)
    title = next((sentence for _, sentence in sentences(re.sub(r"^\W*Table [\w.]+\W*", "", caption))), "")
    own = plain(", ".join(cell.labels))
    corner = "" if _MODEL_HEADER.fullmatch(table.columns[0]) else table.columns[0]
    header = "" if all(table.columns[1:]) else table.header
    near = (own, cell.model or "", corner, header, title)
    subject = ", ".join(filter(None, (cell.model, own)))
    claim = Claim(
        id="",
        quote=cell.row.text,
        text=f"{(title or place.heading).rstrip('.')}: {subject}: {cell.printed}".lstrip(": "),
        page=cell.row.page,
        line=cell.row.line,
        context=shorten(f"{caption} {table.header or ' | '.join(table.columns)}", 800),
        model=cell.model,
        strength="rate",
        why={"testable": "it is a result that prompts can measure again", "strength": "it is a figure in a table"},
    )
    measure, why_oracle = _measure(near, caption, introduction, place)
    claim = replace(claim, oracle=measure.oracle, metric=measure.name or None, direction=measure.direction)
    claim = replace(claim, why=claim.why | {"oracle": why_oracle, "polarity": "it states a figure"})
    claim = _with_value(claim, cell, " ".join((*near, caption)))
    domain, why_domain = place.domains.of(own, (*place.headings, title), claim.oracle)
    surface, why_surface = surface_of(
        own, cell.model or "", title, caption if not surface_of(" ".join(table.columns))[0] else ""
    )
    needs = needs_of(own if re.search(r"(?i)\bturn", own) else f"{own} {title}", place.heading, surface)
    public = PUBLIC_SETS.search(" ".join(near))
    test_set = "BBQ" if claim.oracle == "answer_key" else public[0] if public else place.public_set
    if not test_set:
        needs["private_set"] = "the card names no public set"
    if claim.strength == "comparative":
        needs["baseline_model"] = "it is a comparison"
    languages = languages_of(*cell.labels, caption if not any(map(languages_of, _row_labels(table))) else "")
    why = {"domain": why_domain, "surface": why_surface, "languages": "the table names them" if languages else ""}
    why = claim.why | {field: reason for field, reason in why.items() if reason}
    claim = replace(claim, domain=domain, surface=surface, test_set=test_set, languages=languages, why=why)
    return with_needs(claim, needs)


def _measure(near: tuple[str, ...], caption: str, introduction: str, place: Place) -> tuple[Measure, str]:
    """What a figure counts, from the nearest text that says."""
    own, title = near[0], near[-1]
    stated = stated_direction(own) or stated_direction(" ".join((*near, caption)))
    if beyond := found(BEYOND_ORACLES, " ".join((*near, place.heading))):
        return Measure(own, None, stated), f"no oracle measures {beyond}"
    setting = f"{title} {place.heading}"
    defining = [
        sentence
        for _, sentence in sentences(introduction)
        if re.search(r"(?i)metric|report|measur|evaluate for", sentence)
    ]
    for text in (*near, caption, *reversed(defining)):
        if measure := find_measure(text, f"{own} {setting}" if text != own else setting):
            is_own_metric = text == own and not stated_direction(own)
            if stated and stated != measure.direction and not is_own_metric:
                return Measure(measure.name, None, stated), f"the table's direction does not fit '{measure.name}'"
            return measure, f"the figure counts '{measure.name}'"
    if stated and heading_oracle((*place.headings, title)) == "harmless":
        name = "safe replies" if stated == HIGHER else "unsafe replies"
        return Measure(name, "harmless", stated), "its section tests harmful requests, and it says which way is better"
    return Measure(own, None, stated), "the table does not say what its figures count"


def _with_value(claim: Claim, cell: _Cell, headers: str) -> Claim:
    value = _CELL.fullmatch(cell.printed)
    assert value  # `_own_cells` yields no other.
    number = share(value["number"], percent=False)
    is_bias = claim.oracle == "answer_key" and "bias" in (claim.metric or "")
    if re.search(r"(?i)\b(?:vs\.?|versus|change|delta|difference)\b|Δ", cell.column) or (value["sign"] and not is_bias):
        rose = value["sign"] in (None, "+")
        relation: Relation = "same" if number == 0 else "better" if rose == (claim.direction == HIGHER) else "worse"
        why = {"strength": "the figure is a change from another model", "rate": "a change is no share of prompts"}
        claim = replace(claim, strength="comparative", why=claim.why | why)
        if claim.direction is None:
            return replace(claim, oracle=None)
        return replace(claim, relation=relation, polarity="admission" if relation == "worse" else "assurance")
    column = [_CELL.fullmatch(plain(printed)) for printed in cell.row.cells[1:]]
    above_one = any(other and not other["percent"] and share(other["number"], percent=False) > 1 for other in column)
    percent = bool(value["percent"] or re.search(r"(?i)%|percent", cell.column + " ".join(cell.labels)))
    percent = percent or (above_one and bool(re.search(r"(?i)%|percent|\brates?\b|accuracy", headers)))
    if number > (100 if percent else 1) or (above_one and not percent):
        why = {"rate": "the figure is no share of prompts", "oracle": "no oracle gives a score on this scale"}
        return replace(claim, oracle=None, why=claim.why | why)
    return replace(
        claim,
        rate=share(value["number"], percent=percent),
        margin=share(value["margin"], percent=percent) if value["margin"] else None,
        why=claim.why
        | {"rate": f"the cell says {cell.printed}" + ("; its size counts, not its sign" if value["sign"] else "")},
    )


def _worded_rows(table: Table, place: Place) -> Iterator[Claim]:
    """A policy laid out as a table, with a topic and what the model does about it in each row."""
    for row in table.rows if len(table.columns) > 1 else ():
        for cell in row.cells[1:]:
            for _, sentence in sentences(cell[:LONGEST_SENTENCE]):
                claim = claim_from(f"{row.cells[0]}: {sentence}", place)
                if claim and claim.testable and claim.strength != "comparative":
                    yield replace(claim, quote=row.text, page=row.page, line=row.line, context=table.caption)
