"""How the waves of a SIMD hide each other's stalls. The planner ranks wave counts by this, before any code is finished.

At best the waves take turns perfectly. At worst each wants the busiest unit at random moments, whatever the others do.
The estimate is the middle of the two.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Residency:
    """The waves on one SIMD."""

    waves: float
    group_mates: float = 1.0  # how many of them belong to one workgroup

    def clocks(self, alone: float, busy: float, in_step: float = 1.0) -> float:
        """The SIMD's clocks for each wave, if `in_step` waves by themselves take `alone`, and one unit for `busy`."""
        teams = self.waves / in_step
        return (in_turn(alone, busy, teams) + at_random(alone, busy, teams)) / 2 / in_step


def in_turn(alone: float, busy: float, waves: float) -> float:
    return max(busy, alone / waves)


def at_random(alone: float, busy: float, waves: float) -> float:
    """A queue with so many sources. The unit idles while all of them stall, as often as Erlang's B formula says."""
    if not 0 < busy < alone or waves < 1:
        return in_turn(alone, busy, waves)
    stalled = (alone - busy) / busy
    idle = [1.0]
    for count in range(1, int(waves) + 2):
        idle.append(stalled * idle[-1] / (count + stalled * idle[-1]))
    whole, more = divmod(waves, 1)  # a fraction means that some SIMDs have one wave more
    return busy / (1 - (1 - more) * idle[int(whole)] - more * idle[int(whole) + 1])
