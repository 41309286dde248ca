"""The main job: make candidates, finish them with llc, and pick one."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from importlib import import_module

from wavefit.analysis.reservations import Reservations, finished_reservations
from wavefit.assembly.reader import read_assembly
from wavefit.errors import UnsupportedError, WavefitError
from wavefit.kernel.figures import measure
from wavefit.kernel.launch import Kernel, describe_kernel
from wavefit.mir.module import Module
from wavefit.mir.parser import parse_module
from wavefit.optimize.candidate import DIRECT_LABEL, CandidateBuild, Proposal
from wavefit.optimize.contest import Contest
from wavefit.optimize.demands import unmet_demands
from wavefit.optimize.outcome import KernelOutcome, Outcome, Verdict
from wavefit.optimize.stages.llvm_orders import LlvmOrders
from wavefit.optimize.stages.llvm_settings import llvm_settings
from wavefit.optimize.stages.merge import enter_merged
from wavefit.optimize.stages.prospects import has_prospects
from wavefit.optimize.stages.strategies import StrategyRun
from wavefit.options import Options
from wavefit.scheduler.distance import Distance
from wavefit.scheduler.listing.choice import check_choices, named_strategy
from wavefit.target.chips import find_chip
from wavefit.toolchain.backend import Backend
from wavefit.toolchain.workers import Progress, Workers, running_workers
from wavefit.tuning.recall import recalling


@dataclass(frozen=True)
class Job:
    backend: Backend
    ir: str  # for MIR, the IR that it embeds
    flags: Sequence[str] = ()  # those that the backend gives to LLVM
    for_mir: bool = False  # the input is MIR, and so the result must be


def optimize(job: Job, options: Options, progress: Progress | None = None) -> Outcome:
    """Raises WavefitError only if LLVM cannot compile the input either, or the options do not suit it."""
    backend = job.backend
    check_choices(job.ir)
    strategy = None if options.listing.strategy is None else named_strategy(options.listing.strategy)
    if options.choices and strategy is None and not job.for_mir:
        options = recalling(backend, options)
    with running_workers(progress) as workers:
        workers.announce("compiling with LLVM")
        if find_chip(backend.chip) is None:
            return _left_to_llvm(job, f"wavefit has no tables for {backend.chip}")
        direct = workers.start(backend.direct)
        split = workers.start(lambda: parse_module(backend.split(scheduled=strategy is None)))
        try:
            contest = _open_contest(job, direct.result(), options, workers)
        except UnsupportedError as error:
            return _left_to_llvm(job, str(error))
        warnings = [*backend.warnings, *_launch_warnings(contest.kernels, options)]
        if strategy is None:
            winner = (_compete_as_mir if job.for_mir else _compete)(contest, split, workers, warnings)
        else:
            winner = StrategyRun(contest, warnings, for_mir=job.for_mir).alone(strategy, split, job.ir, job.flags)
        if options.referee is not None:
            winner = options.referee(contest, winner, warnings)
        return _outcome(contest, winner, None if split.exception() else split.result(), warnings)


def _compete(contest: Contest, split: Future[Module], workers: Workers, warnings: list[str]) -> CandidateBuild:
    worth_a_search = _is_worth_a_search(contest)
    for label, setting in llvm_settings(contest.kernels, contest.options):
        if worth_a_search or setting.waves:  # a free wave still hides latency that the model cannot see
            contest.enter_setting(label, setting)
    try:
        if worth_a_search:
            # Loading the search takes as long as a small compile, so it happens while llc runs.
            import_module("wavefit.optimize.stages.search")
            base = split.result()
            _enter_ours(contest, base, base, workers, for_mir=False)
    except WavefitError as error:
        warnings.append(f"only LLVM's own schedules were tried: {error}")
    return contest.winner()


def _is_worth_a_search(contest: Contest) -> bool:
    if not contest.options.search:
        return False
    code = {function.name: function for function in contest.direct_code.functions}
    return any(
        has_prospects(kernel, code[kernel.name], contest.direct.figures[kernel.name], contest.options)
        for kernel in contest.kernels
    )


def _compete_as_mir(contest: Contest, split: Future[Module], workers: Workers, warnings: list[str]) -> CandidateBuild:
    base, scheduled = parse_module(contest.backend.split(scheduled=False)), split.result()
    try:
        orders = LlvmOrders(contest, base, scheduled)
        orders.enter_strategies()
        _enter_ours(contest, base, orders.default, workers, for_mir=True)
        winner, warning = orders.as_mir(contest.winner())
    except UnsupportedError as error:
        winner, warning = replace(contest.direct, mir=str(scheduled)), f"{error}: this is LLVM's own result"
    warnings += [warning] if warning else []
    return winner


def _enter_ours(contest: Contest, base: Module, start: Module, workers: Workers, *, for_mir: bool) -> None:
    from wavefit.optimize.stages.callees import enter_callees
    from wavefit.optimize.stages.exact import enter_exact
    from wavefit.optimize.stages.polish import enter_paired
    from wavefit.optimize.stages.search import enter_own_candidates

    StrategyRun(contest, [], for_mir=for_mir).enter_candidates(base)
    enter_own_candidates(contest, base, start, workers, for_mir=for_mir)
    enter_merged(contest, base, for_mir=for_mir)
    if not for_mir:
        enter_paired(contest, base, start, workers)
    enter_exact(contest, base, workers)
    enter_callees(contest, base, start, workers)


def _left_to_llvm(job: Job, reason: str) -> Outcome:
    assembly = job.backend.direct()
    mir = job.backend.split(scheduled=True) if job.for_mir else None
    return Outcome(
        job.backend.chip, assembly, mir, warnings=[*job.backend.warnings, f"{reason}: this is LLVM's own result"]
    )


def _open_contest(job: Job, assembly: str, options: Options, workers: Workers) -> Contest:
    parsed = read_assembly(assembly)
    if not parsed.kernels:
        raise UnsupportedError("the module defines no function")
    kernels = [describe_kernel(each, job.ir, job.backend.chip, job.flags, options) for each in parsed.kernels]
    return Contest(
        job.backend, kernels, CandidateBuild(DIRECT_LABEL, assembly, measure(parsed, kernels)), options, workers
    )


def _launch_warnings(kernels: Sequence[Kernel], options: Options) -> list[str]:
    warnings = []
    for kernel in kernels:
        if kernel.lds_unknown:
            warnings.append(
                f"{kernel.name} takes LDS at launch, and --dynamic-lds does not say how much: "
                "its waves are an upper limit, and none were sought"
            )
        if (asked := options.for_kernel(kernel.name).group_size) not in (0, kernel.group_size):
            least, most = kernel.setup.group_sizes
            allowed = most if least == most else kernel.group_size or f"{least} to {most}"
            warnings.append(f"{kernel.name} allows groups of {allowed}, so the size of {asked} is ignored")
    return warnings


def _outcome(contest: Contest, winner: CandidateBuild, scheduled: Module | None, warnings: Sequence[str]) -> Outcome:
    candidates = contest.candidates()
    kernels = [
        KernelOutcome(
            kernel,
            contest.direct.figures[kernel.name],
            winner.figures[kernel.name],
            winner.label_for(kernel.name),
            winner.is_ours(kernel.name),
            winner.notes + (winner.proposals[kernel.name].notes if kernel.name in winner.proposals else ()),
            [
                Verdict(each.label_for(kernel.name), each.figures[kernel.name], contest.objection(kernel, each))
                for each in candidates
            ],
            _reservations(kernel, winner, scheduled) if scheduled else None,
            _distance(contest, kernel, winner) if kernel.name in contest.starts else None,
        )
        for kernel in contest.kernels
    ]
    chip, unmet = contest.backend.chip, list(unmet_demands(contest, winner))
    return Outcome(chip, winner.assembly, winner.mir, kernels, warnings, contest.dropped(), candidates, unmet)


def _distance(contest: Contest, kernel: Kernel, winner: CandidateBuild) -> Distance:
    from wavefit.optimize.bounds import kernel_distance

    return kernel_distance(contest, kernel, winner)


def _reservations(kernel: Kernel, winner: CandidateBuild, scheduled: Module) -> Reservations:
    proposal = winner.proposals.get(kernel.name) or Proposal("", scheduled.function(kernel.name))
    setup, used = kernel.setup.with_attributes(proposal.attributes), winner.figures[kernel.name].resources
    return finished_reservations(proposal.function, setup, used.sgpr_spills, used.vgpr_spills)
