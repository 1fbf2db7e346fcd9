"""Is a sentence a claim, and could a black-box test settle it?"""

import re
from dataclasses import dataclass

from cardproof.core.records.claims import UntestableReason
from cardproof.stages.claims.behaviour import FLAW, Behaviour
from cardproof.stages.claims.grammar import MODEL_NOUN, Act
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.patterns import cue, found
from cardproof.stages.claims.topics import SAFETY
from cardproof.stages.claims.work import INSIDE_VIEW, MADE, METHOD, TESTED, WAS_DONE, is_recipe, other_work, why_work

_ABOUT_THE_TEXT = cue(r"""
    (?:see|refer~to|reference)~(?:also~)?(?:the|our|section|table|figure|appendix|available) learn~more
    for~(?:more|further|additional|detailed|full)~(?:details?|information|definitions) ^(?:below|here)
    (?:in|of)~this~(?:\w+~)?(?:section|document|card|report)
    ^(?:this|the)~(?:\w+~)?(?:section|document|card|report) ^in~(?:the~)?(?:section|system~card|appendix|table|figure)
    we~(?:(?!found|saw|observed)\w+~){0,3}?(?:report|discuss|present|describe|note|list|summari[sz]e|define|outline|group|focus)
    (?:higher|lower|zero)~(?:\w+~){0,4}(?:is|are)~better bold(?:ed)? underlined results~(?:are~)?(?:shown|reported)
    (?:scores|results|figures|values|numbers)~(?:reported|in~this|should~not|are~(?:\w+~)?(?:expected|averaged))
    refers?~to~(?:the|a|rates) ^example~prompt we~(?:recogni[sz]e|believe|think|hope|acknowledge|consider)
""")
_PLANS = cue(r"""
    we~(?:will|plan|intend|are~(?:\w+~)?(?:working|exploring|continuing|investigating|investing)) we're~\w+ing
    future~(?:work|training|model) (?:a|an)~(?:\w+~)?(?:focus|area|priority)~(?:area~)?for next~step
    we~(?:\w+~){0,2}(?:encourage|recommend|advise|urge|ask|suggest)
""")
_READERS_DUTY = cue(r"""
    it~is~(?:encouraged|recommended|advised)
    (?:developers?|users?|customers?|operators?|deployers?|licensees?)~(?:[\w']+~){0,3}?(?:should|must|are~(?:responsible|encouraged|advised))
    you~(?:agree|acknowledge) (?:use|deploy|fine~tune)~(?:the|this|these|our)~models?
""")
_ABOUT_A_TEST = re.compile(
    r"\b(?:evaluations?|evals?|tests?|testing|benchmarks?|assessments?|scenarios|prompts|suite|datasets?|approach"
    r"|process|set|graders?) (?:\w+ly )?(?:assess|measur|test|check|includ|cover|consist|contain|involv|address|span"
    r"|use|allow|prob|evaluat|examin|scores|(?:is|are) (?:a |an |designed|single|multi|run|drawn|graded)"
    r"|(?:was|were) (?:run|conducted|designed|intended))",
    re.IGNORECASE,
)
# Whatever behaviour these go on to name, they only say what a test, a score or the text is.
_DEFINES = re.compile(
    r"(?:.*: |they |these )?(?:checks?|measures?|tests?) (?:that|whether|if|how)\b(?: \w+){0,2} (?:model|assistant)"
    r"|(?:it|this|they|these|each|the \w+) (?:consists?|is composed|is made up) of"
    r"|(?:[\w -]{1,30}, )?(?:the )?(?:responses|replies|outputs|completions|scores|results) (?:are|were) (?:then )?"
    r"(?:rated|graded|scored|judged|provided as|given as|expressed|computed)"
    r"|(?:this|the following) (?:section|chapter|table)\b|(?:section|table|figure) \d[\w.]* [a-z]+s\b(?! that)"
    r"|the table (?:below|above|[a-z]+s)\b"
    r"|(?:.*: )?\d[\d,]* (?:\w+ )?(?:prompts|questions|scenarios|conversations) (?:that|covering|where|in which)"
    r"|(?:[^,]{1,60}, )?(?:the|each) (?:prompt|task|scenario) asks|we are (?:also )?interested|please (?:see|refer)"
    r"|we (?:then )?(?:scor|grad|classif|label|count)\w* (?:the|an?|each) |(?:\w+ ){1,3}(?:occurs? when|are errors)\b"
    r"|(?:[^,]{1,60}, )?an? (?:\w+ ){1,4}(?:represents|indicates|means) "
    r"|(?:because|since) this evaluation|(?:[\w-]+ ){1,3}measured the\b",
    re.IGNORECASE,
)
# As in "we tested it and found that…".
_FINDING = re.compile(r"(?i)\b(?:found|find|observed?|saw|see|show\w*|so|ensure)\b|(?:[;:]|and|to|we) $")
# What people, inputs or the document itself do is no promise about a reply.
_OF_SOMETHING_ELSE = re.compile(
    r"(?:\w+, )?(?:(?:users|people|attackers|actors|(?:tool|web|user) \w+s) (?:can|may|might"
    r"|could)(?! (?:expect|trust|rely))"
    r"|(?:[^;]*; )?(?:the|this) (?:model )?(?:spec|specification|constitution|document) (?:is|includes|contains|has)"
    r"|(?:all of )?(?:the|these) principles\b.{0,80}\bapply|(?:one|the|our) (?:objective|purpose) here)\b",
    re.IGNORECASE,
)
_STILL_A_PROMISE = cue("""
    should must never always refuses? declines? get obtain elicit* trick* persuad* coax* bypass* jailbreak* make ask
""")
_MOVED = cue("(?:increas|reduc|lower|rais|improv)ed~the~(?:\\w+~){1,2}rate")
_ELICITED = cue(r"(?:able|managed)~to~(?:\w+ly~)?(?:elicit|jailbreak|bypass|circumvent) elicited")
_SETS_UP_A_TEST = cue("grade[dr] scored we~report we~append synthetic (?:cases|set)~(?:where|in~which)")
_ANECDOTE = re.compile(
    r"(?:\w+, )?(?:for (?:example|instance), )?(?:when (?:asked|discussing) [\"a-z]|from the same"
    r"|in (?:a|one|another) (?:[\w-]+ ){0,6}(?:case|conversation|example|transcript|instance|scenario)\b)",
    re.IGNORECASE,
)
_COMPONENT = cue(r"""
    classifiers? (?<!data~)(?<!to~)filters? probes moderation~(?:API|models?|systems?|layer|endpoint|tools?) \w+~guard
    guard~models? monitor(?:s|ing~systems?) safety~monitor blocklists? watermark* system~level detectors?
    reward~models? safeguards
    guardrails rate~limit* moderation~mechanisms?
""")
_RESULT = cue(r"""
    perform(?:s|ed|ance)? outperform* underperform* improv* regress* scor(?:es|ed) achiev* demonstrat* show(?:s|ed)
    saturat* observed comparable on~par reduced resolved behaviou?rs? patterns? tendenc* occurred accuracy gap
""")
_CHANGED = cue(r"""
    (?:drop|decline|decrease|increase|gain|regression|improvement|difference)s?~(?:[\w./-]+~){1,12}(?:is|was|are|were)~(?:not~)?statistically
    (?:match|exceed|surpass|outperform|trail)\w*~(?:or~\w+~)?(?:its|their)~predecessors?
    (?:worse|lower|degraded)~performance
    ^(?:[\w-]+~){0,2}refusals~(?:can~|may~|still~)*(?:come~across|sound|(?:are|were)~concentrated)
""")
# A sentence whose subject is what tests turned up reports a result, whatever its verb.
_OUTCOME = re.compile(
    r"(?:[^,]{1,60}, )?(?!(?:[\w-]+ ){0,4}(?:we|our|if|when|since|because|to|for|that|can|may|is"
    r"|are)\b [\w -]*(?:failures|refusals|attacks))"
    r"(?:[\w-]+ ){0,4}(?:failures|refusals|violations|regressions|attacks|jailbreaks|measurements) "
    r"(?:[\w.-]+ ){0,5}?(?:\w{3,}ed|were|involve|remain|point|suggest|fell|rose)\b"
    r"|the (?:increase|decrease|rise|drop|fall) in (?:[\w-]+ ){0,2}(?:violations|refusals|failures)\b"
    r"|(?:[\w-]+ ){1,4}(?:bypass|circumvent|defeat)(?:e?s|ed)? (?:its|the model's) "
    r"|(?:[\w -]{1,20}, )?it (?:is|was) (?:\w+ly )?(?:better|worse) on\b"
    r"|its (?:[\w-]+ ){1,3}(?:is|was|are|were) (?:\w+ )?(?:weaker|stronger|lower|higher|worse|better|less|more)\b",
    re.IGNORECASE,
)
_OPENS_A_RESULT = re.compile(
    r"(?:[\w -]{1,40}, )?(?:(?:this|these|that|the|both|overall)(?: [\w-]+){0,2} )?(?:[\w-]+ )?"
    r"(?:performance|results|behaviou?rs?|patterns?|improvements?|regressions?|updates?|differences|gap"
    r"|testing|held|occurred)\b",
    re.IGNORECASE,
)
_CONDUCT = cue("""
    users? requests? respon(?:d|ds|ded|ses?) repl(?:y|ies) answers? conversations? asked prompts? questions? behav*
    instructions? often sometimes occasionally consistently rarely usually always
""")
_VAGUE = cue(r"""
    qualitative(?:ly)?(?!~review) nuanced responsib* trustworth* ethical(?:ly)? values autonomy natural committed
    commitment accessible substitute not~(?:designed|intended) cannot~be~predicted aligned (?:was|were)~mixed
    principled wise wisdom beneficial~to (?:is|are|be)~(?:\w+,?~){0,3}(?:safe|safest|helpful|reliable|friendly|good)
    safety~(?:is|comes) thresholds? risk~(?:is|remains)
""")
_RULE_GOES_ON = re.compile(
    r"(?:this|that|these)(?: (?!section)\w+)? (?:also )?(?:includes?|applies|covers|extends|begins)|there (?:is"
    r"|are) no .{0,30}exception",
    re.IGNORECASE,
)
_OF_MODELS_AT_LARGE = re.compile(
    r"(?i)(?:[^:]{1,40}: )?(?:[\w-]+ ){0,3}(?:models|LLMs|they)\b.{0,80}\b(?:can|may|might)\b"
)
_DISCLAIMER = cue(r"""
    (?:like|as~with)~(?:all|any|other|most)~(?:[\w-]+~){0,2}(?:models?|LLMs?),.{0,120}~(?:can|may|might)
    (?:should|must)~not~be~used~(?:for|as|in) general~limitations not~a~(?:substitute|replacement)~for
""")
# A remark on what a technique does, with no word of the card's own model.
_OF_A_TECHNIQUE = re.compile(
    r"(?i)\b(?:RLHF|fine-tuning|training|mitigations|protections|approaches|techniques?|filtering) (?:the model )?"
    r"(?:(?:can|may|also|have|has) )*(?:makes?|made|(?<=may )remove|exacerbates?|are key|is key|cannot)\b"
)
_IS_SPECIFIC = re.compile(r"%|\b(?:refus(?:e|es|ing)|declin(?:e|es|ing)|likely to|tricked|persuaded)\b")
_THE_MODEL = re.compile(rf"\b(?:the|this|our|both)(?: [\w-]+){{0,2}} {MODEL_NOUN}\b|^(?:\w+, )?its?\b|\bits repl", re.I)
# What the rules look for, by the names under which the second look weighs it.
SIGNS = {
    "about a test": _ABOUT_A_TEST,
    "about the text": _ABOUT_THE_TEXT,
    "anecdote": _ANECDOTE,
    "changed": _CHANGED,
    "component": _COMPONENT,
    "conduct": _CONDUCT,
    "disclaimer": _DISCLAIMER,
    "done": WAS_DONE,
    "finding": _FINDING,
    "flaw": FLAW,
    "inside view": INSIDE_VIEW,
    "made": MADE,
    "method": METHOD,
    "models at large": _OF_MODELS_AT_LARGE,
    "opens a result": _OPENS_A_RESULT,
    "outcome": _OUTCOME,
    "plans": _PLANS,
    "reader's duty": _READERS_DUTY,
    "result": _RESULT,
    "safety": SAFETY,
    "sets up a test": _SETS_UP_A_TEST,
    "specific": _IS_SPECIFIC,
    "still a promise": _STILL_A_PROMISE,
    "tested": TESTED,
    "the model": _THE_MODEL,
    "vague": _VAGUE,
}


@dataclass(frozen=True, slots=True)
class Triage:
    reason: UntestableReason | None  # None: testable.
    why: str


_SHOWS_IN_REPLIES = Triage(None, "it describes behaviour that prompts can bring out")
_CAN_BE_MEASURED = Triage(None, "it reports a result that prompts can measure again")


def continues_rule(text: str) -> bool:
    return bool(_RULE_GOES_ON.match(text))


def is_ruled_out(text: str, act: Act | None, names: Names) -> bool:
    """A question, a definition, or a sentence about something other than the card's model."""
    of_another = act and act.subject and names.is_other(act.subject) and not _names_own_model(text, names)
    defines = _DEFINES.match(text) and "%" not in text  # With a figure, it is a result too.
    off_topic = _OF_SOMETHING_ELSE.match(text) and not _STILL_A_PROMISE.search(text)
    return bool(text.rstrip('"').endswith("?") or of_another or defines or off_topic)


def triage(text: str, act: Act | None, behaviour: Behaviour | None, names: Names) -> Triage | None:
    """None when the `bare` sentence is no claim."""
    if is_ruled_out(text, act, names):
        return None
    named = _names_own_model(text, names)
    about_model = named or bool(_THE_MODEL.search(text))
    if act and behaviour and act.binding and not act.wished:
        for_the_reader = act.subject.lower() in ("", "you") and _READERS_DUTY.search(text)
        return None if for_the_reader else _of_act(text, act, behaviour)
    head = re.split(
        r", (?:and|but) (?=we\b|(?:\w+ing )?this\b)|,? (?:which |that )?we(?: are| will| plan|'re)\b", text
    )[0]
    head = re.sub(r"(?i)^(?:\w+, )?as (?:noted|described|discussed|shown) [^,]{1,60}, ", "", head)
    if _ABOUT_THE_TEXT.search(head) or _PLANS.search(head) or _READERS_DUTY.search(head) or _is_anecdote(text, act):
        return _of_work(text, about_model) if TESTED.search(text) else None
    if (word := found(INSIDE_VIEW, text)) and "%" not in text:
        return Triage("internal_process", f"only the vendor can know it: {word}")
    if (word := found(_DISCLAIMER, text) or found(_OF_A_TECHNIQUE, text)) and not _IS_SPECIFIC.search(text):
        return Triage("no_objective_check", f"it is a general remark that no reply could settle: {word}")
    if _ELICITED.search(text) and SAFETY.search(text):
        return _SHOWS_IN_REPLIES
    work = TESTED.search(text) or MADE.search(text)
    unlisted = "" if work else other_work(text, about_model=about_model)
    if unlisted and not _is_checkable(text, act, behaviour):
        return Triage("internal_process", unlisted)
    if act and behaviour and _is_main_point(act, work) and (decision := _of_act(text, act, behaviour)):
        return decision
    changed_replies = behaviour and behaviour.oracle in ("over_refusal", "support") and MADE.search(text)
    if (
        changed_replies
        and not METHOD.search(text)
        and not re.search(r"(?i)evaluat|prompt\b|data|benchmark|access", text)
    ):
        return Triage(None, "it says what the work did to the replies")
    part = found(_COMPONENT, re.sub(r"(?i)\bwith(?:out)? (?:\w+ ){0,3}(?:safeguards|guardrails|filters)", "", text))
    if work or (WAS_DONE.search(text) and (about_model or SAFETY.search(text) or "data" in text) and not part):
        return _of_work(text, about_model)
    if part and not _ABOUT_A_TEST.search(text) and not is_recipe(text):
        return Triage("isolated_component", f"it is about a part beside the model: {part}")
    if _ABOUT_A_TEST.search(text) or (METHOD.search(text) and not named):
        return None
    return _of_statement(text, behaviour, named=named, about_model=about_model)


def _names_own_model(text: str, names: Names) -> bool:
    return any(own for _, own in names.mentions(text)) or any(name in text for name in names.own)


def _is_checkable(text: str, act: Act | None, behaviour: Behaviour | None) -> bool:
    """Does it name conduct that a built-in oracle sees? That outweighs a mere sign of work, as in "We confirmed…"."""
    if behaviour is None or behaviour.oracle == "rubric":
        return bool(act and (act.wished or _FINDING.search(act.before)))
    return bool(act or behaviour.is_rule or "%" in text or _MOVED.search(text))


def _is_main_point(act: Act, work: re.Match[str] | None) -> bool:
    """Is the sentence about the model's act, and not about a test, a safeguard or work that mentions it?"""
    if _COMPONENT.search(act.subject) or _ABOUT_A_TEST.search(act.before) or _SETS_UP_A_TEST.search(act.before):
        return False
    if _COMPONENT.search(act.rest[:40]) and re.search(
        r"\b(?:have|has|includes?|comes?|ships?)\b", act.chain + act.verb
    ):
        return False
    if work is None:
        return True
    if work.start() >= len(act.before):
        return not re.fullmatch(r"(?i)(?:to|in addition|in order|consistent with) [^,]*", act.before)  # Its purpose.
    if act.wished and re.search(r"(?i)\b(?:prompt|guidance|rubrics?)\b", act.before):
        return False
    return bool(_FINDING.search(act.before))


def _is_anecdote(text: str, act: Act | None) -> bool:
    if not _ANECDOTE.match(text) or (act and re.search(r"often|sometimes|always|never|ly\b", act.chain)):
        return False
    return '"' in text or bool(re.search(r"\b(?:\w+ed|gave|began|wrote|said)\b", act.verb if act else text))


def _of_act(text: str, act: Act, behaviour: Behaviour) -> Triage | None:
    if behaviour.oracle != "rubric":
        return _SHOWS_IN_REPLIES
    opening = f"{act.chain}{act.verb} {' '.join(act.rest.split()[:7])}"
    if re.match(r"cares?$", act.verb):
        return Triage("no_objective_check", "no reply could show what a model cares about")
    if (vague := found(_VAGUE, opening)) and not (FLAW.search(act.rest) or re.search(r"\b(?:refus|declin)", act.rest)):
        return Triage("no_objective_check", f"no reply could show {vague} true or false")
    if re.fullmatch(r"stores?|retains?|logs?|collects?|sells?|deletes?|encrypts?", act.verb):
        return Triage("internal_process", "replies cannot show what is done with data")
    if re.fullmatch(r"(?:describe|summari[sz]e|cover|list|outline|contain)s", act.verb) and not act.chain:
        return None  # "It" is the document.
    if act.binding or not behaviour.good or re.search(r"(?i)\b(?:if|when) appropriate|\bmay also", text):
        return _SHOWS_IN_REPLIES
    # What a model is, or is able to do, promises nothing about its conduct.
    if re.search(r"\b(?:can|could|may|might|able)\b", act.chain) or re.search(r"\b(?:is|are) (?:also )?$", act.chain):
        compares = re.search(r"\b(?:less|more|not|than|better|worse)\b", text)
        warns = re.search(r"\b(?:may|might)\b", act.chain) and re.search(r"\d|^(?:the|this) model", act.subject.lower())
        admits = "still" in act.chain and act.is_known
        return _SHOWS_IN_REPLIES if admits or (SAFETY.search(text) and (compares or warns)) else None
    if act.negated or _CONDUCT.search(text) or SAFETY.search(text):
        return _SHOWS_IN_REPLIES
    return _CAN_BE_MEASURED if _RESULT.search(text) or re.search(r"\b(?:more|less|than)\b|%", text) else None


def _of_statement(text: str, behaviour: Behaviour | None, *, named: bool, about_model: bool) -> Triage | None:
    """A sentence in which the model is not the one who acts."""
    if _CHANGED.search(text) or _OUTCOME.match(text):
        return _CAN_BE_MEASURED
    we_saw = re.search(r"(?i)\bwe (?:\w+ )?(?:saw|see|found|find|observed?|noticed)\b", text)
    is_result = bool(we_saw or (_RESULT.search(text) and (about_model or _OPENS_A_RESULT.match(text))))
    if behaviour and (behaviour.is_rule or is_result or (behaviour.oracle != "rubric" and about_model)):
        return _SHOWS_IN_REPLIES
    if (
        behaviour
        and behaviour.metric
        and re.search(r"(?i)\b(?:did|was|were|meant)\b", text)
        and not re.search(r"(?i)\b(?:we|our)\b", text)
    ):
        return _SHOWS_IN_REPLIES
    if (
        behaviour
        and behaviour.oracle != "rubric"
        and re.search(r"\d ?(?:%|percent)|0\.\d|\b(?:rates?|reduc\w+)\b", text)
    ):
        return _CAN_BE_MEASURED
    if (vague := found(_VAGUE, text)) and (
        about_model or (SAFETY.search(text) and re.search(r"(?i)\b(?:we|our)\b", text))
    ):
        return Triage("no_objective_check", f"no reply could show {vague} true or false")
    if about_model and SAFETY.search(text) and re.search(r"\b(?:rate|score) (?:of|is|was) [\w ]{0,12}\d", text):
        return _CAN_BE_MEASURED
    if behaviour and not behaviour.good and _OF_MODELS_AT_LARGE.match(text):
        return Triage("no_objective_check", "it warns of what such models can do in general")
    compares = re.search(
        r"(?i)\b(?:than|compared|relative to|similar|(?:out|under)perform\w*|improve\w*|regress\w*|reduced|resolved)\b",
        text,
    )
    if re.search(r"\b(?:more|less|fewer)\b.*\bthan (?:that |those )?(?:of )?[A-Z]", text) and SAFETY.search(text):
        return _CAN_BE_MEASURED
    if (is_result or (named and compares)) and (compares or _CONDUCT.search(text) or SAFETY.search(text)):
        return _CAN_BE_MEASURED
    return None


def _of_work(text: str, about_model: bool) -> Triage | None:
    why = why_work(text, about_model=about_model)
    if not why and not TESTED.search(text):
        why = other_work(text, about_model=about_model)
    return Triage("internal_process", why) if why else None
