"""The search's estimate (timing/estimate.py) as constraints, for a trace in which some regions are open.

No part of the wave's state ever falls. So its value before a node is the largest that any preceding node gave it,
which needs no positions, only which of two nodes comes first. Every time is pinned from both sides: a solver that
could delay a loop's first trip would hide the second one's latency in it.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from wavefit.scheduler.exact.sequence import OpenRegion
from wavefit.scheduler.exact.terms import Term, Terms, known
from wavefit.scheduler.problem.arrays import (
    BUSY,
    COUNTER,
    DRAINS,
    GATE,
    GATE_BUSY,
    ISSUE,
    LATENCY,
    NO_COUNTER,
    QUEUE,
    TO_REQUEST,
    TO_SCALAR,
    UNIT,
    Timing,
)
from wavefit.scheduler.search.clocks import AFTER_COMPARE, AFTER_VECTOR, CLOCK, COUNTERS, DONE, STATE_SIZE, WAITED
from wavefit.timing.machine import Counter

_DELAYS = [ISSUE, BUSY, GATE_BUSY, TO_REQUEST, TO_SCALAR, LATENCY]
_GAPS = ((AFTER_VECTOR, TO_REQUEST), (AFTER_COMPARE, TO_SCALAR))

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
        self.longest_trip = int(timing.nodes[:, _DELAYS].sum() + timing.inputs[:, 1].sum())
        self.longest_trip += timing.slot * len(order) - int(timing.nodes[:, QUEUE].clip(max=0).sum())

    def run(self, most: int) -> None:
        position = 0
        while position < len(self._order):
            if (region := self._regions.get(position)) is not None:
                self._run_open(region, most)
                position = region.nodes.stop
                continue
            for part, value in self._step(self._order[position], self.state.__getitem__).items():
                may_be_lower = part >= WAITED or part in (AFTER_VECTOR, AFTER_COMPARE)
                self.state[part] = self._terms.largest([self.state[part], value]) if may_be_lower else value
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
        spans: dict[int, list[Any]] = {}
        for node, own in changes.items():
            for part, size in self._holds(node).items():
                if size:
                    span = terms.model.new_fixed_size_interval_var(own[part].value - size, size, "")
                    spans.setdefault(part, []).append(span)
        for of_one_part in spans.values():
            terms.model.add_no_overlap(of_one_part)

    def _holds(self, node: int) -> dict[int, int]:
        """For how long it has the wave, and each unit that it works on, to itself."""
        row = self._nodes[node]
        units = {row[part]: row[clocks] for part, clocks in ((UNIT, BUSY), (GATE, GATE_BUSY)) if row[clocks]}
        return {CLOCK: row[ISSUE], **units}

    def _changed_parts(self, node: int) -> list[int]:
        row = self._nodes[node]
        parts = [*self._holds(node), *(part for part, gap in _GAPS if row[gap])]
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
        gates = [state(row[GATE]), state(row[UNIT]).plus(-row[QUEUE])]
        issued = terms.largest([state(CLOCK), *results, *arrivals, *gates], [(waits, state(CLOCK).plus(slot))])
        start = terms.largest([issued, state(row[UNIT])]) if row[QUEUE] > 0 else issued
        for part, clocks in self._holds(node).items():
            changes[part] = (start if part == row[UNIT] else issued).plus(clocks)
        changes |= {part: issued.plus(row[gap]) for part, gap in _GAPS if row[gap]}
        self._finish[node] = start
        if row[COUNTER] != NO_COUNTER:
            done = DONE + row[COUNTER]
            self._finish[node] = changes[done] = terms.largest([start.plus(row[LATENCY]), state(done).plus(1)])
        return changes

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
