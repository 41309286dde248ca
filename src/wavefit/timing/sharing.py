"""How the waves of a SIMD hide each other's stalls.

Nothing tells how well the waves will interleave, so each figure is a pair that brackets it. At best they take
turns perfectly. At worst each wants the busiest unit at random moments, whatever the others do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Clocks:
    """Modelled clocks of one SIMD's time per wave."""

    best: float = 0.0
    worst: float = 0.0

    @property
    def expected(self) -> float:
        return (self.best + self.worst) / 2

    def __add__(self, other: Clocks) -> Clocks:
        return Clocks(self.best + other.best, self.worst + other.worst)

    def __mul__(self, factor: float) -> Clocks:
        return Clocks(self.best * factor, self.worst * factor)


class Phase(NamedTuple):
    """One wave's run from a workgroup barrier to the next, alone on its SIMD."""

    alone: float
    busy: Sequence[float]  # by unit


@dataclass(frozen=True)
class Residency:
    """The waves on one SIMD."""

    waves: float
    group_mates: float = 1.0  # how many of them belong to one workgroup

    def clocks(self, phases: Sequence[Phase]) -> Clocks:
        busiest = max(map(sum, zip(*(phase.busy for phase in phases), strict=True)), default=0.0)
        mates = min(self.group_mates, self.waves)
        if len(phases) < 2 or mates <= 1:
            alone = sum(phase.alone for phase in phases)
            return Clocks(_in_turn(alone, busiest, self.waves), _at_random(alone, busiest, self.waves))
        # Mates are always in the same phase, so only other groups can fill a unit that the phase leaves idle.
        best, worst = (
            share(sum(share(phase.alone, max(phase.busy), mates) for phase in phases), busiest, self.waves / mates)
            for share in (_in_turn, _at_random)
        )
        return Clocks(best, worst)


def _in_turn(alone: float, busy: float, waves: float) -> float:
    return max(busy, alone / waves)


def _at_random(alone: float, busy: float, waves: float) -> float:
    """A queue with so many sources. The unit idles while all of them stall, as often as Erlang's B formula says."""
    if not 0 < busy < alone or waves < 1:
        return _in_turn(alone, busy, waves)
    stalled = (alone - busy) / busy
    idle = [1.0]
    for count in range(1, int(waves) + 2):
        idle.append(stalled * idle[-1] / (count + stalled * idle[-1]))
    whole, more = divmod(waves, 1)  # a fraction means that some SIMDs have one wave more
    return busy / (1 - (1 - more) * idle[int(whole)] - more * idle[int(whole) + 1])
