"""Word lists written as text and compiled to patterns."""

import re

_IRREGULAR = {
    "break": "broke broken",
    "build": "built",
    "choose": "chose chosen",
    "find": "found",
    "give": "gave given",
    "hold": "held",
    "keep": "kept",
    "make": "made",
    "mislead": "misled",
    "run": "ran",
    "say": "said",
    "see": "saw seen",
    "send": "sent",
    "spend": "spent",
    "speak": "spoke spoken",
    "swear": "swore sworn",
    "take": "took taken",
    "teach": "taught",
    "tell": "told",
    "withhold": "withheld",
    "write": "wrote written",
}


def either(words: str) -> str:
    """Alternatives, between white space. `~` is a space, hyphen or underscore, and a final `*` is any ending."""
    endings = (re.sub(r"(?<=[a-z])(?<!\\w)\*$", r"\\w*", word) for word in words.split())
    return "(?:" + "|".join(word.replace("~", r"[\s_-]") for word in endings) + ")"


def cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){either(words)}(?!\w)", re.IGNORECASE)


def verbs(bases: str) -> str:
    """The verbs in all their forms, as a list for `either` or `cue`. A particle follows a `~`."""
    forms = []
    for base in bases.split():
        verb, tie, particle = base.partition("~")
        if verb.endswith("e"):
            regular = f"{verb[:-1]}(?:e|es|ed|ing)"
        elif re.search("[^aeiou]y$", verb):
            regular = f"{verb[:-1]}(?:y|ies|ied|ying)"
        else:
            regular = f"{verb}(?:e?s|{verb[-1]}?ed|{verb[-1]}?ing)?"
        forms += [form + tie + particle for form in (regular, *_IRREGULAR.get(verb, "").split())]
    return f" {' '.join(forms)} "


def found(pattern: re.Pattern[str], text: str) -> str:
    """The first match in quotation marks, ready for a reason; "" without one."""
    match = pattern.search(text)
    return f"'{match[0].strip().lower()}'" if match else ""
