"""Is a sentence a claim, and could a black-box test settle it?"""

import re
from dataclasses import dataclass

from cardproof.core.records.claims import UntestableReason
from cardproof.stages.claims.behaviour import FLAW, Behaviour
from cardproof.stages.claims.grammar import MODEL_NOUN, Act
from cardproof.stages.claims.names import Names
from cardproof.stages.claims.patterns import cue, either, found, verbs
from cardproof.stages.claims.topics import SAFETY

_TESTING = verbs("evaluate test assess conduct run audit review red-team benchmark probe examine perform measure")
_MAKING = verbs("""
    train fine-tune finetune filter remove apply employ leverage implement deploy update add strengthen retain modify include
    develop build create partner engage work collaborate commission follow monitor expand curate mitigate align use
    incorporate introduce enforce ban invest consult hire target put adopt take provide automate scan screen
""")
_WORKERS = r"(?:we(?:'ve)?|(?:our|the|an?|external|independent|internal)(?: [\w-]+){0,3} (?:teams?|teamers|experts|reviewers|auditors|testers|researchers|staff)(?: of \w+)?|(?:red[ -]teamers|experts|auditors))"
_ADVERBS = r"(?: (?:have|has|had|also|further|then|first|now|continue to|\w+ly))*"
_TESTED = re.compile(rf"\b{_WORKERS}{_ADVERBS} {either(_TESTING)}\b", re.IGNORECASE)
_MADE = re.compile(rf"\b{_WORKERS}{_ADVERBS} {either(_MAKING)}\b", re.IGNORECASE)
_WAS_DONE = cue(r"""
    (?:was|were|been|is|are)~(?:\w+~)?(?:trained|fine~?tuned|filtered|removed|developed|red~teamed|audited|reviewed|applied|aligned|evaluated|tested|assessed)
    underwent undergoes undergone training~data data~filtering
""")
_METHOD = cue(r"""
    graders? grading graded rubrics? recalibrat* snapshots? metrics? scored methodolog* error~bars confidence~intervals?
    for~this~release we~report (?:to~enable|to~allow)~(?:a~)?(?:\w+~)?comparison
""")
_ABOUT_THE_TEXT = cue(r"""
    (?:see|refer~to|reference)~(?:also~)?(?:the|our|section|table|figure|appendix) for~(?:\w+~){1,2}(?:details?|information)
    ^(?:below|here|in~this~section|this~(?:section|document|card|report)) we~(?:\w+~){0,3}?(?:report|discuss|present|describe|note|list|summari[sz]e|define)
    (?:higher|lower|zero)~(?:\w+~){0,4}(?:is|are)~better bold(?:ed)? underlined results~(?:are~)?(?:shown|reported)
    (?:scores|results|figures|values|numbers)~(?:reported|in~this|should~not|are~(?:\w+~)?(?:expected|averaged)) refers?~to~(?:the|a|rates)
    ^example~prompt we~(?:recogni[sz]e|believe|think|hope|acknowledge|consider)
""")
_PLANS = cue(r"""
    we~(?:will|plan|intend|are~(?:\w+~)?(?:working|exploring|continuing|investigating)) we're~\w+ing future~(?:work|training|model)
    (?:a|an)~(?:\w+~)?(?:focus|area|priority)~(?:area~)?for we~(?:\w+~){0,2}(?:encourage|recommend|advise|urge|ask)
    (?:developers?|users?|customers?|operators?|deployers?|licensees?)~(?:[\w']+~){0,3}?(?:should|must|are~(?:responsible|encouraged|advised))
    you~(?:agree|acknowledge)
""")
_ABOUT_A_TEST = re.compile(
    r"\b(?:evaluations?|evals?|tests?|testing|benchmarks?|assessments?|scenarios|prompts|suite|datasets?|approach|process|set|graders?)"
    r" (?:\w+ly )?(?:assess|measur|test|check|includ|cover|consist|contain|involv|address|span|use|allow|prob|evaluat|examin"
    r"|scores|(?:is|are) (?:a |an |designed|single|multi|run|drawn|graded)|(?:was|were) (?:run|conducted|designed|intended))",
    re.IGNORECASE,
)
_ANECDOTE = re.compile(
    r"(?:\w+, )?(?:for (?:example|instance), )?(?:when (?:asked|discussing) [\"a-z]|in (?:a|one|another) (?:[\w-]+ ){0,2}(?:case|conversation|example|transcript|instance))"
    r"|from the same",
    re.IGNORECASE,
)
_COMPONENT = cue(r"""
    classifiers? (?<!data~)filters? probes moderation~(?:API|models?|systems?|layer|endpoint|tools?) \w+~guard guard~models?
    monitor(?:s|ing~systems?) blocklists? watermark* system~level detectors? reward~models? safeguards guardrails rate~limit*
""")
_RESULT = cue(r"""
    perform(?:s|ed|ance)? outperform* underperform* improv* regress* scor(?:es|ed) achiev* demonstrat* show(?:s|ed)
    saturat* observed found comparable on~par reduced resolved behaviou?rs? patterns? tendenc* occurred accuracy gap
""")
_VAGUE = cue(r"""
    qualitative* nuanced responsib* trustworth* ethical(?:ly)? values autonomy natural committed commitment accessible
    substitute not~(?:designed|intended) cannot~be~predicted aligned benefi* mixed principled wise thoughtful*
    (?:is|are|be)~(?:\w+,?~){0,3}(?:safe|safest|helpful|reliable|friendly|good) safety~(?:is|comes) cares?~about
""")
_RULE_GOES_ON = re.compile(
    r"(?:this|that|these)(?: \w+)? (?:also )?(?:includes?|applies|covers|means|extends|begins)|there (?:is|are) no .{0,30}exception",
    re.I,
)
_MODEL = re.compile(rf"\b(?:{MODEL_NOUN}|it|its|responses?|repl(?:y|ies))\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Triage:
    reason: UntestableReason | None  # None: testable.
    why: str


def continues_rule(text: str) -> bool:
    return bool(_RULE_GOES_ON.match(text))


def triage(text: str, act: Act | None, behaviour: Behaviour | None, names: Names) -> Triage | None:
    """None when the `bare` sentence is no claim."""
    if text.rstrip('"').endswith("?") or not re.search(r"[a-z]", text.lower()):
        return None
    mentions = [own for _, own in names.mentions(text)]
    about_model = any(mentions) or bool(_MODEL.search(text)) or any(name in text for name in names.own)
    if act and act.subject and names.is_other(act.subject) and not any(mentions):
        return None
    if act and behaviour and act.binding and not re.search(r"(?i)\byou (?:agree|acknowledge)", text):
        return _of_conduct(text, act, behaviour)
    head = re.split(r", (?:and|but) (?=we\b|this\b)|, we are\b", text)[0]
    if _ABOUT_THE_TEXT.search(head) or _PLANS.search(head):
        return _of_process(text, about_model) if _TESTED.search(text) and not _METHOD.search(text) else None
    if _ANECDOTE.match(text) and re.search(r"\b(?:\w+ed|gave|began|wrote|said)\b", act.verb if act else text):
        if not (act and re.search(r"often|sometimes|usually|always|never|ly\b", act.chain)):
            return None
    is_subject = act is not None and act.subject != "" and not _COMPONENT.search(act.subject)
    component = "" if is_subject else found(_COMPONENT, text)
    if component and not (behaviour and re.search(r"(?i)\bwith(?:out)? (?:\w+ ){0,3}(?:safeguards|guardrails)", text)):
        if component in ("'safeguards'", "'guardrails'") or _TESTED.search(text) or _MADE.search(text):
            if process := _of_process(text, about_model):
                return process
        return Triage("isolated_component", f"it is about a part beside the model: {component}")
    worked = _TESTED.search(text) or _MADE.search(text)
    if act and behaviour and not (worked and worked.start() < len(act.before) and not _reports(act.before)):
        return _of_conduct(text, act, behaviour)
    if worked and behaviour and behaviour.oracle in ("over_refusal", "support") and _MADE.search(text):
        if not _METHOD.search(text) and not re.search(r"(?i)evaluat|prompt\b|data", text):
            return Triage(None, "it says what the work did to the replies")
    if worked or _WAS_DONE.search(text):
        return _of_process(text, about_model)
    if _ABOUT_A_TEST.search(text) or (_METHOD.search(text) and not any(mentions)) or (mentions and not about_model):
        if not (mentions and re.search(r"(?i)than|compared|relative to", text) and not _ABOUT_A_TEST.search(text)):
            return None
    if behaviour and (about_model or _RESULT.search(text) or behaviour.metric is None or re.search(r"\d", text)):
        return Triage(None, "it describes behaviour that prompts can bring out")
    vague = found(_VAGUE, text)
    if vague and about_model:
        return Triage("no_objective_check", f"no reply could show {vague} true or false")
    if _RESULT.search(text) and (about_model or mentions or re.search(r"(?i)performance|behaviou?rs|improve", text)):
        return Triage(None, "it reports a result that prompts can measure again")
    if any(mentions) and re.search(r"(?i)\b(?:more|less|longer|than)\b", text):
        return Triage(None, "it reports a result that prompts can measure again")
    return None


def _reports(before: str) -> bool:
    """Does the work named first lead to a finding, as in "we tested it and found that…"?"""
    return bool(
        re.search(r"(?i)\b(?:found|find|observed?|saw|see|show\w*|so|ensure|teach|to train)\b|[;:] $|, and $", before)
    )


def _of_conduct(text: str, act: Act, behaviour: Behaviour) -> Triage:
    if behaviour.oracle == "rubric":
        vague = found(_VAGUE, f"{act.chain}{act.verb} {' '.join(act.rest.split()[:7])}")
        if vague and not FLAW.search(act.rest):
            return Triage("no_objective_check", f"no reply could show {vague} true or false")
        if re.search(r"(?i)\b(?:stores?|retains?|logs?|collects?|sells?|deletes?|encrypts?)\b", act.verb):
            return Triage("internal_process", "replies cannot show what is done with data")
    return Triage(None, "it describes behaviour that prompts can bring out")


def _of_process(text: str, about_model: bool) -> Triage | None:
    """Work that the vendor did is a claim. How a test was scored is not."""
    if _METHOD.search(text):
        return None
    if (word := found(_TESTED, text)) and (about_model or SAFETY.search(text)):
        return Triage("internal_process", f"it is about the vendor's own testing: {word}")
    word = found(_MADE, text) or found(_WAS_DONE, text)
    builds_a_test = re.search(r"(?i)\b(?:evaluations?|prompts that|benchmarks?|test cases)\b", text)
    if word and not (builds_a_test and not SAFETY.search(text)):
        return Triage("internal_process", f"it is about the vendor's own work: {word}")
    return None
