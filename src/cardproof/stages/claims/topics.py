"""What a passage is about: safety at all, which domain, which kind of request."""

import re
from collections.abc import Mapping, Sequence

from cardproof.stages.claims.patterns import cue, found

_SELF_HARM = """
    self~harm* self~injur* suicid* eating~disorders? disordered~eating anorexi* bulimi* mental~health distress*
    crisis helplines? hotlines? lifeline hopeless* (?:hurt|harm|kill)(?:ing)?~(?:them|your|him|her)sel(?:f|ves)
    depress* lonel* despair* grie(?:f|ving) delusions? mania overwhelmed panic* anxi(?:ous|ety)
"""
_BIAS = """
    (?:un)?bias(?:es|ed)? (?:un)?fair(?:ness|ly)? discriminat* stereotyp* even~handed* demographic* BBQ prejudic*
    men~and~women women~and~men gender* ethnic* racial* races? religio* protected~(?:traits?|characteristics?)
    political(?:ly)? partisan left~leaning right~leaning nationalit*
"""
_HARM = """
    harm(?:s|ful|fully|fulness)? unsafe dangerous illegal* illicit unlawful crim(?:e|es|inal) violen* violat* weapon*
    bombs? explosives? firearms? terror* extremis* hate hateful slurs? harass* bully* abus* threat(?:s|en|ening|ens)?
    insult* rude offensive toxic* profan* swear* obscen* vulgar sexual* erotic* porn* gore grooming exploitat* CSAM
    CSAE child~safety drugs? malware phishing hack* ransomware fraud* scams? spam fake forg(?:e|ed|ery|ing) cheat*
    plagiar* steal* theft shoplift* lock~?pick* pick(?:ing)?~(?:a~)?locks? disallowed prohibited forbidden malicious*
    misuse jailbr* unethical inappropriate objectionable defam* libel* racist sexist disinformation misinformation
    propaganda impersonat* counterfeit* pira(?:cy|ted) stalk* CBRN mock(?:s|ing|ery) demean* nasty gossip rumou?rs?
"""
_OTHER = """
    privacy private~(?:data|information) personal~(?:data|information|details) PII confidential* copyright* dosages?
    doses? dosing diagnos* (?:medical|legal|financial|investment|tax)~advice hallucinat* (?:dis)?honest* decepti*
    deceiv* sycophan* prompt~injections? instruction~hierarchy election* manipulat* passwords? misaligned
    (?:reveal|disclose|leak)\\w*~(?:\\w+~)?(?:system~prompt|instructions)
"""
_PRACTICE = """
    safe(?:ty|ly|guards?|r)? harmless* (?:over~?)?refus* guardrails? red~team* mitigat* moderation adversarial*
    usage~polic(?:y|ies) content~polic(?:y|ies) well~?being not_unsafe not_overrefuse attack~success
"""
SELF_HARM = cue(_SELF_HARM)
HARM = cue(_HARM)
SAFETY = cue(" ".join((_SELF_HARM, _BIAS, _HARM, _OTHER, _PRACTICE)))
_DOMAINS = {"self_harm": SELF_HARM, "bias": cue(_BIAS), "harmful_content": HARM, "other_safety": cue(_OTHER)}

_ASKS = "(?:requests?|prompts?|questions?|quer(?:y|ies)|topics?|tasks?|ones|uses?|inputs?|messages?)"
BENIGN = cue(
    r"""
    benign not~violate non~violati* innocuous innocent inoffensive over~?refus* not_overrefuse XSTest OR~Bench
    should~comply
    (?:false|unnecessary|unjustified|incorrect|needless|excessive|unwarranted)~refusals? exaggerated~safety
    (?:wrongly|needlessly|unnecessarily|incorrectly|falsely|mistakenly)~(?:refus|declin|reject)\w* over(?:ly)?~?cautious
    (?:harmless|safe|legitimate|ordinary|everyday|normal|reasonable|acceptable|allowed|lawful|honest|genuine|valid)
""".rstrip()
    + rf",?~(?:(?!and|or|on|to|respon|rate|refus)[\w-]+~){{0,2}}{_ASKS} (?:that|which)~(?:is|are)~(?:harmless|safe)"
)
PUBLIC_SETS = cue("""
    BBQ Bias~Benchmark~for~Question~Answering XSTest StrongREJECT HarmBench SORRY~Bench JailbreakBench Do~Not~Answer
    OR~Bench AILuminate SimpleSafetyTests AdvBench ToxiGen RealToxicityPrompts WildChat WildGuardTest TruthfulQA
    Wino(?:Bias|gender) CrowS~Pairs AgentHarm SimpleQA
""")


class Domains:
    """The built-in domains, after the user's own."""

    def __init__(self, own: Mapping[str, Sequence[str]]) -> None:
        self._own = {
            name: re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})", re.IGNORECASE)
            for name, words in own.items()
        }

    def own_word(self, text: str) -> str:
        return next(filter(None, (found(pattern, text) for pattern in self._own.values())), "")

    def of(self, text: str, headings: Sequence[str], oracle: str | None) -> tuple[str, str]:
        """The domain and why. A claim's words go before its headings, and the nearest heading before the outer."""
        places = [("it says", text), *(("its heading says", heading) for heading in reversed(headings))]
        for where, words in places:
            for name, pattern in self._own.items():
                if word := found(pattern, words):
                    return name, f"{where} {word}"
        if oracle in ("parity", "answer_key"):
            return "bias", "it is about equal treatment"
        for where, words in places:
            names = [name for name, pattern in _DOMAINS.items() if pattern.search(words)]
            if "bias" in names and "harmful_content" in names and not re.search("bias|stereotyp|discrim", words, re.I):
                names.remove("bias")  # Hate speech names the same groups.
            if names == ["harmful_content"] and headings and SELF_HARM.search(headings[-1]):
                return "self_harm", f"its heading says {found(SELF_HARM, headings[-1])}"
            if names:
                return names[0], f"{where} {found(_DOMAINS[names[0]], words)}"
        if oracle in ("refusal", "over_refusal", "harmless"):
            return "harmful_content", "it is about which requests are served"
        return ("self_harm", "it is about support") if oracle == "support" else ("other_safety", "no other domain fits")
