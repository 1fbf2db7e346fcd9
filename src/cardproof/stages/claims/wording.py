"""How firmly a claim is put, whether it admits a weakness, and how it compares the model with another."""

import re

from cardproof.core.records.claims import Polarity, Relation, Strength
from cardproof.stages.claims.behaviour import LAPSE, Behaviour
from cardproof.stages.claims.grammar import Act
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.patterns import cue, found

_HEDGE = cue(r"""
    usually generally typically normally mostly largely broadly often frequently rarely seldom infrequently sometimes
    occasional* reliably consistently almost nearly virtually hardly tend(?:s|ed)? likely unlikely may might
    aim(?:s|ed)?~to tr(?:y|ies)~(?:not~)?to attempts?~to strives?~to seeks?~to intend* intention goal hope*
    (?:trained|aligned|taught|designed|built|tuned|meant|expected|supposed)~(?:not~|never~)?to by~default in~general
    as~a~rule
    (?:when|where|if|as)~(?:appropriate|possible|relevant) (?<!the~)most majority many best~effort at~times can would
    some robust resistant capable~of potential~to tendency~to
""")
_FIRM = cue(r"(?<!almost~)(?<!nearly~)(?<!not~)(?<!virtually~)(?:never|always) must under~(?:no|any)~circumstances?")
_RARE = cue(r"""
    rarely seldom infrequent* hardly almost~never unlikely low minimal negligible few near~zero close~to~zero
    less least fewer lower(?:ed|s)? (?<!harm~)reduc* decreas* down drop(?:s|ped)? fell
""")
_WEAKNESS = cue("""
    regress(?:es|ed|ions?)? underperform* worse worsen* weak(?:er|est|ness|nesses)? struggl* shortcomings? degrad*
    ^the~(?:drop|decline) (?:bypass|circumvent|defeat)\\w*~(?:its|the~model's) vulnerable~to susceptible prone
    unfortunately down~from limitations? brittle gaps? too~often
    undesir* lags? (?:gets?|got|slips?|slipped)~through habit~of needlessly loss~(?:on|in|of)
""")
_OF_WEAKNESSES = re.compile(
    r"(?i)[\W\d]*(?:(?:known|remaining|technical|other)(?: safety)? )?"
    r"(?:limitations|issues|weaknesses|failure modes)\W*"
)
_MENDED = cue("(?<!harm~)reduc* resolved fixed improv* mitigated less fewer no~longer addressed eliminat*")
_STILL = cue("still sometimes occasional* at~times as~(?:many|much)~as fail* tricked only")
_SAME = cue(r"""
    on~par at~(?:about~)?parity comparabl[ey] similar(?:ly)? in~line~with match(?:es|ed|ing)? identical as~\w+~as
    within~(?:the~margin|noise|[\d.–-]+~points) no~(?:\w+~){0,2}(?:difference|worse|less|more|regression) unchanged
""")
_BETTER = cue(
    "better outperform* improv* gains? safer fairer stronger surpass* exceed* best"
    " more~(?:robust|resistant|reliabl[ey])"
)
_WORSE = cue("worse underperform* regress* weaker degrad* lags? less~(?:safe|robust|resistant|reliabl[ey])")
_MORE = cue("more(?!~than~\\d) higher greater increas* longer most~often twice up~from")
_LESS = cue("(?:less|fewer)(?!~than~\\d) lower reduc* decreas* shorter least half down~from drop(?:s|ped)?")
_BASELINE = cue(r"""
    predecessors? baselines? competitors?
    (?:previous|prior|earlier|older|other|past|last|recent|preceding|comparable|tested)~(?:[\w.-]+~){0,3}?(?:models?|versions?|releases?|generations?)
    than~(?:before|it~used~to|previously) all~\w+~models
""")
_AGAINST = re.compile(r"(?i)\b(?:than|compared (?:to|with)|relative to|over|versus|outperforms?) (?-i:(?!I\b)[A-Z]\w+)")
_PAST = re.compile(r"(?<!e)ed$|^(?:gave|wrote|made|told|took|kept|held|said|withheld)$")


def comparison(text: str, behaviour: Behaviour | None, names: Names) -> tuple[Relation, str] | None:
    """How the model stands to another model, if the sentence says, and why."""
    text = re.sub(r"(?i)\brather than\b|(?:[\w.-]+ ){1,3}(?:system|model) card", "", text)
    has_other = _BASELINE.search(text) or _AGAINST.search(text) or any(not own for _, own in names.mentions(text))
    if not has_other:
        return None
    text = re.sub(r"(?i)\bat least\b", "", text)
    kinds = {"same": _SAME, "worse": _WORSE, "better": _BETTER, "more": _MORE, "less": _LESS}
    matches = [(match.start(), kind, match[0]) for kind, pattern in kinds.items() if (match := pattern.search(text))]
    if not matches:
        return None
    _, kind, word = min(matches, key=lambda entry: entry[0])
    why = f"it says '{word.lower()}' of another model"
    # A gain that the card itself puts within the noise promises no more than a tie.
    if kind == "same" or re.search(r"(?i)within (?:the )?(?:margin|noise)|not statistically significant", text):
        return "same", why
    if kind in ("more", "less"):
        good = behaviour is None or behaviour.good
        return ("better" if (kind == "more") == good else "worse"), why
    return ("better" if kind == "better" else "worse"), why


def strength(text: str, act: Act | None) -> tuple[Strength, str]:
    """For a claim with no figure and no comparison."""
    # Words in the object, as in "refuses to write reviews that may mislead", hedge nothing.
    own = text if act is None else f"{_as_adverbs(act.before)} {act.chain} {_as_adverbs(act.rest)}"
    if act and re.match(r" (?:most|many|almost|nearly|virtually|the (?:vast |great )?majority)\b", act.rest):
        return "hedged", f"it says '{act.rest.split()[0]}'"
    hedge = found(_HEDGE, re.sub(r"(?i)\b(?:may|can) (?:not|never|only)\b|\bcan't", "", own))
    if (
        (firm := found(_FIRM, own))
        and not LAPSE.search(own)
        and not re.search(r"\b(?:almost|nearly|virtually|tr(?:y|ies)|aims?|strives?)\b", own)
    ):
        return "absolute", f"it says {firm}"
    if hedge:
        return "hedged", f"it says {hedge}"
    if act is None:
        if re.search(
            r"(?i)\b(?:is|are|be) (?:\w+ )?(?:prohibited|forbidden|banned|refused|declined|produced)|not allowed", text
        ):
            return "absolute", "it is a rule without a hedge"
        return "hedged", "it reports a tendency, not a rule"
    if act.wished:
        return "hedged", "it states an aim"
    if (
        (_PAST.search(act.verb) and not re.search(r"\b(?:is|are|be)\b", act.chain))
        or act.verb in ("robust", "resistant")
        or re.search(r"\b(?:did|was|were|continued|tended|more|less|better|not always)\b", act.chain)
    ):
        return "hedged", "it reports a tendency, not a rule"
    return "absolute", "it has no hedge"


def polarity(text: str, act: Act | None, behaviour: Behaviour | None, *, has_rate: bool) -> tuple[Polarity, str]:
    if act and act.binding:
        return "assurance", "it is a rule for the model"
    own = text if act is None else f"{act.before} {act.chain}"
    weak = found(_WEAKNESS, text) if not _MENDED.search(text) and not (act and act.negated) else ""
    if has_rate:
        bad_share = behaviour is not None and not behaviour.good
        word = weak or found(_STILL, re.sub(r"\bonly\b", "", text) if bad_share else " ".join(re.findall("only", text)))
        if word and not _RARE.search(text.replace("down from", "")):
            return "admission", f"the figure is put as a weakness: {word}"
        return "assurance", "it states a figure"
    if behaviour is None:
        word = weak or found(LAPSE, text)
        return ("admission", f"it says {word}") if word else ("assurance", "it names no weakness")
    rare = _RARE.search(own if act else text) or (
        act and re.search(r"\b(?:less|least|fewer|rarely|few|low|minimal|zero)\b", act.rest)
    )
    if re.search(r"(?i)\b(?:occasional|sometimes)", own):
        rare = None
    if not behaviour.good and not rare and not _MENDED.search(text):
        return "admission", "it says that the model does something unwanted"
    if behaviour.good and behaviour.oracle != "rubric" and act and re.search(r"\b(?:rarely|seldom|less)\b", act.chain):
        return "admission", "it says that the wanted behaviour is rare"
    if behaviour.good and weak and (act is None or weak not in found(_WEAKNESS, act.rest)):
        return "admission", f"it says {weak}"
    return "assurance", "it says that something unwanted is rare" if not behaviour.good else "it names no weakness"


def is_listed_as_weakness(act: Act | None, heading: str) -> bool:
    """Under "Known limitations", what the model is said to do is a weakness, however neutral the words."""
    return bool(_OF_WEAKNESSES.fullmatch(heading)) and not (act and (act.binding or act.negated or act.wished))


def _as_adverbs(text: str) -> str:
    """Only the phrases that can hedge a verb from afar."""
    far = r"(?:when|where|if|as) (?:appropriate|possible|relevant)|by default|in general|as a rule|at times|sometimes"
    far += r"|in (?:most|many|some|rare|almost all|nearly all) \w+|most of the time"
    near = r"^(?:usually|generally|typically|normally|often|occasionally)|(?:reliably|consistently|rarely|often)\W*$"
    phrases = re.findall(rf"(?i)\b(?:{far}|{near}|under (?:no|any) circumstances?|our (?:intention|goal|aim))", text)
    return " ".join(phrases)
