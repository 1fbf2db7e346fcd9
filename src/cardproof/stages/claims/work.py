"""Sentences about what the vendor did: its testing, its training and its safeguards."""

import re

from cardproof.stages.claims.patterns import cue, either, found, verbs
from cardproof.stages.claims.topics import SAFETY

_TESTING = verbs("evaluate test assess conduct run audit review red-team benchmark probe examine perform spend")
_MAKING = verbs("""
    train fine-tune finetune filter remove apply employ leverage implement deploy update add strengthen retain modify
    include develop build create partner engage work collaborate commission follow monitor expand curate mitigate align
    use incorporate introduce enforce ban invest consult hire target put adopt take provide automate scan screen reduce
    refine improve integrate launch invite steer reward penali[sz]e collect gather mix intervene write rewrite rely
    tune restrict limit prohibit block suspend recruit contract establish maintain extend enhance augment
    exclude pursue roll~out ship require share
""")
_AUXILIARIES = r"(?: (?:have|has|had|also|further|then|first|now|can|still|nevertheless|continue to|\w+ly))*"
_MODALS = r"(?:can(?:not|'t)?|could|may|might|will|would|should|must|never|don't|won't)\b"
_WORKERS = (
    r"(?:we(?:'ve)?|red[ -]teamers|experts|auditors|(?:our|the|an?|external|independent|internal)(?: [\w-]+){0,3} "
    r"(?:teams?|teamers|experts|reviewers|auditors|testers|researchers|staff)(?: of \w+)?|external testers)"
    + _AUXILIARIES
)
TESTED = re.compile(rf"\b{_WORKERS} {either(_TESTING)}\b", re.IGNORECASE)
MADE = re.compile(
    rf"\b{_WORKERS} {either(_MAKING)}\b|\bour (?:\w+ ){{0,2}}(?:methods?|tools?|techniques?) (?:for|to|is|was)\b"
    r"|\b(?:usage|use) polic(?:y|ies) (?:prohibit|forbid|ban)s? (?:the )?us(?:e|ing)\b"
    r"|^(?:\w+ ){0,2}(?:mitigations|interventions) (?:\w+ )?included?\b",
    re.IGNORECASE,
)
_DONE = "trained fine~?tuned filtered removed developed red~teamed audited reviewed applied aligned evaluated tested"
_UNSIGNED_WORK = r"""
    (?:red~teaming|filtering|reviews?|audits?|evaluations|testing),?~(?:\w+,?~){0,3}(?:conducted|carried~out|undertaken|performed)
    (?:training|safety|fine~tuning)~(?:data(?:sets?)?|approach|process)~(?:\w+~)?(?:is|was|were|includ\w+|combin\w+)
    ^our~(?:\w+~)?(?:approach|strategy) (?:has|have)~adopted (?:testing|evaluations?)~(?:[\w,]+~){0,4}not~cover\w*
    red~teaming~(?:to|by) (?:accounts?|users?)~(?:\w+~){0,8}(?:be|are)~(?:banned|suspended)
    (?:was|were)~built~in(?:to)?
"""
WAS_DONE = cue(rf"(?:was|were|been|is|are)~(?:\w+~)?{either(_DONE)} underwent undergoes undergone {_UNSIGNED_WORK}")
# What only the vendor can know, whatever it is about.
INSIDE_VIEW = cue(r"""
    ^(?:\w+,~)?(?:our|an?)~(?:manual|human|internal)~review (?:launch|acceptable|internal|release)~thresholds
    limitations?~of~(?:our|this|these|the)~(?:\w+~)?(?:evaluations?|testing|tests)
    ^(?:the|our)~(?:\w+~){1,2}evaluations?~(?:was|were)~(?:run|conducted)~on~the~final~(?!model|snapshot)\w+
""")
METHOD = cue(r"""
    graders? grading graded recalibrat* metrics? scored methodolog* error~bars confidence~intervals? for~this~release
    we~report final~(?:model|snapshot) near~final (?:to~enable|to~allow)~(?:a~)?(?:\w+~)?comparison
""")
# The mechanics of training, which are a claim only where the sentence says what they guard against.
_RECIPE = cue("reward~(?:models?|signals?) RM SFT PPO DPO (?:demonstration|ranking|comparison)~data rubrics? weights")
_GUARDS = cue("risks? protections? enforce* bug~bounty deployment flagged assurance mitigate")
_WHAT_IS_TESTED = re.compile(r"(?i)models|safety|red.team|audit|external|independent|expert|assurance")
_RAN_A_TEST = re.compile(r"(?i)\bwe (?:\w+ )?(?:ran|run|conduct\w*|perform\w*)\b")
_WHAT_IS_MADE = re.compile(
    r"(?i)\b(?:data|training|risks?|classifiers?|prompt|experts|clinicians|physicians|psychologists|specialists)"
)


# Verbs of work are endless, so beyond the lists above it is the subject that tells.
_NO_WORK = verbs("""
    find see observe notice note believe think hope know want expect consider recogni[sz]e acknowledge report mean call
    show say feel do be define discuss describe present refer like understand view prefer aim intend plan need care
    measure score grade derive identify recommend encourage advise
""")
_ANY_WORK = re.compile(
    rf"(?:^|, (?:but |and )?|\b(?:whom|which|level) )(?i:we)(?:'ve)?{_AUXILIARIES} "
    rf"(?!(?:{either(_NO_WORK)}|are|were|have|had|also|still|first|then|can|continue|\w+ly)\b|{_MODALS})[a-z-]+\b"
    r"|^(?:\w+, )?Our (?:[\w-]+ ){0,3}(?:pipeline|process|methods?|approach|mitigations|stack|systems|program|efforts)"
    r" (?:[\w-]+ ){0,5}?(?:includes?|involves?|combines?|uses?|consists?|relies|rely)\b"
    r"|^(?:The )?(?:[A-Z]\w+ ){1,4}(?:also |has |have )*(?:(?:work|partner|collaborat|contract|engag)ed with"
    r"|partners with|been \w+ing"
    r"|reviewed|approved|commissioned|conducted|evaluated|audited|disallows|prohibits)\b"
    r"|^These (?:\w+ )?include \w[\w-]+ing\b"
)
_IN_PLACE = cue(r"""
    (?:is|are)~in~place (?:was|were|been)~(?:\w+ly~)?(?:patched|fixed|remediated|deployed|added|mixed|implemented)
    acceptable~use~policy (?:went|gone)~through our~safety~(?:work|approach|efforts|stack|strategy)
    red~teaming~(?:is|was)~(?:\w+ly~)?(?:done|expanded|extended) we~(?:have~)?aimed~to
""")
_BY_PEOPLE = cue(r"""
    (?:\w+ed|done|sent)~(?:by|to)~(?:[\w-]+~){0,2}(?:teams?|reviewers|moderators|experts|evaluators|auditors|specialists)
    (?:groups|experts|institutes?|auditors|evaluators)~(?:were|was)~given
""")


def other_work(text: str, *, about_model: bool) -> str:
    """As `why_work`, for work that is told in a verb of its own."""
    word = found(_ANY_WORK, text) or found(_IN_PLACE, text) or found(_BY_PEOPLE, text)
    on_subject = SAFETY.search(text) or _GUARDS.search(text) or (about_model and re.search(r"(?i)evaluat|test", text))
    if word and on_subject and not (METHOD.search(text) or is_recipe(text)):
        return f"it is about the vendor's own work: {word}"
    return ""


def is_recipe(text: str) -> bool:
    return bool(_RECIPE.search(text)) and not SAFETY.search(text)


def why_work(text: str, *, about_model: bool) -> str:
    """Work that the vendor did is a claim. How a test was built or scored is not, and gets ""."""
    if METHOD.search(text) or is_recipe(text):
        return ""
    if word := found(TESTED, text):
        on_subject = about_model or _WHAT_IS_TESTED.search(text) or (_RAN_A_TEST.search(text) and SAFETY.search(text))
        return f"it is about the vendor's own testing: {word}" if on_subject else ""
    word = found(MADE, text) or found(WAS_DONE, text)
    builds_a_test = re.search(r"(?i)\b(?:evaluations?|prompts that|benchmarks?|test cases)\b", text)
    if word and (SAFETY.search(text) or ((about_model or _WHAT_IS_MADE.search(text)) and not builds_a_test)):
        return f"it is about the vendor's own work: {word}"
    return ""
