"""One try at a wave count: its order, its budget, and how it is handed to the allocator."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from wavefit.kernel.wave_targets import WaveTarget
from wavefit.mir.hints import with_register_hints
from wavefit.optimize.candidate import Proposal
from wavefit.passes.pack import packing_hints
from wavefit.passes.remat.savings import NO_SAVINGS, Savings
from wavefit.scheduler.distance import Searched
from wavefit.scheduler.problem.arrays import Counts
from wavefit.scheduler.search.tuner import Schedule

_SGPR_MARGIN = 4


@dataclass(frozen=True)
class Attempt:
    level: WaveTarget
    schedule: Schedule
    margin: int  # VGPRs below the budget that are left to the allocator, for alignment and fragmentation
    number: int = 0
    savings: Savings = NO_SAVINGS
    exhausted: bool = False  # recomputing has been tried, and cannot reach the limits
    deferred: int = 0  # stores to LDS that wait for later loads
    parked: bool = False  # each trace keeps the pressure that it has, since the allocator parks the excess in AGPRs
    packed: bool = False  # the allocator has missed, so it is given a whole allocation if one is found

    @cached_property
    def hints(self) -> Mapping[str, str] | None:
        if not self.packed or self.deficit:
            return None
        unified = self.level.kernel.target.chip.unified_registers
        room = min(self.budget.vgprs, self.budget.second - self.agprs) if unified else self.budget.vgprs
        return packing_hints(self.schedule.analysis.derive(self.schedule.function()), room)

    @property
    def promise(self) -> float:
        return self.schedule.clocks(self.level.crowd)

    @property
    def agprs(self) -> int:
        peak = self.schedule.peak
        return peak.second - peak.vgprs if self.level.kernel.target.chip.unified_registers else peak.second

    @cached_property
    def budget(self) -> Counts:
        schedule = self.schedule
        free = self.level.free_registers(schedule.analysis.function, schedule.peak.sgprs, self.agprs)
        second = free.total_vgprs if self.level.kernel.target.chip.unified_registers else free.agprs
        return Counts(free.sgprs, free.vgprs, second)

    @property
    def limits(self) -> Counts:
        sgprs, vgprs, second = self.budget
        return Counts(sgprs - _SGPR_MARGIN, vgprs - self.margin, max(second - self.margin, 0))

    @property
    def deficit(self) -> int:
        """The vector registers that it lacks even without a margin."""
        return excess(self.schedule.peak, self.budget)

    def spare(self, peak: Counts) -> int:
        """The VGPRs that the limits leave above a peak."""
        unified, vgprs = self.level.kernel.target.chip.unified_registers, self.limits.vgprs - peak.vgprs
        return min(vgprs, self.limits.second - peak.second) if unified else vgprs

    def proposal(self) -> Proposal:
        level = self.level
        function = self.schedule.function().with_field("occupancy", str(level.llvm_waves))
        label = f"wavefit: {level.label}" + ", recomputed" * bool(self.savings)
        label += ", stores deferred" * bool(self.deferred) + ", AGPRs as room" * self.parked
        label += f", try {self.number + 1}" * bool(self.number)
        if self.hints:
            function, label = with_register_hints(function, self.hints), f"{label}, packed"
        attributes, searched = level.attributes(function, self.agprs), Searched(self.schedule, self.limits)
        notes = self.savings.notes()
        if self.deferred:
            notes += (f"Moved {self.deferred} of its stores to LDS below later guarded loads, which now overlap.",)
        return Proposal(label, function, attributes, notes=notes, searched=searched)


def excess(peak: Counts, limits: Counts) -> int:
    return max(peak.vgprs - limits.vgprs, peak.second - limits.second, 0)
