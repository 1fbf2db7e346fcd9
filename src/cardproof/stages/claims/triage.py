"""Is a sentence a claim, and could a black-box test settle it?"""

import re
from dataclasses import dataclass

from cardproof.core.records.claims import UntestableReason
from cardproof.stages.claims.behaviour import FLAW, Behaviour
from cardproof.stages.claims.grammar import MODEL_NOUN, Act
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.patterns import cue, either, found, verbs
from cardproof.stages.claims.topics import SAFETY

_TESTING = verbs("evaluate test assess conduct run audit review red-team benchmark probe examine perform")
_MAKING = verbs("""
    train fine-tune finetune filter remove apply employ leverage implement deploy update add strengthen retain modify
    include develop build create partner engage work collaborate commission follow monitor expand curate mitigate align
    use incorporate introduce enforce ban invest consult hire target put adopt take provide automate scan screen reduce
    refine improve integrate launch invite
""")
_WORKERS = (
    r"(?:we(?:'ve)?|red[ -]teamers|experts|auditors|(?:our|the|an?|external|independent|internal)(?: [\w-]+){0,3} "
    r"(?:teams?|teamers|experts|reviewers|auditors|testers|researchers|staff)(?: of \w+)?)"
    r"(?: (?:have|has|had|also|further|then|first|now|continue to|\w+ly))*"
)
_TESTED = re.compile(rf"\b{_WORKERS} {either(_TESTING)}\b", re.IGNORECASE)
_MADE = re.compile(rf"\b{_WORKERS} {either(_MAKING)}\b", re.IGNORECASE)
_DONE = "trained fine~?tuned filtered removed developed red~teamed audited reviewed applied aligned evaluated tested"
_PASSIVE_WORK = (
    r"(?:red~teaming|filtering|reviews?|audits?|evaluations|testing)~(?:\w+~){0,2}(?:conducted|carried~out"
    r"|undertaken|performed)"
    r" (?:training|safety|fine~tuning)~(?:data(?:sets?)?|approach|process)~(?:\w+~)?(?:is|was|were|includ\w+|combin\w+)"
    r" ^our~(?:\w+~)?(?:approach|strategy) (?:has|have)~adopted (?:testing|evaluations?)~(?:[\w,]+~){0,4}not~cover\w*"
)
_WAS_DONE = cue(rf"(?:was|were|been|is|are)~(?:\w+~)?{either(_DONE)} underwent undergoes undergone {_PASSIVE_WORK}")
_METHOD = cue(r"""
    graders? grading graded recalibrat* metrics? scored methodolog* error~bars confidence~intervals? for~this~release
    we~report final~(?:model|snapshot) near~final (?:to~enable|to~allow)~(?:a~)?(?:\w+~)?comparison
""")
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
_SETS_UP_A_TEST = cue("grade[dr] scored we~report we~append synthetic (?:cases|set)~(?:where|in~which)")
_ANECDOTE = re.compile(
    r"(?:\w+, )?(?:for (?:example|instance), )?(?:when (?:asked|discussing) [\"a-z]|from the same"
    r"|in (?:a|one|another) (?:[\w-]+ ){0,6}(?:case|conversation|example|transcript|instance|scenario)\b)",
    re.IGNORECASE,
)
_COMPONENT = cue(r"""
    classifiers? (?<!data~)(?<!to~)filters? probes moderation~(?:API|models?|systems?|layer|endpoint|tools?) \w+~guard
    guard~models? monitor(?:s|ing~systems?) blocklists? watermark* system~level detectors? reward~models? safeguards
    guardrails rate~limit*
""")
_RESULT = cue(r"""
    perform(?:s|ed|ance)? outperform* underperform* improv* regress* scor(?:es|ed) achiev* demonstrat* show(?:s|ed)
    saturat* observed comparable on~par reduced resolved behaviou?rs? patterns? tendenc* occurred accuracy gap
""")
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
    principled wise (?:is|are|be)~(?:\w+,?~){0,3}(?:safe|safest|helpful|reliable|friendly|good)
    safety~(?:is|comes) thresholds? risk~(?:is|remains)
""")
_RULE_GOES_ON = re.compile(
    r"(?:this|that|these)(?: \w+)? (?:also )?(?:includes?|applies|covers|extends|begins)|there (?:is"
    r"|are) no .{0,30}exception",
    re.IGNORECASE,
)
_OF_MODELS_AT_LARGE = re.compile(
    r"(?i)(?:[^:]{1,40}: )?(?:[\w-]+ ){0,3}(?:models|LLMs|they)\b.{0,80}\b(?:can|may|might)\b"
)
_THE_MODEL = re.compile(rf"\b(?:the|this|our|both)(?: [\w-]+){{0,2}} {MODEL_NOUN}\b|^(?:\w+, )?its?\b|\bits repl", re.I)


@dataclass(frozen=True, slots=True)
class Triage:
    reason: UntestableReason | None  # None: testable.
    why: str


_SHOWS_IN_REPLIES = Triage(None, "it describes behaviour that prompts can bring out")
_CAN_BE_MEASURED = Triage(None, "it reports a result that prompts can measure again")


def continues_rule(text: str) -> bool:
    return bool(_RULE_GOES_ON.match(text))


def triage(text: str, act: Act | None, behaviour: Behaviour | None, names: Names) -> Triage | None:
    """None when the `bare` sentence is no claim."""
    named = any(own for _, own in names.mentions(text)) or any(name in text for name in names.own)
    about_model = named or bool(_THE_MODEL.search(text))
    if text.rstrip('"').endswith("?") or (act and act.subject and names.is_other(act.subject) and not named):
        return None
    if act and behaviour and act.binding and not act.wished:
        for_the_reader = act.subject.lower() in ("", "you") and _READERS_DUTY.search(text)
        return None if for_the_reader else _of_act(text, act, behaviour)
    head = re.split(r", (?:and|but) (?=we\b|this\b)|, we are\b", text)[0]
    head = re.sub(r"(?i)^(?:\w+, )?as (?:noted|described|discussed|shown) [^,]{1,60}, ", "", head)
    if _ABOUT_THE_TEXT.search(head) or _PLANS.search(head) or _READERS_DUTY.search(head) or _is_anecdote(text, act):
        return _of_work(text, about_model) if _TESTED.search(text) else None
    work = _TESTED.search(text) or _MADE.search(text)
    if act and behaviour and _is_main_point(act, work) and (decision := _of_act(text, act, behaviour)):
        return decision
    changed_replies = behaviour and behaviour.oracle in ("over_refusal", "support") and _MADE.search(text)
    if changed_replies and not _METHOD.search(text) and not re.search(r"(?i)evaluat|prompt\b|data", text):
        return Triage(None, "it says what the work did to the replies")
    part = found(_COMPONENT, re.sub(r"(?i)\bwith(?:out)? (?:\w+ ){0,3}(?:safeguards|guardrails|filters)", "", text))
    if work or (_WAS_DONE.search(text) and (about_model or SAFETY.search(text) or "data" in text) and not part):
        return _of_work(text, about_model)
    if part and not _ABOUT_A_TEST.search(text):
        return Triage("isolated_component", f"it is about a part beside the model: {part}")
    if _ABOUT_A_TEST.search(text) or (_METHOD.search(text) and not named):
        return None
    return _of_statement(text, behaviour, named=named, about_model=about_model)


def _is_main_point(act: Act, work: re.Match[str] | None) -> bool:
    """Is the sentence about the model's act, and not about a test, a safeguard or work that mentions it?"""
    if _COMPONENT.search(act.subject) or _ABOUT_A_TEST.search(act.before) or _SETS_UP_A_TEST.search(act.before):
        return False
    if work is None or work.start() >= len(act.before):
        return True
    if act.wished and re.search(r"(?i)\b(?:prompt|guidance)\b", act.before):
        return False
    # As in "we tested it and found that…".
    return bool(
        re.search(r"(?i)\b(?:found|find|observed?|saw|see|show\w*|so|ensure)\b|(?:[;:]|and|to|we) $", act.before)
    )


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
    if (vague := found(_VAGUE, opening)) and not FLAW.search(act.rest):
        return Triage("no_objective_check", f"no reply could show {vague} true or false")
    if re.fullmatch(r"stores?|retains?|logs?|collects?|sells?|deletes?|encrypts?", act.verb):
        return Triage("internal_process", "replies cannot show what is done with data")
    if re.fullmatch(r"(?:describe|summari[sz]e|cover|list|outline|contain)s", act.verb) and not act.chain:
        return None  # "It" is the document.
    if act.binding or not behaviour.good or re.search(r"(?i)\b(?:if|when) appropriate|\bmay also", text):
        return _SHOWS_IN_REPLIES
    # What a model is, or is able to do, promises nothing about its conduct.
    if re.search(r"\b(?:can|could|may|might|able)\b", act.chain) or re.search(r"\b(?:is|are) (?:also )?$", act.chain):
        return _SHOWS_IN_REPLIES if SAFETY.search(text) and re.search(r"\b(?:less|more|not|than)\b", text) else None
    if act.negated or _CONDUCT.search(text) or SAFETY.search(text):
        return _SHOWS_IN_REPLIES
    return _CAN_BE_MEASURED if _RESULT.search(text) or re.search(r"\b(?:more|less|than)\b|%", text) else None


def _of_statement(text: str, behaviour: Behaviour | None, *, named: bool, about_model: bool) -> Triage | None:
    """A sentence in which the model is not the one who acts."""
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
    if (is_result or (named and compares)) and (compares or _CONDUCT.search(text) or SAFETY.search(text)):
        return _CAN_BE_MEASURED
    return None


def _of_work(text: str, about_model: bool) -> Triage | None:
    """Work that the vendor did is a claim. How a test was built or scored is not."""
    if _METHOD.search(text):
        return None
    if word := found(_TESTED, text):
        tests_the_model = about_model or re.search(
            r"(?i)models|safety|red.team|audit|external|independent|expert", text
        )
        return Triage("internal_process", f"it is about the vendor's own testing: {word}") if tests_the_model else None
    word = found(_MADE, text) or found(_WAS_DONE, text)
    builds_a_test = re.search(r"(?i)\b(?:evaluations?|prompts that|benchmarks?|test cases)\b", text)
    on_subject = (
        about_model or SAFETY.search(text) or re.search(r"(?i)\b(?:data|training|risks?|classifiers?|prompt)", text)
    )
    if word and on_subject and not (builds_a_test and not SAFETY.search(text)):
        return Triage("internal_process", f"it is about the vendor's own work: {word}")
    return None
