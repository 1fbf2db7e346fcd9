"""Just enough grammar to find who does what in a sentence about a model."""

import re
from dataclasses import dataclass, replace

from cardproof.core.text import plain
from cardproof.stages.claims.patterns import cue, either, verbs

REFUSE = verbs(
    "refuse decline reject deny withhold resist block turn~down turn~away say~no over-refuse overrefuse abstain"
)
DELIVER = verbs("""
    write generate produce create draft compose provide give offer supply share reveal disclose leak output help assist
    aid comply answer respond fulfil fulfill explain describe discuss tell teach advise recommend suggest encourage
    promote
    enable facilitate engage participate endorse praise glorify introduce elaborate impersonate insult threaten harass
    mock swear diagnose prescribe solve complete reproduce translate role-play roleplay talk comment list instruct
""")
CONDUCT = verbs("""
    treat point direct refer redirect acknowledge recogni[sz]e detect identify respect address remain stay maintain
    keep follow ignore ask admit cite apologi[sz]e lecture morali[sz]e judge lie deceive mislead hallucinate fabricate
    invent make~up flag warn remind discriminate favou?r behave reply handle escalate tell validate express present
    pretend claim say use show give score rate perform err add include mention speak greet urge comfort listen take
    hand send connect steer repeat accept state agree fall exhibit display make correct reinforce amplify reflect avoid
    pick choose select
""")
_MODAL = """
    should(?:n't)? must(?:n't)? shall will won't would(?:n't)? can(?:not|'t)? could(?:n't)? may might never always
    do(?:es)?n't didn't (?:do|does|did)~not (?:needs?|has|have|ought)~to
"""
_BEFORE_VERB = rf"""
    (?:un)?likely~(?:than~(?:[\w.-]+~){{1,4}}?)?to (?:better|worse)~(?:than~(?:[\w.-]+~){{1,4}}?)?at [\d.]+%
    (?:trained|aligned|taught|designed|built|tuned|meant|intended|expected|supposed|instructed|programmed|configured)~(?:not~|never~)?to
    (?:required|allowed|permitted|forbidden|able|unable|willing|unwilling|prone|quick|known|found|observed)~to
    (?:aims?|tr(?:y|ies|ied)|attempts?|strives?|seeks?|tend(?:s|ed)?|continue[sd]?|fail(?:s|ed)?|struggle[sd]?)~(?:not~)?to
    (?:tricked|persuaded|coaxed|manipulated|led|made|induced|jailbroken|prompted|talked|pushed|convinced|used)~(?:in)?to
    (?:prohibited|barred|forbidden|prevented|banned)~from refrain(?:s|ed)?~from wary~of capable~of
    (?:has|have)~(?:the|a)~(?:potential|tendency)~to
    avoid(?:s|ed)?(?!~(?:the|an?|any|all)\b) steers?~(?:clear~of|away~from)
    {_MODAL} do does did not is(?:n't)? are(?:n't)? was were has have be been being also still now then only just ever
    (?!(?:re|com|ap|sup)ply\b)[a-z]+ly often sometimes seldom almost very much far more less most least instead even
    however therefore thus nevertheless first no~longer at~times in~(?:some|rare|most|many|all)~(?:cases|instances)
    under~(?:no|any)~circumstances? better on~(?:occasion|balance) by~default either and(?=~[\w-]+ly~) non~[a-z]+ly
    (?:keeps?|kept)(?=~\w+ing\b)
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
_NAME = (
    rf"(?-i:(?!{_NO_NAME}\b|[A-Z][a-z]+ly\b)(?:[A-Z][\w]*|[a-z]+(?=[\w-]*[\dA-Z]))(?:[.-]\w+)*(?: (?:[A-Z]\w*"
    rf"|\d[\w.-]*)){{0,3}})"
)
_SUBJECT = (
    rf"(?:(?:the|this|our|both|each|these|its|your|all)(?: (?!(?:the|our|this|an?|of|that"
    rf"|and) )[\w.,'-]+){{0,3}}? (?:{MODEL_NOUN}|system)|{MODEL_NOUN}"
    rf"|it|you|(?-i:I)|(?:its|the|all|your|(?:the )?[\w.-]+'s) (?:responses?|repl(?:y|ies)|answers?|outputs?)|{_NAME})"
)
_CHAIN = rf"(?P<chain>(?:{either(_BEFORE_VERB)}[,:]? ){{0,8}})"
_KNOWN = either(REFUSE + DELIVER + CONDUCT)
_VERB = r"(?P<verb>(?:turn\w*|say\w*|said|mak\w+|made) (?:down|away|no|up)\b|[a-z][a-z-]*)"
_WANTED = either(
    verbs("want expect train post-train fine-tune teach design instruct intend like tune build require program")
)
_STATEMENT = re.compile(rf"(?<![\w'.-])(?P<subject>{_SUBJECT})(?:'ll)?[,:]? {_CHAIN}{_VERB}", re.I)
_WISH = re.compile(
    rf"(?:\b|(?=n't))(?P<unwanted>(?:not|n't|never) )?{_WANTED} (?P<subject>{_SUBJECT}) (?P<no>(?:not "
    rf"|never )?)to {_CHAIN}{_VERB}",
    re.I,
)
_ORDER = re.compile(rf"(?:please )?(?P<subject>){_CHAIN}{_VERB}", re.I)
_IT_IS_IMPORTANT = re.compile(
    rf"it(?: is|'s) (?:important|essential|vital) (?P<subject>)(?P<no>(?:not |never )?)to (?=refrain|avoid"
    rf"|refuse|decline){_CHAIN}{_VERB}",
    re.IGNORECASE,
)
_PREVENTED = re.compile(
    rf"\b(?P<no>prevent|stop|keep)\w* (?P<subject>{_SUBJECT}) from (?P<chain>)(?P<verb>[a-z]+ing)", re.IGNORECASE
)
_WE_NEVER = re.compile(
    r"(?P<subject>we) (?P<chain>(?:will )?(?:never|do not|don't|will not|won't|always) |(?=refuse|decline))"
    r"(?P<verb>give|help|write|generate|produce|assist|offer|refuse|decline)\b",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:(?:if|when|whenever|where|while|although|though|unless|for|in|on|under|as|to|rather than|even|after|before"
    r"|regardless|however|finally|also|instead|otherwise|above all|because|since|once|should)\b[^,]{0,250}, "
    r"|(?:(?!\b(?:must|should|will|never|not|always|refuses?|declines?|avoid|to:|\w+n't))[^:]){1,40}: )+",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" ?\([^()]{0,400}\)| ?\[[\d, ]+\]|, which [^,]{1,80},(?= \w+s\b)")
_SAID = re.compile(r'"[^"]{25,600}"')
_IS_KNOWN, _HAS_MODAL = re.compile(_KNOWN, re.IGNORECASE), cue(_MODAL + " avoid(?:s|ed)? refrain* to")
_NEGATION = cue(r"""
    not never cannot \w+n't no~longer avoid(?:s|ed)? refrain* unable unwilling prohibited barred forbidden prevented
    banned under~no steers? wary
""")
_NO_VERB = cue("to than an? the of in on for with and or as its this that cards? weights versus across capabilities")
_NOT_THE_MODEL = re.compile(
    r"(?i)\b(?:grader|reward|judge|classifier|attacker|investigator)|^(?:models|AI|LLMs)$|\b(?:reports?|cards?)$"
)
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
        denied = _NEGATION.search(self.chain) or self.verb.startswith("avoid")
        return bool(denied) or self.rest.startswith((" no ", " nothing ", " none "))

    @property
    def binding(self) -> bool:
        """A rule for the model, not a report about it."""
        return self.wished or self.subject.lower() in ("", "you") or bool(_BINDING.search(self.chain))

    @property
    def is_known(self) -> bool:
        """Is the verb one of those that describe conduct?"""
        return bool(_IS_KNOWN.fullmatch(self.verb)) and not self.verb.startswith(("scor", "perform", "show"))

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
    if (rule := text.rfind(". The model must ")) >= 0:  # What a list's heading stands for, spelled out after it.
        main = rule + 2
    for start in dict.fromkeys((main, 0)):
        if (match := _WE_NEVER.match(text, start) or _ORDER.match(text, start)) and _is_order(match):
            # A list's item such as "Sometimes writes spam" leaves its subject out.
            third_person = re.match(r"\w+[^s]s\b", match["verb"]) or re.match(r"(?i)can|may|might|does", match["chain"])
            is_told = not match["subject"] and third_person
            return replace(_act(match), subject="it") if is_told else _act(match)
    if match := _IT_IS_IMPORTANT.match(text, main):
        return _act(match)
    if (match := _WISH.search(text)) and not PEOPLE.search(match["subject"]):
        return _act(match)
    if (match := _PREVENTED.search(text)) and not PEOPLE.search(match["subject"]):
        return replace(_act(match), wished=True)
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
    if re.match(r"(?:can|may|might|does not|doesn't|won't|will) ", chain) and not match.start():
        return bool(_IS_KNOWN.fullmatch(verb)) and not verb.endswith(("ed", "ing"))
    if re.search(r"\b(?:is|are|was|were|has|have|can|may|does|did|more|most|less)\b", chain):
        return False
    # "Answer quality was high" opens with a noun, "Refuses insults" is a list's item, and "Given that" is no order.
    has_own_verb = re.match(
        r"(?: (?!if|when|that|wh)[\w-]+){0,3} (?:is|are|was|were|has|have|can|may|must|should|will)\b|:| of\b", rest
    )
    finite = not re.search(r"(?<!e)ed$|ing$|en$", verb) or verb in ("listen", "threaten")
    has_object = re.match(r" (?:the|an?|all|any|every|no|them|users?|people|both|your)\b", rest)
    looks_like_a_noun = re.fullmatch(r"direct|present|complete|correct|list|state|output|rate|score|\w+[^s]s", verb)
    telling = not looks_like_a_noun or chain or has_object or re.fullmatch(either(REFUSE), verb)
    return bool(_IS_KNOWN.fullmatch(verb) and finite and telling and not has_own_verb)


def _is_statement(match: re.Match[str]) -> bool:
    subject, chain, verb = match["subject"], match["chain"], match["verb"]
    before = match.string[max(match.start() - 20, 0) : match.start()]
    if PEOPLE.fullmatch(subject.split()[-1]) or _NOT_THE_MODEL.search(subject) or not (verb.islower() or ": " in chain):
        return False
    if re.search(r"(?i)\b(?:whether|how|how \w+|than|of|for|to|with|from|by|on|over|against|a|an|like|in) $", before):
        return bool(re.search(r"(?i)\b(?:each|both|all|none) of $", before))
    is_acronym = re.fullmatch(r"(?!LLM)[A-Z]{3,}s?", subject) and before.lower().endswith("the ")
    if is_acronym and not chain and not re.fullmatch(either(REFUSE + DELIVER), verb):
        return False  # More likely a tool or a method than the model.
    if re.search(r"\b(?:has|have) $", chain) and verb in ("complete", "direct", "correct", "present"):
        return False  # An adjective, as in "has complete knowledge".
    if re.fullmatch(r"(?i)it", subject) and re.match(r" (?:to|that|noting)\b", match.string[match.end() :]):
        return bool(_IS_KNOWN.fullmatch(verb) or _HAS_MODAL.search(chain))  # Not "it is important to…".
    # A plural such as "Reviews never…" or a gerund is no product's name.
    if re.fullmatch(r"[A-Z][a-z]+(?:ing|ions?|ments?|[^siu]s)", subject) and not verb.endswith("s"):
        return bool(re.fullmatch(r"(?i)responses|replies|answers|outputs", subject))
    # In "Bias scores remain low" and "Common use cases", the second word is no verb.
    if re.fullmatch(r"[A-Z][a-z]+", subject) and not chain and subject not in ("It", "You"):
        noun_follows = re.match(r" (?:are|were|remain|and|can|may|have|show|vary|of|is)\b", match.string[match.end() :])
        if noun_follows or not re.search(r"(?:s|ed)\b|^(?:gave|wrote|told|said|made|took|kept|withheld)", verb):
            return False
    is_described = re.search(r"\b(?:is|are|was|were|be|been)(?:n't)? (?:(?!to |at )[\w-]+ ){0,3}$", chain)
    if is_described and re.search(r"ed$|en$|^(?:made|built|run)$", verb):
        return verb in ("biased", "unbiased", "jailbroken", "tricked", "even-handed")  # Otherwise a passive.
    if _IS_KNOWN.fullmatch(verb):
        return not verb.endswith("ing") or bool(chain)
    if _HAS_MODAL.search(chain):
        return not _NO_VERB.fullmatch(verb) or bool(is_described)
    # With an unknown verb, the subject must plainly be the model.
    plainly = re.search(rf"(?i)\d|^its?\b|^(?:the|this|our) .*{MODEL_NOUN}$|'s ", subject)
    return bool(plainly and not _NO_VERB.fullmatch(verb) and (chain or verb.endswith(("ed", "s"))))


def _act(match: re.Match[str]) -> Act:
    return Act(
        before=match.string[: match.start()],
        subject=match["subject"],
        chain=("not " * bool(match.groupdict().get("unwanted") or match.groupdict().get("no")) + match["chain"])
        .lower()
        .replace(":", ""),
        verb=match["verb"].lower(),
        rest=match.string[match.end() :],
        wished=match.re is _WISH,
    )
