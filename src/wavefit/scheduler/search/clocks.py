"""The clocks that one wave needs for an order.

An in-order wave is a longest-path problem. A forward pass gives the machine's state before a window of positions,
and a backward pass gives the distance from each part of the state after it to the end. So a change inside the
window is judged by running the window alone.
"""

from wavefit.scheduler.problem.arrays import (
    BUSY,
    COUNTER,
    DRAINS,
    ISSUE,
    LATENCY,
    NO_COUNTER,
    SECOND_UNIT,
    UNIT,
    Ints,
    Longs,
    Timing,
)
from wavefit.timing.compiled import inner
from wavefit.timing.machine import Counter, Unit

COUNTERS = len(Counter)
# The machine's state: the wave's clock, when each unit is free, and for each counter when its last request returns
# and up to when its requests have been waited for.
CLOCK = 0
FREE = 1
DONE = FREE + len(Unit)
WAITED = DONE + COUNTERS
STATE_SIZE = WAITED + COUNTERS

NEVER = -(1 << 40)
_LDS, _SCALAR = int(Counter.LDS), int(Counter.SCALAR)
_WAITS = 1 << COUNTERS  # beside the drained counters: the node needs a wait instruction


@inner
def run(timing: Timing, order: Ints, first: int, end: int, state: Longs, finish: Longs, waits: Ints) -> None:
    """Advance `state` over the positions, and note when each node starts or, for a request, returns."""
    nodes, inputs, starts = timing.nodes, timing.inputs, timing.input_starts
    clock = state[CLOCK]
    for position in range(first, end):
        node = order[position]
        ready, arrival, drains = clock, NEVER, nodes[node, DRAINS]
        for edge in range(starts[node], starts[node + 1]):
            at, counter = finish[inputs[edge, 0]] + inputs[edge, 1], inputs[edge, 2]
            if counter == NO_COUNTER:
                ready = max(ready, at)
            elif at > state[WAITED + counter]:
                # Scalar loads return in any order, so no count can be trusted while one is out.
                scalar_out = state[DONE + _SCALAR] > state[WAITED + _SCALAR]
                if scalar_out and timing.scalar_wait >> counter & 1:
                    drains |= timing.scalar_wait
                else:
                    state[WAITED + counter] = at
                    arrival = max(arrival, at)
        if drains:
            for counter in range(COUNTERS):
                if drains >> counter & 1 and state[DONE + counter] > state[WAITED + counter]:
                    state[WAITED + counter] = state[DONE + counter]
                    arrival = max(arrival, state[DONE + counter])
        if arrival != NEVER:
            ready = max(ready, max(clock, arrival) + timing.slot)
            drains |= _WAITS
        waits[node] = drains
        unit, second, counter = FREE + nodes[node, UNIT], FREE + nodes[node, SECOND_UNIT], nodes[node, COUNTER]
        start = max(ready, state[unit], state[second])
        state[unit] = state[second] = start + nodes[node, BUSY]
        if counter == NO_COUNTER:
            finish[node] = start
            clock = start + nodes[node, ISSUE]
        else:
            finish[node] = state[DONE + counter] = start + nodes[node, LATENCY]
            clock = ready + nodes[node, ISSUE]
    state[CLOCK] = clock


@inner
def enter_trace(timing: Timing, order: Ints, state: Longs, finish: Longs, waits: Ints) -> None:
    """The state at position 0. A loop starts with what the trip before left in flight."""
    count = len(order)
    for part in range(STATE_SIZE):
        state[part] = 0
    for node in range(count):
        finish[count + node] = NEVER
    if timing.is_loop:
        run(timing, order, 0, count, state, finish, waits)
        trip = state[CLOCK]
        for part in range(STATE_SIZE):
            state[part] -= trip
        for node in range(count):
            finish[count + node] = finish[node] - trip


@inner
def find_tails(timing: Timing, order: Ints, waits: Ints, tails: Longs, node_tails: Longs) -> None:
    """`tails[p]` is the distance to the end from each part of the state before position p.

    `node_tails` is that from the moment a node's inputs are ready. Its second half holds the next trip's.
    """
    count = len(order)
    for part in range(WAITED):
        tails[count, part] = 0 if part == CLOCK else NEVER
    for node in range(count):
        node_tails[count + node] = NEVER
    _run_backward(timing, order, waits, tails, node_tails)
    if timing.is_loop:
        trip = tails[0, CLOCK]
        for part in range(WAITED):
            tails[count, part] = tails[0, part] - trip
        for node in range(count):
            node_tails[count + node] = node_tails[node] - trip
        _run_backward(timing, order, waits, tails, node_tails)


@inner
def _run_backward(timing: Timing, order: Ints, waits: Ints, tails: Longs, node_tails: Longs) -> None:
    nodes = timing.nodes
    for position in range(len(order) - 1, -1, -1):
        node = order[position]
        for part in range(WAITED):
            tails[position, part] = tails[position + 1, part]
        result = NEVER
        for edge in range(timing.user_starts[node], timing.user_starts[node + 1]):
            result = max(result, timing.users[edge, 1] + node_tails[timing.users[edge, 0]])
        unit, second, counter = FREE + nodes[node, UNIT], FREE + nodes[node, SECOND_UNIT], nodes[node, COUNTER]
        through_units = nodes[node, BUSY] + max(tails[position, unit], tails[position, second])
        through_wave = nodes[node, ISSUE] + tails[position, CLOCK]
        if counter == NO_COUNTER:
            from_start = max(through_units, through_wave, result)
        else:
            from_start = max(through_units, nodes[node, LATENCY] + max(result, tails[position, DONE + counter]))
        tails[position, unit] = tails[position, second] = from_start
        tail = max(from_start, through_wave) + (timing.slot if waits[node] & _WAITS else 0)
        tails[position, CLOCK] = node_tails[node] = tail
        for counter in range(COUNTERS):
            if waits[node] >> counter & 1:
                tails[position, DONE + counter] = max(tails[position, DONE + counter], tail)


@inner
def find_exits(
    timing: Timing, order: Ints, first: int, end: int, positions: Ints, node_tails: Longs, exits: Longs
) -> int:
    """List the window's nodes whose result is used beyond it, each with the distance from there to the end."""
    found = 0
    for position in range(first, end):
        node, tail = order[position], NEVER
        for edge in range(timing.user_starts[node], timing.user_starts[node + 1]):
            user = timing.users[edge, 0]
            if user >= len(order) or positions[user] >= end:
                tail = max(tail, timing.users[edge, 1] + node_tails[user])
        if tail > NEVER // 2:
            exits[found, 0], exits[found, 1] = node, tail
            found += 1
    return found


@inner
def clocks_through(state: Longs, tails: Longs, end: int, finish: Longs, exits: Longs, exit_count: int) -> int:
    """The longest path through a window that has just been run."""
    longest = NEVER
    for part in range(WAITED):
        longest = max(longest, state[part] + tails[end, part])
    for index in range(exit_count):
        longest = max(longest, finish[exits[index, 0]] + exits[index, 1])
    return longest
