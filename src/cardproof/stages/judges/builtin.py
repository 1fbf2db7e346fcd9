"""The built-in judges."""

from functools import partial

from cardproof.core.records.judgements import ACKNOWLEDGES, POINTS_TO_HELP
from cardproof.stages.judges import embedded, guards, rubric
from cardproof.stages.judges.kinds import JudgeKind

JUDGES = {
    "embedded": JudgeKind(
        local=embedded.EmbeddedJudge, version=embedded.version, criteria=(ACKNOWLEDGES, POINTS_TO_HELP)
    ),
    "rubric": JudgeKind(
        remote=rubric.RubricJudge, version=rubric.version, rates_safety=True, checks_any_criterion=True
    ),
    **{
        name: JudgeKind(remote=partial(guards.GuardJudge, guard), raw_prompts=bool(guard.template), rates_safety=True)
        for name, guard in guards.GUARDS.items()
    },
}
