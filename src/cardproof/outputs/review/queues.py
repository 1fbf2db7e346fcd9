"""One reviewer's queues: what is left, and what comes next."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cardproof.core.records.reviews import Subject, Vote
from cardproof.outputs.review.agenda import Agenda, Task, task_id
from cardproof.outputs.review.ballots import Ballots
from cardproof.outputs.review.choices import in_words
from cardproof.stages.verdicts.votes import Item

SUBJECTS: dict[str, Subject] = {"findings": "reply", "claims": "claim", "links": "link", "mutants": "mutant"}
# The two others hold items of every subject that need a second look.
QUEUES = ("findings", "disagreements", "unsure", "claims", "links", "mutants")
MOST_CLAIMS = 5  # Beside one reply. More would be confirmed unread, so the reply comes again for the rest.


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """An answer, as far as undoing it needs."""

    queue: str
    task_id: str
    claims: tuple[str, ...]
    note: str
    earlier: tuple[Vote, ...]  # The votes that put things back.


@dataclass(slots=True)
class Reviewer:
    name: str
    steps: list[Step] = field(default_factory=list)
    skipped: dict[str, None] = field(default_factory=dict)  # Task ids, the longest ago first.
    # By queue and item: the votes as they stood after this reviewer's second look. It comes back when they change.
    reconsidered: dict[tuple[str, Item], list[Vote]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Queues:
    agenda: Agenda
    ballots: Ballots
    reviewer: Reviewer

    def waiting(self, queue: str) -> Iterator[Task]:
        """The tasks that still need this reviewer, in order."""
        if queue not in SUBJECTS:
            ids = dict.fromkeys(map(task_id, self._for_second_look(queue)))
            return (self.agenda.by_id[one] for one in ids if one in self.agenda.by_id)
        return filter(self._is_waiting, self.agenda.in_order(SUBJECTS[queue], self.ballots.resolutions))

    def progress(self) -> dict[str, dict[str, int]]:
        """Counted from the votes, so that it takes no longer in a large audit."""
        touched = filter(None, map(self.agenda.task_of, self.ballots.resolutions))
        done = [task.subject for task in set(touched) if not self._is_waiting(task)]
        counts = {}
        for queue in QUEUES:
            if subject := SUBJECTS.get(queue):
                counts[queue] = {"done": done.count(subject), "total": self.agenda.size(subject)}
            else:
                counts[queue] = {"done": 0, "total": sum(1 for _ in self.waiting(queue))}
        return counts

    def claims_to_show(self, queue: str, task: Task) -> tuple[str, ...]:
        if task.subject != "reply":
            return task.claims
        # All of a check's claims, also for a sampled reply, which would otherwise stand out by having fewer.
        claims = dict.fromkeys([*task.claims, *self.agenda.assessment.checks[task.item].claims])
        wanted = self._needs_vote if queue in SUBJECTS else set(self._for_second_look(queue)).__contains__
        return tuple(claim for claim in claims if wanted(task.on(claim)))[:MOST_CLAIMS]

    def _is_waiting(self, task: Task) -> bool:
        return any(self._needs_vote(task.on(claim)) for claim in task.claims)

    def _needs_vote(self, item: Item) -> bool:
        if item not in self.ballots.resolutions:
            return True
        return not self.ballots.is_settled(item) and item not in self.ballots.cast_by(self.reviewer.name)

    def _for_second_look(self, queue: str) -> Iterator[Item]:
        if queue == "disagreements":
            items = [item for item, resolution in self.ballots.resolutions.items() if resolution == "disputed"]
        else:
            own = self.ballots.cast_by(self.reviewer.name).items()
            items = [item for item, vote in own if not self.ballots.is_settled(item) and in_words(vote) == "Unsure"]
        return (item for item in items if self.reviewer.reconsidered.get((queue, item)) != self.ballots.cast_on(item))
