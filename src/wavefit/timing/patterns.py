"""Access patterns, where the addresses show them: cache lines that a request touches, and LDS banks that it crowds.

The integer arithmetic of a kernel's first wave is run on its lanes' numbers. A scalar that is not known counts as 0
in a sum, which moves all lanes alike. Any other use of it, and all that is loaded, leaves the pattern unknown.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wavefit.assembly.model import AsmBlock, AsmInstruction
from wavefit.timing.costs import access_dwords
from wavefit.timing.machine import Machine

_CACHE_LINE = 64  # bytes that the first-level cache looks up at a time
_REGISTER = re.compile(r"([vs])(?:(\d{1,4})|\[(\d{1,4}):(\d{1,4})\])(?:\.[lh])?")
_NUMBER = re.compile(r"-?(0x[0-9a-f]{1,16}|[1-9]\d{0,18}|0)")
_SUFFIXES = re.compile(r"(_nc|_co|_[biu](16|24|32|64)|_e32|_e64)+$")
_PATTERNED = re.compile(r"(ds)_(?:read|write|load|store)(?!.*addtid)|(global|buffer|flat)_(load|store)")


class _Lanes(NamedTuple):
    values: Any
    exact: bool = True  # or else an unknown scalar is missing from the sum


class _LaneFormula(NamedTuple):
    compute: Callable[..., Any]
    inputs: int
    exact: tuple[int, ...] = ()  # the inputs that must be fully known, unless the others are the same in all lanes


_RULES = {
    "mov": _LaneFormula(lambda a: a, 1),
    "add": _LaneFormula(lambda a, b: a + b, 2),
    "sub": _LaneFormula(lambda a, b: a - b, 2),
    "subrev": _LaneFormula(lambda a, b: b - a, 2),
    "add3": _LaneFormula(lambda a, b, c: a + b + c, 3),
    "or": _LaneFormula(lambda a, b: a | b, 2),
    "or3": _LaneFormula(lambda a, b, c: a | b | c, 3),
    "xor": _LaneFormula(lambda a, b: a ^ b, 2),
    "xad": _LaneFormula(lambda a, b, c: (a ^ b) + c, 3),
    "and": _LaneFormula(lambda a, b: a & b, 2, (0,)),
    "and_or": _LaneFormula(lambda a, b, c: a & b | c, 3, (1,)),
    "lshlrev": _LaneFormula(lambda a, b: b << (a & 31), 2, (0,)),
    "lshrrev": _LaneFormula(lambda a, b: b >> (a & 31), 2, (0,)),
    "ashrrev": _LaneFormula(lambda a, b: b >> (a & 31), 2, (0,)),
    "lshl_add": _LaneFormula(lambda a, b, c: (a << (b & 31)) + c, 3, (1,)),
    "lshl_or": _LaneFormula(lambda a, b, c: a << (b & 31) | c, 3, (1,)),
    "add_lshl": _LaneFormula(lambda a, b, c: a + b << (c & 31), 3, (2,)),
    "bfe": _LaneFormula(lambda a, b, c: a >> (b & 31) & (1 << (c & 31)) - 1, 3, (1, 2)),
    "mul": _LaneFormula(lambda a, b: a * b, 2, (0,)),
    "mul_lo": _LaneFormula(lambda a, b: a * b, 2, (1,)),
    "mad": _LaneFormula(lambda a, b, c: a * b + c, 3, (1,)),
}


def service_passes(blocks: Sequence[AsmBlock], machine: Machine) -> list[dict[int, float]]:
    """For each block of a kernel, by instruction: how many times longer than consecutive addresses a request takes."""
    wave = _FirstWave(machine)
    found = [dict(wave.run(block.instructions)) for block in blocks]
    return [{} for _ in blocks] if wave.has_rows else found


class _FirstWave:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._ids = _Lanes(np.arange(machine.target.wave_size))
        self._same = np.zeros_like(self._ids.values)
        self._known: dict[str, _Lanes | None] = {"v0": self._ids}
        self.has_rows = False  # the group has a second dimension, so the lanes' numbers are not known after all

    def run(self, instructions: Sequence[AsmInstruction]) -> Iterator[tuple[int, float]]:
        for index, (mnemonic, operands, *_) in enumerate(instructions):
            if (request := _PATTERNED.match(mnemonic)) and (passes := self._passes(request, mnemonic, operands)) > 1:
                yield index, passes
            if not re.match(r"s_(cmp|wait|cbranch)|\w+_(store|write(?!lane))", mnemonic):
                halves = [half.strip().partition(" ") for half in f"{mnemonic} {operands}".split("::")]
                results = [self._result(name, [part.strip() for part in rest.split(",")]) for name, _, rest in halves]
                for result in results:
                    self._known |= result

    def _result(self, mnemonic: str, operands: list[str]) -> dict[str, _Lanes | None]:
        if not (named := _REGISTER.fullmatch(operands[0])):
            return {}
        first, last = int(named[2] or named[3]), int(named[2] or named[4])
        written: dict[str, _Lanes | None] = {f"{named[1]}{number}": None for number in range(first, last + 1)}
        name = _SUFFIXES.sub("", mnemonic[2:].removeprefix("dual_"))
        if named[1] == "s":
            if name in ("mov", "movk") and _NUMBER.fullmatch(operands[-1]):
                written[f"s{first}"] = self._value(operands[-1])
        elif (rule := _RULES.get(name)) and len(operands) > rule.inputs:
            written[f"v{first}"] = self._computed(name, rule, operands[-rule.inputs :])
        return written

    def _computed(self, name: str, rule: _LaneFormula, operands: list[str]) -> _Lanes | None:
        inputs = [lanes for operand in operands if (lanes := self._value(operand))]
        if name in ("bfe", "lshrrev") and {"10", "20"} & set(operands) and any(each is self._ids for each in inputs):
            self.has_rows = True
        if len(inputs) < rule.inputs:
            return None
        if not all(inputs[index].exact for index in rule.exact) and any(each.values.any() for each in inputs):
            return None
        if name in ("mul", "mul_lo", "mad") and not all(each.exact or each.values.any() for each in inputs[:2]):
            return (
                None
                if any(np.ptp(each.values) for each in inputs[:2])
                else inputs[2]
                if name == "mad"
                else _Lanes(self._same, False)
            )
        return _Lanes(rule.compute(*(each.values for each in inputs)) & 0xFFFFFFFF, all(each.exact for each in inputs))

    def _value(self, operand: str) -> _Lanes | None:
        if _NUMBER.fullmatch(operand):
            return _Lanes(self._same + (int(operand, 0) & 0xFFFFFFFF))
        if not (named := _REGISTER.fullmatch(operand)):
            return None
        name = f"{named[1]}{named[2] or named[3]}"
        self.has_rows |= name == "v1" and name not in self._known
        return self._known.get(name) or (_Lanes(self._same, False) if named[1] == "s" else None)

    def _passes(self, request: re.Match[str], mnemonic: str, operands: str) -> float:
        parts = [part.split()[0] for part in operands.split(",") if part.strip()]
        is_first = "write" in mnemonic or "_lds" in mnemonic or ("store" in mnemonic and request[2] != "buffer")
        address = parts[0 if is_first or operands.endswith(" lds") else 1 :][:1]
        if not address or "idxen" in operands or not (lanes := self._value(address[0])):
            return 1.0
        dwords = access_dwords(mnemonic)
        if not request[1]:
            return len(set((lanes.values // _CACHE_LINE).tolist())) * _CACHE_LINE / (len(lanes.values) * 4 * dwords)
        # Which lanes are served together is not published, so this counts the conflicts that no grouping avoids.
        dwords //= 2 if re.search(r"(read|write)2|2addr", mnemonic) else 1
        banks = 64 if self._machine.target.chip.family in ("gfx950", "gfx1250") else 32
        words = np.array(sorted(set((lanes.values[:, None] // 4 + np.arange(dwords)).ravel().tolist())))
        return float(np.bincount(words % banks).max() / max(len(lanes.values) * dwords / banks, 1))
