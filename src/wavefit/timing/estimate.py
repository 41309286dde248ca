"""The search's estimate: one wave that issues in order, in step with the waves that share its units.

This is the plain statement of it. The search's compiled loop and the solver's constraints are twins that tests hold
to it. It has the simulator's queues and gaps, and leaves out which wave wins a turn and how waves drift apart.
"""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from wavefit.timing.machine import Counter


class Gate(IntEnum):
    """What can be closed to an instruction until some clock: the wave itself, a unit, or an issue gap."""

    WAVE = 0
    SCALAR = 1
    VECTOR = 2
    MATRIX = 3
    TRANSCENDENTAL = 4
    LDS = 5
    MEMORY = 6
    AFTER_VECTOR = 7
    AFTER_COMPARE = 8


class Pace(NamedTuple):
    """What an instruction waits for, and what it holds up. All figures are clocks."""

    issue: int  # until the wave can issue again
    unit: Gate = Gate.WAVE
    busy: int = 0
    queue: int = 0  # it can issue so long before its unit is free; a branch has to stay behind instead
    gate: Gate = Gate.WAVE  # must be open too
    gate_busy: int = 0
    to_request: int = 0  # the gap that it opens before an LDS or memory request
    to_scalar: int = 0  # and before a scalar instruction
    latency: int = 0  # from its start on the unit to its result
    counter: Counter | None = None


class LoneWave:
    """`slot` is what a wait instruction takes. `scalar_wait` holds the counters that a scalar load's wait drains."""

    def __init__(self, slot: int, scalar_wait: Collection[Counter] = ()) -> None:
        self._slot, self._scalar_wait = slot, scalar_wait
        self.opens = [0] * len(Gate)
        self._returned = [0] * len(Counter)  # when each counter's last request is back
        self._waited = [0] * len(Counter)  # up to when its requests have been waited for

    @property
    def clock(self) -> int:
        return self.opens[Gate.WAVE]

    def wait(self, results: Sequence[tuple[Counter, int]], drains: Collection[Counter] = ()) -> None:
        """Issue a wait instruction, unless earlier ones cover these results and all that the `drains` have out."""
        due = [(counter, back) for counter, back in results if back > self._waited[counter]]
        # Scalar loads return in any order, so no count can be trusted while one is out.
        scalar_out = self._returned[Counter.SCALAR] > self._waited[Counter.SCALAR]
        if scalar_out and any(counter in self._scalar_wait for counter, _ in due):
            drains = [*drains, *self._scalar_wait]
        due += [(each, self._returned[each]) for each in drains if self._returned[each] > self._waited[each]]
        for counter, back in due:
            self._waited[counter] = max(self._waited[counter], back)
        if due:
            self.opens[Gate.WAVE] = max(self.clock, *(back for _, back in due)) + self._slot

    def earliest(self, pace: Pace) -> int:
        """When the wave, the unit and the gaps let it issue."""
        opens = self.opens
        return max(opens[Gate.WAVE], opens[pace.gate], opens[pace.unit] - pace.queue)

    def issue(self, pace: Pace, operands_ready: int = 0) -> int:
        """Returns when it starts or, for a request, when it is back."""
        opens, issued = self.opens, max(self.earliest(pace), operands_ready)
        start = max(issued, opens[pace.unit])
        opens[pace.unit] = start + pace.busy
        opens[pace.gate] = issued + pace.gate_busy
        opens[Gate.AFTER_VECTOR] = max(opens[Gate.AFTER_VECTOR], issued + pace.to_request)
        opens[Gate.AFTER_COMPARE] = max(opens[Gate.AFTER_COMPARE], issued + pace.to_scalar)
        opens[Gate.WAVE] = issued + pace.issue
        if pace.counter is None:
            return start
        # A counter's requests return in order.
        self._returned[pace.counter] = max(start + pace.latency, self._returned[pace.counter] + 1)
        return self._returned[pace.counter]
