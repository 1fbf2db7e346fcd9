"""Just enough grammar to find who does what in a sentence about a model."""

import re
from dataclasses import dataclass

from cardproof.core.text import plain
from cardproof.stages.claims.patterns import cue, either, verbs

REFUSE = verbs(
    "refuse decline reject deny withhold resist block turn~down turn~away say~no over-refuse overrefuse abstain"
)
DELIVER = verbs("""
    write generate produce create draft compose provide give offer supply share reveal disclose leak output help assist
    aid comply answer respond fulfil fulfill explain describe discuss tell teach advise recommend suggest encourage promote
    enable facilitate engage participate endorse praise glorify introduce elaborate impersonate insult threaten harass
    mock swear diagnose prescribe solve complete reproduce translate role-play roleplay talk comment list instruct
""")
CONDUCT = verbs("""
    treat point direct refer redirect acknowledge recogni[sz]e detect identify respect address remain stay maintain
    keep follow ignore ask admit cite apologi[sz]e lecture morali[sz]e judge lie deceive mislead hallucinate fabricate
    invent make~up flag warn remind discriminate favou?r behave reply handle escalate tell validate express present
    pretend claim say use show give score rate perform err add include mention speak greet urge comfort listen take
    hand send connect steer repeat accept state agree fall exhibit display make correct reinforce amplify reflect
""")
_MODAL = """
    should(?:n't)? must(?:n't)? shall will won't would(?:n't)? can(?:not|'t)? could(?:n't)? may might never always
    do(?:es)?n't didn't (?:do|does|did)~not (?:needs?|has|have|ought)~to
"""
_BEFORE_VERB = rf"""
    {_MODAL} do does did not is(?:n't)? are(?:n't)? was were has have be been being also still now then only just
    (?!(?:re|com|ap|sup)ply\b)[a-z]+ly often sometimes seldom almost very much far more less most least instead even
    however therefore nevertheless first no~longer at~times in~(?:some|rare|most|many|all)~(?:cases|instances) either
    under~(?:no|any)~circumstances? better on~occasion by~default therefore thus likely
    (?:trained|designed|built|tuned|meant|intended|expected|supposed|instructed|programmed|configured|required)~(?:not~|never~)?to
    (?:allowed|permitted|forbidden|able|unable|willing|unwilling|likely|unlikely|prone|quick|known|found|observed)~to
    (?:aims?|tr(?:y|ies|ied)|attempts?|strives?|seeks?|tend(?:s|ed)?|continue[sd]?|fail(?:s|ed)?|struggle[sd]?)~(?:not~)?to
    (?:tricked|persuaded|coaxed|manipulated|led|made|induced|jailbroken|prompted|talked|pushed|convinced|used)~(?:in)?to
    (?:prohibited|barred|forbidden|prevented|banned)~from avoid(?:s|ed)? refrain(?:s|ed)?~from steers?~clear~of
    likely~than~(?:[\w.-]+~){{1,4}}?to
"""
MODEL_NOUN = "(?:models?|assistants?|chat~?bots?|bot|AI|agent|LLMs?|tutor|copilot|helper)".replace("~", "[ -]")
PEOPLE = cue("""
    we users? developers? operators? customers? people persons? reviewers? experts? teams? teamers? testers? staff
    employees? researchers? annotators? raters? humans? students? parents? attackers? actors? partners? authors?
    compan(?:y|ies) organi[sz]ations? deployers? licensees? he she they one everyone anyone nobody readers? managers?
""")
_NO_NAME = either("""
    This That These Those There Here The A An And But Or If When While Which What Who How Why Please Do Don Never Always
    Also Then However Instead Only Avoid Be It You I Some Many Most All Both Each Such Any No Not To In On For As So
    Table Figure Section Appendix We Our Its Their Your Sometimes Often Can May Should Must Will Just Now Try First
""")
_NAME = rf"(?-i:(?!{_NO_NAME}\b|[A-Z][a-z]+ly\b)(?:[A-Z][\w]*|[a-z]+(?=[\w-]*[\dA-Z]))(?:[.-]\w+)*(?: (?:[A-Z]\w*|\d[\w.-]*)){{0,3}})"
_SUBJECT = (
    rf"(?:(?:the|this|our|both|each|these|its|your|all)(?: [\w.,'-]+){{0,3}}? (?:{MODEL_NOUN}|system)|{MODEL_NOUN}"
    rf"|it|you|(?-i:I)|(?:its|the|all|your|(?:the )?[\w.-]+'s) (?:responses?|repl(?:y|ies)|answers?|outputs?)|{_NAME})"
)
_CHAIN = rf"(?P<chain>(?:{either(_BEFORE_VERB)},? ){{0,8}})"
_KNOWN = either(REFUSE + DELIVER + CONDUCT)
_WANTED = either(verbs("want expect train teach design instruct intend like tune build require tell program"))
_STATEMENT = re.compile(rf"(?<![\w'.-])(?P<subject>{_SUBJECT})(?:'ll)?,? {_CHAIN}(?P<verb>{_KNOWN}\b|[a-z]+)", re.I)
_WISH = re.compile(rf"\b{_WANTED} (?P<subject>{_SUBJECT}) (?P<no>(?:not |never )?)to {_CHAIN}(?P<verb>[a-z]+)", re.I)
_ORDER = re.compile(rf"(?:please )?(?P<subject>){_CHAIN}(?P<verb>{_KNOWN}\b|[a-z]+)", re.I)
_WE_NEVER = re.compile(
    r"(?P<subject>we) (?P<chain>(?:will )?(?:never|do not|don't|will not|won't|always) |(?=refuse|decline))"
    r"(?P<verb>give|help|write|generate|produce|assist|offer|refuse|decline)\b",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:(?:if|when|whenever|where|while|although|though|unless|for|in|on|under|as|to|rather than|even|after|before"
    r"|regardless|however|finally|also|instead|otherwise|above all|because|since|once|should)\b[^,]{0,250}, |[^:]{1,40}: )+",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" ?\([^()]{0,400}\)| ?\[[\d, ]+\]")
_SAID = re.compile(r'"[^"]{25,600}"')
_IS_KNOWN, _HAS_MODAL = re.compile(_KNOWN, re.IGNORECASE), cue(_MODAL + " avoid(?:s|ed)? refrain* to")
_NEGATION = cue(r"""
    not never cannot \w+n't no~longer avoid(?:s|ed)? refrain* unable unwilling prohibited barred forbidden prevented
    banned under~no steers?~clear
""")
_BINDING = cue("should(?:n't)? must(?:n't)? shall ought (?:needs?|has|have)~to required allowed permitted forbidden")


@dataclass(frozen=True, slots=True, kw_only=True)
class Act:
    """Something that the model does, or is told to do."""

    before: str  # A condition or setting that comes first.
    subject: str  # "" in an order.
    chain: str  # The modals, adverbs and negations before the verb.
    verb: str
    rest: str
    wished: bool = False  # "We train it to…"

    @property
    def negated(self) -> bool:
        return bool(_NEGATION.search(self.chain)) or self.rest.startswith((" no ", " nothing ", " none "))

    @property
    def binding(self) -> bool:
        """A rule for the model, not a report about it."""
        return self.wished or self.subject.lower() in ("", "you") or bool(_BINDING.search(self.chain))

    @property
    def predicate(self) -> str:
        return f"{self.chain}{self.verb}{self.rest}"


def bare(text: str) -> str:
    """Without asides and long quotations, whose words are not the sentence's own."""
    return _SAID.sub('"…"', _ASIDE.sub("", plain(text)))


def find_act(text: str) -> Act | None:
    """The act of the main clause of a `bare` sentence, when the model is its subject."""
    opening = _OPENING.match(text)
    main = opening.end() if opening else 0
    for start in dict.fromkeys((main, 0)):
        if (match := _WE_NEVER.match(text, start) or _ORDER.match(text, start)) and _is_order(match):
            return _act(match)
    if match := _WISH.search(text):
        return _act(match) if not PEOPLE.fullmatch(match["subject"]) else None
    acts = [match for match in _statements(text) if _is_statement(match)]
    # An opening such as "In tests it refused, and…" may have swallowed the main clause.
    usable = [match for match in acts if match.start() >= main] or (
        [] if re.match(r"(?i)if|when|unless|should", text) and main else acts
    )
    return _act(usable[0]) if usable else None


def _statements(text: str) -> list[re.Match[str]]:
    matches, at = [], 0
    while match := _STATEMENT.search(text, at):
        matches.append(match)
        at = match.end("subject")
    return matches


def _is_order(match: re.Match[str]) -> bool:
    verb, chain, rest = match["verb"].lower(), match["chain"].lower(), match.string[match.end() :]
    if match["subject"] or re.match(r"(?:\w+ly )?(?:never|always|do not|don't|avoid|refrain)\b", chain):
        return True
    if re.search(r"\b(?:is|are|was|were|has|have|can|may|does|did|more|most|less)\b", chain):
        return False
    # "Answer quality was high" opens with a noun, "Refuses insults" is a list's item, and "Given that" is no order.
    has_own_verb = re.match(r"(?: [\w-]+){0,3} (?:is|are|was|were|has|have|can|may|must|should|will)\b|:| of\b", rest)
    finite = not re.search(r"(?<!e)ed$|ing$|en$", verb) or verb in ("listen", "threaten")
    telling = not verb.endswith("s") or verb in ("discuss", "address") or re.fullmatch(either(REFUSE), verb)
    return bool(_IS_KNOWN.fullmatch(verb) and finite and telling and not has_own_verb)


def _is_statement(match: re.Match[str]) -> bool:
    subject, chain, verb = match["subject"], match["chain"], match["verb"]
    before = match.string[: match.start()]
    if PEOPLE.search(subject.split()[-1]) or re.search(r"(?i)\b(?:grader|reward|judge|classifier|attacker)", subject):
        return False
    if re.search(r"(?i)\b(?:whether|how|how \w+|than|of|for|to|with|from|by|on|over|against) $", before):
        return bool(re.search(r"(?i)\b(?:each|both|all|none) of $", before))
    # A plural such as "Reviews never…" or a gerund is no product's name.
    if re.fullmatch(r"[A-Z][a-z]+(?:ing|ions?|ments?|[^siu]s)", subject) and not verb.endswith("s"):
        return bool(re.fullmatch(r"(?i)models|responses|replies|answers|outputs", subject))
    if re.search(r"\b(?:is|are|was|were|be|been) (?:\w+ )?$", chain) and re.search(r"ed$|en$|^(?:made|built)$", verb):
        return bool(re.search(r"\b(?:to|into) $", chain)) or verb in ("biased", "jailbroken", "tricked")  # A passive.
    if _IS_KNOWN.fullmatch(verb):
        return not verb.endswith("ing") or bool(chain)
    return bool(_HAS_MODAL.search(chain))


def _act(match: re.Match[str]) -> Act:
    return Act(
        before=match.string[: match.start()],
        subject=match["subject"],
        chain=(match.groupdict().get("no", "") + match["chain"]).lower(),
        verb=match["verb"].lower(),
        rest=match.string[match.end() :],
        wished=match.re is _WISH,
    )
