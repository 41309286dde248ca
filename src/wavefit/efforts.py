"""How much work each effort stands for. All of it is counted, never timed."""

from dataclasses import dataclass

from wavefit.options import Effort
from wavefit.toolchain.backend import STRATEGIES


@dataclass(frozen=True)
class Allowance:
    steps_per_instruction: int  # of one search
    least_steps: int
    most_steps: int
    llvm_strategies: tuple[str, ...]
    seeds: tuple[str, ...]  # our own strategies, as starting points for the search
    wave_counts: int  # how many to finish with llc
    retries: int  # after the allocator has missed a budget
    own_strategies: tuple[str, ...] = ()  # finished with llc as they are, with no search
    solver_work: float = 0.0  # for each kernel, in CP-SAT's deterministic seconds, which count its steps

    def steps(self, instructions: int) -> int:
        return min(max(self.steps_per_instruction * instructions, self.least_steps), self.most_steps)


_ALL_SEEDS = ("ml", "max-ilp", "max-occupancy", "memory-clause")

ALLOWANCES = {
    Effort.FAST: Allowance(3_000, 5_000_000, 20_000_000, ("max-ilp",), (), wave_counts=1, retries=2),
    Effort.DEFAULT: Allowance(15_000, 20_000_000, 100_000_000, STRATEGIES, ("ml",), wave_counts=2, retries=4),
    Effort.MAX: Allowance(
        120_000,
        150_000_000,
        800_000_000,
        STRATEGIES,
        _ALL_SEEDS,
        wave_counts=4,
        retries=7,
        own_strategies=(*_ALL_SEEDS, "min-registers"),
        solver_work=0.6,
    ),
}
