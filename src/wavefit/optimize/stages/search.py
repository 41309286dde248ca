"""Runs the planners of all kernels in step, so that one llc run serves them all."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import zip_longest

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.efforts import ALLOWANCES
from wavefit.kernel.launch import Kernel
from wavefit.optimize.candidate import CandidateBuild, Proposal
from wavefit.optimize.contest import Entry
from wavefit.optimize.demands import hungriest_callee
from wavefit.optimize.planner import Feedback, Planner
from wavefit.optimize.stages.stage_input import StageInput
from wavefit.passes.fitter import Fitter
from wavefit.scheduler.distance import Searched

_Rounds = Generator[Sequence[Proposal], Feedback, None]


def enter_own_candidates(given: StageInput) -> None:
    contest, base, workers = given.contest, given.base, given.workers
    workers.announce("searching")
    pending: dict[str, tuple[_Rounds, Sequence[Proposal]]] = {}
    for kernel in contest.kernels:
        if contest.options.excludes(kernel.name):
            continue
        rounds = _planner(given, kernel).rounds()
        with suppress(StopIteration):
            pending[kernel.name] = rounds, next(rounds)
    while pending:
        workers.announce("finishing candidates with llc")
        entries: dict[Proposal, list[Entry]] = {}
        approved = ([each for each in batch if contest.approved(base, each)] for _, batch in pending.values())
        rows = [[proposal for proposal in row if proposal is not None] for row in zip_longest(*approved)]
        usual, *others = contest.post_ra_choices
        firsts = [contest.enter_proposals(base, row, post_ra_scheduler=usual) for row in rows]
        for row, first in zip(rows, firsts, strict=True):
            made = [first]
            if others and contest.was_allocated_well(first) and _post_ra_may_help(given, first):
                made += [contest.enter_proposals(base, row, post_ra_scheduler=other) for other in others]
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


def _post_ra_may_help(given: StageInput, entry: Entry) -> bool:
    """It undoes much of our order, so it is for code that the search has not seen: spills, copies, other functions."""
    candidate = entry.result()
    if len(given.base.functions) > 1 or not isinstance(candidate, CandidateBuild):
        return True
    used = [figures.resources for figures in candidate.figures.values()]
    return any(each.vgpr_spills or each.sgpr_spills or each.agprs for each in used)


def _planner(given: StageInput, kernel: Kernel) -> Planner:
    contest, start, tuner = given.contest, given.start, given.tuner(kernel.target, kernel.workload)
    schedule = tuner.survey(FunctionAnalysis(start.function(kernel.name), start.ir))
    contest.starts[kernel.name] = Searched(schedule, schedule.peak)
    most_waves, _ = hungriest_callee(contest, kernel)
    options = contest.options.for_kernel(kernel.name)
    fitter = Fitter(tuner, ALLOWANCES[options.effort], len(schedule))
    return Planner(kernel, contest.direct.figures[kernel.name], schedule, fitter, options, most_waves)
