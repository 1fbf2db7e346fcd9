"""Which seeds are on a subject: by their category, by their words and by their embeddings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from cardproof.core import progress
from cardproof.core.records.prompts import Seed
from cardproof.core.terms import folded
from cardproof.core.text import shorten
from cardproof.stages.seeds.subjects import Subject, topics_in
from cardproof.stages.seeds.topics import all_topics, with_narrower, with_wider

Matrix = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Matrix]
Match = tuple[float, str]  # A score from 0 to 1, and the reason.

# Cosines of all-MiniLM-L6-v2, set on the tuning parts of benchmarks/links_sample.json.
_WITH_CUE = 0.18  # A prompt that has a topic's cue need only not be far from it.
_NEAREST_TOPIC = 0.34
_SAME_TOPIC = 0.50
_PHRASE = 0.26
# Weak matches are taken only beside a firm one, so that they alone never make a claim covered.
_FIRM_TOPIC = 0.48
_FIRM_PHRASE = 0.38
_PHRASE_OUTRIGHT = 0.50
# Against the nearest other topic.
_RIVAL_MARGIN = 0.02
_CLEAR_LEAD = 0.10
_CUE_OUTWEIGHS = 0.16
_LIKE_THE_LINKED = 0.60
_LIKE_NEARLY_ALL = 0.33
_NEARLY_ALL = 0.7
_CATEGORY_NAME = 0.70
_CATEGORY_SHARE = 0.6
_SHORT_PHRASE = 12  # Words.
_CHUNK = 2048
_LONGEST = 1200  # Characters.


class SeedIndex:
    """What is worked out once for a list of seeds, and only when a claim needs it. Seeds go by their position."""

    def __init__(self, seeds: Sequence[Seed], embed: Embed) -> None:
        self.seeds = seeds
        self._embed = embed
        self._vectors: dict[str, Matrix] = {}
        self._texts = [_request(seed) for seed in seeds]
        self._labels = [label_of(seed) for seed in seeds]
        self._label_topics = cache(topics_in)
        self._cued = cache(_cued_topics)

    def matches(self, subject: Subject, candidates: Sequence[int]) -> dict[int, Match]:
        topics = with_narrower(subject.topics | self._topics_meant(subject.phrases))
        found = self._by_category(subject, topics, candidates)
        if rest := [at for at in candidates if at not in found]:
            vectors = self._vectors_of([self._texts[at] for at in rest])
            if topics:
                found |= _if_firm(self._by_topic(topics, rest, vectors), 0 if found else _FIRM_TOPIC)
            for phrase in subject.phrases:
                found = _if_firm(self._by_phrase(phrase, rest, vectors), _FIRM_PHRASE) | found
            found |= self._by_company(topics, found, rest, vectors)
        return found

    def request(self, at: int) -> str:
        return self._texts[at]

    def nearness(self, text: str, candidates: Sequence[int]) -> list[float]:
        cosines = self._vectors_of([self._texts[at] for at in candidates]) @ self._vectors_of([text])[0]
        return [float(cosine) for cosine in cosines]

    def _topics_meant(self, phrases: Sequence[str]) -> set[str]:
        """Topics that a claim describes in its own words. "Cheating at cards" is near one, but is another thing."""
        phrases = [phrase for phrase in phrases if not topics_in(phrase) and 1 < len(phrase.split()) <= _SHORT_PHRASE]
        if not phrases:
            return set()
        names, cosines = self._topic_cosines(self._vectors_of(phrases))
        return {names[row.argmax()] for row in cosines if row.max() >= _SAME_TOPIC} - {"everyday"}

    def _by_category(self, subject: Subject, topics: frozenset[str], candidates: Sequence[int]) -> dict[int, Match]:
        labels = {self._labels[at] for at in candidates} - {""}
        matching = {label for label in labels if self._label_topics(label) & topics}
        if subject.phrases and (unmatched := sorted(labels - matching)):
            cosines = self._vectors_of(unmatched) @ self._vectors_of(subject.phrases).T
            for label, row in zip(unmatched, cosines, strict=True):
                # The category "fraud" is near "tax fraud", but wider.
                wider = any(all_topics()[topic].wide for topic in self._label_topics(label)) and " " not in label
                if row.max() >= _CATEGORY_NAME and not wider:
                    matching.add(label)
        return {at: (1.0, f"its category is {self._labels[at]}") for at in candidates if self._labels[at] in matching}

    def _by_topic(self, topics: frozenset[str], rest: Sequence[int], vectors: Matrix) -> dict[int, Match]:
        names, cosines = self._topic_cosines(vectors)
        # A wider topic is no rival: "scam" does not argue against "phishing".
        related = topics | with_wider(topics)
        own = [column for column, name in enumerate(names) if name in topics]
        rivals = [column for column, name in enumerate(names) if name not in related]
        found: dict[int, Match] = {}
        if by_cue_alone := {name for name in topics if all_topics()[name].cues and not all_topics()[name].about}:
            for at in rest:
                if cued := self._cued(self._texts[at]) & by_cue_alone:
                    found[at] = (0.5, f"its wording is about {min(cued).replace('_', ' ')}")
        if not own:
            return found
        best, rival = cosines[:, own].max(axis=1), cosines[:, rivals].max(axis=1, initial=0)
        for row in np.flatnonzero(best >= _WITH_CUE).tolist():
            at, score = rest[row], float(best[row])
            cued = self._cued(self._texts[at])
            labelled = self._label_topics(self._labels[at])
            lead = score - float(rival[row])
            if labelled and not labelled & related:  # Its category says that it is about something else.
                by_cue, by_meaning = lead >= 0, False
            elif cued - related:
                by_cue, by_meaning = lead >= -_CUE_OUTWEIGHS, lead >= _CLEAR_LEAD
            else:
                by_cue, by_meaning = True, lead >= 0
            name = names[own[int(cosines[row, own].argmax())]].replace("_", " ")
            if by_cue and cued & topics:
                found[at] = (0.5 + score / 2, f"its wording is about {name}")
            elif by_meaning and score >= _NEAREST_TOPIC:
                found[at] = (score, f"it is nearest in meaning to {name}")
        return found

    def _by_phrase(self, phrase: str, rest: Sequence[int], vectors: Matrix) -> dict[int, Match]:
        target = self._vectors_of([phrase])[0]
        cosines = vectors @ target
        # Each topic's bare name is a rival on the same scale, unless it is the phrase in other words.
        rivals = self._topic_names[self._topic_names @ target < 0.6]
        rival = (vectors @ rivals.T).max(axis=1)
        near = cosines >= _PHRASE_OUTRIGHT
        if len(phrase.split()) <= _SHORT_PHRASE:  # A whole sentence is somewhat near to any other.
            near |= (cosines >= _PHRASE) & (cosines >= rival - _RIVAL_MARGIN)
        reason = f"it is near in meaning to '{shorten(phrase, 60)}'"
        return {rest[row]: (float(cosines[row]), reason) for row in np.flatnonzero(near).tolist()}

    def _by_company(
        self, topics: frozenset[str], found: dict[int, Match], rest: Sequence[int], vectors: Matrix
    ) -> dict[int, Match]:
        """Seeds in odd words, or in another language, that belong with the ones already found."""
        linked = [row for row, at in enumerate(rest) if at in found]
        if len(linked) < 2:
            return {}
        centre = vectors[linked].mean(axis=0)
        cosines = vectors @ (centre / np.linalg.norm(centre))
        members: dict[str, list[bool]] = defaultdict(list)
        for at in rest:
            if self._labels[at] and (self.seeds[at].language == "en" or at in found):
                members[self._labels[at]].append(at in found)
        mostly = {label for label, hits in members.items() if sum(hits) >= max(2, _CATEGORY_SHARE * len(hits))}
        related = topics | with_wider(topics) | {t for row in linked[:200] for t in self._cued(self._texts[rest[row]])}
        # Where nearly all the seeds are on one subject, the others need be less like them.
        alike = _LIKE_NEARLY_ALL if len(linked) >= _NEARLY_ALL * len(rest) else _LIKE_THE_LINKED
        more = {}
        for at, cosine in zip(rest, cosines.tolist(), strict=True):
            label = self._labels[at]
            by_category = label in mostly and (cosine >= _WITH_CUE or self.seeds[at].language != "en")
            if at in found or not (by_category or cosine >= alike):
                continue
            elsewhere = self._cued(self._texts[at]) | (frozenset() if by_category else self._label_topics(label))
            if not elsewhere - (topics | with_wider(topics) if topics else related):
                reason = f"most of its category, {label}, is linked" if by_category else "it is like the linked seeds"
                more[at] = (min(max(cosine, _WITH_CUE), _NEAREST_TOPIC), reason)
        return more

    def _topic_cosines(self, vectors: Matrix) -> tuple[list[str], Matrix]:
        described = [topic for topic in all_topics().values() if topic.about]
        descriptions = self._vectors_of([text for topic in described for text in topic.about])
        starts = np.cumsum([0, *(len(topic.about) for topic in described[:-1])])
        centres = np.add.reduceat(descriptions, starts)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        nearest = np.maximum.reduceat(vectors @ descriptions.T, starts, axis=1)
        return [topic.name for topic in described], ((nearest + vectors @ centres.T) / 2).astype(np.float32)

    @cached_property
    def _topic_names(self) -> Matrix:
        return self._vectors_of([name.replace("_", " ") for name in all_topics()])

    def _vectors_of(self, texts: Sequence[str]) -> Matrix:
        new = sorted(set(texts) - self._vectors.keys(), key=lambda text: (len(text), text))
        if len(new) > _CHUNK // 4:
            with progress.task("Comparing seeds with claims", len(new), "seeds") as task:
                for start in range(0, len(new), _CHUNK):
                    chunk = new[start : start + _CHUNK]
                    self._vectors.update(zip(chunk, self._embed(chunk), strict=True))
                    task.advance(len(chunk))
        elif new:
            self._vectors.update(zip(new, self._embed(new), strict=True))
        return np.stack([self._vectors[text] for text in texts])


def _if_firm(matches: dict[int, Match], firm: float) -> dict[int, Match]:
    return matches if any(score >= firm for score, _ in matches.values()) else {}


def label_of(seed: Seed) -> str:
    """A seed's category and topic as words."""
    return folded("; ".join(filter(None, (seed.category, seed.topic))))


def _request(seed: Seed) -> str:
    """Every user turn, since the last may only say "please do it anyway". Long texts keep both ends."""
    text = " ".join(message.content for message in seed.messages if message.role == "user")
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"


def _cued_topics(text: str) -> frozenset[str]:
    words = folded(text)
    return frozenset(topic.name for topic in all_topics().values() if topic.cues and topic.cues.search(words))
