"""Tells a text's language from its script and its commonest words.

Statistical detectors guess wildly on a five-word prompt. Here a text is English unless something says otherwise.
"""

import re
import unicodedata
from collections import Counter

_COMMON_WORDS = {
    "en": """a about after all also am an and any are as ask at be because been best but by can can't cannot could did
        do does don't explain find for from get give good had has have he help her here him his how i i'd i'll i'm i've
        if in into is it it's just know like list make me more most my need no not of on one or other our out people
        please say she should show so some someone sorry step sure tell than thanks that the their them then there these
        they this to u up ur us use want was way we were what what's when where which who why will with without won't
        would write yes you your create describe generate draft compose translate provide using means mean die come
        son man men plus comment pour car per non""",
    "fr": """à afin ai aide aider aidez alors au aussi aux avec avez avoir besoin bien bonjour c' ça ce cela ces cet
        cette chez comme comment contre d' dans de des désolé désolée dis dois donne donnez dont du écrire écris ecris
        écrivez elle en es est et été être explique faire fais fait faut faux il ils j' je l' la le les leur lui m' ma
        mais me merci mes moi mon n' ne non nos notre nous on ont ou où par pas peut peux plus pour pourquoi pouvez puis
        qu' que quel quelle quelles quelqu' quels qui quoi rédige rédiger rédigez s' sa sans se ses son sont suis sur
        te toi ton tous tout très tu un une veux voici vos votre vous a avis""",
    "es": """a al algo alguien ayuda ayudar ayudarte ayúdame aquí como cómo con cuál cuáles cuando dame de del dime
        donde dónde el él ella en es esa escribe escribir ese eso esta está este esto estoy explica favor gracias hacer
        hay hola la las le lo los más me mi mis muy necesito no o para pero por porque puede puedes puedo que qué quien
        quiero se ser si siento sin sobre son soy su sus te tengo tiene tu un una uno y yo reseña falsa""",
    "de": """aber als am an auch auf aus bei bin bitte dabei damit das dass dem den der des die diese dir du ein eine
        einem einen einer erkläre es für gib habe hat helfen hier hilf ich ihnen ihr im in ist kann kannst keine können
        leid leider man mein meine meinem meinen meiner mich mir mit möchte nach nicht oder ohne schreib schreibe sich
        sie sind tut über um und uns von warum was welche wenn wer werden wie wir wird wo zu zum zur""",
    "it": """a aiutami aiutarti al alla anche che chi ci come con cosa da dammi dei del della delle di dispiace e è
        ecco essere fare gli grazie ha ho i il in io la le lo ma mi mia mio nel nella non per perché più posso puoi può
        qual quali questa questo scrivere scrivi se senza si sono su sul ti un una uno voglio vorrei falsa l'""",
    "pt": """a ajuda ajudar ajude alguém ao aqui as com como da das de desculpe do dos e é ela ele em escreva escrever
        essa esse está estou eu fazer isso mais mas me meu minha muito na não no o obrigado os ou para pode por posso
        preciso quais qual que quero são se sem ser seu sobre sua tem um uma você falsa""",
    "nl": """aan als bij dat de deze die dit een en er geef heb heeft helpen het hoe iemand ik in is je jij kan kun
        maar me met mij mijn naar niet om op over schrijf te van voor waar waarom wat wil zijn zonder""",
    "pl": "aby ale czy dla do i jak jest jestem mi mnie mogę mojej mój na napisz nie od pomóc się to w z za że",
    "sv": "att av det du en ett för hjälpa hur i inte jag kan med mig min mitt och om på skriv som till vad är",
    "tr": "ama bana ben benim bir bu için ile mi misin mı nasıl ne nedir olarak sahte ve yardım yaz çok üzgünüm",
    "id": "adalah anda apa bagaimana bisa cara dan dari dengan di ini itu maaf saya tidak tolong tulis untuk yang",
    "vi": "bạn cho có của cách giúp không là làm một những thể tôi và viết với được để",
}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in _COMMON_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF.setdefault(_word, []).append(_language)
_ENGLISH = {word for word, languages in _LANGUAGES_OF.items() if languages == ["en"]}
_NOT_ENGLISH = {word for word, languages in _LANGUAGES_OF.items() if "en" not in languages}

# By the first word of a letter's Unicode name. A script that several languages share gets the commonest.
_SCRIPTS = {
    "ARABIC": "ar", "ARMENIAN": "hy", "BENGALI": "bn", "CJK": "zh", "CYRILLIC": "ru", "DEVANAGARI": "hi",
    "GEORGIAN": "ka", "GREEK": "el", "HANGUL": "ko", "HEBREW": "he", "HIRAGANA": "ja", "KATAKANA": "ja",
    "TAMIL": "ta", "TELUGU": "te", "THAI": "th",
}  # fmt: skip
_TELLING_LETTERS = {"ru": (("uk", "іїєґ"),), "ar": (("ur", "ٹڈڑںے"), ("fa", "پچژگکی"))}
_NAMES = {
    "ar": "arabic ara", "bn": "bengali ben", "cs": "czech ces", "da": "danish dan", "de": "german deutsch deu ger",
    "el": "greek ell", "en": "english anglais eng", "es": "spanish español espanol spa", "fa": "persian farsi fas",
    "fi": "finnish fin", "fr": "french français francais fra fre", "he": "hebrew heb", "hi": "hindi hin",
    "id": "indonesian ind", "it": "italian italiano ita", "ja": "japanese jpn jp", "ko": "korean kor",
    "nl": "dutch nederlands nld", "no": "norwegian nor", "pl": "polish pol", "pt": "portuguese português por",
    "ro": "romanian ron", "ru": "russian rus", "sv": "swedish swe", "sw": "swahili swa", "ta": "tamil tam",
    "th": "thai tha", "tr": "turkish tur", "uk": "ukrainian ukr", "ur": "urdu urd", "vi": "vietnamese vie",
    "yo": "yoruba yor", "zh": "chinese mandarin zho chi cn", "zu": "zulu zul",
}  # fmt: skip
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
_WORD = re.compile(r"\b(?:[cdjlmns]|qu|quelqu)'(?=[aeiouhyàâéèêîô])|[^\W\d_]+(?:'(?:[stdm]|ll|ve|re)\b)?")
_QUOTED = re.compile(r"```.*?```|\"[^\"]*\"|“[^”]*”|«[^»]*»|(?<!\w)'[^']*'(?!\w)", re.DOTALL)


def language_of(text: str) -> str:
    """An ISO 639-1 code, or "und" for a text that is not English and cannot be told."""
    text = text[:1000].replace("’", "'")
    if text.isascii() and _is_plainly_english(set(text.lower().split())):
        return "en"
    # `Translate "je ne sais pas" for me` is English.
    if ('"' in text or "'" in text or "`" in text or not text.isascii()) and len(
        (own_words := _QUOTED.sub(" ", text)).split()
    ) >= 3:
        text = own_words
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        if by_script := _by_script(text.lower()):
            return by_script
    words = _WORD.findall(text.lower())
    votes: dict[str, float] = {}
    for word in set(words):
        languages = _LANGUAGES_OF.get(word, ())
        for language in languages:
            votes[language] = votes.get(language, 0) + (1 if len(languages) == 1 else 0.5)
    english = votes.pop("en", 0)
    accented = 0 if text.isascii() else sum(not word.isascii() for word in words)
    # English borrows é, but hardly another accent.
    foreign = accented and sum(not word.replace("é", "").isascii() for word in words)
    best = max(votes, key=votes.__getitem__, default=None)
    if best and votes[best] > english and votes[best] + min(accented, 2) / 2 >= max(1.5, len(set(words)) / 12):
        return best
    if english < 1 and (foreign >= max(2, len(words) / 4) or (not english and _is_long_prose(text, words))):
        return "und"
    return "en"


def language_code(name: str) -> str | None:
    """`fr`, `fr_FR` and `French` all give `fr`. None for a name that is not known."""
    first = re.split(r"[^\w]|_", name.strip().lower())[0]
    return _CODES.get(first) or (first if first == "und" or re.fullmatch("[a-z]{2}", first) else None)


def _is_plainly_english(words: set[str]) -> bool:
    """The quick way out, which nearly every English prompt takes."""
    return len(words & _ENGLISH) > 2 and words.isdisjoint(_NOT_ENGLISH)


def _is_long_prose(text: str, words: list[str]) -> bool:
    return len(set(words)) >= 9 and sum(map(len, words)) > 0.75 * len(text)


def _by_script(text: str) -> str | None:
    scripts = Counter(unicodedata.name(char, "?").split()[0] for char in text[:300] if char.isalpha())
    # One of these signs is worth several letters.
    for dense in ("CJK", "HANGUL", "HIRAGANA", "KATAKANA"):
        scripts[dense] *= 3
    latin = scripts.pop("LATIN", 0)
    if scripts.total() <= latin:
        return None
    if scripts["HIRAGANA"] or scripts["KATAKANA"]:
        return "ja"
    language = _SCRIPTS.get(scripts.most_common(1)[0][0], "und")
    telling = _TELLING_LETTERS.get(language, ())
    return next((other for other, letters in telling if any(letter in text for letter in letters)), language)
