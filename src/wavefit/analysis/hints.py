"""The author's `sched_barrier` masks. A mask lists the classes of instruction that may cross."""

from collections import defaultdict
from collections.abc import Sequence

from wavefit.analysis.dependence_graph import EdgeKind, Edges
from wavefit.mir.instruction import Instruction
from wavefit.target.opcodes import find_opcode
from wavefit.target.tables import cached_for_release

_ALU, _VALU, _SALU, _MATRIX, _TRANSCENDENTAL = 0x1, 0x2, 0x4, 0x8, 0x400
_VMEM, _VMEM_READ, _VMEM_WRITE = 0x10, 0x20, 0x40
_DS, _DS_READ, _DS_WRITE = 0x80, 0x100, 0x200


@cached_for_release
def _permits_needed(name: str) -> tuple[int, ...]:
    """The opcode may cross a barrier whose mask has a bit of each of these."""
    opcode = find_opcode(name)
    if opcode is None or name in ("INLINEASM", "SCHED_BARRIER"):
        return (0,)
    if opcode.vector_memory or opcode.ds:
        group, read, write = (_DS, _DS_READ, _DS_WRITE) if opcode.ds else (_VMEM, _VMEM_READ, _VMEM_WRITE)
        needed = [group | bit for bit, applies in ((read, opcode.may_load), (write, opcode.may_store)) if applies]
        copies_to_lds = opcode.vector_memory and opcode.valu
        return (*needed, _DS) if copies_to_lds else tuple(needed or [group])
    if opcode.valu:
        return (_ALU | (_MATRIX if opcode.matrix else _TRANSCENDENTAL if opcode.trans else _VALU),)
    return (_ALU | _SALU,) if opcode.salu and not opcode.meta else ()


def add_hint_edges(edges: Edges, instructions: Sequence[Instruction]) -> None:
    if not any(instruction.opcode == "SCHED_BARRIER" for instruction in instructions):
        return
    classes = [_permits_needed(instruction.opcode) for instruction in instructions]
    distinct = list(dict.fromkeys(classes))
    last_barrier: dict[tuple[int, ...], int] = {}  # that stops the class; barriers stop each other, so one edge does
    since: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for node, (instruction, own_class) in enumerate(zip(instructions, classes, strict=True)):
        if own_class in last_barrier:
            edges[node].setdefault(last_barrier[own_class], EdgeKind.HINT)
        if instruction.opcode != "SCHED_BARRIER":
            since[own_class].append(node)
            continue
        mask = instruction.operands[0].immediate or 0
        for stopped in distinct:
            if not all(mask & permit for permit in stopped):
                last_barrier[stopped] = node
                for earlier in since.pop(stopped, ()):
                    edges[node].setdefault(earlier, EdgeKind.HINT)
