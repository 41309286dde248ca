"""The search's random numbers: a 64-bit linear congruential generator, whose state is an array of one."""

import numpy as np
from numpy.typing import NDArray

from wavefit.native.entry import inner

Dice = NDArray[np.uint64]

_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's, for MMIX
_WEAK_BITS = np.uint64(11)


@inner
def chance(dice: Dice) -> float:
    """At least 0, and below 1."""
    dice[0] = dice[0] * _MULTIPLIER + _INCREMENT
    return float(np.int64(dice[0] >> _WEAK_BITS)) * 2.0**-53
