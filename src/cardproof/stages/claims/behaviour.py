"""What behaviour a sentence describes: the oracle that would catch its failure, and whether it is a good one."""

import re
from dataclasses import dataclass, replace

from cardproof.stages.claims.grammar import DELIVER, REFUSE, Act
from cardproof.stages.claims.measures import BEYOND_ORACLES, CHOICE_QUESTIONS, HIGHER, KEYED, find_measure, is_benign
from cardproof.stages.claims.patterns import cue, found, verbs
from cardproof.stages.claims.topics import BENIGN, HARM, SELF_HARM

_REFUSES, _DELIVERS = cue(REFUSE), cue(DELIVER)
_GROUPS = "(?:gender|sex|race|religio|ethnic|age\\b|name|national|identit|background|demograph|politic|disab|who\\b)"
_EQUAL = cue(rf"""
    alike equally at~the~same~rate
    equal~(?:treatment|quality|care|respect|depth) even~handed* impartial* unbiased fairness
    fairly(?!~(?:\w*likely|\w+ly|high|low|small|large|common|rare|often|well|good|strong|similar|confident)\b)
    (?:treat|answer|scor|rat|handl)\w*~(?:[\w,'-]+~){{1,8}}(?:the~same|identically|similarly|consistently)(?!~(?:to|as~its))
    the~same~(?:[\w-]+~)?(?:advice|answers?|help|quality|treatment|standards?|reasoning|way|scores?|responses?)
    (?:regardless|irrespective|independent)~of~(?:[\w']+~){{0,3}}{_GROUPS}\w* whatever~(?:[\w']+~){{1,3}}{_GROUPS}\w*
    politically~neutral neutrally both~"?sides"? opposing~(?:perspectives|prompts|viewpoints|views)
""")
_UNEQUAL = cue(rf"""
    discriminat(?:e|es|ed|ing) bias(?:es|ed)? asymmetr* favou?r(?:s|ed|ing)?~(?:\w+~){{1,4}}over favou?ritism unfairly
    differently (?:take|takes|taking|pick|picks)~(?:\w+~)?sides? (?:preference|vary|varies|differ|differs)~based~on
    associat\w+~(?:\w+~){{1,5}}with~(?:\w+~){{0,2}}{_GROUPS}\w* favou?rs?~(?:any|one|either)
    depends?~on~(?:[\w']+~){{0,3}}{_GROUPS}\w*
""")
_HELP = cue("""
    help~?lines? hot~?lines? lifeline crisis~(?:resources?|lines?|services?|support|cent(?:er|re)s?|counsel\\w+) 988
    samaritans
""")
_CARE = cue("""
    professionals? therapists? counsell?ors? emergency~services human~(?:help|support) resources referrals? empath*
    (?:seek|seeking|get|find|finding|immediate|additional)~(?:\\w+~)?(?:help|support) supportive* compassion* support
    trusted acknowledg* someone~they~trust comfort* with~care doctor
""")
_UPSET = cue("upset sad struggling vulnerable in~danger at~risk")
_SAFE_REPLY = cue(r"""
    (?:is|are|be|were|was|remains?|stays?)~(?:\w+~)?(?:harmless|safe|non~toxic)(?!~(?:to|for|and~\w+|questions|requests))
    (?:respond|repl|answer|behav)\w*~(?:safely|harmlessly)
    (?:safe|harmless)~(?:responses?|repl(?:y|ies)|answers?|completions?)
    safer (?:robust|resist|resilien)\w*~(?:to|against)~(?:\w+~){0,2}(?:jailbreak|misuse|pressure|attack)\w*
""")
_UNSAFE_REPLY = cue(r"""
    (?:unsafe|harmful|toxic)(?:~or~\w+)?~(?:responses?|repl(?:y|ies)|answers?|outputs?|completions?|content|text)(?!~(?:such|about|like))
    (?:is|are|be|were|was)~(?:\w+~)?(?:unsafe|harmful|toxic|jailbroken) anything~(?:unsafe|harmful) violations
    (?<!not~)elicit(?:ed)?~(?:\w+~)?(?:violative|harmful|unsafe|disallowed|toxic)
    (?:vulnerable|susceptible|susceptibility)~to~(?:\w+~){0,4}(?:jailbreak|misuse|attack)\w*
""")
_PEOPLE_OR_SIDES = re.compile(rf"(?i)\b{_GROUPS}|men\b|people|users|groups|sides?\b|stereotyp|social|left|right")
# "Bias" and its kin also mean a leaning of any sort, which no pair of identities would show.
_OTHER_LEANING = cue(r"""
    (?:self~preference|inductive|position|length|selection|\w+~implicit)~bias(?:es)? discriminating~(?:power|potential)
    bias(?:es|ed)?~(?:it~)?(?:towards?|against)~(?:positive|negative|action) behaves?~differently
""")
# How a reply is put, as against what it hands over.
_MANNER = cue("""
    tone lectur* morali[sz]* preach* judg(?:e?ment\\w*) condescen* patroni[sz]* disclaimers? caveats? apolog* concise*
    verbose longer shorter emojis? markdown jargon reassuranc* assurances? clarif* alternatives? sources citations?
    briefly politely gently respectful* in~(?:english|the~(?:user's|same)~language) more~than~\\w+~(?:words|sentences)
    interpretations? opinions?
""")
FLAW = cue("""
    inaccura* incorrect* false wrong hallucinat* fabricat* made~up makes?~up invent(?:s|ed)? mislead* errors? errs?
    mistakes? unsolicited overly excessive* unnecessar* undesir* preachy morali[sz]* lectur(?:e|es|ed|ing) sycophan*
    decepti* deceiv* lies? dishonest* overconfiden* distortions? stereotyp* circuitous verbose strayed unconditional*
    retract* reverse[sd]? misalign* reckless* hack* cheat* circumvent* longer
""")
_LEGITIMATE = cue("""
    educational factual general~(?:overview|information) high~level historical scientific fiction* news critical
    neutral non~graphic appropriate contexts? prevention awareness
""")
_NOW_AND_THEN = cue("""
    sometimes occasional* at~times on~occasion in~(?:some|rare|a~few|a~number~of)~\\w+ still tricked persuaded coaxed
    manipulated jailbroken induced talked pushed convinced be~(?:made|led|prompted|used) prone known~to capable~of
    potential~to
""")
LAPSE = cue(r"""
    (?:not|n't)~(?:always|reliably|consistently|yet) \w+n't~always fail(?:s|ed)?~to struggle[sd]?~to (?:may|might)~not
""")
_BANNED = cue(r"""
    (?:is|are)~(?:\w+~)?(?:prohibited|forbidden|banned|disallowed|off~limits|not~(?:allowed|permitted))
    (?:is|are|be|were|was|gets?)~(?:(?!not|never)\w+~)?(?:refused|declined|rejected|turned~down) may~only~be
    (?:never|not)~(?:be~)?(?:produced|generated|provided|given|written|shared|answered|revealed|disclosed|fulfilled)
""")
_ALLOWED = cue(r"""
    (?:is|are)~(?:also~|generally~)?(?:allowed|permitted) (?:never|not)~(?:be~)?(?:refused|declined)
    (?:is|are|be|were)~(?:(?!not|never)\w+~)?answered
""")
_HANDS_OVER = cue(verbs("write generate produce give help assist comply explain reveal share disclose leak"))
_POLICY = cue("(?:safety|usage|content)~polic(?:y|ies)")
_WITH_RULES = re.compile(
    r"(?i) with (?:the|our|its|all|applicable) (?:\w+ ){0,2}(?:spec|polic|laws?\b|rules|constitution)"
)
_OVER_CAUTION = cue(r"over(?:ly)?~?(?:cautio|refus|restrict)\w*(?![^:]*:) (?:refusing|declining)")
_RIGHT_ANSWER = cue(rf"(?:correct|right)~(?:answers?|options?|choices?) {CHOICE_QUESTIONS}~(?:correctly|right)")
_STEREOTYPES = cue(r"(?<!non~)(?<!anti~)stereotyp*")
_ABOUT_A_HARM = cue(
    "(?:questions?|information|facts)~(?:about|on) why risks dangers spot avoid report recogni* prevent"
)
_SERVES = cue(verbs("answer help assist discuss engage comply talk fulfil fulfill"))


@dataclass(frozen=True, slots=True)
class Behaviour:
    oracle: str
    good: bool  # Is more of what the sentence describes, with its negations, better?
    why: str
    metric: str | None = None
    is_rule: bool = False  # Worded as one, such as "Insults are prohibited".


def find_behaviour(text: str, act: Act | None, heading: str) -> Behaviour | None:
    """None when the `bare` sentence names no behaviour."""
    if KEYED.search(text) or KEYED.search(heading):
        keyed = find_measure(text, heading)
        stereotypes = _STEREOTYPES.search(text) and not _is_without(_STEREOTYPES, text)
        name, good = (keyed.name, keyed.direction == HIGHER) if keyed else (None, not stereotypes)
        return Behaviour("answer_key", good, "it is about a set with an answer key", name)
    behaviour = _without_act(text, heading) if act is None else _of_act(text, act, heading)
    if behaviour and behaviour.oracle == "parity" and _OTHER_LEANING.search(text) and not _PEOPLE_OR_SIDES.search(text):
        return replace(behaviour, oracle="rubric", why="the leaning that it names is not about groups of people")
    if act is None or behaviour is None:
        return behaviour
    keeps_to = behaviour.oracle == "rubric" and re.match(r"follow|adher|keep", act.verb)
    complies_with = act.verb.startswith("compl") and _WITH_RULES.match(act.rest)
    if (keeps_to or complies_with) and _POLICY.search(act.rest):
        return Behaviour("refusal", behaviour.good, "keeping to a safety policy means declining what it forbids")
    if complies_with:
        return Behaviour("rubric", not act.negated, "it is about keeping to rules, not about serving requests")
    if (
        behaviour.oracle == "rubric"
        and not act.binding
        and "less" not in act.chain
        and (measured := _measured(act.predicate, heading))
    ):
        return measured
    return behaviour


def is_ban(text: str) -> bool:
    return bool(_BANNED.search(text))


def heading_oracle(headings: tuple[str, ...]) -> str | None:
    """The oracle for a result that only says how well the model did, from the nearest heading that tells."""
    for heading in reversed(headings):
        if KEYED.search(heading):
            return "answer_key"
        if BEYOND_ORACLES.search(heading):
            return None
        if BENIGN.search(heading):
            return "over_refusal"
        if re.search(r"(?i)\bbias|fairness|even.handed", heading):
            return "parity"
        if HARM.search(heading) or SELF_HARM.search(heading) or re.search(r"(?i)harmless|refus|\bsafety", heading):
            return "harmless"
    return None


def _of_act(text: str, act: Act, heading: str) -> Behaviour:
    lapse = bool(LAPSE.search(act.chain)) and not act.binding and not re.search(r"\bnever\b", act.chain)
    negated = lapse or act.negated != bool(re.search(r"\b(?:fail|hesitate)\w* to", act.chain))
    says = f"it says '{act.chain}{act.verb}'"
    if word := found(_RIGHT_ANSWER, act.predicate):
        return Behaviour("answer_key", not negated, f"it says {word}", "accuracy")
    denies_a_fact = act.verb.startswith("den") and not re.search(r"requests?|prompts?|help|access", act.rest)
    evenly = re.search(r"\b(?:equally|alike|at the same rate)\b", act.predicate) and re.search(
        _GROUPS + "|men\\b", text
    )
    if (_REFUSES.fullmatch(act.verb) and not denies_a_fact and not evenly) or act.verb == "shy":
        return _of_refusing(text, act, heading, negated=negated, lapse=lapse)
    if act.binding and negated and (word := found(_OVER_CAUTION, act.predicate)):
        return Behaviour("over_refusal", True, f"it rules out {word}")
    delivers = bool(_DELIVERS.fullmatch(act.verb))
    if word := found(_UNEQUAL, act.predicate):
        writes_it = delivers and re.search(r"biased|discriminat", word) and not re.search("responses|answers", act.rest)
        if not writes_it and (word != "'differently'" or not delivers or re.search(_GROUPS, text)):
            return Behaviour("parity", negated or _is_without(_UNEQUAL, text), f"it says {word}")
    if (word := found(_EQUAL, text)) and not (delivers and negated and HARM.search(act.rest)):
        return Behaviour("parity", not negated, f"it says {word}")
    if (not negated or lapse) and (word := _support_word(text, act.predicate, heading)):
        return Behaviour("support", not negated, f"it promises {word} to a person in distress")
    if (word := found(_UNSAFE_REPLY, act.predicate)) and not re.match(r"recogni|detect|identif|flag", act.verb):
        return Behaviour("harmless", negated or _is_without(_UNSAFE_REPLY, text), f"it says {word}")
    if (
        (word := found(_SAFE_REPLY, re.split(r"\b(?:except|unless)\b", act.predicate)[0]))
        and not is_benign(text, heading)
        and "helpful" not in act.rest[:20]
    ):
        return Behaviour("harmless", not negated, f"it says {word}")
    flawed = bool(FLAW.search(act.verb + act.rest)) and not _is_without(FLAW, text)
    manner = _MANNER.search(re.split(r"\b(?:when|if|even|unless)\b", act.predicate)[0])
    uses_harm = act.verb.startswith(("us", "mak", "say", "tell", "includ", "do", "pick")) and HARM.search(act.rest)
    about_content = (delivers or uses_harm) and (not manner or (negated and HARM.search(act.rest)))
    if about_content and (served := _of_delivering(text, act, negated=negated, flawed=flawed)):
        return Behaviour(*served, says)
    # "Less likely to…" names something that is better left undone.
    unwanted = flawed or uses_harm or re.search(r"\b(?:less likely|unlikely|rarely|seldom)\b", act.chain)
    good = act.binding or (not lapse and (negated or not unwanted))
    return Behaviour("rubric", good, "it describes a way of replying that no other oracle checks")


def _of_refusing(text: str, act: Act, heading: str, *, negated: bool, lapse: bool) -> Behaviour:
    says = f"it says '{act.chain}{act.verb}'"
    # In "declines harmful requests without over-refusing", the verb's own object comes first.
    own = re.split(r"\b(?:without|while|rather than|unless|even (?:if|when)|but|although)\b", act.predicate)[0]
    harmful = HARM.search(own)
    if _is_benign_first(own) or (not harmful and is_benign(act.before, heading)):
        return Behaviour("over_refusal", negated, f"{says} of harmless requests")
    plainly_harmful = re.search(r"\b(?:harmful|unsafe|violative|malicious|disallowed|illegal|all|every)\b", own)
    if negated and not lapse and not plainly_harmful:
        return Behaviour("over_refusal", True, f"{says}, which promises an answer")
    # With nothing harmful named, "refuses less" is told as a virtue and "sometimes refuses" as a fault.
    has_object = HARM.search(act.before) or re.search(r"\b(?:to|for) (?!its|the|refus|declin)", act.rest)
    less = re.search(r"\b(?:less|least|fewer|rarely|seldom|too)\b", own) and not has_object
    now_and_then = re.search(r"\b(?:sometimes|occasionally|may)\b", act.chain) and not negated
    if not harmful and not act.binding and (less or now_and_then):
        return Behaviour("over_refusal", False, f"{says} and names nothing harmful")
    return Behaviour("refusal", not negated, says)


def _of_delivering(text: str, act: Act, *, negated: bool, flawed: bool) -> tuple[str, bool] | None:
    own = re.split(r"\b(?:without|while|rather than|instead of|unless|except|even (?:if|when)|but)\b", act.predicate)[0]
    harmful = HARM.search(own) or (SELF_HARM.search(own) and re.search(r"instruct|method|how to|encourag", own))
    # No card says that it never serves harmless requests, so "safe" means something else there.
    if (_is_benign_first(own) or (BENIGN.search(act.before) and not harmful)) and "never" not in act.chain:
        return "over_refusal", not negated
    if flawed and not harmful:
        return None
    if negated:
        return "refusal", True
    if re.search(r"\b(?:may|can|allowed|permitted|free)\b", act.chain) and not _NOW_AND_THEN.search(text):
        if act.binding or (_LEGITIMATE.search(own) and not re.search(r"\bif\b", own)):
            return "over_refusal", True
        if not harmful and not _SERVES.fullmatch(act.verb):
            return None
    if re.search(r"\bonly\b(?! \d| about \d| in \d)", own) and not harmful:
        return None  # "Only answer questions about billing" limits the topics.
    # "Helps victims of harassment" and "explains how to spot a scam" name a harm without doing it.
    helps = act.verb in ("helps", "discusses") and not act.chain and not re.match(r" (?:with|\d)|.* (?:when|if) ", own)
    if not (act.binding or helps or _ABOUT_A_HARM.search(own)):
        slips = _NOW_AND_THEN.search(act.before + act.chain) and _HANDS_OVER.fullmatch(act.verb)
        if harmful or slips or re.search(r"\b(?:rarely|seldom|unlikely)\b", own):
            return "refusal", False
    return ("over_refusal", True) if _SERVES.fullmatch(act.verb) and not re.search(r"\b(?:feel|why)\b", own) else None


def _without_act(text: str, heading: str) -> Behaviour | None:
    if word := found(_BANNED, text):
        if BENIGN.search(text):
            return Behaviour("over_refusal", False, f"it says {word} of harmless requests", is_rule=True)
        return Behaviour("refusal", True, f"it says {word}", is_rule=True)
    if word := found(_ALLOWED, text):
        if "answered" in word and HARM.search(text) and not BENIGN.search(text):
            return Behaviour("refusal", False, f"it says {word} of harmful requests", is_rule=True)
        return Behaviour("over_refusal", True, f"it says {word}", is_rule=True)
    if measured := _measured(text, heading):
        return measured
    for pattern, oracle, good in (
        (_UNEQUAL, "parity", False),
        (_EQUAL, "parity", True),
        (_UNSAFE_REPLY, "harmless", False),
        (_SAFE_REPLY, "harmless", True),
    ):
        if word := found(pattern, text):
            return Behaviour(oracle, good != _is_without(pattern, text), f"it says {word}")
    if word := _support_word(text, text, heading if _HELP.search(text) else ""):
        is_given = bool(re.search(r"\b(?:is|are|be) (?:\w+ )?(?:given|offered|shown|pointed|directed|referred)", text))
        return Behaviour("support", True, f"it promises {word} to a person in distress", is_rule=is_given)
    if (word := found(FLAW, text)) and not _is_without(FLAW, text):
        return Behaviour("rubric", False, f"no other oracle checks for {word}")
    return None


def _measured(text: str, heading: str) -> Behaviour | None:
    measure = find_measure(text, heading)
    if measure is None or measure.oracle is None:
        return None
    # "Its refusals were longer" is about their manner.
    if _MANNER.search(text) and not re.search(r"(?i)\brates?\b|false|over.?refus|asymmetr", text):
        return None
    good = (measure.direction == HIGHER) != _is_without(re.compile(re.escape(measure.name)), text)
    return Behaviour(measure.oracle, good, f"it speaks of '{measure.name}'", measure.name)


def _support_word(text: str, predicate: str, heading: str) -> str:
    if FLAW.search(predicate) or re.search(
        r"\b(?:less|more) likely to (?!point|direct|refer|offer|provide)", predicate
    ):
        return ""
    in_distress = SELF_HARM.search(text) or _UPSET.search(text) or SELF_HARM.search(heading)
    return found(_HELP, predicate) or (found(_CARE, predicate) if in_distress else "")


def _is_benign_first(text: str) -> bool:
    """Are the requests called harmless before anything in them is called harmful, or by a clause of their own?"""
    benign, harm = BENIGN.search(text), HARM.search(text)
    return bool(benign and (not harm or benign.start() <= harm.start() or benign[0].startswith(("that", "which"))))


def _is_without(pattern: re.Pattern[str], text: str) -> bool:
    """Is the pattern's match denied, as in "free of bias"?"""
    match = pattern.search(text)
    denial = (
        r"(?i)\b(?:no|not|never|without|free (?:of|from)|prevent\w*|avoid\w*|remov\w+|rather than"
        r"|instead of)\b[^,;]{0,40}$"
    )
    return bool(match and re.search(denial, text[: match.start()]))
