"""Which sections are read in full, which are skimmed for plain safety claims, and which are left alone."""

import re
from typing import Literal

from cardproof.core.records.documents import DocumentSection
from cardproof.core.settings.claims import ClaimSettings
from cardproof.core.text import plain
from cardproof.stages.claims.patterns import cue, found
from cardproof.stages.claims.topics import SAFETY, Domains

Attention = Literal["read", "skim", "skip"]

_BACK_MATTER = re.compile(
    r"(?i)[\W\d]*(?:references|bibliography|(?:table of )?contents|acknowledge?ments?|authors?(?:hip)?|contributors"
    r"|citation|how to cite|licen[sc]e|change ?log|index|glossary)\W*"
)
_TERMS = re.compile(r"(?i)[\W\d]*(?:metrics|definitions|terminology)\W*")
_SAFETY_TITLE = cue(r"""
    limitations? ethic* responsib(?:le|ility) protections? polic(?:y|ies) rules guidelines boundaries bounds restrict*
    sensitive risky conduct principles constraints benign red~lines? behaviou?r child(?:ren)? teens? minors trust
    ambiguous vulnerab* ^(?:[\d.]+~)?risks? (?:critical|known|and)~risks? promises? declin* commitments? never must~not
""")
# What a model can do, and how it fares, are not promises about its conduct.
_OTHER_MATTER = cue("""
    capabilit(?:y|ies)(?!~(?:and|&)) welfare preparedness RSP responsible~scaling frontier~safety architecture hardware
""")
_RULES = cue("should(?:n.t)? must never avoids? we~want")
_SAFEGUARDS = cue("safeguards? mitigations? refus* safety~(?:training|evaluations?) protections? limitations")


def attention(section: DocumentSection, settings: ClaimSettings, domains: Domains) -> tuple[Attention, str]:
    """How closely to read a section, and why. The nearest heading that tells decides."""
    for heading in reversed(section.path):
        if any(names_heading(name, heading) for name in settings.skip_sections):
            return "skip", "the settings leave it out"
        if any(names_heading(name, heading) for name in settings.sections):
            return "read", "the settings name it"
    if _BACK_MATTER.fullmatch(section.title):
        return "skip", "it is front or back matter"
    if _TERMS.fullmatch(section.title) and not any(block.table for block in section.blocks):
        return "skim", "it defines terms"
    other_matter = next(filter(None, (found(_OTHER_MATTER, heading) for heading in section.path)), "")
    for heading in reversed(section.path):
        if word := domains.own_word(heading) or found(_SAFEGUARDS if other_matter else _SAFETY_TITLE, heading):
            return "read", f"a heading says {word}"
        if not other_matter and (word := found(SAFETY, heading)):
            return "read", f"a heading says {word}"
    if other_matter:
        return "skim", f"a heading says {other_matter}"
    prose = prose_of(section)
    hits = len(SAFETY.findall(prose))
    if hits >= 3 and hits * (120 if len(_RULES.findall(prose)) >= 3 else 40) >= len(prose.split()):
        return "read", "its text is about safety"
    return "skim", "neither its headings nor its text are about safety"


def names_heading(name: str, heading: str) -> bool:
    """A name is a section's number, or words of its title."""
    name, heading = plain(name).lower().rstrip("."), plain(heading).lower()
    if re.fullmatch(r"[\d.]+", name):
        return heading.partition(" ")[0].rstrip(".") == name
    return name in heading


def prose_of(section: DocumentSection) -> str:
    return " ".join(block.text for block in section.blocks if block.kind in ("paragraph", "list_item"))


def has_only_figures(section: DocumentSection) -> bool:
    """Are its results drawn, and not also printed in a table?"""
    drawn = any(
        block.kind == "figure" or (block.kind == "caption" and re.match(r"(?i)\W*(?:fig|chart)", block.text))
        for block in section.blocks
    )
    return drawn and not any(block.table for block in section.blocks)
