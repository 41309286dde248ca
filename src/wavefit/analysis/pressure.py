"""How many registers of each kind the live lanes take.

The pressure *at* an instruction is, for each kind, the larger of what is live after it plus all that it writes, and
what is live before it plus its early clobbers. Give the trackers the effects from `Liveness.effects_in`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wavefit.analysis.effects import Effects, EffectTable
from wavefit.analysis.liveness import Liveness, LiveSet
from wavefit.mir.module import Block
from wavefit.target.registers import Bank, LaneMask, dwords


class Pressure(NamedTuple):
    sgprs: int = 0
    vgprs: int = 0  # with the registers that may become either VGPRs or AGPRs
    agprs: int = 0

    def max(self, other: Pressure) -> Pressure:
        """The peak of each kind on its own."""
        return Pressure(max(self[0], other[0]), max(self[1], other[1]), max(self[2], other[2]))

    def vector_registers(self, unified_file: bool) -> int:
        """In a unified file the AGPRs follow the VGPRs, from a multiple of 4."""
        if unified_file and self.agprs:
            return -(-self.vgprs // 4) * 4 + self.agprs
        return max(self.vgprs, self.agprs)


class PressureStep(NamedTuple):
    at: Pressure  # at the instruction
    beyond: Pressure  # once the tracker has passed it


def pressure_index(bank: Bank) -> int:
    """The field of `Pressure` that a bank counts in."""
    return 0 if bank is Bank.SGPR else 2 if bank is Bank.AGPR else 1


def pressure_of(live: LiveSet, effects: EffectTable) -> Pressure:
    counts = [0, 0, 0]
    for register, lanes in live.items():
        counts[pressure_index(effects.bank(register))] += dwords(lanes)
    return Pressure(*counts)


class _Tracker:
    def __init__(self, table: EffectTable) -> None:
        self._table = table
        self._restart({})

    def _restart(self, live: LiveSet) -> None:
        self.live = live.copy()
        self.pressure = self.peak = pressure_of(live, self._table)

    def _pressure_with(self, changes: Iterable[tuple[str, LaneMask]]) -> Pressure:
        counts = list(self.pressure)
        for register, lanes in changes:
            if lanes != (present := self.live.get(register, 0)):
                counts[pressure_index(self._table.bank(register))] += dwords(lanes) - dwords(present)
        return Pressure(*counts)

    def _pressure_at(self, effects: Effects, before: LiveSet, after: LiveSet) -> Pressure:
        """`before` and `after` hold the lanes of the instruction's own registers."""
        entering, leaving = before.copy(), after.copy()
        for register, lanes in effects.writes:
            leaving[register] |= lanes
        for register, lanes in effects.early_clobbers:
            entering[register] |= lanes
        return self._pressure_with(entering.items()).max(self._pressure_with(leaving.items()))

    def _own_lanes(self, effects: Effects) -> LiveSet:
        return {register: self.live.get(register, 0) for register, _ in effects.writes + effects.reads}

    def _take(self, step: PressureStep, changes: LiveSet) -> PressureStep:
        for register, lanes in changes.items():
            if lanes:
                self.live[register] = lanes
            else:
                self.live.pop(register, None)
        self.pressure, self.peak = step.beyond, self.peak.max(step.at)
        return step


class UpwardTracker(_Tracker):
    """Follows a schedule from its end. `live`, `pressure` and `peak` describe the point that it has reached."""

    def reset(self, live: LiveSet) -> None:
        self._restart(live)

    def peek(self, effects: Effects) -> PressureStep:
        """What `recede` would return."""
        return self._plan(effects)[0]

    def recede(self, effects: Effects) -> PressureStep:
        return self._take(*self._plan(effects))

    def _plan(self, effects: Effects) -> tuple[PressureStep, LiveSet]:
        after = self._own_lanes(effects)
        before = after.copy()
        for register, lanes in effects.writes:
            before[register] &= ~lanes
        for register, lanes in effects.reads:
            before[register] |= lanes
        return PressureStep(self._pressure_at(effects, before, after), self._pressure_with(before.items())), before


_Value = tuple[str, int]  # a register, and the position of the instruction that wrote it
_LIVE_IN = -1


class DownwardTracker(_Tracker):
    """Follows a schedule from its start. A lane dies with the last reader of its value, so it must know them all."""

    def reset(self, live: LiveSet, upcoming: Sequence[Effects], live_out: LiveSet) -> None:
        """`upcoming` is in any valid order. `peek` and `advance` take positions in it, in any other valid order."""
        self._restart(live)
        self._upcoming = upcoming
        self._readers: defaultdict[_Value, Counter[LaneMask]] = defaultdict(Counter)
        self._values_read: list[list[tuple[_Value, LaneMask]]] = []
        holders = {register: {_LIVE_IN: lanes} for register, lanes in live.items()}
        for position, effects in enumerate([*upcoming, Effects(reads=tuple(live_out.items()))]):
            values = [
                ((register, writer), lanes & held)
                for register, lanes in effects.reads
                for writer, held in holders.get(register, {}).items()
                if lanes & held
            ]
            self._values_read.append(values)
            for value, lanes in values:
                self._readers[value][lanes] += 1
            for register, lanes in effects.writes:
                kept = {writer: held & ~lanes for writer, held in holders.get(register, {}).items() if held & ~lanes}
                holders[register] = kept | {position: lanes}

    def peek(self, position: int) -> PressureStep:
        """What `advance` would return."""
        return self._plan(position)[0]

    def advance(self, position: int) -> PressureStep:
        step = self._take(*self._plan(position))
        for value, lanes in self._values_read[position]:
            self._readers[value][lanes] -= 1
        return step

    def _plan(self, position: int) -> tuple[PressureStep, LiveSet]:
        effects = self._upcoming[position]
        before = self._own_lanes(effects)
        after = before.copy()
        for value, lanes in self._values_read[position]:
            after[value[0]] &= ~lanes | self._still_read(value, but_for=lanes)
        for register, lanes in effects.writes:
            after[register] = after[register] & ~lanes | self._still_read((register, position))
        return PressureStep(self._pressure_at(effects, before, after), self._pressure_with(after.items())), after

    def _still_read(self, value: _Value, but_for: LaneMask = 0) -> LaneMask:
        read = 0
        for lanes, count in self._readers[value].items():
            if count > (lanes == but_for):
                read |= lanes
        return read


def pressure_profile(block: Block, effects: EffectTable, liveness: Liveness) -> list[Pressure]:
    """The pressure at each of the block's instructions."""
    tracker = UpwardTracker(effects)
    tracker.reset(liveness.live_out[block.number])
    return [tracker.recede(step).at for step in reversed(liveness.effects_in(block.number))][::-1]
