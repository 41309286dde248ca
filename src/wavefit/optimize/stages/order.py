"""The stages that set out from the split compile, in their order. Each builds on the candidates before it."""

from collections.abc import Callable, Sequence

from wavefit.optimize.stages.callees import enter_callees
from wavefit.optimize.stages.exact import enter_exact
from wavefit.optimize.stages.merge import enter_merged
from wavefit.optimize.stages.polish import enter_polished
from wavefit.optimize.stages.search import enter_own_candidates, enter_with_post_ra_scheduler
from wavefit.optimize.stages.stage_input import StageInput
from wavefit.optimize.stages.strategies import StrategyRun


def _enter_listed(given: StageInput) -> None:
    StrategyRun(given.contest, []).enter_candidates(given.base)


STAGES: Sequence[Callable[[StageInput], None]] = (
    _enter_listed,
    enter_own_candidates,
    enter_with_post_ra_scheduler,
    enter_merged,
    enter_polished,
    enter_exact,
    enter_callees,
)
