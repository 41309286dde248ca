"""What the branches of finished code show: constant trip counts, and groups that run a barrier apart."""

import operator
import re
from collections.abc import Iterator, Sequence

import numpy as np

from wavefit.assembly.model import AsmBlock, AsmInstruction

_LABEL = re.compile(r"\.LBB\d+_(\d+)")
_SCALAR = re.compile(r"s(\d+)|s\[(\d+):(\d+)\]")
_NUMBER = re.compile(r"-?(0x[0-9a-f]+|[1-9]\d*|0)")
_COMPARE = re.compile(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([iu])(?:32|64)")
_STEP = re.compile(r"s_(add|sub)(k?)(?:_co|_nc)?_[iu](?:32|64)")
_AROUND_A_BARRIER = ("s_barrier", "s_wait", "s_nop", "s_setprio", "buffer_inv", "buffer_gl", "global_inv")
_MOST_TRIPS = 1 << 16


def runs_staggered(blocks: Sequence[AsmBlock]) -> bool:
    """Whether a branch skips a block that is only a barrier. The waves that take it fall a barrier behind."""
    for index, block in enumerate(blocks[1:-1], 1):
        code = block.instructions
        only_barrier = all(each.mnemonic.startswith(_AROUND_A_BARRIER) for each in code)
        has_barrier = only_barrier and any(each.mnemonic.startswith("s_barrier") for each in code)
        if has_barrier and blocks[index + 1].number in _targets(blocks, index - 1):
            return True
    return False


def constant_trips(blocks: Sequence[AsmBlock]) -> dict[int, int]:
    """By header, for the loops that leave when a scalar counter with a constant start and step reaches a constant."""
    parents = {block.number: block.parent_loop for block in blocks if block.loop == block.number}
    members: dict[int, list[int]] = {loop: [] for loop in parents}
    for index, block in enumerate(blocks):
        loop = block.loop
        while loop in members:
            members[loop].append(index)
            loop = parents[loop]
    counts = {loop: list(_exit_counts(blocks, loop, indexes)) for loop, indexes in members.items()}
    return {loop: min(found) for loop, found in counts.items() if found}


def _targets(blocks: Sequence[AsmBlock], index: int) -> Iterator[int]:
    """The blocks that its branches name. A disassembly numbers blocks by address, and gives distances in words."""
    for behind, each in enumerate(reversed(blocks[index].instructions[-2:])):
        if each.mnemonic.startswith(("s_branch", "s_cbranch")):
            if label := _LABEL.fullmatch(each.operands):
                yield int(label[1])
            elif each.operands.isdecimal() and index + 1 < len(blocks):
                yield blocks[index + 1].number + 4 * (_signed(int(each.operands), 16) - behind)


def _exit_counts(blocks: Sequence[AsmBlock], loop: int, indexes: list[int]) -> Iterator[int]:
    inside = {blocks[index].number for index in indexes}
    first = next(place for place, index in enumerate(indexes) if blocks[index].number == loop)
    before = [each for block in blocks[: indexes[0]] for each in block.instructions]
    trip = [each for index in indexes for each in blocks[index].instructions]
    so_far: list[AsmInstruction] = []
    for index in indexes[first:] + indexes[:first]:
        so_far += (code := blocks[index].instructions)
        if blocks[index].loop != loop or not any(each.mnemonic.startswith("s_cbranch_scc") for each in code[-2:]):
            continue
        falls_to = [block.number for block in blocks[index + 1 : index + 2] if code[-1].mnemonic != "s_branch"]
        compare = next((each for each in reversed(code) if each.mnemonic.startswith("s_cmp")), None)
        if compare and not inside.issuperset([*_targets(blocks, index), *falls_to]):
            until_compare = so_far[: max(place for place, each in enumerate(so_far) if each is compare)]
            if count := _trips_until_change(compare, before, trip, until_compare):
                yield count


def _trips_until_change(
    compare: AsmInstruction,
    before: Sequence[AsmInstruction],
    trip: Sequence[AsmInstruction],
    until_compare: Sequence[AsmInstruction],
) -> int | None:
    """The first trip in which the comparison's answer is not that of the first."""
    if not (kind := _COMPARE.fullmatch(compare.mnemonic)) or len(operands := _operands(compare)) != 2:
        return None
    sides = []
    for operand in operands:
        start, step = _start(operand, before, short=bool(kind[1]) and kind[3] == "i"), _step(operand, trip)
        if start is None or step is None:
            return None
        values = start + (_step(operand, until_compare) or 0) + step * np.arange(_MOST_TRIPS)
        sides.append(values.astype(np.int32 if kind[3] == "i" else np.uint32))
    answers = getattr(operator, "ne" if kind[2] == "lg" else kind[2])(*sides)
    changes = np.flatnonzero(answers != answers[0])
    return int(changes[0]) + 1 if len(changes) else None


def _start(operand: str, before: Sequence[AsmInstruction], *, short: bool = False) -> int | None:
    """The low word of a number, or of a register that is last set to one before the loop."""
    if _NUMBER.fullmatch(operand):
        return _signed(int(operand, 0), 16 if short else 32)
    setter = next((each for each in reversed(before) if _writes(each, operand)), None)
    if setter is None or not setter.mnemonic.startswith(("s_mov_b", "s_movk")):
        return None
    result, value = _operands(setter)[0], _operands(setter)[-1]
    is_low_word = _registers(result)[0] == _registers(operand)[0]
    return _start(value, (), short="movk" in setter.mnemonic) if is_low_word else None


def _step(operand: str, code: Sequence[AsmInstruction]) -> int | None:
    """What the code adds to its low word. None if it changes it in any other way."""
    total = 0
    for each in code:
        if _writes(each, operand):
            kind, parts = _STEP.fullmatch(each.mnemonic), _operands(each)
            amount = _start(parts[-1], (), short=bool(kind[2])) if kind else None
            if kind is None or amount is None or len(parts) < 2 or _registers(parts[-2])[:1] != _registers(operand)[:1]:
                return None
            total += amount if kind[1] == "add" else -amount
    return total


def _writes(instruction: AsmInstruction, operand: str) -> bool:
    if not instruction.operands.startswith("s") or instruction.mnemonic.startswith(("s_cmp", "s_bitcmp")):
        return False
    return any(low in _registers(instruction.operands.partition(",")[0]) for low in _registers(operand)[:1])


def _registers(operand: str) -> range:
    named = _SCALAR.fullmatch(operand)
    return range(int(named[1] or named[2]), int(named[1] or named[3]) + 1) if named else range(0)


def _operands(instruction: AsmInstruction) -> list[str]:
    return [operand.strip() for operand in instruction.operands.split(",")]


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
