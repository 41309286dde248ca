"""One wave that issues finished assembly in order, alone on its SIMD."""

from typing import NamedTuple

from wavefit.timing.machine import Counter, Unit
from wavefit.timing.steps import TimedStep

_MOST_IN_FLIGHT = 128  # more than any wait can count


class Issue(NamedTuple):
    """When a step went, and what held it up."""

    clock: int
    stall: int
    producer: int | None  # the tag of the step whose result it waited for
    busy_unit: Unit | None  # or the unit that it waited for
    unit_start: int  # later than `clock` for a request that had to queue


class Wave:
    def __init__(self) -> None:
        self.clock = 0
        self._results: dict[int, tuple[int, int]] = {}  # by register: when it is ready, and the producer's tag
        self._unit_free = [0] * len(Unit)
        self._requests: list[tuple[Counter, int, int]] = []  # in issue order: counter, when it returns, tag

    def issue(self, step: TimedStep, tag: int) -> Issue:
        """`tag` is the caller's number for the step. It comes back when a later step waits for this one."""
        cost = step.cost
        ready, producer, busy_unit = self.clock, None, None
        for register in step.reads:
            if (result := self._results.get(register)) and result[0] > ready:
                ready, producer = result
        for wait in step.waits:
            counted = [(done, origin) for counter, done, origin in self._requests if counter in wait.counters]
            due = counted[: max(len(counted) - wait.left, 0)]
            if due and (last := max(due))[0] > ready:
                ready, producer = last
        start = ready
        for unit in cost.units:
            if cost.busy and self._unit_free[unit] > start:
                start, busy_unit = self._unit_free[unit], unit
        for unit in cost.units if cost.busy else ():
            self._unit_free[unit] = start + cost.busy
        if cost.counter is not None:
            self._requests.append((cost.counter, start + cost.latency, tag))
            del self._requests[:-_MOST_IN_FLIGHT]
            busy_unit = None
        elif busy_unit is not None:
            ready, producer = start, None
        for register in step.writes:
            self._results[register] = (start + cost.latency, tag)
        issued = Issue(ready, ready - self.clock, producer, busy_unit, start)
        self.clock = ready + cost.issue
        if step.waits:
            self._requests = [request for request in self._requests if request[1] > ready]
        return issued

    def pass_inner_loop(self) -> None:
        """An inner loop outlasts all that is in flight. Its first trip waits for the loads that feed it."""
        self.clock = max([self.clock, *(done for counter, done, _ in self._requests if counter is not Counter.STORE)])
        self._requests.clear()
        self._unit_free = [0] * len(Unit)
