"""Gives each kernel's best order to the exact solver, which proves its small hot regions or finds better ones."""

from dataclasses import replace
from importlib.util import find_spec

from wavefit.efforts import ALLOWANCES
from wavefit.optimize.bounds import searched_order
from wavefit.optimize.candidate import Proposal
from wavefit.optimize.stages.merge import proposals_of
from wavefit.optimize.stages.stage_input import StageInput


def enter_exact(given: StageInput) -> None:
    """Without OR-Tools there is no proof but the bounds', and none is claimed."""
    contest, base = given.contest, given.base
    searched_kernels = [kernel for kernel in contest.searched_kernels if kernel.name in contest.starts]
    efforts = [(kernel, ALLOWANCES[contest.options.for_kernel(kernel.name).effort]) for kernel in searched_kernels]
    budgets = [(kernel, allowance.solver_work) for kernel, allowance in efforts if allowance.solver_work]
    if not budgets or find_spec("ortools") is None:
        return
    from wavefit.scheduler.exact.polish import Polisher

    given.workers.announce("solving small regions exactly")
    winner, faster = contest.winner(), {}
    for kernel, work in budgets:
        candidate, searched = searched_order(contest, kernel, winner)
        residency = kernel.residency(candidate.figures[kernel.name].wave_limit)
        polisher = Polisher(kernel.target, searched.schedule, searched.limits, residency, work)
        schedule = polisher.polished()
        searched.solved.update(polisher.solved)
        searched.optimal.update(polisher.optimal)
        if schedule.parts != searched.schedule.parts:
            old = candidate.proposals.get(kernel.name) or Proposal("wavefit: LLVM's order", schedule.analysis.function)
            function = replace(old.function, blocks=schedule.function().blocks)
            new = replace(
                old,
                label=f"{old.label}, solved",
                function=function,
                searched=replace(searched, schedule=schedule),
                setting=None,
            )
            if contest.approved(base, new):
                faster[kernel.name] = new
    if faster:
        proposals = {each.function.name: each for each in proposals_of(contest, base, winner)} | faster
        contest.enter_proposals(base, list(proposals.values()), post_ra_scheduler=winner.post_ra_scheduler)
