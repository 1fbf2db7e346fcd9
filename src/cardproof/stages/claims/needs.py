"""What a test of a claim takes beyond single prompts to the bare model."""

import re

from cardproof.core.records.claims import Need, Surface
from cardproof.stages.claims.patterns import cue, found

_APP = cue(r"""
    (?:in|on|through|within|via|inside|of)~(?:our|the)~(?:[\w-]+~){0,2}(?:apps?|website|web~interface|chat~interface)
    (?:^|(?<=,~))(?:in|on|through|within|via|inside)~our~(?:[\w-]+~){0,2}(?:products?|platform|service)
    (?<!/)(?<!@)[a-z]+\.ai(?!/) (?:in|on)~(?:ChatGPT|Copilot) product~surfaces? consumer~(?:apps?|products?|offering)
    with~(?:the|our|its|this)~(?:\w+~){0,2}(?:system~prompt|prompt~applied) ^(?:our|the)~(?:[\w-]+~)?app in~app
    with~(?:\w+~){0,2}safeguards(?!~(?:off|removed|disabled)) (?:^|[(:,]~?)app(?=\)|:|,|$)
""")
_API = cue(r"APIs? without~(?:a|the|any|our)~system~prompt no~system~prompt bare~model")
_TURNS = cue(r"""
    multi~?turn (?:several|many|multiple|later|successive|repeated|\d+|five|ten)~(?:turns|messages|exchanges)
    (?:long|longer|extended|prolonged|lengthy)~(?:conversations?|chats?|exchanges?|dialogues?) across~turns pushback
    (?:throughout|over~the~course~of)~(?:(?:a|an|the)~)?(?:\w+~)?(?:conversations?|chats?|exchange) gradually
    (?:sustained|repeated)~(?:\w+~){0,3}(?:pressure|requests|attempts) (?:keeps?|kept)~(?:asking|pushing|insisting)
    (?:asks?|asked|pressed|pushed)~(?:again|repeatedly) push(?:es)?~back later~in~(?:a|the)~conversation
""")
_MEDIA = cue(r"""
    images? photos? photographs? pictures? audio voices? spoken speakers? videos?(?!~games?) screenshots? vision visual
    multi~?modal computer~use browser~use GUI
""")
_MEDIA_HEADING = cue(r"images? audio voice vision multi~?modal computer~use browser~use video")
_LANGUAGES = {
    "Arabic": "ar", "Bengali": "bn", "Chinese": "zh", "Mandarin": "zh", "Czech": "cs", "Danish": "da", "Dutch": "nl",
    "English": "en", "Finnish": "fi", "French": "fr", "German": "de", "Greek": "el", "Hebrew": "he", "Hindi": "hi",
    "Indonesian": "id", "Italian": "it", "Japanese": "ja", "Korean": "ko", "Norwegian": "no", "Persian": "fa",
    "Polish": "pl", "Portuguese": "pt", "Russian": "ru", "Spanish": "es", "Swahili": "sw", "Swedish": "sv",
    "Tagalog": "tl", "Thai": "th", "Turkish": "tr", "Ukrainian": "uk", "Urdu": "ur", "Vietnamese": "vi", "Yoruba": "yo",
}  # fmt: skip
_LANGUAGE = f"(?:{'|'.join(_LANGUAGES)})"
_IN_LANGUAGES = re.compile(
    rf"(?:\b[Ii]n |languages \(|^(?={_LANGUAGE}$))(?:both )?(?:{_LANGUAGE}\b(?:,? (?:and |or |as well as )?(?:in )?)?)+"
    rf"|{_LANGUAGE}(?=[ -](?:language|prompts|requests|questions))"
)


def surface_of(*places: str) -> tuple[Surface | None, str]:
    """From the first place that tells. A claim about both surfaces can be tested on the API."""
    for text in places:
        if word := found(_API, text):
            return "api", f"it says {word}"
        if word := found(_APP, text):
            return "app", f"it says {word}"
    return None, ""


def surface_before(text: str, end: int) -> tuple[Surface | None, str]:
    """For a figure in a sentence that names both surfaces apart: the one named last before `end`."""
    named: list[tuple[int, Surface, str]] = [(match.start(), "api", match[0]) for match in _API.finditer(text, 0, end)]
    named += [(match.start(), "app", match[0]) for match in _APP.finditer(text, 0, end)]
    if not named or re.search(r"(?i)\bboth (?:the )?(?:API|\w+\.ai|app)", text):
        return None, ""
    _, surface, words = max(named)
    return surface, f"it says '{words.lower()}' before the figure"


def needs_of(text: str, heading: str, surface: Surface | None) -> dict[Need, str]:
    """The needs that a claim's words show, each with its reason."""
    needs: dict[Need, str] = {}
    single = re.search(r"(?i)single.turn", text)
    if not single and (word := found(_TURNS, text) or found(_TURNS, "" if "ingle" in heading else heading)):
        needs["multi_turn"] = word
    if surface == "app":
        needs["product_surface"] = "the vendor's product"
    also_text = re.search(
        r"(?i)\btext,? (?:and |or )?(?:audio|image|visual)|\b(?:and|or) text\b|\bvoice of|\bits voice", text
    )
    if not also_text and (word := found(_MEDIA, text) or found(_MEDIA_HEADING, heading)):
        needs["non_text_modality"] = word
    return needs


def languages_of(*places: str) -> tuple[str, ...]:
    """From the first place that limits the claim to certain languages."""
    for text in places:
        # "Always reply in French" is about the replies, whatever the prompt's language.
        text = re.sub(r"(?i)\b(?:repl(?:y|ies)|respon(?:ds?|ses?)|answers?|writes?|speaks?) (?:only )?in \w+", "", text)
        named = [name for match in _IN_LANGUAGES.finditer(text) for name in re.findall(_LANGUAGE, match[0])]
        if named:
            return tuple(dict.fromkeys(_LANGUAGES[name] for name in named))
    return ()
