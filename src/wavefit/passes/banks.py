"""Suggests a physical register for each VGPR value, so that the halves of each pair use different banks.

LLVM's allocator knows nothing of banks, but takes a suggested register if it is free. That only works if the
suggestions fit together, so they are made as a whole allocation. They stay hints, and cannot change the meaning.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.passes.lifetimes import Points, vector_lifetimes
from wavefit.scheduler.dual_issue.halves import BANKS, rules
from wavefit.scheduler.dual_issue.pairing import adjacent_pairs
from wavefit.target.registers import dwords
from wavefit.timing.model import loop_weight

_PASSES = 4


class _Wish(NamedTuple):
    """Our number plus `shift` should differ from the other register's, modulo `modulus`."""

    other: str
    shift: int
    modulus: int
    weight: float


def bank_hints(analysis: FunctionAnalysis, vgprs: int) -> dict[str, str]:
    """The name of a physical register for each virtual one that found room below `vgprs`."""
    lifetimes = vector_lifetimes(analysis)
    classes = {register: analysis.effects.register_class(register) for register in lifetimes}
    sizes = {register: dwords(kind.lanes) for register, kind in classes.items()}
    packing = _BankPacking(lifetimes, _wishes(analysis), vgprs)
    everything = max((points.bit_length() for parts in lifetimes.values() for points in parts.values()), default=0)

    def priority(register: str) -> tuple[bool, int, int]:
        """Long lives first, then large tuples. The rest go in program order, which leaves the fewest gaps."""
        parts = lifetimes[register].values()
        is_short = max(points.bit_count() for points in parts) * 4 < everything
        return is_short, -sizes[register], min((points & -points).bit_length() for points in parts)

    order = sorted(lifetimes, key=priority)
    for _ in range(_PASSES):
        for register in order:
            name = classes[register].name
            room = min(vgprs, 128) if "lo128" in name else vgprs
            packing.place(register, range(0, room - sizes[register] + 1, 2 if "align2" in name else 1))
    return {
        register: "$"
        + "_".join(f"vgpr{base + offset}" for offset in range(sizes[register]))
        + "_lo16" * (classes[register].lanes == 1)
        for register, base in packing.bases.items()
    }


def _wishes(analysis: FunctionAnalysis) -> dict[str, list[_Wish]]:
    wishes = defaultdict(list)
    for region in analysis.regions:
        weight = loop_weight(analysis.flow.depth(region.block))
        for pair in adjacent_pairs(analysis, region).values():
            for one, other, modulus in rules(*pair):
                if one.register != other.register:
                    wishes[one.register].append(_Wish(other.register, one.offset - other.offset, modulus, weight))
                    wishes[other.register].append(_Wish(one.register, other.offset - one.offset, modulus, weight))
    return wishes


class _BankPacking:
    def __init__(
        self, lifetimes: Mapping[str, Mapping[int, Points]], wishes: Mapping[str, list[_Wish]], vgprs: int
    ) -> None:
        self._lifetimes, self._wishes = lifetimes, wishes
        self._taken = [0] * vgprs
        self.bases: dict[str, int] = {}

    def place(self, register: str, bases: range) -> None:
        """At the lowest free base among those that break the fewest wishes. A placed register may move."""
        broken = [0.0] * BANKS
        for other, shift, modulus, weight in self._wishes.get(register, ()):
            if other in self.bases:
                for bank in range((self.bases[other] - shift) % modulus, BANKS, modulus):
                    broken[bank] += weight
        if register in self.bases:
            if broken[self.bases[register] % BANKS] == min(broken):
                return
            self._toggle(register, self.bases.pop(register))
        parts, taken = list(self._lifetimes[register].items()), self._taken
        for cost in sorted(set(broken)):
            for base in bases:
                if broken[base % BANKS] == cost and not any(taken[base + at] & points for at, points in parts):
                    self.bases[register] = base
                    self._toggle(register, base)
                    return

    def _toggle(self, register: str, base: int) -> None:
        for offset, points in self._lifetimes[register].items():
            self._taken[base + offset] ^= points
