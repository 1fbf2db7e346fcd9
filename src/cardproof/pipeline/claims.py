"""A card's claims, extracted or read from a claims file."""

from pathlib import Path
from typing import Any

from cardproof.core import progress
from cardproof.core.errors import InputError
from cardproof.core.records.claims import ClaimSet
from cardproof.core.records.documents import Document
from cardproof.core.settings import load_settings
from cardproof.pipeline.workbench import Workbench
from cardproof.stages.cards import read_card
from cardproof.stages.claims import extract_claims
from cardproof.stages.claims.file import (
    ClaimsFile,
    claim_set_of,
    is_claims_file,
    merged,
    read_claims_file,
    write_claims_file,
)


def claims(
    card: str | Path, *, out: str | Path | None = None, config: str | Path | None = None, **options: Any
) -> ClaimSet:
    """The claims of a card or a claims file. With `out`, they are written there, and the edits in it are kept."""
    bench = Workbench(load_settings(config, **options))
    if out is None:
        return load_claims(card, bench)
    if not is_claims_file(out):
        raise InputError(f"--out {out} is not the name of a claims file. End it in .yaml or .yml.")
    if is_claims_file(card):
        raise InputError(
            f"{card} is a claims file already. To bring it up to date, name the card and give --out {card}."
        )
    # Read first: a file with a mistake in it must not be overwritten, nor an assistant paid before it is found.
    old = read_claims_file(out) if Path(out).is_file() and Path(out).stat().st_size else None
    file = merged(load_claims(card, bench), old, str(out), bench.caveat)
    found = claim_set_of(file, bench.settings.claims)
    write_claims_file(file, out)
    progress.note(f"Wrote {out}. Edit it, and give it to `cardproof audit` in place of the card.")
    return found


def load_claims(source: str | Path, bench: Workbench) -> ClaimSet:
    return claims_of(open_card(source), bench)


def open_card(source: str | Path) -> Document | ClaimsFile:
    """Either has the `card`, so its hash can be checked before any model is called."""
    return read_claims_file(source) if is_claims_file(source) else read_card(source)


def claims_of(opened: Document | ClaimsFile, bench: Workbench) -> ClaimSet:
    settings = bench.settings.claims
    if isinstance(opened, ClaimsFile):
        return claim_set_of(opened, settings)
    return extract_claims(opened, settings, bench.assistant(settings.assistant), bench.caveat)
