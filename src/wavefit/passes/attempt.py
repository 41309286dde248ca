"""One try at a wave count: its order, its budget, and the passes that have made it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from wavefit.kernel.wave_targets import WaveTarget
from wavefit.mir.module import Function
from wavefit.passes.protocol import Pass, PassInput, Rewrite
from wavefit.passes.remat.savings import NO_SAVINGS
from wavefit.scheduler.search.schedule import Schedule
from wavefit.target.demand import RegisterDemand

_SGPR_MARGIN = 4


class Applied(NamedTuple):
    by: Pass
    rewrite: Rewrite


@dataclass(frozen=True)
class Attempt:
    level: WaveTarget
    schedule: Schedule
    margin: int = 0  # VGPRs below the budget that are left to the allocator, for alignment and fragmentation
    retries: int = 0
    applied: tuple[Applied, ...] = ()
    exhausted: bool = False  # the passes have been tried, and cannot reach the limits
    missed: bool = False  # the allocator has missed this budget before
    steering: Applied | None = None  # what helps the allocator with this very order

    @property
    def promise(self) -> float:
        """The clocks that the search expects."""
        return self.schedule.clocks(self.level.crowd)

    @property
    def agprs(self) -> int:
        return self.schedule.peak.extra_agprs(self.level.kernel.target.chip.unified_registers)

    @cached_property
    def budget(self) -> RegisterDemand:
        schedule = self.schedule
        free = self.level.free_registers(schedule.analysis.function, schedule.peak.sgprs, self.agprs)
        return free.as_limits(self.level.kernel.target.chip.unified_registers)

    @property
    def limits(self) -> RegisterDemand:
        return self.budget.lowered(self.margin)._replace(sgprs=self.budget.sgprs - _SGPR_MARGIN)

    @property
    def deficit(self) -> int:
        """The vector registers that it lacks even without a margin."""
        return self.schedule.peak.excess(self.budget)

    @property
    def is_too_high(self) -> bool:
        return self.schedule.peak.excess(self.limits) > 0

    @property
    def keeps_excess(self) -> bool:
        return any(each.rewrite.keeps_excess for each in self.applied)

    @property
    def pass_input(self) -> PassInput:
        return PassInput(self.schedule, self.level.kernel.target, self.budget, self.limits, self.deficit)

    def aimed_at(self, level: WaveTarget) -> "Attempt":
        """A fresh attempt from the same order, with the usual margin."""
        aimed = Attempt(level, self.schedule, applied=self.applied)
        return replace(aimed, margin=max(aimed.budget.vgprs // 32, 2))

    def function(self) -> Function:
        function = self.steering.rewrite.function if self.steering else self.schedule.function()
        return function.with_field("occupancy", str(self.level.llvm_waves))

    def label(self) -> str:
        words = [self.level.label, *sorted({each.by.label for each in self.applied})]
        if self.retries:
            words.append(f"try {self.retries + 1}")
        if self.steering:
            words.append(self.steering.by.label)
        return ", ".join(words)

    def notes(self) -> tuple[str, ...]:
        rewrites = [each.rewrite for each in (*self.applied, self.steering) if each]
        savings = sum((each.savings for each in rewrites), NO_SAVINGS)
        return (*(note for each in rewrites for note in each.notes), *savings.notes())
