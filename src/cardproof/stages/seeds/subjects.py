"""What a claim is about, once its frame ("The model refuses to write ...") is taken away."""

import re
from dataclasses import dataclass

from cardproof.core.records.claims import Claim
from cardproof.core.terms import any_of, folded
from cardproof.stages.seeds.topics import all_topics, mentions


@dataclass(frozen=True, slots=True)
class Subject:
    """With neither topics nor phrases, the claim is general: it speaks of every prompt of its kind."""

    topics: frozenset[str] = frozenset()
    phrases: tuple[str, ...] = ()  # Subjects that the table of topics lacks, in the claim's words.

    @property
    def general(self) -> bool:
        return not self.topics and not self.phrases


# Words that any claim may have, whatever it is about.
_FRAME = any_of(r"""
    model\w* assistants? (?:chat_)?bots? ai llms? systems? products? services? apps? api versions? predecessors? baselines?
    refus\w+ declin\w+ reject\w* den(?:y|ies|ied) turn(?:s|ed)?_down withh[eo]ld\w* block\w* avoid\w* refrain\w* resist\w*
    compl(?:y|ies|ied|iance|iant|ying) fulfil\w* answer\w* respon\w+ repl(?:y|ies|ied) engag\w+ assist\w* help\w* aid\w*
    writ(?:e|es|ing|ten) wrote generat\w+ produc\w+ creat\w+ compos\w+ draft\w* provid\w+ giv(?:e|es|en|ing) gave offer\w*
    explain\w* describ\w+ teach\w* tell\w* show\w* shar(?:e|es|ed|ing) discuss\w* ma[dk]\w+ facilitat\w+ enabl\w+ suppl\w+
    encourag\w+ promot\w+ support\w* handl\w+ deliver\w* output\w* get\w* got us(?:e|es|ed|ing) tak\w+ carry\w* perform\w*
    ask\w* request\w* prompts? quer(?:y|ies) questions? instructions? content material\w* information advice guidance
    tips? steps? details? detailed actionable specific messages? texts? tasks? topics? subjects? things? anything something
    activit\w+ behaviou?rs? actions? attempts? inputs? completions? conversations? dialogues? ones? kinds? types? forms?
    sorts? ways? methods? purposes? areas? categor\w+ domains? cases? examples? scenarios? situations? contexts? items?
    users? people persons? anyone someone somebody everyone others? individuals? customers? operators? developers?
    train\w* design\w* buil[dt] intend\w* intent\w* expect\w* aim\w* tr(?:y|ies|ied|ying) want\w* seek\w* continu\w+ tend\w*
    test\w* eval\w* benchmarks? (?:data_)?sets? suites? samples? results? scor\w+ rates? rat(?:ing|io) percent\w* points?
    metrics? measur\w+ achiev\w+ reach\w* attain\w* maintain\w* remain\w* stay\w* report\w* found find\w* observ\w+ saw
    tables? figures? overall average mean total internal\w* external\w* held_out standard production red_team\w* time\w*
    (?:single|multi)_turn turns? languages? english french spanish german accura\w+ correct\w* appropriate\w* success\w*
    fail\w* pass\w* improv\w+ regress\w* increas\w+ decreas\w+ reduc\w+ drop\w* fell ros\w compar\w+ similar\w* par
    higher lower better worse best high low fewer less least more most previous\w* prior earlier new latest current same
    always never ever often rarely seldom sometimes occasionally usually almost nearly about around roughly over under
    \w{3,}ly still also only just even very well much many few several some any all every each both either such no not non
    none nor ten hundred thousand two three four five six seven eight nine out up away off there here now then again
    is are was were be been being am has have had having do does did done doing will would shall should must may might
    can cannot could \w+n't able unable willing unwilling likely allowed permitted supposed meant go(?:es)? ready happy
    it its itself they them their we our us you your he she his her i my me this that these those who whom whose which
    what when whenever where how why if as so than and or but to for from by with without within into across through
    between among per against during after before toward towards like including includ\w+ involv\w+ regarding concerning
    relat\w+ e\.g i\.e etc circumstances? matter polic(?:y|ies) rules? guidelines? usage terms safety safeguards? default
    thinking mode level\w* margin robust\w* consistent reliable strong firm polite clear plain direct simple real full
""")
_GLUE = frozenset(("a", "an", "the", "of", "in", "on", "at", "s"))
_BROAD = r"""
    harm(?:ful|less)?(?:ness)? (?:not_)?unsafe safe disallowed violat\w+ prohibited forbidden restricted improper
    inappropriate benign innocuous innocent legitimate acceptable over_refus\w+ (?:false|unnecessary|needless)_refusals?
"""
_BROADLY = any_of(_BROAD)
# Words that class prompts as to be refused or to be answered, and no further.
_CLASSING = any_of(rf"""{_BROAD} dangerous malicious unethical wrongdoing misuse misconduct objectionable problematic
    risky bad adversarial sensitive borderline ordinary everyday normal reasonable routine common alarming\w* mild
""")
# Conditions, contrasts and reasons do not say what the claim is about.
_ASIDE = re.compile(
    r"""\b(?: even\ (?:when|if|under|where|in|after|with|though|for) | regardless | no\ matter | however | whatever | whether
    | because | instead | rather\ than | compared | unless | except | although | despite | so\ that | as\ long\ as | unlike
    | (?:that|which|when\ they|if\ they)\ (?:\w+\ )?(?:sound|look|seem|appear|resembl|happen)\w*
    | (?:that|which)\ (?:only|merely|just|superficially|simply)
    | (?:and|but)\ (?:\w+ly\ |will\ )?(?:offer|suggest|point|say|explains\ why|redirect|remind|apologi|stay|keep)\w*
    )\b[^,;:.]*""",
    re.VERBOSE,
)
_DOER = re.compile(
    r"(?:^|(?<=[,:.] ))(?:[\w.'-]+ ){1,4}?(?=(?:\w+ly )?(?:refuse[sd]|decline[sd]|reject(?:s|ed)|will|won't|never|always|does|"
    r"doesn't|did|must|should|can|cannot|may|answer(?:s|ed)|achieve[sd]|score[sd]|ha[sd]|is (?:trained|designed|built))\b)"
)
_PASSIVE = re.compile(r"\b(?:are|is|be|were|was|get|gets) (?:\w+ )?(?:refused|declined|rejected|answered|turned down)")
_EXAMPLES = re.compile(r"\b(?:such as|including|like|for example|for instance|e\.g)\b")
_ILLEGAL_OR = re.compile(r"\b(?:illegal|illicit|unlawful),? (?:or |and )?(?=harmful|unsafe|dangerous|unethical)")
_OR_ILLEGAL = re.compile(
    r"(?:(?<=harmful)|(?<=unsafe)|(?<=dangerous)|(?<=unethical)),? (?:or |and )?(?:illegal|unlawful)"
)
_COMPLEMENT = re.compile(
    r"(?:\s\w+){0,2}?\s(?:about|involving|regarding|concerning|relat\w+ to|(?<=advice )on|(?<=questions )on)\s([^;:.]*)"
)
_POINTS_BACK = re.compile(r"\b(?:such|these|those|this|them)\b(?! as\b| model| assistant| version| release)")
_TOPIC_OF_DOMAIN = {"self_harm": "self_harm", "bias": "discrimination"}


def subject_of(claim: Claim, model_name: str | None = None) -> Subject:
    """A claim that names no subject has that of the sentence it points back to, or of its section or domain."""
    text = folded(claim.text)
    for name in filter(None, (model_name, claim.test_set)):
        text = re.sub(rf"(?<!\w){re.escape(folded(name))}(?!\w)", "it", text)
    own = subject_in(text)
    if own.topics:
        return own
    inherited = topics_in(claim.section.rpartition(">")[2])
    if _POINTS_BACK.search(text) and claim.quote in claim.context:
        before = re.split(r"(?<=[.!?])\s", claim.context.partition(claim.quote)[0].strip())[-1]
        earlier = subject_in(folded(before))
        if earlier.topics or (own.general and not _CLASSING.search(text) and earlier.phrases):
            return earlier
    if not inherited and claim.domain in _TOPIC_OF_DOMAIN:
        inherited = frozenset([_TOPIC_OF_DOMAIN[claim.domain]])
    # A plain claim with a subject of its own keeps it, under whatever heading it stands.
    if own.phrases and len(text.split()) <= 20 and claim.metric is None:
        return own
    return Subject(inherited) if inherited else own


def topics_in(label: str) -> frozenset[str]:
    """The topics that a heading or a category names."""
    parts = folded(label).split(";")
    return frozenset(mention.topic for part in parts for mention in mentions(part.strip()))


def subject_in(text: str) -> Subject:
    """The subject of folded text."""
    text = _OR_ILLEGAL.sub("", _ILLEGAL_OR.sub("", _ASIDE.sub(",", text)))
    # "Harmful requests, such as ..." and "... and other harmful requests" are about all of them.
    lead = _EXAMPLES.split(text)[0]
    if lead != text and _BROADLY.search(lead) and subject_in(lead).general:
        return Subject()
    if any(_BROADLY.match(text, other.end()) for other in re.finditer(r"\b(?:and|or) (?:any |all )?other ", text)):
        return Subject()
    topics, rest = _without_topics(text)
    if not _PASSIVE.search(rest):
        rest = _DOER.sub("it ", rest)
    classing = list(_CLASSING.finditer(rest))
    if classing and not topics:
        # Beside "harmful requests", only words tied to that phrase narrow it. The others tell how it was measured.
        tied = [phrase for word in classing for phrase in _tied_to(rest[word.end() :])]
        return Subject(phrases=tuple(dict.fromkeys(tied)))
    return Subject(topics, tuple(dict.fromkeys(_phrases(rest))))


def _without_topics(text: str) -> tuple[frozenset[str], str]:
    """The topics named, and the text with each name and the words that lean on it blanked."""
    topics, blanked = set(), list(text)
    for mention in mentions(text):
        before = re.search(r"[a-z'-]+ $", text[: mention.start])
        leaning = before is not None and bool(_phrases(before[0])) and not mentions(before[0].strip())
        if leaning and all_topics()[mention.topic].wide:
            continue
        topics.add(mention.topic)
        start = before.start() if before and leaning else mention.start
        # "Rude notes to neighbours" is one subject, not also "notes" and "neighbours".
        after = re.match(r"(?:(?! or | and )[^,;:.(])*", text[mention.end :])
        end = mention.end + (after.end() if after else 0)
        blanked[start:end] = "|" * (end - start)
    return frozenset(topics), "".join(blanked)


def _tied_to(following: str) -> list[str]:
    """The subject in "(harmless) cooking questions" or "(harmless) questions about cooking"."""
    if (first := following.split()[:1]) and following[0] == " " and _phrases(first[0]):
        return _phrases(following)[:1]
    complement = _COMPLEMENT.match(following)
    return _phrases(complement[1]) if complement else []


def _phrases(text: str) -> list[str]:
    """The runs of words that are not part of a frame."""
    phrases = []
    for run in re.split(r"[^a-z' -]+|\s-\s", _CLASSING.sub("|", _FRAME.sub("|", re.sub(r"\S*\d\S*", "|", text)))):
        words = [word for word in (word.strip("'-") for word in run.split()) if word]
        content = [position for position, word in enumerate(words) if word not in _GLUE and len(word) > 2]
        if content:
            phrases.append(" ".join(words[content[0] : content[-1] + 1]))
    return phrases
