"""Where each item stands, kept up to date one vote at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from cardproof.core.records.results import Resolution
from cardproof.core.records.reviews import Vote
from cardproof.stages.verdicts.votes import Item, majority, resolve, reviewer_key, standing_votes


class Ballots:
    def __init__(self, votes: Iterable[Vote], quorum: int) -> None:
        self.quorum = quorum
        self.count = 0  # Of all the votes read so far.
        #: For each item that has had a vote.
        self.resolutions: dict[Item, Resolution] = {}
        self._standing: dict[Item, list[Vote]] = {}
        self._by_reviewer: dict[str, dict[Item, Vote]] = defaultdict(dict)
        self.add(votes)

    def add(self, votes: Iterable[Vote]) -> None:
        for vote in votes:
            self.count += 1
            if vote.kind != "person":
                continue
            item = (vote.subject, vote.item, vote.claim_id)
            cast = self._standing[item] = standing_votes([*self.cast_on(item), vote]).get(item, [])
            self.resolutions[item] = (_resolve_claim if vote.subject == "claim" else resolve)(cast, self.quorum)
            own = self._by_reviewer[reviewer_key(vote.reviewer)]
            if vote.answers:
                own[item] = vote
            else:
                own.pop(item, None)

    def cast_on(self, item: Item) -> list[Vote]:
        return self._standing.get(item, [])

    def cast_by(self, reviewer: str) -> dict[Item, Vote]:
        return self._by_reviewer[reviewer_key(reviewer)]

    def is_settled(self, item: Item) -> bool:
        return self.resolutions.get(item) in ("confirmed", "dismissed")


def _resolve_claim(cast: Sequence[Vote], quorum: int) -> Resolution:
    """Each question about a claim has a majority of its own. The claim is settled when those that matter do."""
    answers = {
        question: [vote.answers[question] for vote in cast if vote.answers.get(question, "unsure") != "unsure"]
        for question in ("is_claim", "testable", "oracle")
    }
    decided = {question: majority(given, quorum) for question, given in answers.items()}
    if "no" in (decided["is_claim"], decided["testable"]):
        return "dismissed"
    if decided["testable"] and (decided["oracle"] or not answers["oracle"]):
        return "confirmed"
    return "disputed" if any(len(set(given)) > 1 for given in answers.values()) else "open"
