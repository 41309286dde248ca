"""Reads llc's assembly for the comparisons, with none of wavefit's code."""

import re
from typing import NamedTuple

_FUNCTION = re.compile(r"^(\w+): +; @\1\n(.*?)^\.Lfunc_end", re.M | re.S)
_REGISTER = re.compile(r"\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])")
_HAS_NO_RESULT = re.compile(r"\w*store|ds_write|s_(cmp|bitcmp|cbranch|set_?pc|setreg|wait)|v_cmpx")
_ATOMIC = re.compile(r"\w+_atomic|ds_(add|xor)_[ub]")
_RETURNS = re.compile(r"\b(glc|sc0|th:TH_ATOMIC_RETURN)\b")


def registers(text):
    return {
        f"{file}{number}"
        for file, single, first, last in _REGISTER.findall(text)
        for number in range(int(single or first), int(single or last) + 1)
    }


class Instruction(NamedTuple):
    name: str
    operands: str
    inline: bool

    def __str__(self):
        return f"{self.name} {self.operands}"

    def operand(self, place):
        return registers(self.operands.split(",")[place])

    @property
    def written(self):
        """Its main result, or both of a dual instruction."""
        if _HAS_NO_RESULT.match(self.name) or re.search(r"_lds_| lds\b", str(self)):
            return set()
        if _ATOMIC.match(self.name) and not _RETURNS.search(self.operands):
            return set()
        return set().union(*(registers(half.split(",")[0]) for half in self.operands.split("::")))


class Listing:
    """One function."""

    def __init__(self, text):
        self.code, self._labels, inline = [], {}, False
        for line in text.splitlines():
            inline = "#ASMSTART" in line or (inline and "#ASMEND" not in line)
            if label := re.match(r"(\.L\w+):", line):
                self._labels[label[1]] = len(self.code)
            elif found := re.match(r"\s+([a-z]\w+) ?([^;]*)", line):
                self.code.append(Instruction(found[1], found[2].strip(), inline))

    def successors(self, position):
        name, operands, _ = self.code[position]
        targets = [self._labels[operands]] if operands in self._labels else []
        ends = name.startswith(("s_branch", "s_endpgm", "s_setpc", "s_set_pc")) or position + 1 == len(self.code)
        return targets if ends else [*targets, position + 1]

    def within(self, position, wait_states):
        """The instructions that can follow with fewer wait states between."""
        for following in self.successors(position) if wait_states > 0 else ():
            yield (instruction := self.code[following])
            passed = int(instruction.operands, 0) + 1 if instruction.name == "s_nop" else 1
            yield from self.within(following, wait_states - passed)


def read_listings(assembly):
    return {name: Listing(text) for name, text in _FUNCTION.findall(assembly)}
