"""The search's clock model (search/clocks.py) as constraints, for a trace in which some regions are open.

No part of the wave's state ever falls. So its value before a node is the largest that any preceding node gave it,
which needs no positions, only which of two nodes comes first. Every time is pinned from both sides: a solver that
could delay a loop's first trip would hide the second one's latency in it.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from wavefit.scheduler.exact.sequence import OpenRegion
from wavefit.scheduler.exact.terms import Term, Terms, known
from wavefit.scheduler.problem.arrays import (
    BUSY,
    COUNTER,
    DRAINS,
    ISSUE,
    LATENCY,
    NO_COUNTER,
    SECOND_UNIT,
    UNIT,
    Timing,
)
from wavefit.scheduler.search.clocks import CLOCK, COUNTERS, DONE, FREE, STATE_SIZE, WAITED
from wavefit.timing.machine import Counter

_Changes = dict[int, Term]  # by part of the state


def trip_clocks(terms: Terms, timing: Timing, order: Sequence[int], regions: Sequence[OpenRegion], most: int) -> Term:
    """`order` counts outside the open regions. Orders whose trip takes more than `most` are ruled out."""
    wave = _Wave(terms, timing, order, {region.nodes.start: region for region in regions})
    if timing.is_loop:
        wave.run(wave.longest_trip)
        wave.start_next_trip()
    wave.run(most)
    return wave.state[CLOCK]


class _Wave:
    def __init__(self, terms: Terms, timing: Timing, order: Sequence[int], regions: Mapping[int, OpenRegion]) -> None:
        self._terms, self._timing, self._order, self._regions = terms, timing, order, regions
        self._nodes: list[list[int]] = timing.nodes.tolist()
        self._finish: dict[int, Term] = {}
        self.state = [known(0 if part < DONE else -timing.slot) for part in range(STATE_SIZE)]
        self.longest_trip = int(timing.nodes[:, [ISSUE, BUSY, LATENCY]].sum() + timing.inputs[:, 1].sum())
        self.longest_trip += timing.slot * len(order)

    def run(self, most: int) -> None:
        position = 0
        while position < len(self._order):
            if (region := self._regions.get(position)) is not None:
                self._run_open(region, most)
                position = region.nodes.stop
                continue
            for part, value in self._step(self._order[position], self.state.__getitem__).items():
                self.state[part] = self._terms.largest([self.state[part], value]) if part >= WAITED else value
            position += 1
        self._terms.model.add(self.state[CLOCK].value <= most)

    def start_next_trip(self) -> None:
        trip, count = self.state[CLOCK], len(self._order)

        def shifted(time: Term) -> Term:
            return self._terms.equal_to(time.value - trip.value, time.low - trip.high, time.high - trip.low)

        self.state = [known(0) if part == CLOCK else shifted(time) for part, time in enumerate(self.state)]
        carried = {producer for producer in self._timing.inputs[:, 0].tolist() if producer >= count}
        self._finish = {producer: shifted(self._finish[producer - count]) for producer in sorted(carried)}

    def _run_open(self, region: OpenRegion, most: int) -> None:
        """A node's state depends on nodes that are not yet stepped, so their changes start out as unknowns."""
        terms, entry = self._terms, self.state
        low, high = -2 * self.longest_trip, most + 2 * self.longest_trip
        changes = {
            node: {
                part: terms.new(entry[CLOCK].low if part < WAITED else low, most if part == CLOCK else high)
                for part in self._changed_parts(node)
            }
            for node in region.nodes
        }

        def before(node: int) -> Callable[[int], Term]:
            return cache(
                lambda part: terms.largest(
                    [entry[part]],
                    ((region.precedes(other, node), own[part]) for other, own in changes.items() if part in own),
                )
            )

        for node in region.nodes:
            for part, value in self._step(node, before(node)).items():
                terms.model.add(changes[node][part].value == value.value)
        self.state = [
            terms.largest([time, *(own[part] for own in changes.values() if part in own)])
            for part, time in enumerate(entry)
        ]
        # Implied by the above, but the solver reasons better about whole sets of nodes than about pairs.
        for part, column in ((CLOCK, ISSUE), *((part, BUSY) for part in range(FREE, DONE))):
            held = [(own[part].value, self._nodes[node][column]) for node, own in changes.items() if part in own]
            spans = [terms.model.new_fixed_size_interval_var(end - size, size, "") for end, size in held if size]
            terms.model.add_no_overlap(spans)

    def _changed_parts(self, node: int) -> list[int]:
        row = self._nodes[node]
        parts = [CLOCK, *{FREE + row[UNIT], FREE + row[SECOND_UNIT]}]
        if row[COUNTER] != NO_COUNTER:
            parts.append(DONE + row[COUNTER])
        return parts + [WAITED + counter for counter in self._awaited(node)]

    def _inputs(self, node: int) -> list[list[int]]:
        starts = self._timing.input_starts
        made: list[list[int]] = self._timing.inputs[starts[node] : starts[node + 1]].tolist()
        return [each for each in made if each[0] < len(self._order) or each[0] in self._finish]

    def _awaited(self, node: int) -> list[int]:
        """The counters that it may have to wait for."""
        mask = sum({1 << counter for _, _, counter in self._inputs(node) if counter != NO_COUNTER})
        mask |= self._nodes[node][DRAINS] | (self._timing.scalar_wait if mask & self._timing.scalar_wait else 0)
        return [counter for counter in range(COUNTERS) if mask >> counter & 1]

    def _step(self, node: int, state: Callable[[int], Term]) -> _Changes:
        terms, row, slot = self._terms, self._nodes[node], self._timing.slot
        changes = self._waits(node, state)
        waits = terms.any_of(terms.above(until, state(part)) for part, until in changes.items())
        results = [self._finish[each].plus(delay) for each, delay, kind in self._inputs(node) if kind == NO_COUNTER]
        arrivals = [until.plus(slot) for until in changes.values()]
        ready = terms.largest([state(CLOCK), *results, *arrivals], [(waits, state(CLOCK).plus(slot))])
        units = {FREE + row[UNIT], FREE + row[SECOND_UNIT]}
        start = terms.largest([ready, *map(state, units)])
        changes |= dict.fromkeys(units, start.plus(row[BUSY]))
        if row[COUNTER] == NO_COUNTER:
            self._finish[node] = start
            return changes | {CLOCK: start.plus(row[ISSUE])}
        self._finish[node] = changes[DONE + row[COUNTER]] = start.plus(row[LATENCY])
        return changes | {CLOCK: ready.plus(row[ISSUE])}

    def _waits(self, node: int, state: Callable[[int], Term]) -> _Changes:
        """Up to when the requests of each counter must have been waited for, before the node issues."""
        terms, counters, inputs = self._terms, self._awaited(node), self._inputs(node)
        needed = {
            counter: terms.largest(finishes)
            for counter in counters
            if (finishes := [self._finish[each] for each, _, kind in inputs if kind == counter])
        }
        shared = [counter for counter in counters if self._timing.scalar_wait >> counter & 1]
        scalar_out = bool(shared) and terms.above(state(DONE + Counter.SCALAR), state(WAITED + Counter.SCALAR))
        missing = (terms.above(needed[counter], state(WAITED + counter)) for counter in shared if counter in needed)
        untrusted = scalar_out is not False and terms.all_of([scalar_out, terms.any_of(missing)])
        waits = {}
        for counter in counters:
            drains = bool(self._nodes[node][DRAINS] >> counter & 1) or (counter in shared and untrusted)
            least = needed[counter] if counter in needed else state(WAITED + counter)
            waits[WAITED + counter] = terms.largest([least], [(drains, state(DONE + counter))])
        return waits
