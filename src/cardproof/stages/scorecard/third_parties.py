"""The outside assessments that a card cites. Lending a benchmark is not assessing the model."""

import re
from collections.abc import Iterator

from cardproof.core.records.documents import Document
from cardproof.core.records.scorecard import ThirdParty
from cardproof.stages.scorecard.reading import ModelNames, Splitter, sentences_of
from cardproof.stages.scorecard.vocabulary import straight

_WORD = r"(?:U\.[SK]\.|[A-Z][\w&-]+)"
_NAME = (
    r"(?!(?:The|This|These|Our|We|It|They|In|As|From|For|Each|Both|Section|Table|Figure|Appendix|External|Internal"
    rf"|Independent|Third)\b){_WORD}(?: (?:for |of |(?<=Standards )and )?{_WORD}){{0,6}}"
    rf"(?: \([A-Z][A-Za-z ]{{1,12}}\))?"
)
_LIST = rf"(?P<names>(?:[Tt]he )?{_NAME}(?:(?:,? and |, )(?:the )?{_NAME}){{0,6}})(?![\w'-]| ?\d)"
_OUTSIDE = r"(?:external|third[ -]party|independent|outside)"
_ASSESS = r"(?:evaluat|assess|test|audit|review|red[ -]team|prob)"
_DID = rf"(?:{_ASSESS}ed|conducted|performed|carried out|ran)"
_IS_OUTSIDE = re.compile(rf"(?i)\b{_OUTSIDE}|\b(?:early|pre-\w+) access")
# Those that assess many vendors' models are cited with no word that marks them as outsiders.
_KNOWN = re.compile(
    r"\b(?:METR|Apollo|C?AISI|AI S(?:afety|ecurity) Institute|SecureBio|Gray Swan|Irregular|Pattern Labs|FAR\.AI"
    r"|Alignment Research Center|Redwood Research|RAND|MLCommons|NIST)\b"
)
_NAMING = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w-]){_LIST}(?:, an? [^,]{{3,80}},)? (?:also |then |independently |has |have )?{_DID}\b",
        rf"\b(?:{_DID}|{_ASSESS}\w+) by {_LIST}",
        rf"\b(?:engaged|contracted|commissioned|granted|gave|invited|(?:worked|partnered) with"
        rf"|shared [^;]{{3,80}}? with)"
        rf" (?:[a-z -]{{0,60}}(?:\(|including |such as |from |at ))?{_LIST}"
        rf"(?=.*\b(?:{_ASSESS}|bounty|access))",
    )
]
_UNNAMED = re.compile(
    rf"(?i)\b(?:engaged|contracted|commissioned|recruit\w+|invited|worked with|{_DID} by|grateful to)\b[a-z ]{{1,25}}"
    rf"{_OUTSIDE} (?=.*{_ASSESS})|\b{_OUTSIDE} (?:\w+ )?(?:experts|testers|evaluators|groups|red[ -]teamers) {_DID}"
)
_NOT_DONE = re.compile(r"(?i)\b(?:not|never|no|will|would|plan to|(?:previous|prior|earlier|future) models?)\b|n't")
_INSIDE = re.compile(
    r"(?i)\b(?:team|advisory group|board|council|committee|internal|bench\w*|experts|testers|models?)\b"
)


def third_parties(document: Document, names: ModelNames, split: Splitter) -> list[ThirdParty]:
    """Each assessor once, with the first sentence that cites it."""
    found: dict[str | None, ThirdParty] = {}
    for section in document.sections:
        for sentence in sentences_of(section, split):
            text = straight(sentence.text)
            cited: list[str | None] = list(_assessors(text, section.title, names))
            if not cited and (unnamed := _UNNAMED.search(text)) and not _NOT_DONE.search(text[: unnamed.end()]):
                cited = [None]
            for name in cited:
                if not any(_same(name, other) for other in found):
                    found[name] = ThirdParty(
                        name=name,
                        quote=sentence.text,
                        section=section.title,
                        page=sentence.page,
                        line=sentence.block.line,
                    )
    return list(found.values())


def _assessors(text: str, heading: str, names: ModelNames) -> Iterator[str]:
    if not (_IS_OUTSIDE.search(text) or _IS_OUTSIDE.search(heading) or _KNOWN.search(text)):
        return
    for pattern in _NAMING:
        for match in pattern.finditer(text):
            if _NOT_DONE.search(text[: match.start("names")]):
                continue
            listed = [one for one in re.findall(_NAME, match["names"]) if not _INSIDE.search(one)]
            if _IS_OUTSIDE.search(f"{text} {heading}") or _KNOWN.search(match["names"]):
                models = [mention[0] for mention, _ in names.mentions(text)] + list(names.own)
                yield from (one for one in listed if not any(one in model for model in models))


def _same(name: str | None, other: str | None) -> bool:
    """A card gives a name in full once, and then shortens it."""
    if name is None or other is None:
        return name == other
    short, long = sorted((name, other), key=len)
    return bool(re.search(rf"\b{re.escape(short)}(?!\w)", long))
