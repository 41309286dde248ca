"""The one kind of move: an instruction goes up or down, and takes along what must keep its side of it."""

from wavefit.native.entry import inner
from wavefit.scheduler.problem.arrays import CLUSTER, COUNTER, NO_COUNTER, Ints, Longs, Problem
from wavefit.scheduler.search.chance import Dice, chance

# Rows of `marks`. A cluster has a mark if its entry equals the move's stamp.
MOVED, WANTED, BLOCKED = range(3)
MARKS = 3


@inner
def cluster_start(problem: Problem, order: Ints, position: int, first: int) -> int:
    nodes = problem.timing.nodes
    while position > first and nodes[order[position - 1], CLUSTER] == nodes[order[position], CLUSTER]:
        position -= 1
    return position


@inner
def cluster_end(problem: Problem, order: Ints, position: int, end: int) -> int:
    nodes = problem.timing.nodes
    while position + 1 < end and nodes[order[position + 1], CLUSTER] == nodes[order[position], CLUSTER]:
        position += 1
    return position + 1


@inner
def _mark_before(problem: Problem, cluster: int, marks: Longs, row: int, stamp: int) -> None:
    for index in range(problem.before_starts[cluster], problem.before_starts[cluster + 1]):
        marks[row, problem.before[index]] = stamp


@inner
def _follows_marked(problem: Problem, cluster: int, marks: Longs, row: int, stamp: int) -> bool:
    for index in range(problem.before_starts[cluster], problem.before_starts[cluster + 1]):
        if marks[row, problem.before[index]] == stamp:
            return True
    return False


@inner
def _mark_sinking(
    problem: Problem, order: Ints, reach: int, first: int, end: int, convoy: int, marks: Longs, stamp: int
) -> None:
    """The dependents in its way must go along. Between `reach` and `first`, so does what only feeds them."""
    nodes = problem.timing.nodes
    marks[MOVED, nodes[order[first], CLUSTER]] = stamp
    for position in range(first, end):
        cluster = nodes[order[position], CLUSTER]
        if nodes[order[position], COUNTER] == convoy or _follows_marked(problem, cluster, marks, MOVED, stamp):
            marks[MOVED, cluster] = stamp
        if reach < first:
            _mark_before(problem, cluster, marks, WANTED if marks[MOVED, cluster] == stamp else BLOCKED, stamp)
    for position in range(first - 1, reach - 1, -1):
        cluster = nodes[order[position], CLUSTER]
        if marks[WANTED, cluster] == stamp and marks[BLOCKED, cluster] != stamp:
            marks[MOVED, cluster] = stamp
        _mark_before(problem, cluster, marks, WANTED if marks[MOVED, cluster] == stamp else BLOCKED, stamp)


@inner
def _mark_rising(
    problem: Problem, order: Ints, first: int, end: int, reach: int, convoy: int, marks: Longs, stamp: int
) -> None:
    """What it needs must go along. Between `end` and `reach`, so does what needs nothing else."""
    nodes = problem.timing.nodes
    marks[MOVED, nodes[order[end - 1], CLUSTER]] = stamp
    for position in range(end - 1, first - 1, -1):
        cluster = nodes[order[position], CLUSTER]
        if (
            marks[MOVED, cluster] == stamp
            or marks[WANTED, cluster] == stamp
            or nodes[order[position], COUNTER] == convoy
        ):
            marks[MOVED, cluster] = stamp
            _mark_before(problem, cluster, marks, WANTED, stamp)
        else:
            marks[BLOCKED, cluster] = stamp
    for position in range(end, reach):
        cluster = nodes[order[position], CLUSTER]
        free = not _follows_marked(problem, cluster, marks, BLOCKED, stamp)
        marks[MOVED if free and _follows_marked(problem, cluster, marks, MOVED, stamp) else BLOCKED, cluster] = stamp


@inner
def propose(
    problem: Problem, order: Ints, trial: Ints, first: int, end: int, chosen: int, marks: Longs, stamp: int, dice: Dice
) -> tuple[int, int]:
    """Write a neighbour of `order` into `trial`, and return the positions to which the two may differ."""
    nodes = problem.timing.nodes
    counter = nodes[order[chosen], COUNTER]
    # Waits count in order, so a request often gains only if the requests in its way move too.
    convoy = counter if counter != NO_COUNTER and chance(dice) < 0.5 else NO_COUNTER - 1
    with_tree = chance(dice) < 0.3
    rises = chance(dice) < 0.5
    room = chosen - first if rises else end - 1 - chosen
    distance = 1 + int(room * chance(dice) ** 2)
    if rises:
        low = cluster_start(problem, order, max(chosen - distance, first), first)
        middle = cluster_end(problem, order, chosen, end)
        high = end if with_tree else middle
        _mark_rising(problem, order, low, middle, high, convoy, marks, stamp)
    else:
        middle = cluster_start(problem, order, chosen, first)
        low = first if with_tree else middle
        high = cluster_end(problem, order, min(chosen + distance, end - 1), end)
        _mark_sinking(problem, order, low, middle, high, convoy, marks, stamp)
    filled, changed = low, False
    for leading in (True, False):
        for position in range(low, high):
            node = order[position]
            if ((marks[MOVED, nodes[node, CLUSTER]] == stamp) == rises) == leading:
                trial[filled] = node
                changed |= filled != position
                filled += 1
    return (low, high) if changed else (low, low)
