"""Workgroup barriers whose fences order LDS alone, as Triton's do, and the global loads that may pass them.

The memory model lets every global access pass. Programs rely on more than it promises, so only a load from a
`readonly` argument does, and only in a kernel that cannot be waiting for another workgroup to write that memory.
The same buffer may also be passed as an output. So a load stays below the first barrier after a store to global
memory, and above the last barrier before one. Where waves take different roles, any barrier may be that one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from wavefit.analysis.aliasing import ir_value
from wavefit.analysis.control_flow import ControlFlow
from wavefit.ir.pointers import IrFacts
from wavefit.mir.instruction import Instruction
from wavefit.mir.module import Function
from wavefit.target.opcodes import find_opcode

_LDS_ONLY = '!"amdgpu-synchronize-as", !"local"'
_ACQUIRE, _RELEASE = 4, 5
_LETTERS = {"S_BARRIER": "B", "S_BARRIER_SIGNAL_IMM": "S", "S_BARRIER_WAIT": "W"}
_UNSHARED_OR_LDS = frozenset({3, 5})

ProgramPoint = tuple[int, int]  # a block, and an index into its instructions


def may_poll(function: Function) -> bool:
    """Whether it could learn that something outside has happened: by an atomic or volatile read, or unseen."""
    for instruction in function.instructions():
        opcode = find_opcode(instruction.opcode)
        if opcode is None or opcode.call or instruction.bundled or opcode.name.startswith(("INLINEASM", "S_SLEEP")):
            return True
        reads = opcode.may_load and instruction.result_count
        if reads and (opcode.atomic or not instruction.memory or any(access.ordered for access in instruction.memory)):
            return True
    return False


class NearStores(NamedTuple):
    """The barrier instructions that no other barrier separates from a store to global memory."""

    after_a_store: set[ProgramPoint]
    before_a_store: set[ProgramPoint]


class LdsBarrier(NamedTuple):
    nodes: list[int]
    lets_rise: bool
    lets_sink: bool


def find_near_stores(function: Function, flow: ControlFlow) -> NearStores:
    return NearStores(
        set(_first_barriers(function, flow.successors, 1)), set(_first_barriers(function, flow.predecessors, -1))
    )


def _first_barriers(
    function: Function, neighbours: Mapping[int, Sequence[int]], direction: int
) -> Iterator[ProgramPoint]:
    """Those that come first on the ways from the stores, forwards or backwards.

    A store between a signal and its wait is on neither side of that barrier, so the way goes on.
    """
    far_half = "W" if direction > 0 else "S"
    pending = [(block.number, False) for block in function.blocks]
    entered: set[int] = set()
    while pending:
        number, stored = pending.pop()
        for index, instruction in list(enumerate(function.block_by_number[number].instructions))[::direction]:
            if instruction.opcode not in _LETTERS:
                stored = stored or _writes_global_memory(instruction)
            elif stored and _LETTERS[instruction.opcode] != far_half:
                yield number, index
                stored = False
        if stored:
            pending += [(other, True) for other in neighbours[number] if other not in entered]
            entered.update(neighbours[number])


def _writes_global_memory(instruction: Instruction) -> bool:
    if instruction.opcode.startswith("TENSOR_STORE"):  # LLVM marks it as no kind of memory instruction
        return True
    opcode = find_opcode(instruction.opcode)
    if opcode is None or not opcode.may_store or not (opcode.vector_memory or opcode.smem):
        return False
    spaces = {access.address_space for access in instruction.memory if access.stores}
    return not spaces or not spaces <= _UNSHARED_OR_LDS


def find_lds_barriers(
    instructions: Sequence[Instruction], places: Sequence[ProgramPoint], near: NearStores, facts: IrFacts
) -> list[LdsBarrier]:
    """Each is a release, a barrier and an acquire, with no other memory instruction or side effect between them."""
    nodes = [node for node, instruction in enumerate(instructions) if _has_effect(instruction)]
    letters = "".join(_letter(instructions[node], facts) for node in nodes)
    groups = [nodes[match.start() : match.end()] for match in re.finditer("R(?:B|SW)A", letters)]
    return [
        LdsBarrier(group, places[group[1]] not in near.after_a_store, places[group[-2]] not in near.before_a_store)
        for group in groups
    ]


def passes_lds_barriers(instruction: Instruction, facts: IrFacts) -> bool:
    opcode = find_opcode(instruction.opcode)
    if opcode is None or not (opcode.flat_global or opcode.buffer) or opcode.may_store or opcode.side_effects:
        return False
    if len(instruction.memory) != 1 or not instruction.result_count:
        return False
    objects = facts.objects(ir_value(instruction.memory[0]))
    return objects is not None and all(each.name in facts.read_only_kernel_arguments for each in objects)


def _has_effect(instruction: Instruction) -> bool:
    opcode = find_opcode(instruction.opcode)
    return opcode is None or opcode.side_effects or opcode.may_store or opcode.ds


def _letter(instruction: Instruction, facts: IrFacts) -> str:
    if instruction.opcode != "ATOMIC_FENCE":
        return _LETTERS.get(instruction.opcode, ".")
    # The repairs for llc 22 move a fence's `mmra` to `pcsections`.
    notes = [note.partition(" ")[2] for note in instruction.annotations if note.startswith(("mmra ", "pcsections "))]
    if [facts.metadata.get(note) for note in notes] != [_LDS_ONLY]:
        return "."
    return {_RELEASE: "R", _ACQUIRE: "A"}.get(instruction.operands[0].immediate or 0, ".")
