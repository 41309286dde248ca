"""Finds a place for every vector value within a budget, for an allocator that has missed it or is likely to."""

from wavefit.mir.module import Function
from wavefit.passes.allocation import allocate, with_allocation
from wavefit.passes.banks import bank_wishes
from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite
from wavefit.target.chips import Target


class Pack(Pass):
    name, label = "pack", "packed"
    moments = frozenset({Moment.MISSED})

    def suits(self, target: Target, function: Function) -> bool:
        """Which registers a call preserves is known only to llc."""
        return not any(each.opcode == "SI_CALL" for each in function.instructions())

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        peak, budget, vgprs = given.schedule.peak, given.budget, given.budget.vgprs
        if peak.excess(budget):
            return Refusal.OUT_OF_REACH
        if given.target.chip.unified_registers:
            vgprs = min(vgprs, budget.total_vgprs - peak.extra_agprs(unified_file=True))
        agprs = budget.agprs if peak.agprs and budget.agprs <= given.target.addressable_agprs else 0
        hints, is_complete = allocate(given.analysis, vgprs, agprs, bank_wishes(given.analysis, given.target))
        return Rewrite(with_allocation(given.analysis, hints)) if is_complete else Refusal.NO_ALLOCATION
