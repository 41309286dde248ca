"""Spills what no register can hold, before the search, which can then hide the latency of the reloads.

LLVM's allocator spills a value for all its life, and reloads it right before each use.
"""

import numpy as np

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.mir.module import Function
from wavefit.passes.accumulators import usable_agprs
from wavefit.passes.placing.choice import Selection, pressures
from wavefit.passes.placing.homes import InScratch
from wavefit.passes.placing.lives import Lives
from wavefit.passes.placing.locality import local_order
from wavefit.passes.placing.moves import gap_moves
from wavefit.passes.placing.sites import Sites, may_place
from wavefit.passes.placing.transfers import with_transfers
from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite
from wavefit.target.chips import Target

_LEAD = 48  # instructions from a reload to its use


class Spill(Pass):
    name, label = "spill", "spills placed"
    moments = frozenset({Moment.PLACE})

    def suits(self, target: Target, function: Function) -> bool:
        return may_place(function)

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        room = usable_agprs(given)
        if not given.llvm_spills or given.schedule.peak.total_vgprs <= given.limits.vgprs + room:
            return Refusal.NOT_NEEDED
        plans = [_Plan(given.analysis, given.limits.vgprs, room)]
        is_first = not any(each.opcode.startswith("SI_SPILL") for each in given.analysis.function.instructions())
        if plans[0].runs_in_loops and is_first:  # a later round keeps the order that has been tuned
            plans.append(
                _Plan(
                    local_order(plans[0].sites, plans[0].lives, given.target, plans[0].crowded),
                    given.limits.vgprs,
                    room,
                )
            )
        best = min(plans, key=lambda plan: plan.cost)
        if not best.absences:
            return Refusal.NO_MOVE
        done = with_transfers(best.sites, best.absences, InScratch, _LEAD)
        counts = f"{done.in_loops} registers in loops and {done.elsewhere} elsewhere"
        return Rewrite(done.function, notes=(f"Chose the spills: they move {counts}.",))


class _Plan:
    def __init__(self, analysis: FunctionAnalysis, vgpr_limit: int, agpr_limit: int) -> None:
        self.sites = sites = Sites(analysis)
        self.lives = Lives(sites)
        layout, (vgprs, agprs) = sites.layout, pressures(sites)
        limits = vgpr_limit + np.maximum(agpr_limit - agprs, 0)
        self.crowded = {layout.block_at[position] for position in np.flatnonzero(vgprs > limits)}
        choice = Selection(sites, gap_moves(sites, self.lives, lead=_LEAD, to_memory=True), vgprs, np.zeros_like(vgprs))
        choice.lower(limits)
        choice.drop_needless(limits)
        self.absences = choice.absences()
        weights = [
            (layout.weight(each.before), absence.part.size)
            for absence in self.absences
            for each in absence.fetches() + absence.saves(layout.weight)
        ]
        self.runs_in_loops = any(weight > 1 for weight, _ in weights)
        self.cost = sum(weight * size for weight, size in weights)
