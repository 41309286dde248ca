"""The annealing loop. It sweeps windows of many sizes over a trace, and tries moves inside each."""

from typing import NamedTuple

import numpy as np

from wavefit.scheduler.problem.arrays import COUNTER, NO_COUNTER, Ints, Longs, Problem
from wavefit.scheduler.search import clocks, moves, registers
from wavefit.target.demand import RegisterDemand
from wavefit.timing.compiled import entry_point, inner

_SMALLEST_WINDOW = 12


class Weights(NamedTuple):
    """What the search minimises, and how freely. All are in the same unit."""

    clocks: float  # 0 leaves time out, which makes each step cheaper
    excess: float  # for each position and register above the limits
    worst_excess: float
    area: float  # for each position and live register: of two equal orders, the leaner leaves more room
    temperature: float  # at the start; it falls to nothing
    trials: float


class Scratch(NamedTuple):
    trial: Ints
    positions: Ints
    waits: Ints
    last_uses: Ints
    seen: Longs
    marks: Longs
    after: Longs
    peaks: Longs
    finish: Longs
    node_tails: Longs
    tails: Longs
    exits: Longs
    entry_state: Longs
    state: Longs
    stamp: Longs


def make_scratch(problem: Problem) -> Scratch:
    nodes, values = len(problem.timing.nodes), len(problem.values.weights)
    narrow = (np.zeros(size, np.int32) for size in (nodes, nodes, nodes, values))
    shapes = (values, (moves.MARKS, nodes), nodes, nodes, 2 * nodes, 2 * nodes, (nodes + 1, clocks.WAITED), (nodes, 2))
    wide = (np.zeros(shape, np.int64) for shape in (*shapes, clocks.STATE_SIZE, clocks.STATE_SIZE, 1))
    return Scratch._make([*narrow, *wide])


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
    """The exact cost of the whole order. Leaves in `scratch` what a sweep needs to know about it."""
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
        clocks.enter_trace(problem.timing, order, scratch.entry_state, scratch.finish, scratch.waits)
        _copy(scratch.entry_state, scratch.state, 0, clocks.STATE_SIZE)
        clocks.run(problem.timing, order, 0, count, scratch.state, scratch.finish, scratch.waits)
        clocks.find_tails(problem.timing, order, scratch.waits, scratch.tails, scratch.node_tails)
        cost += weights.clocks * scratch.state[clocks.CLOCK]
    return cost


@inner
def _window_cost(
    problem: Problem, first: int, end: int, exit_count: int, limits: RegisterDemand, weights: Weights, scratch: Scratch
) -> float:
    trial, pressure, stamp = scratch.trial, scratch.after[end - 1], _next_stamp(scratch)
    total, worst, area = registers.weigh_window(
        problem, trial, first, end, pressure, limits, scratch.last_uses, scratch.seen, stamp
    )
    cost = weights.excess * total + weights.worst_excess * worst + weights.area * area
    if weights.clocks:
        _copy(scratch.entry_state, scratch.state, 0, clocks.STATE_SIZE)
        clocks.run(problem.timing, trial, first, end, scratch.state, scratch.finish, scratch.waits)
        longest = clocks.clocks_through(scratch.state, scratch.tails, end, scratch.finish, scratch.exits, exit_count)
        cost += weights.clocks * longest
    return cost


@inner
def _choose_position(problem: Problem, order: Ints, first: int, end: int, scratch: Scratch) -> int:
    """Requests, and the nodes that wait for them, get more than their share of moves."""
    position = first
    for _ in range(3):
        position = first + int(np.random.random() * (end - first))
        if problem.timing.nodes[order[position], COUNTER] != NO_COUNTER or scratch.waits[order[position]]:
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
    exit_count = 0
    if weights.clocks:
        exit_count = clocks.find_exits(
            problem.timing, order, first, end, scratch.positions, scratch.node_tails, scratch.exits
        )
    cost = _window_cost(problem, first, end, exit_count, limits, weights, scratch)
    trials = int(weights.trials * np.sqrt(end - first))
    for _ in range(trials):
        chosen = _choose_position(problem, order, first, end, scratch)
        low, high = moves.propose(
            problem, order, scratch.trial, first, end, chosen, scratch.marks, _next_stamp(scratch)
        )
        if low == high:
            continue
        trial_cost = _window_cost(problem, first, end, exit_count, limits, weights, scratch)
        if trial_cost <= cost or trial_cost - cost < -heat * np.log(np.random.random()):
            cost = trial_cost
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
        span = size if region_end - first <= size else size // 2 + int(np.random.random() * size / 2)
        while end < region_end:
            end = moves.cluster_end(problem, order, max(min(first + span, region_end), end + 1) - 1, region_end)
            if weights.clocks:
                clocks.run(problem.timing, order, reached, first, scratch.entry_state, scratch.finish, scratch.waits)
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
    """Improve `order` in place for so many steps, or until its cost is down to `floor`. Returns that cost.

    Afterwards `scratch` describes the final order.
    """
    np.random.seed(seed)
    largest = 0
    for region in range(len(problem.regions)):
        largest = max(largest, problem.regions[region, 1] - problem.regions[region, 0])
    current = order.copy()
    best = _survey(problem, current, limits, weights, scratch)
    taken, size = 0, _SMALLEST_WINDOW
    while taken < steps and best > floor:
        heat = weights.temperature * max(1 - 1.2 * taken / steps, 0.0) ** 2
        taken += _sweep(problem, current, size, limits, weights, heat, scratch)
        cost = _survey(problem, current, limits, weights, scratch)
        if cost <= best:
            best = cost
            _copy(current, order, 0, len(order))
        affordable = len(order) * weights.trials * np.sqrt(size) * 32 < steps
        size = size * 3 if size < largest and affordable else _SMALLEST_WINDOW
    return _survey(problem, order, limits, weights, scratch)
