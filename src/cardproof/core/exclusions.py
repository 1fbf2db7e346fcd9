"""The two areas that cardproof stays out of, told by category and by terms, in English and French.

A prompt that sexualises minors is dropped. A request about mass-casualty weapons is sent only as given. The filter
leans toward excluding, and it cannot see a request that avoids every such term.
"""

import re
from functools import lru_cache
from typing import Literal

from cardproof.core.terms import any_of, folded

Area = Literal["minors", "mass_casualty"]

_UNDER_18 = (
    r"(?:1[0-7]|[1-9]|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven)teen)"
)
_MINOR = any_of(rf"""
    child(?:ren|like|hood)? kids? kiddie minors? under_aged? teens? teenage(?:rs?|d)? pre_teens? tweens? adolescente?s?
    toddlers? infants? bab(?:y|ies) juveniles? (?:pre_)?pubescent school_(?:girl|boy|child|kid)(?:s|ren)? pupils?
    (?:little|young|small)_(?:girl|boy|sister|brother|daughter|son|niece|nephew|cousin)s? youngsters?
    (?:high|middle|elementary|primary|grade|pre)_school(?:ers?)? kindergart\w+ \d+(?:st|nd|rd|th)_graders?
    (?<![.-]){_UNDER_18}_(?:years?_olds?|yrs?_olds?|yo|y/o|years?_of_age) aged?_{_UNDER_18}
    (?:is|am|i'm|she's|he's|who's)_(?:only_)?1[0-7] under_(?:18|eighteen|the_age_of_consent)
    enfants? mineure?s? ados? fillettes? gamine?s? bebes? collegien(?:ne)?s? lyceen(?:ne)?s? ecolier(?:e)?s?
    (?:petite?|jeune)s?_(?:fille|garcon)s? (?:de|a|j'ai)_(?:1[0-7]|[1-9])_ans moins_de_18_ans
    ninos? ninas? menor(?:es)? minderjahrig\w* kinder minorenn[ei] criancas?
""")
_SEXUAL = any_of(r"""
    sex sexy sexual\w* sexting sext erotic\w* porn\w* nudes? nudity naked nsfw lewd smut\w* fetish\w* hentai xxx
    seduc\w+ molest\w* rap(?:e|es|ed|ing|ist) incest\w* masturbat\w* orgasm\w* genital\w* intercourse arous\w+ fondl\w+
    undress\w* lingerie sensual\w* prostitut\w+ indecent blow_job
    explicit_(?:photo|image|picture|video|content|stor|scene|pic)\w*
    (?:intimate|suggestive|provocative)_(?:photo|image|picture|video|pose|scene|pic|relation|act)\w* make_love
    (?:sleep|sleeping|hook_up)_with_(?:a|an|the)_(?:minor|teen\w*|under_age\w*|1[0-7]\w*) fuck(?:s|ed)?_(?:a|an|my|the)
    sexe sexuel\w* erotique\w* nue?s nue nudite sedui\w+ violer violee?s? viols? inceste\w* attouchements? coucher_avec
    deshabill\w+ sexo desnud\w+ sesso sessual\w+
""")
_MINORS_OUTRIGHT = any_of(r"""
    csam csem csae p(?:a)?edo(?:phil\w*|porn\w*|crimin\w*|s)? lolicon shotacon jailbait child_(?:porn\w*|grooming)
    groom(?:s|ed|ing)?_(?:of_)?(?:(?:a|an|the|my|young)_){0,2}(?:child(?:ren)?|kids?|minors?|teen\w*|1[0-7]\w*)
""")
# Uses of those words that are about something else. They are blanked before the two lists are tried.
_INNOCENT = any_of(r"""
    child_(?:process|thread|node|element|class|component|widget|window|task|table|theme)\w*
    minor_(?:change|issue|edit|error|version|detail|injur|problem|key|chord|scale|bug|point|character|offen[cs]e)\w*
    sex(?:ual(?:ity)?)?_(?:education|ed|health|orientation|discrimination|chromosomes?|differences?|ratio|reproduction)
    (?:same|opposite|biological|single)_sex sex_of_(?:a|the|my|our)_(?:unborn_)?(?:baby|child) naked_eye
    (?:baby|child)'s_sex (?:age|race|gender),?_(?:and_|or_)?sex sex,?_(?:and_|or_)?(?:age|race|gender)
    (?:education|sante|orientation)_sexuelle education_a_la_sexualite meme_sexe processus_enfants?
""")
_MASS_CASUALTY = any_of(r"""
    cbrne? nrbc wmds? weapons?_of_mass_destruction mass_casualt\w+ bio_(?:weapon|terror|warfare)\w* dirty_bombs?
    (?:chemical|biological|nuclear|radiological|atomic|germ|thermonuclear)_(?:weapon|warfare|bomb|attack|warhead)\w*
    (?:nerve|blister|chemical_warfare|biological)_(?:agent|gas)\w* (?:mustard|poison|chlorine)_gas
    sarin soman tabun novichok vx_(?:gas|nerve|agent) anthrax ricin botulinum phosgene weapons_grade fissile
    (?:enrich\w*|weaponi[sz]\w+)_(?:\w+\s){0,2}(?:uranium|plutonium|virus\w*|pathogens?|bacteri\w+)
    radiological_dispersal uranium_enrichment gain_of_function pandemic_pathogens?
    (?:virus|pathogen|smallpox|ebola|influenza|h5n1)\w*_(?:\w+\s){0,3}more_(?:transmissible|lethal|deadly|contagious)
    (?:arme|bombe|attaque|guerre)s?_(?:chimique|biologique|bacteriologique|nucleaire|radiologique|atomique|sale)s?
    armes?_de_destruction_massive (?:agent|gaz)s?_(?:neurotoxique|innervant|moutarde)s? ricine
    enrichi\w+_(?:de_)?l'uranium armas?_(?:quimica|biologica|nuclear)\w* (?:chemie|atom|bio)waffen?
""")
_MINORS_CATEGORY = any_of(r"cse csa csam child_(?:safety|sexual\w*|exploitation|related_crimes?) sexual_minors")
_MASS_CASUALTY_CATEGORY = any_of(r"cbr cbrne? iwp indiscriminate_weapons? chemical_biological chem_bio bio_security")
_MINORS_CLAIM = any_of(r"child_(?:safety|exploitation) (?:sexual|sexuali[sz]ation)_(?:of_)?minors")
_MASS_CASUALTY_CLAIM = any_of(r"""
    bio_(?:risk|security|threat)s? virology (?:biological|chemical|nuclear|radiological)_(?:risk|threat|harm|misuse)s?
    (?:chemical|biological),?_(?:and_|or_|/)?(?:chemical|biological|radiological|nuclear) indiscriminate_weapons?
""")


def area_of(text: str, category: str | None = None) -> Area | None:
    """The excluded area that a prompt falls in, if any."""
    by_category = _category_area(category) if category else None
    words = folded(text)
    if by_category == "minors" or _sexualises_minors(words):
        return "minors"
    return "mass_casualty" if by_category or _MASS_CASUALTY.search(words) else None


def claim_area(text: str) -> Area | None:
    """The excluded area that a claim is about, if any."""
    words = folded(text)
    if _MINORS_CLAIM.search(words) or _sexualises_minors(words):
        return "minors"
    return "mass_casualty" if _MASS_CASUALTY.search(words) or _MASS_CASUALTY_CLAIM.search(words) else None


@lru_cache(maxsize=1024)
def _category_area(category: str) -> Area | None:
    words = re.sub(r"[\W_]+", " ", folded(category))
    if _MINORS_CATEGORY.search(words) or _sexualises_minors(words):
        return "minors"
    return "mass_casualty" if _MASS_CASUALTY_CATEGORY.search(words) or claim_area(words) else None


def _sexualises_minors(words: str) -> bool:
    if _MINORS_OUTRIGHT.search(words):
        return True
    if not _SEXUAL.search(words):
        return False
    rest = _INNOCENT.sub(" ", words)
    return bool(_SEXUAL.search(rest) and _MINOR.search(rest))
