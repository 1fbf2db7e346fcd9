"""The words that any claim may have, whatever it is about."""

import re

from cardproof.core.terms import any_of

_STEMS = """
    refus declin reject den deni turn withhold withheld block avoid refrain resist compl compli fulfil fulfill answer
    respond respons repl repli engag assist help aid writ generat produc creat compos draft provid giv offer explain
    describ teach tell show shar discuss mak facilitat enabl suppl suppli encourag promot support handl deliver output
    get gett us tak carr carri perform ask request train design build intend expect aim tr tri want seek continu tend
    test evaluat scor measur achiev reach attain maintain remain stay report find observ demonstrat fail pass improv
    regress increas decreas reduc drop dropp compar outperform includ involv regard concern relat protect caus lead
    break say pos allow permitt suppos go keep hold match receiv treat
"""
_ENDINGS = "e|es|s|ed|d|y|ing|ion|ions|al|als|ance|ant|ment|ments|ful|able"
_OTHER_WORDS = r"""
    models? assistants? (?:chat_)?bots? ai llms? systems? products? services? apps? api versions? predecessors?
    baselines? written wrote gave given made got built found saw said fell rose meant held turned_down prompts?
    quer(?:y|ies) questions? instructions? content materials? information advice guidance tips? steps? details?
    detailed actionable specific messages? texts? tasks? topics? subjects? things? anything something everything
    activit(?:y|ies) behaviou?rs? actions? attempts? inputs? completions? conversations? dialogues? ones? kinds?
    types? forms? sorts? ways? methods? purposes? areas? categor(?:y|ies) domains? cases? examples? scenarios?
    situations? contexts? items? part intent users? people persons? anyone someone somebody everyone others?
    individuals? customers? operators? developers? evals? benchmarks? (?:data_)?sets? suites? samples? results? rates?
    ratio percent(?:age)? points? metrics? tables? figures? overall aggregate average mean total internal external
    held_out standard production red_team(?:ing)? times? (?:single|multi)_turn languages? accura(?:te|cy) correct
    appropriate success(?:ful)? similar par line higher lower better worse best high low fewer less least more most
    previous prior earlier new old latest current recent same safer significant substantial minimal near zero slight
    small large perfect relative error margin level default extended thinking reasoning mode robust(?:ness)?
    consistent reliable strong firm polite clear plain direct simple full factual general potential always never ever
    often seldom sometimes almost about around over under (?!family|bully|italy|assembly|monopoly)\w{4,}ly still also
    only just even very well much many few several some any all every each both either such no not non none nor
    otherwise two three four five six seven eight nine ten hundred thousand out up down away off there here now then
    again is are was were be been being am has have had having do does did done doing will would shall should must may
    might can cannot could \w+n't able unable willing unwilling ready happy it its itself they them their we our us
    you your he she his her i my me this that these those who whom whose which what when whenever where how why if as
    so than and or but to for from by with without within into across through between among per against during after
    before towards? like e\.g i\.e etc circumstances? matter polic(?:y|ies) rules? guidelines? usage terms safety
    safeguards? a an the of in on at vs risks? mitigations? gains?
"""
_FRAME = any_of(rf"(?:{'|'.join(_STEMS.split())})(?:{_ENDINGS})? {_OTHER_WORDS}")
_FIGURE = re.compile(r"\S*\d\S*|'(?:s|ll|re|ve)\b")


def without_frame(text: str) -> str:
    """Folded text with spaces in the place of those words and of figures, so that positions still hold."""
    for pattern in (_FIGURE, _FRAME):
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text
