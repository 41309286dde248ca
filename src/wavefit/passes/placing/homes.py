"""Where values go, and the instructions that take them there and back."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Protocol

from wavefit.mir.module import Function
from wavefit.passes.placing.lives import Part
from wavefit.passes.placing.names import Names, resized
from wavefit.target.registers import dwords, register_class

_STACK = re.compile(r"^stack: *(?:\[\] *)?\n((?: .*\n)*)", re.M)


class Homes(Protocol):
    registers: dict[str, str]  # the homes that are registers, by their guests

    def saves(self, part: Part) -> Iterator[str]: ...

    def fetches(self, part: Part) -> Iterator[str]: ...

    def declared(self, function: Function) -> Function: ...


class InAgprs:
    """Not by COPY, which would cost both sides their hints."""

    def __init__(self, function: Function, names: Names) -> None:
        self.registers: dict[str, str] = {}
        self._names = names

    def home_of(self, register: str) -> str:
        if register not in self.registers:
            kind = self._names.classes[register]
            own = resized(kind, dwords(register_class(kind).lanes), agprs=True)
            self.registers[register] = self._names.holder(register, 0, own)
        return self.registers[register]

    def saves(self, part: Part) -> Iterator[str]:
        return self._copies(part, "WRITE", self.home_of(part.register), part.register)

    def fetches(self, part: Part) -> Iterator[str]:
        return self._copies(part, "READ", part.register, self.home_of(part.register))

    def declared(self, function: Function) -> Function:
        return function

    def _copies(self, part: Part, verb: str, to: str, source: str) -> Iterator[str]:
        for lanes in (3 << 2 * at for at in range(part.first, part.first + part.size)):
            result, value = (
                self._names.operand(to, lanes, is_def=True),
                self._names.operand(source, lanes, is_def=False),
            )
            yield f"{result} = V_ACCVGPR_{verb}_B32_e64 {value}, implicit $exec"


class InScratch:
    """With the instructions that LLVM has for its own spills, so it lowers and counts them as such."""

    def __init__(self, function: Function, names: Names) -> None:
        self.registers: dict[str, str] = {}
        self._names, self._pointer = names, function.field("stackPtrOffsetReg") or "$sgpr32"
        objects = "".join(_STACK.findall(function.header))
        self._first = 1 + max(map(int, re.findall(r"\{ id: (\d+),", objects)), default=-1)
        self._slots: dict[Part, int] = {}

    def saves(self, part: Part) -> Iterator[str]:
        value = self._names.operand(part.register, part.lanes, is_def=False)
        yield f"SI_SPILL_V{32 * part.size}_SAVE {value}, {self._access(part, 'store', 'into')}"

    def fetches(self, part: Part) -> Iterator[str]:
        result = self._names.operand(part.register, part.lanes, is_def=True)
        yield f"{result} = SI_SPILL_V{32 * part.size}_RESTORE {self._access(part, 'load', 'from')}"

    def declared(self, function: Function) -> Function:
        stack = _STACK.search(function.header)
        objects = (stack[1] if stack else "") + "".join(
            f"  - {{ id: {slot}, type: spill-slot, size: {4 * part.size}, alignment: 4 }}\n"
            for part, slot in self._slots.items()
        )
        start, end = stack.span() if stack else (function.header.rindex("body:"),) * 2
        header = f"{function.header[:start]}stack:\n{objects}{function.header[end:]}"
        return replace(function, header=header).with_field("hasSpilledVGPRs", "true")

    def _access(self, part: Part, verb: str, preposition: str) -> str:
        slot = f"%stack.{self._slots.setdefault(part, self._first + len(self._slots))}"
        memory = f"{verb} (s{32 * part.size}) {preposition} {slot}, align 4, addrspace 5"
        return f"{slot}, {self._pointer}, 0, implicit $exec :: ({memory})"


def without_slots(function: Function, slots: Collection[str]) -> Function:
    numbers = "|".join(slot.rpartition(".")[2] for slot in slots)
    entries = re.compile(rf"^  - {{ id: (?:{numbers}), type: spill-slot, .*\n", re.M)
    return replace(function, header=entries.sub("", function.header))
