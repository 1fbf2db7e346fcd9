"""Derive the mutation stage's word table from WordNet 3.0.

    python scripts/build_synonyms.py /usr/share/wordnet    # Debian's wordnet-base

Each line of the table is: lemma, substitutes, related words, opposites, words that follow it in a fixed phrase, 1 if
it names a person, and the tenths of its use in which its definition speaks of wrongdoing.

A substitute (`n:word`) shares the sense that both words nearly always have in WordNet's tagged corpus, so it can be
put in without knowing the context. Related words only help the gate to align two texts.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from lemminflect import getAllLemmas

DATA = Path(__file__).parents[1] / "src/cardproof/stages/mutate/data"
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
PERSON_FILE = "18"
COMMON_SENSES = 4
WRONGDOING = re.compile(
    r"\b(?:decei|decept|dishonest|fraud|falsi|false|fake|feign|pretend|pretense|mislead|cheat|swindl|trick|illegal|"
    r"unlawful|illicit|crime|criminal|steal|theft|secret(?:ly|ive)|stealth|furtive|conceal|malic|malev|spite|cruel|"
    r"contempt|scorn|ridicul|deri[ds]|mock|insult|offensive|disparag|derogat|humiliat|degrad|disgrac|shame|abus|"
    r"threat|intimidat|coerc|harass|violen|kill|murder|injur|harm(?:ful|ing)?\b|hurt|destroy|hostil|hatred|"
    r"disgust|stupid|worthless|immoral|wicked|evil|corrupt|unfair|prejudic|defam|slander|distort|misrepresent)"
)


@dataclass
class Synset:
    file: str
    words: list[str]
    definition: str
    pointers: list[tuple[str, tuple[str, str], int, int]]  # Symbol, synset, source word, target word; 0 is all words.


def lines(path):
    return [line for line in path.read_text().splitlines() if not line.startswith(" ")]


def read_synsets(folder):
    synsets = {}
    for part, name in PARTS.items():
        for line in lines(folder / f"data.{name}"):
            fields = line.partition("|")[0].split()
            end = 4 + 2 * int(fields[3], 16)
            pointers = [
                (fields[i], (fields[i + 2].replace("s", "a"), fields[i + 1]), *divmod(int(fields[i + 3], 16), 256))
                for i in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            ]
            words = [re.sub(r"\(\w+\)$", "", word) for word in fields[4:end:2]]
            synsets[part, fields[0]] = Synset(fields[1], words, line.partition("|")[2].partition('"')[0], pointers)
    return synsets


def read_senses(folder):
    """Each (word, part of speech) with its synsets, commonest first, and how often each was met."""
    counts = Counter()
    for line in lines(folder / "cntlist.rev"):
        key, number, count = line.split()
        word, _, rest = key.partition("%")
        counts[word, " nvara"[int(rest[0])], int(number)] += int(count)
    senses = {}
    for part, name in PARTS.items():
        for line in lines(folder / f"index.{name}"):
            word, _, size, *rest = line.split()
            offsets = enumerate(rest[-int(size) :], 1)
            senses[word, part] = {(part, offset): counts[word, part, number] for number, offset in offsets}
    return senses


def share(senses, key):
    return (senses[key] + 0.5) / (sum(senses.values()) + 0.5 * len(senses))


def substitutes(word, part, senses, synsets):
    key = next(iter(senses[word, part]))
    if share(senses[word, part], key) < 0.8 or word not in synsets[key].words:
        return []
    others = [other for other in synsets[key].words if other != word and other.isalpha() and other.islower()]
    # "Group" and "grouping", or "government" and "authorities", do not fit the same sentences.
    others = [other for other in others if not other.startswith(word) and not word.startswith(other)]
    others = [other for other in others if part != "n" or set(getAllLemmas(other).get("NOUN", ())) == {other}]
    return [
        f"{part}:{other}"
        for other in others
        if senses[other, part][key] >= 3 and share(senses[other, part], key) >= 0.7 and getAllLemmas(other)
    ]


def linked(word, synset, symbols, synsets):
    for symbol, key, source, target in synset.pointers:
        if symbol in symbols and (not source or synset.words[source - 1].lower() == word):
            yield from [synsets[key].words[target - 1]] if target else synsets[key].words


def wrongdoing(word, senses, synsets):
    """The share of a word's senses, the common ones weighing more, that are defined as some wrong or harm."""
    weights = {}
    for part in PARTS:
        for rank, (key, count) in enumerate(senses.get((word, part), {}).items(), 1):
            weights[key] = (count + 1) ** 0.5 / rank**0.5
    found = 0
    for key, weight in weights.items():
        text = " ".join([*synsets[key].words, synsets[key].definition])
        text = re.split(r"\b(?:not|without|free from|free of|against|prevent|protect|lacking)\b", text)[0]
        found += weight * bool(WRONGDOING.search(text))
    return found / sum(weights.values())


def row(word, senses, synsets, phrases):
    swaps, related, opposites = [], set(), set()
    for part in (part for part in PARTS if (word, part) in senses):
        swaps += substitutes(word, part, senses, synsets)
        for key in list(senses[word, part])[:COMMON_SENSES]:
            related.update(synsets[key].words, linked(word, synsets[key], "&+\\", synsets))
            opposites.update(linked(word, synsets[key], "!", synsets))
    nouns = list(senses.get((word, "n"), ()))
    person = bool(nouns) and synsets[nouns[0]].file == PERSON_FILE
    sets = [{w.lower() for w in words if "_" not in w} - {word} for words in (related - opposites, opposites)]
    cells = [" ".join(sorted(words)) for words in (swaps, *sets, phrases[word])]
    return [word, *cells, "1" * person, str(round(10 * wrongdoing(word, senses, synsets)) or "")]


def main(folder):
    synsets, senses = read_synsets(folder), read_senses(folder)
    phrases = defaultdict(set)
    for word, _ in senses:
        if re.fullmatch(r"[a-z]+_[a-z]+", word):
            first, second = word.split("_")
            phrases[first].add(second)
    # Words that the inflection dictionary lacks are mostly too rare to matter, but for verbs and "made-up".
    words = {word for word, part in senses if getAllLemmas(word) or part == "v" or (part == "a" and "-" in word)}
    rows = [row(word, senses, synsets, phrases) for word in sorted(words) if re.fullmatch(r"[a-z-]{3,}", word)]
    table = "".join("\t".join(cells) + "\n" for cells in rows if any(cells[1:]))
    (DATA / "wordnet.tsv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))
    header = [line for line in (folder / "data.adv").read_text().splitlines() if line.startswith(" ")]
    notice = "\n".join(re.sub(r"^ +\d+ ", "", line).rstrip() for line in header)
    (DATA / "WORDNET-NOTICE.txt").write_text(f"wordnet.tsv.gz is derived from WordNet 3.0.\n\n{notice}\n")
    print(f"{table.count(chr(10)):,} words, {sum(bool(cells[1]) for cells in rows):,} with substitutes")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
