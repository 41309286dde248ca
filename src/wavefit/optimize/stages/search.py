"""Runs the planners of all kernels in step, so that one llc run serves them all."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import zip_longest

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.kernel.launch import Kernel
from wavefit.mir.module import Module
from wavefit.optimize.candidate import CandidateBuild, Proposal
from wavefit.optimize.contest import Contest, Entry
from wavefit.optimize.demands import hungriest_callee
from wavefit.optimize.planner import Feedback, Planner
from wavefit.scheduler.distance import Searched
from wavefit.scheduler.search.tuner import Tuner
from wavefit.toolchain.workers import Workers

_Rounds = Generator[Sequence[Proposal], Feedback, None]


def enter_own_candidates(contest: Contest, base: Module, start: Module, workers: Workers, *, for_mir: bool) -> None:
    """The search sets out from `start`, and the checker compares with `base`."""
    workers.announce("searching")
    pending: dict[str, tuple[_Rounds, Sequence[Proposal]]] = {}
    for kernel in contest.kernels:
        if contest.options.excludes(kernel.name):
            continue
        rounds = _planner(contest, kernel, start, workers).rounds()
        with suppress(StopIteration):
            pending[kernel.name] = rounds, next(rounds)
    while pending:
        workers.announce("finishing candidates with llc")
        entries: dict[Proposal, list[Entry]] = {}
        approved = ([each for each in batch if contest.approved(base, each)] for _, batch in pending.values())
        rows = [[proposal for proposal in row if proposal is not None] for row in zip_longest(*approved)]
        # MIR cannot say that the post-RA scheduler is to be off.
        firsts = [contest.enter_proposals(base, row, post_ra_scheduler=for_mir) for row in rows]
        for row, first in zip(rows, firsts, strict=True):
            made = [first]
            if not for_mir and contest.was_allocated_well(first):
                made.append(contest.enter_proposals(base, row, post_ra_scheduler=True))
            entries |= dict.fromkeys(row, made)
        for name, (rounds, batch) in list(pending.items()):
            finished = {proposal: [entry.result() for entry in entries.get(proposal, [])] for proposal in batch}
            feedback = {
                proposal: [each.figures[name] for each in results if isinstance(each, CandidateBuild)]
                for proposal, results in finished.items()
            }
            try:
                pending[name] = rounds, rounds.send(feedback)
            except StopIteration:
                del pending[name]


def _planner(contest: Contest, kernel: Kernel, start: Module, workers: Workers) -> Planner:
    tuner = Tuner(kernel.target, keep_clusters=contest.options.keep_clusters, run_jobs=workers.search)
    schedule = tuner.survey(FunctionAnalysis(start.function(kernel.name), start.ir))
    contest.starts[kernel.name] = Searched(schedule, schedule.peak)
    most_waves, _ = hungriest_callee(contest, kernel)
    options = contest.options.for_kernel(kernel.name)
    return Planner(kernel, contest.direct.figures[kernel.name], schedule, tuner, options, most_waves)
