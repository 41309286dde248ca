"""Where spills remain, other code of LLVM's competes, and the search sets out again from what spills least."""

from collections.abc import Iterator

from wavefit.efforts import ALLOWANCES
from wavefit.errors import WavefitError
from wavefit.mir.parser import parse_module
from wavefit.optimize.candidate import CandidateBuild, SearchOrigin
from wavefit.optimize.contest import Contest
from wavefit.toolchain.backend import VARIANTS, Setting

_WORTH_A_RESTART = 0.85  # of the direct compile's spill traffic
_WORTH_MORE_COMPILES = 0.03  # the same, of what is left
_RESTART_COMPILES = 8  # about what the other code and a search of it cost


def spills_remain(contest: Contest) -> bool:
    return _traffic(contest, contest.winner()) > _traffic(contest, contest.direct) * _WORTH_MORE_COMPILES


def origins(contest: Contest) -> Iterator[SearchOrigin]:
    allowance = ALLOWANCES[contest.options.effort]
    size = sum(len(block.instructions) for each in contest.direct_code.functions for block in each.blocks)
    is_affordable = size * _RESTART_COMPILES <= 2 * allowance.finished_instructions
    strategies = dict.fromkeys(("iterative-minreg", *(allowance.llvm_strategies if is_affordable else ())))
    settings = [Setting(each) for each in strategies if each in contest.backend.release.strategy_flags]
    settings += [Setting(variant=each) for each in VARIANTS if is_affordable and allowance.restarts]
    for setting in settings:
        contest.enter_setting(f"llvm: {setting.label}", setting)
    enough = _traffic(contest, contest.direct) * _WORTH_A_RESTART
    leaner = [each for each in contest.candidates() if each.setting and _traffic(contest, each) < enough]
    leaner.sort(key=lambda each: _traffic(contest, each))
    for candidate in leaner[: allowance.restarts] if is_affordable else ():
        assert candidate.setting is not None
        if spills_remain(contest) and not candidate.setting.waves:
            try:
                yield SearchOrigin(
                    candidate.setting, parse_module(contest.backend.split(candidate.setting, scheduled=True))
                )
            except WavefitError as error:
                contest.drop(f"wavefit: from {candidate.setting.label}", str(error))


def _traffic(contest: Contest, candidate: CandidateBuild) -> int:
    return sum(candidate.figures[each.name].spill_traffic for each in contest.searched_kernels)
