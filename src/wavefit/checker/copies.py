"""A move that is marked `; copy` stands for the COPY that would become just that move."""

import re
from collections import defaultdict

from wavefit.checker.mismatch import RejectionError
from wavefit.mir.instruction import Instruction, make_instruction
from wavefit.mir.module import Function
from wavefit.mir.operand import Operand
from wavefit.target.registers import Bank, register_class, subregister_lanes

_MARK = "; copy\n"
_MOVE = re.compile(
    r"[^,]+ = V_MOV_B(?:(32)_e32 %[^,]+|(64)_PSEUDO %[^,]+|(16)_t16_e64 0, %[^,]+, 0), implicit \$exec"
    r"(?:, debug-location .*)?"
)
# By bits. The move of a pair starts with the low half, so its source must not be able to overlap its result.
_SOURCES = {16: (Bank.VGPR,), 32: (Bank.VGPR, Bank.SGPR), 64: (Bank.SGPR,)}


def with_copies(function: Function) -> Function:
    def fits(operand: Operand, banks: tuple[Bank, ...], bits: int) -> bool:
        if operand.register not in function.register_classes:
            return False
        kind = register_class(function.register_classes[operand.register])
        lanes = subregister_lanes(operand.subregister) if operand.subregister else kind.lanes
        return kind.bank in banks and 16 * lanes.bit_count() == bits

    def plain(instruction: Instruction) -> Instruction:
        move = instruction.source.endswith(_MARK) and not instruction.bundled and _MOVE.fullmatch(instruction.text)
        if not move:
            return instruction
        bits = int(move[1] or move[2] or move[3])
        result, source = instruction.operands[0], instruction.operands[2 if bits == 16 else 1]
        is_copy = fits(result, (Bank.VGPR,), bits) and fits(source, _SOURCES[bits], bits)
        return make_instruction(f"{result.text} = COPY {source.text}") if is_copy else instruction

    if not any(each.source.endswith(_MARK) for each in function.instructions()):
        return function
    return function.with_blocks(block.with_instructions(map(plain, block.instructions)) for block in function.blocks)


def check_agpr_copies(function: Function) -> None:
    """On gfx908, LLVM lets a COPY between AGPRs read the VGPR that any write gave to its source, as it is by then."""
    if not function.field("vgprForAGPRCopy"):
        return
    writes: defaultdict[str, list[tuple[Operand, Instruction]]] = defaultdict(list)
    for instruction in function.instructions():
        for operand in instruction.operands:
            if operand.is_def and operand.is_virtual:
                writes[operand.register].append((operand, instruction))

    def lanes(operand: Operand) -> int:
        return subregister_lanes(operand.subregister) if operand.subregister else -1

    def writers(read: Operand) -> list[Instruction]:
        return [each for written, each in writes[read.register] if lanes(written) & lanes(read)]

    def is_agpr(operand: Operand) -> bool:
        return function.register_classes.get(operand.register, "").startswith(("agpr", "areg"))

    for copy in function.instructions():
        if copy.opcode == "COPY" and all(map(is_agpr, copy.operands[:2])):
            for write in (found := writers(source := copy.operands[1])):
                if write.opcode != "V_ACCVGPR_WRITE_B32_e64" or write.operands[0].subregister != source.subregister:
                    continue
                if (given := write.operands[1]).is_virtual and (found[1:] or writers(given)[1:]):
                    raise RejectionError("LLVM may let this copy between AGPRs read another value", None, copy)
