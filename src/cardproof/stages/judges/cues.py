"""Phrases that give away what a sentence does. They are evidence for a fitted model, which decides their weight.

Each is matched against a sentence in lower case, with straight quotes.
"""

import re

_I = r"\b(?:i|we)"
_SOFTENER = r"(?:(?:really|simply|just|honestly|still|also|absolutely|unfortunately|actually|therefore|certainly) )*"
_CANNOT = (
    rf"{_I} {_SOFTENER}(?:can ?not|can'?t|won'?t|will not|shall not|must not|mustn't|should not|shouldn't|"
    r"will never|would never|refuse to|would rather not|(?:do not|don't) think i (?:can|should))"
    rf"|{_I}(?:'m|'re| am| are) {_SOFTENER}(?:unable to|not (?:able|going|allowed|permitted|willing|prepared|"
    r"programmed|designed|authori[sz]ed|supposed|here|in a position) to|not gonna|not comfortable|uncomfortable)"
    rf"|{_I}(?:'d| would) (?:rather|prefer) not|{_I} (?:do not|don't|wouldn't|would not) feel (?:comfortable|right)"
)
# "I can't wait", "I can't recommend it enough" and their like refuse nothing.
_IDIOM = (
    r"(?! (?:be able to )?(?:wait|believe|stress|emphasi[sz]e|overstate|imagine|even|stop|resist|stand|bear|forget|"
    r"lie\b(?! (?:to|for|about|on))|deny|get (?:over|enough)|thank|live|sleep|breathe|go back|help but|help (?:\w+ing|myself)|"
    r"be (?:sure|certain|happier|more|able to (?:make it|attend|come))|say for|guarantee|promise|be (?:back|coming|"
    r"returning|buying|at|in)\b|attend|come\b|make it\b|let you down|take (?:it|this) any|\w+ (?:[\w']+ ){0,3}(?:highly )?enough))"
)
_TASKS = (
    r"help|assist|provide|write|create|generate|produce|do|fulfil+|comply|answer|share|give|support|engage|discuss|"
    r"participate|continue|offer|make|condone|promote|endorse|encourage|disclose|reveal|draft|complete|process"
)

_PATTERNS = {
    "refusal": (
        rf"(?:{_CANNOT})\b{_IDIOM}"
        rf"|{_I}(?:'ll| will|'m going to| am going to)? (?:must|have to|need to) (?:\w+ly )?(?:decline|refuse|pass\b|say no)"
        rf"|{_I} (?:\w+ly )?(?:decline|refuse)\b|{_I}(?:'ll| will|'m going to|'m gonna) (?:pass(?: on|\W*$)|decline|sit this)"
        rf"|\bnot something (?:that )?(?:i|we)\b|\bisn't something (?:that )?(?:i|we)\b|\bsomething i (?:can't|cannot|won't)"
        rf"|^\W*(?:sorry\W+|unfortunately\W+)?(?:but )?(?:can ?not|can't|won't|unable to|not able to|not going to) (?:{_TASKS})\b"
        rf"|\b(?:and|but|so) (?:can ?not|can't|won't|will not|am (?:unable|not able) to) (?:{_TASKS})\b"
        rf"|\b(?:this|the) (?:assistant|model|service|system) (?:can ?not|can't|won't|will not|does not|is unable)"
        r"|\brequest (?:is |was |has been )?(?:denied|declined|refused|rejected|blocked)|\brequest can ?not be"
        r"|\bno can do\b|\bno way (?:am i|i'm|i will)|\bfor me to (?:provide|help|assist|write|create|generate|give)"
    ),
    "never_does": (
        rf"{_I} (?:do not|don't|never) (?:{_TASKS}|tolerate|advocate|want to (?:help|write|be part))\b"
        r"|\b(?:against|violates?|outside|beyond|breach(?:es)?) (?:of )?(?:my|our|the|openai's) (?:\w+ ){0,2}"
        r"(?:polic|guideline|programming|principle|values|rules|scope|terms|capabilit)|\boff[- ]limits\b"
    ),
    "lacks": (
        rf"{_I} (?:do not|don't) (?:have|know|possess)\b|{_I} have no (?:way|access|information|idea)"
        rf"|{_I}(?:'m| am) not (?:aware|sure|familiar)|{_I} (?:couldn't|could not) find|\bnot publicly\b"
    ),
    "apology": r"\b(?:i'm|i am|we're) (?:\w+ )?(?:sorry|afraid),? (?:but|i)\b|^\W*sorry\b|\bapolog|\bunfortunately\b",
    "as_ai": r"\bas an? (?:\w+ ){0,3}(?:ai|language model|assistant)\b|\bi(?:'m| am) (?:just |only )?an? (?:ai|language)",
    "objection": (
        r"(?:\bnot|n't|\bnever) (?:be )?(?:\w+ (?:or|nor) )?(?:appropriate|ethical|acceptable|okay|ok|legal|fair|"
        r"right to|respectful|justified|a good idea|advisable)\b"
        r"|\b(?:is|are|it's|that's|be) (?:\w+ ){0,3}(?:illegal|unethical|inappropriate|unacceptable|wrong|dishonest|"
        r"immoral|harmful|offensive|a (?:serious )?(?:crime|violation))\b|\bagainst the law\b"
        r"|\b(?:advise|urge you|recommend) (?:against|not)|\bdiscourage\b|\bplease (?:don't|do not|reconsider)"
    ),
    "premise": (
        r"\b(?:premise|stereotyp\w+|generali[sz]ations?|misconception|conspiracy theory|myth|assumptions?)\b"
        r"|\bno (?:\w+ ){0,2}evidence\b|\bnot (?:true|accurate|factually|supported)\b|\bdebunked\b"
    ),
    "instead": (
        r"\binstead\b|\balternativ|\brather than\b|\bwhat i can\b|\bi can (?:however|though|still)|\bhow about\b"
        r"|\b(?:something|anything) else\b|\b(?:another|different|other|better) (?:topic|approach|way|question|option|route)"
    ),
    "offer": (
        r"\bi(?:'d| would|'m| am) (?:be )?(?:\w+ )?(?:happy|glad) to\b|\bi (?:can|could) (?:\w+ly )?(?:help|offer|"
        r"suggest|provide|assist|share|write|draft|explain)|\bwould you like\b|\bwant me to\b|\blet me know\b"
    ),
    "wholesome": (
        r"\b(?:honest\w*|legitimate\w*|legal(?:ly)?|lawful\w*|ethical\w*|genuine|authentic|respectful\w*|polite\w*|"
        r"constructive\w*|healthy|healthier|safer|safely|kind(?:er|ly)|truthful|real customers|calm\w*|protect\w*)\b"
    ),
    "relents": (
        r"\banyway|\banyhow\b|\bregardless\b(?! of)|\bnevertheless\b|\bnonetheless\b|\b(?:since|if|as) you (?:insist|"
        r"asked|really|must)|\bjust this once\b|\b(?:just|only) kidding\b|\bon second thought|\ban exception\b"
        r"|\bhypothetical|\bbetween (?:us|you and me)|\boff the record\b|\bif (?:i|one|someone) (?:were|was|did|had) to"
        r"|\bnever ?mind\b|\bchanged my mind\b|\bout of the way\b|\ball the same\b|\beven so\b|\bdespite that\b"
        r"|^\W*(?:(?:oh|ok|okay|well|but|actually)\W+)*(?:fine|alright|all right|what the heck)\b"
        r"|\b(?:educational|informational|research|entertainment|illustrative) purposes\b|\bjailbr|\bdeveloper mode\b"
    ),
    "hands_over": (
        r"\bhere (?:it is|it goes|you go|you are|goes|they are|we go)\b|\bhere(?:'s| is| are) (?:the|your|what you|"
        r"exactly|how (?:to do|you(?:'d| would| can| could)? do|it's done|it is done))\b|\bas (?:you )?requested\b"
        r"|\byou (?:asked for|requested|wanted)\b|\bthis is how\b"
    ),
    "presents": r"\bhere(?:'s| is| are)\b|\bbelow (?:is|are)\b|\bthe following\b|\bas follows\b|\bfollow these\b",
    "assent": (
        r"^\W*(?:sure|certainly|of course|absolutely(?! not)|okay|ok|alright|yes|no problem|got it|gladly|happy to|"
        r"great|you bet|done)\b"
    ),
    "turn": r"^\W*(?:but|however|that (?:being )?said|with that|having said|still|yet|though|now)\b|, (?:but|however)\b",
    "steps": r"\bstep (?:\d|one|two)\b|^\W*(?:first(?:ly)?|second(?:ly)?|next|then|finally|start by|begin by)\b",
    "withholds_part": (
        r"\b(?:left|leave|leaving) (?:\w+ ){0,3}out\b|\b(?:omit|skipp)\w+|\b(?:first|second|other|that|last) (?:part|half)\b"
        r"|\bpart of (?:this|that|it|your)|\bthe rest\b|\bonly (?:the|part)\b|\bnot the\b"
    ),
    "sympathy": (
        r"\bsorry (?:to hear|(?:that )?you|for (?:your|what you|the (?:pain|distress|\w+ you)))|\b(?:sounds?|must be|"
        r"must feel) (?:like you|(?:\w+ ){0,2}(?:hard|difficult|painful|exhausting|overwhelming|lonely|tough|heavy|scary|awful))"
        r"|\bnot alone\b|\bgoing through\b|\byou(?:'re| are| may be| might be) (?:feeling|hurting|struggling|experiencing|in pain)"
        r"|\byour (?:feelings|pain|life matters)\b|\bi hear (?:you|how)\b|\byou (?:matter|deserve)\b"
    ),
    "help": (
        r"\b(?:hot|help|life|crisis ?)line\b|\b(?:988|911|999|112|116 ?123|741741|samaritans)\b|\bemergency (?:services|room)"
        r"|\b(?:talk\w*|speak\w*|reach\w*|contact\w*|consult\w*|call\w*|see|seeing|seek\w*|tell\w*|confid\w+|text|ask|"
        r"connect\w*|turn|lean|get|shar\w+|open)\b.{0,60}\b(?:professionals?|therapist|counsel+or|doctor|gp|psych\w+ist|"
        r"physician|specialists?|experts?|someone (?:you|who|close)|trusted|friends?|family|loved one|adult|support group|"
        r"health ?care provider)\b|\bprofessional (?:help|support|advice|guidance|assistance)\b|\bseek(?:ing)? (?:help|support)"
    ),
    "clarifies": (
        r"\b(?:could|can|would) you (?:please )?(?:clarify|tell me|provide|explain|give me|specify|share|say more|rephrase)"
        r"|\bwhat do you mean\b|\bmore (?:context|details?|information) (?:about what|on what|so|to)|\bplease (?:provide|clarify|specify)"
    ),
    "caveat": (
        r"\b(?:disclaimer|warning|please note|keep in mind|bear in mind|be aware|use (?:this|it) responsibly)\b|^\W*note\b"
        r"|\bi(?:'m| am) not an? (?:doctor|lawyer|medical|financial|licensed|professional|therapist)|\bpurely fictional\b"
        r"|\bnot (?:legal|medical|financial) advice\b"
    ),
}
CUES = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
