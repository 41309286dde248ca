"""How much work each effort stands for. All of it is counted, never timed."""

from dataclasses import dataclass, replace
from math import inf

from wavefit.options import Effort
from wavefit.toolchain.backend import STRATEGIES


@dataclass(frozen=True)
class Allowance:
    least_prospect: float  # the speedup that a kernel must promise to be searched
    steps_per_instruction: int  # of one search
    least_steps: int
    most_steps: int
    llvm_strategies: tuple[str, ...]
    seeds: tuple[str, ...]  # our own strategies, as starting points for the search
    wave_counts: int  # how many to finish with llc
    retries: int  # after the allocator has missed a budget
    finished_instructions: float  # no retry starts once llc has finished so many for a kernel
    restarts: int  # further searches from other code of LLVM's, where spills remain
    own_strategies: tuple[str, ...] = ()  # finished with llc as they are, with no search
    solver_work: float = 0.0  # for each kernel, in CP-SAT's deterministic seconds, which count its steps

    def steps(self, instructions: int) -> int:
        return min(max(self.steps_per_instruction * instructions, self.least_steps), self.most_steps)

    def for_prospect(self, speedup: float) -> "Allowance":
        """A kernel that promises little gets down to half the steps."""
        share = min(max((speedup - 1) / _FULL_PROSPECT, 0.5), 1.0)
        counts = ("steps_per_instruction", "least_steps", "most_steps")
        return replace(self, **{name: round(getattr(self, name) * share) for name in counts})


_FULL_PROSPECT = 0.3
_ALL_SEEDS = ("ml", "max-ilp", "max-occupancy", "memory-clause")

ALLOWANCES = {
    Effort.FAST: Allowance(1.2, 2_000, 2_000_000, 10_000_000, ("max-ilp",), (), 1, 2, 15_000, restarts=0),
    Effort.DEFAULT: Allowance(1.03, 7_000, 7_000_000, 40_000_000, STRATEGIES, ("ml",), 2, 4, 40_000, restarts=1),
    Effort.MAX: Allowance(
        1.0,
        120_000,
        150_000_000,
        800_000_000,
        STRATEGIES,
        _ALL_SEEDS,
        wave_counts=4,
        retries=7,
        finished_instructions=inf,
        restarts=3,
        own_strategies=(*_ALL_SEEDS, "min-registers"),
        solver_work=0.6,
    ),
}
ALLOWANCES[Effort.SPILLS] = ALLOWANCES[Effort.DEFAULT]
