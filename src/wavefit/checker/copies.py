"""A move that is marked `; copy` stands for the COPY that would become just that move."""

import re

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
