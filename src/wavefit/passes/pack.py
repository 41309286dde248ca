"""Finds a place for every VGPR value within a budget, for an allocator that has missed it.

LLVM's allocator leaves gaps that no later tuple fits, and so spills well below its limit. It does take a suggested
register that is free, so a whole allocation can be handed to it as hints. They cannot change the meaning.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.mir.hints import with_register_hints
from wavefit.passes.lifetimes import Points, vector_lifetimes
from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite
from wavefit.target.registers import Bank, dwords

_MOST_INSTRUCTIONS = 10_000  # the work grows with the square of this
_MOST_COMPARISONS = 500_000  # of two lifetimes, in search of values to displace
_INPUT = re.compile(r"(%\w+)\S* = COPY (?:killed )?\$vgpr(\d+)\b")


class Pack(Pass):
    name, label = "pack", "packed"
    moments = frozenset({Moment.MISSED})

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        peak, budget, room = given.schedule.peak, given.budget, given.budget.vgprs
        if peak.excess(budget):
            return Refusal.OUT_OF_REACH
        if given.target.chip.unified_registers:
            room = min(room, budget.total_vgprs - peak.extra_agprs(unified_file=True))
        if not (hints := packing_hints(given.analysis, room)):
            return Refusal.NO_ALLOCATION
        return Rewrite(with_register_hints(given.analysis.function, hints))


@dataclass(eq=False)
class _PackedValue:
    register: str
    parts: list[tuple[int, Points]]  # when the register at each offset is live
    size: int
    bases: range
    claim: int = field(init=False)  # the cost of displacing it, which grows each time that it finds no room

    def __post_init__(self) -> None:
        self.claim = self.size * (1 + self.length.bit_length())

    @property
    def start(self) -> int:
        return min((points & -points).bit_length() for _, points in self.parts)

    @property
    def length(self) -> int:
        return max(points.bit_count() for _, points in self.parts)


def packing_hints(analysis: FunctionAnalysis, vgprs: int) -> dict[str, str] | None:
    """The name of a physical register below `vgprs` for each virtual one, or None if no such allocation is found."""
    instructions = list(analysis.function.instructions())
    # Which registers a call preserves is known only to llc.
    if len(instructions) > _MOST_INSTRUCTIONS or any(each.opcode == "SI_CALL" for each in instructions):
        return None
    long_life = len(instructions) // 2  # a quarter of the points
    values = sorted(_values(analysis, vgprs), key=lambda v: (len(v.bases) > 1, v.length < long_life, -v.size, v.start))
    file = _File(vgprs)
    pending = deque(value for value in values if not file.take_first_gap(value))
    while pending:
        if not file.take_first_gap(value := pending.popleft()):
            if file.comparisons > _MOST_COMPARISONS or not value.bases:
                return None
            pending += file.take_by_force(value)
    return {value.register: _name(analysis, value, base) for value, base in file.bases.items()}


def _values(analysis: FunctionAnalysis, vgprs: int) -> Iterator[_PackedValue]:
    entry = analysis.function.blocks[0].instructions
    inputs = {match[1]: int(match[2]) for each in entry if (match := _INPUT.match(each.text))}
    for register, parts in vector_lifetimes(analysis).items():
        kind = analysis.effects.register_class(register)
        size, room = dwords(kind.lanes), min(vgprs, 128) if "lo128" in kind.name else vgprs
        bases = range(0, room - size + 1, 2 if "align2" in kind.name else 1)
        if register in inputs and size == 1:  # it has been in that register since the start
            bases, parts = bases[inputs[register] :][:1], {0: parts[0] | parts[0] - 1}
        if kind.bank is not Bank.AGPR:
            yield _PackedValue(register, list(parts.items()), size, bases)


def _name(analysis: FunctionAnalysis, value: _PackedValue, base: int) -> str:
    is_half = analysis.effects.register_class(value.register).lanes == 1
    return "$" + "_".join(f"vgpr{base + offset}" for offset in range(value.size)) + "_lo16" * is_half


class _File:
    def __init__(self, vgprs: int) -> None:
        self._taken: list[Points] = [0] * vgprs
        self._owners: list[dict[_PackedValue, Points]] = [{} for _ in range(vgprs)]
        self.bases: dict[_PackedValue, int] = {}
        self.comparisons = 0

    def take_first_gap(self, value: _PackedValue) -> bool:
        taken = self._taken
        for base in value.bases:
            for offset, points in value.parts:
                if taken[base + offset] & points:
                    break
            else:
                self._add(value, base)
                return True
        return False

    def take_by_force(self, value: _PackedValue) -> list[_PackedValue]:
        """At the base where the values in its way have the least claim. Returns them."""
        ways = {base: self._in_the_way(value, base) for base in value.bases}
        base = min(ways, key=lambda base: sum(other.claim for other in ways[base]))
        for other in ways[base]:
            self._remove(other)
        value.claim += value.size
        self._add(value, base)
        return ways[base]

    def _in_the_way(self, value: _PackedValue, base: int) -> list[_PackedValue]:
        found = []
        for offset, points in value.parts:
            owners = self._owners[base + offset]
            self.comparisons += len(owners) + 1
            found += [other for other, held in owners.items() if held & points]
        return list(dict.fromkeys(found))

    def _add(self, value: _PackedValue, base: int) -> None:
        self.bases[value] = base
        for offset, points in value.parts:
            self._taken[base + offset] |= points
            self._owners[base + offset][value] = points

    def _remove(self, value: _PackedValue) -> None:
        base = self.bases.pop(value)
        for offset, points in value.parts:
            self._taken[base + offset] ^= points
            del self._owners[base + offset][value]
