"""The candidates that LLVM makes by itself."""

from wavefit.checker.check import is_same_ir
from wavefit.efforts import ALLOWANCES
from wavefit.errors import WavefitError
from wavefit.kernel.launch import Kernel
from wavefit.kernel.wave_targets import wave_targets
from wavefit.mir.module import Module
from wavefit.mir.parser import parse_module
from wavefit.optimize.candidate import Proposal
from wavefit.optimize.contest import Contest
from wavefit.options import Effort, Options
from wavefit.toolchain.backend import Setting
from wavefit.toolchain.releases import Release


def llvm_strategies(options: Options, release: Release) -> list[str]:
    return [each for each in ALLOWANCES[options.effort].llvm_strategies if each in release.strategy_flags]


def enter_llvm_settings(contest: Contest) -> None:
    options, release = contest.options, contest.backend.release
    settings = [Setting(strategy) for strategy in llvm_strategies(options, release)]
    if options.effort is not Effort.FAST and "trackers" in release.strategy_flags:
        settings.append(Setting(trackers=True))
    for setting in settings:
        contest.enter_setting(f"llvm: {setting.label}", setting)
    enter_one_more_wave(contest)


def enter_one_more_wave(contest: Contest) -> None:
    if requests := tuple((each.name, request) for each in contest.searched_kernels if (request := one_more_wave(each))):
        contest.enter_setting("llvm: one more wave", Setting(waves=requests))


def has_missed_a_wave(contest: Contest) -> bool:
    """Whether the allocator could not be held to a wave that we aimed at, as in some kernels with calls."""
    return any(
        figures.wave_limit <= contest.direct.figures[name].wave_limit < int(proposal.function.field("occupancy") or 0)
        for candidate in contest.candidates()
        for name, proposal in candidate.proposals.items()
        if proposal.ours and (figures := candidate.figures.get(name))
    )


def one_more_wave(kernel: Kernel) -> str | None:
    """A value for `amdgpu-waves-per-eu` that keeps the author's upper end."""
    above = [
        wave_target.wave_limit
        for wave_target in wave_targets(kernel)
        if wave_target.wave_limit > kernel.direct_wave_limit
    ]
    return ",".join(map(str, (above[0], *kernel.setup.numbers("amdgpu-waves-per-eu")[1:2]))) if above else None


def llvm_proposal(
    contest: Contest, base: Module, label: str, setting: Setting, name: str, splits: dict[Setting, Module]
) -> Proposal | None:
    """One function as LLVM schedules it under a setting. `splits` remembers the runs of llc."""
    try:
        if setting not in splits:
            splits[setting] = parse_module(contest.backend.split(setting, scheduled=True))
    except WavefitError:
        return None
    # A request for more waves also steers passes over the IR, and memory operands name that IR's values by number.
    if not is_same_ir(base.ir, splits[setting].ir):
        return None
    waves = dict(setting.waves).get(name)
    attributes = {"amdgpu-waves-per-eu": waves} if waves else {}
    proposal = Proposal(label, splits[setting].function(name), attributes, ours=False, setting=setting)
    contest.trust(proposal)
    return proposal
