"""Offers each kernel's best schedule once more, arranged so that more of its instructions issue in pairs."""

from collections.abc import Iterator
from itertools import zip_longest

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.reorder import reorder
from wavefit.efforts import ALLOWANCES
from wavefit.kernel.figures import KernelFigures
from wavefit.kernel.launch import Kernel
from wavefit.kernel.wave_targets import levels
from wavefit.mir.hints import with_register_hints
from wavefit.mir.module import Module
from wavefit.optimize.candidate import Proposal
from wavefit.optimize.contest import Contest
from wavefit.optimize.stages.merge import proposals_of
from wavefit.passes.banks import bank_hints
from wavefit.scheduler.distance import Searched
from wavefit.scheduler.dual_issue.halves import has_dual_issue
from wavefit.scheduler.dual_issue.pairing import paired_order
from wavefit.scheduler.search.tuner import Tuner
from wavefit.toolchain.workers import Workers

_WORTH_A_COMPILE = 1.02
_MOST_INSTRUCTIONS = 15_000  # the work of choosing registers grows with the square of this


def enter_paired(contest: Contest, base: Module, start: Module, workers: Workers) -> None:
    kernels = [kernel for kernel in contest.kernels if has_dual_issue(kernel.target)]
    if not kernels:
        return
    winner = contest.winner()
    best = {proposal.function.name: proposal for proposal in proposals_of(contest, base, winner)}
    attempts = [
        _paired(contest, kernel, best.get(kernel.name), winner.figures[kernel.name], start, workers)
        for kernel in kernels
    ]
    for row in zip_longest(*attempts):
        paired = {each.function.name: each for each in row if each is not None and contest.approved(base, each)}
        # The post-RA scheduler would pull the pairs apart.
        entry = paired and contest.enter_proposals(base, list((best | paired).values()), post_ra_scheduler=False)
        if not entry or contest.was_allocated_well(entry):
            return


def _paired(
    contest: Contest, kernel: Kernel, best: Proposal | None, figures: KernelFigures, start: Module, workers: Workers
) -> Iterator[Proposal]:
    """Each leaves more registers unused than the one before, since banks can only be chosen among free ones."""
    best = best or Proposal("", start.function(kernel.name))
    if sum(len(block.instructions) for block in best.function.blocks) > _MOST_INSTRUCTIONS:
        return
    level = [level for level in levels(kernel) if level.llvm_waves <= figures.llvm_waves][-1]
    crowd, analysis = level.crowd, FunctionAnalysis(best.function, start.ir)
    before = Tuner(kernel.target).survey(analysis)
    orders = {region: paired_order(analysis, region) for region in analysis.regions if not region.left_to_llvm}
    tuner = Tuner(kernel.target, keep_clusters=contest.options.keep_clusters, keep_pairs=True, run_jobs=workers.search)
    schedule = tuner.survey(analysis.derive(reorder(analysis, orders)))
    if (schedule.clocks(crowd) - schedule.room(crowd)) * _WORTH_A_COMPILE > before.clocks(crowd):
        return
    vgprs = level.free_registers(best.function, before.peak.sgprs, 0).vgprs
    steps = ALLOWANCES[contest.options.effort].steps(len(schedule)) // 3
    first_limit = max(vgprs * 7 // 8, before.peak.vgprs)
    for limit in (first_limit, first_limit * 7 // 8):
        limits = before.peak._replace(vgprs=limit)
        schedule = tuner.hide_latency(tuner.fit(schedule, limits, steps), limits, crowd, steps)
        function = schedule.function()
        function = with_register_hints(function, bank_hints(analysis.derive(function), vgprs))
        attributes = {**best.attributes, **level.attributes(function, 0)}
        searched = Searched(schedule, limits)
        yield Proposal(f"wavefit: {level.label}, paired", function, attributes, notes=best.notes, searched=searched)
