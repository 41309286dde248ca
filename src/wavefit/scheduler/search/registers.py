"""The register pressure of a window of positions.

What is live between two positions depends only on which nodes come before. A change inside a window therefore
leaves the pressure outside it alone.
"""

from wavefit.native.entry import inner
from wavefit.scheduler.problem.arrays import COUNT_BITS, COUNT_MASK, EARLY_CLOBBER, Ints, Longs, Problem
from wavefit.target.demand import RegisterDemand

VECTOR_WORTH = 4  # an SGPR too many costs a lane move; a VGPR too many costs a wave or a trip to memory


@inner
def find_last_uses(problem: Problem, order: Ints, last_uses: Ints) -> None:
    values = problem.values
    for position in range(len(order)):
        node = order[position]
        for index in range(values.use_starts[node], values.use_starts[node + 1]):
            last_uses[values.uses[index]] = position


@inner
def step_back(
    problem: Problem, node: int, after: int, end: int, last_uses: Ints, seen: Longs, stamp: int
) -> tuple[int, int]:
    """The pressure before the node and at it. Values that are used at `end` or later are live already."""
    values = problem.values
    before = after - values.defined[node]
    for index in range(values.use_starts[node], values.use_starts[node + 1]):
        value = values.uses[index]
        if last_uses[value] < end and seen[value] != stamp:
            seen[value] = stamp
            before += values.weights[value]
    holds_inputs = problem.timing.nodes[node, EARLY_CLOBBER]
    return before, (before + values.defined[node] if holds_inputs else after) + values.unused[node]


@inner
def excess_of(pressure: int, limits: RegisterDemand) -> int:
    sgprs, vgprs, agprs = pressure & COUNT_MASK, pressure >> COUNT_BITS & COUNT_MASK, pressure >> 2 * COUNT_BITS
    vectors = max(vgprs - limits.vgprs, agprs - limits.agprs, vgprs + agprs - limits.total_vgprs, 0)
    return max(sgprs - limits.sgprs, 0) + VECTOR_WORTH * vectors


@inner
def weigh_window(
    problem: Problem,
    order: Ints,
    first: int,
    end: int,
    pressure: int,
    limits: RegisterDemand,
    last_uses: Ints,
    seen: Longs,
    stamp: int,
) -> tuple[int, int, int]:
    """From the pressure after the window: the sum and the largest of its excesses, and the sum of its pressures."""
    total = worst = area = 0
    for position in range(end - 1, first - 1, -1):
        pressure, peak = step_back(problem, order[position], pressure, end, last_uses, seen, stamp)
        excess = excess_of(peak, limits)
        total += excess
        worst = max(worst, excess)
        area += (peak & COUNT_MASK) + VECTOR_WORTH * (peak >> COUNT_BITS & COUNT_MASK)
    return total, worst, area


@inner
def find_pressures(
    problem: Problem, order: Ints, last_uses: Ints, seen: Longs, stamp: int, after: Longs, peaks: Longs
) -> None:
    """The pressure after each position of every region, and at it."""
    for region in range(len(problem.regions)):
        first, end = problem.regions[region, 0], problem.regions[region, 1]
        pressure = problem.values.exit_pressure[region]
        for position in range(end - 1, first - 1, -1):
            after[position] = pressure
            pressure, peaks[position] = step_back(problem, order[position], pressure, end, last_uses, seen, stamp)
