"""The annealing loop. It sweeps windows of many sizes over a trace, and tries moves inside each."""

from typing import NamedTuple

import numpy as np

from wavefit.native.entry import entry_point, inner
from wavefit.scheduler.problem.arrays import COUNTER, NO_COUNTER, Ints, Longs, Problem
from wavefit.scheduler.search import moves, registers, windows
from wavefit.scheduler.search.chance import chance
from wavefit.scheduler.search.scratch import Scratch
from wavefit.target.demand import RegisterDemand

_SMALLEST_WINDOW = 12

_Costs = tuple[float, float, float]  # of the registers, with the typical clocks too, and in all
_UNKNOWN = (np.inf, np.inf, np.inf)


class Weights(NamedTuple):
    """What the search minimises, and how freely. All are in the same unit."""

    clocks: float  # 0 leaves time out, which makes each step cheaper
    far_clocks: float  # for the clocks under a far memory
    excess: float  # for each position and register above the limits
    worst_excess: float
    area: float  # for each position and live register: of two equal orders, the leaner leaves more room
    temperature: float  # at the start; it falls to nothing
    trials: float
    hopeless: float  # a move that is so much worse before all of its cost is known is given up


@inner
def _next_stamp(scratch: Scratch) -> int:
    scratch.stamp[0] += 1
    return int(scratch.stamp[0])


@inner
def _copy(source: Ints | Longs, target: Ints | Longs, first: int, end: int) -> None:
    for index in range(first, end):
        target[index] = source[index]


@inner
def _survey(problem: Problem, order: Ints, limits: RegisterDemand, weights: Weights, scratch: Scratch) -> float:
    """The whole order's exact cost, without its far clocks. Leaves in `scratch` what a sweep needs to know."""
    count = len(order)
    for position in range(count):
        scratch.positions[order[position]] = position
    registers.find_last_uses(problem, order, scratch.last_uses)
    stamp = _next_stamp(scratch)
    registers.find_pressures(problem, order, scratch.last_uses, scratch.seen, stamp, scratch.after, scratch.peaks)
    total = worst = 0
    for position in range(count):
        excess = registers.excess_of(scratch.peaks[position], limits)
        total, worst = total + excess, max(worst, excess)
    cost = weights.excess * total + weights.worst_excess * worst
    if weights.clocks:
        cost += weights.clocks * windows.survey(problem.timing, order, scratch.typical)
    return cost


@inner
def _far_cost(problem: Problem, order: Ints, weights: Weights, scratch: Scratch) -> float:
    return weights.far_clocks * windows.survey(problem.far_timing, order, scratch.far) if weights.far_clocks else 0.0


@inner
def _window_cost(
    problem: Problem, first: int, end: int, limits: RegisterDemand, weights: Weights, rival: _Costs, scratch: Scratch
) -> _Costs:
    """`rival` is what the window costs as it stands."""
    trial, pressure, stamp = scratch.trial, scratch.after[end - 1], _next_stamp(scratch)
    total, worst, area = registers.weigh_window(
        problem, trial, first, end, pressure, limits, scratch.last_uses, scratch.seen, stamp
    )
    of_registers = weights.excess * total + weights.worst_excess * worst + weights.area * area
    if not weights.clocks:
        return of_registers, of_registers, of_registers
    if of_registers > rival[0] + weights.hopeless:
        return _UNKNOWN
    typical = of_registers + weights.clocks * windows.longest_path(problem.timing, trial, first, end, scratch.typical)
    if not weights.far_clocks:
        return of_registers, typical, typical
    if typical > rival[1] + weights.hopeless:
        return _UNKNOWN
    far = weights.far_clocks * windows.longest_path(problem.far_timing, trial, first, end, scratch.far)
    return of_registers, typical, typical + far


@inner
def _choose_position(problem: Problem, order: Ints, first: int, end: int, scratch: Scratch) -> int:
    """Requests, and the nodes that wait for them, get more than their share of moves."""
    position = first
    for _ in range(3):
        position = first + int(chance(scratch.dice) * (end - first))
        if problem.timing.nodes[order[position], COUNTER] != NO_COUNTER or scratch.typical.waits[order[position]]:
            break
    return position


@inner
def _improve_window(
    problem: Problem,
    order: Ints,
    first: int,
    end: int,
    limits: RegisterDemand,
    weights: Weights,
    heat: float,
    scratch: Scratch,
) -> int:
    """Return the steps taken, which is the number of positions visited."""
    costs = _window_cost(problem, first, end, limits, weights, _UNKNOWN, scratch)
    trials = int(weights.trials * np.sqrt(end - first))
    for _ in range(trials):
        chosen = _choose_position(problem, order, first, end, scratch)
        low, high = moves.propose(
            problem, order, scratch.trial, first, end, chosen, scratch.marks, _next_stamp(scratch), scratch.dice
        )
        if low == high:
            continue
        trial_costs = _window_cost(problem, first, end, limits, weights, costs, scratch)
        loss = trial_costs[2] - costs[2]
        if loss <= 0 or loss < -heat * np.log(chance(scratch.dice)):
            costs = trial_costs
            _copy(scratch.trial, order, low, high)
        else:
            _copy(order, scratch.trial, low, high)
    return trials * (end - first + _SMALLEST_WINDOW)


@inner
def _has_excess(scratch: Scratch, first: int, end: int, limits: RegisterDemand) -> bool:
    for position in range(first, end):
        if registers.excess_of(scratch.peaks[position], limits):
            return True
    return False


@inner
def _sweep(
    problem: Problem, order: Ints, size: int, limits: RegisterDemand, weights: Weights, heat: float, scratch: Scratch
) -> int:
    """Windows only advance, so what the survey found stays true beyond the current one."""
    steps, reached = 4 * len(order), 0
    _copy(order, scratch.trial, 0, len(order))
    for region in range(len(problem.regions)):
        first, region_end = problem.regions[region, 0], problem.regions[region, 1]
        end = first + 1
        span = size if region_end - first <= size else size // 2 + int(chance(scratch.dice) * size / 2)
        while end < region_end:
            end = moves.cluster_end(problem, order, max(min(first + span, region_end), end + 1) - 1, region_end)
            if weights.clocks:
                windows.enter(problem.timing, order, reached, first, end, scratch.positions, scratch.typical)
            if weights.far_clocks:
                windows.enter(problem.far_timing, order, reached, first, end, scratch.positions, scratch.far)
            reached = first
            if weights.clocks or _has_excess(scratch, first, end, limits):
                steps += _improve_window(problem, order, first, end, limits, weights, heat, scratch)
            first, span = moves.cluster_start(problem, order, (first + end) // 2, first), size
    return steps


@entry_point
def anneal(
    problem: Problem,
    order: Ints,
    limits: RegisterDemand,
    weights: Weights,
    steps: int,
    floor: float,
    seed: int,
    scratch: Scratch,
) -> float:
    """Improve `order` in place for so many steps, or until its cost without the far clocks is down to `floor`.

    Returns its whole cost. With no steps, `scratch` describes the order afterwards.
    """
    scratch.dice[0] = seed
    largest = 0
    for region in range(len(problem.regions)):
        largest = max(largest, problem.regions[region, 1] - problem.regions[region, 0])
    current = scratch.current
    _copy(order, current, 0, len(order))
    best, taken, size = np.inf, 0, _SMALLEST_WINDOW
    while True:
        typical = _survey(problem, current, limits, weights, scratch)
        cost = typical + _far_cost(problem, current, weights, scratch)
        if cost <= best:
            best = cost
            _copy(current, order, 0, len(order))
        if taken >= steps or (cost == best and typical <= floor):
            return best
        heat = weights.temperature * max(1 - 1.2 * taken / steps, 0.0) ** 2
        taken += _sweep(problem, current, size, limits, weights, heat, scratch)
        affordable = len(order) * weights.trials * np.sqrt(size) * 32 < steps
        size = size * 3 if size < largest and affordable else _SMALLEST_WINDOW
