"""What an instruction does besides reading and writing its operands."""

import re
from enum import Enum, auto

from wavefit.mir.instruction import Instruction
from wavefit.mir.memory import MemoryOperand
from wavefit.target.opcodes import Opcode, find_opcode


class Effect(Enum):
    NONE = auto()
    CONSTANT_LOAD = auto()
    MAY_TRAP = auto()  # floating point without `nofpexcept`
    ACCESS = auto()  # a plain load or store
    ORDERED = auto()  # fences, waits, atomics, volatile accesses and other side effects
    HINT = auto()
    BOUNDARY = auto()


_BOUNDARY = re.compile(
    r"S_SETREG|S_SETPRIO|S_SET_GPR_IDX|INLINEASM_BR|FAKE_USE|PHI|G_|CFI_INSTRUCTION|\w+_LABEL|SI_INIT_|SI_KILL|SI_DEMOTE"
    r"|S_SETVSKIP|S_RFE|S_CBRANCH_"
)
_HINTS = frozenset({"SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT"})
_POOLS = ("constant-pool", "got", "jump-table")
_PLAIN_LOAD = re.compile(
    r"(?:GLOBAL|BUFFER|S|S_BUFFER)_LOAD_(?:[US]?(?:BYTE|SHORT)|DWORD|[IU](?:8|16))(?!.*(?:TFE|LDS|ADDTID))"
    r"|DS_READ(?:2|2ST64)?_[BUI]\d+(?!.*_TR)"
)
_ASSEMBLY_EFFECTS = 1 | 8 | 16  # sideeffect, mayload, maystore
# These depend on their address, on the number of a register, or on state that no operand names.
_UNREPEATABLE = re.compile(
    r"GETPC|GETREG|S_GET_|MOVREL|INDIRECT|INTERP|CMOV|SWAP|CMPX|SHADER_CYCLES|^SI_(?!PC_ADD_REL)|^LDS_|^GET_"
)
# Not all that looks at other threads is marked convergent.
_CROSS_LANE = re.compile(
    r"LANE|PERMUTE|SWIZZLE|_TR\d*_|INTERP|_LDS|^LDS_|GWS|ORDERED_COUNT|BVH|WAVE_|SCALE_PK|^V_S_|^CLUSTER_"
)
# LLVM gives some of these no $mode operand, though rounding, denormals or overflow may change their results.
_FLOATING_POINT = re.compile(r"[SV]_(?!CMP_CLASS|CVT_F32_UBYTE)\w*_B?F(16|32|64)")
_WHOLE_WAVE = re.compile(
    r"WQM|WWM|SET_INACTIVE|WHOLE_WAVE|^IMAGE_(SAMPLE|GATHER|GET_LOD)|^LDS_(PARAM|DIRECT)|^DS_PARAM"
)


def effect_of(instruction: Instruction) -> Effect:
    if instruction.bundled:
        inner = {effect_of(member) for member in instruction.bundled}
        return Effect.BOUNDARY if inner & {Effect.BOUNDARY, Effect.HINT} else Effect.ORDERED
    opcode = find_opcode(instruction.opcode)
    if opcode is None or opcode.terminator or opcode.call or _BOUNDARY.match(opcode.name):
        return Effect.BOUNDARY
    if opcode.name in _HINTS:
        closed = opcode.name == "SCHED_BARRIER" and not immediate_at(instruction, 0)
        return Effect.BOUNDARY if closed else Effect.HINT
    if opcode.name == "INLINEASM":
        flags = immediate_at(instruction, 1)
        return Effect.ORDERED if flags is None or flags & _ASSEMBLY_EFFECTS else Effect.NONE
    if opcode.side_effects:
        return Effect.ORDERED
    if opcode.may_load or opcode.may_store:
        return _memory_effect(instruction, opcode)
    return Effect.MAY_TRAP if opcode.may_raise_fp and "nofpexcept" not in instruction.flags else Effect.NONE


def _memory_effect(instruction: Instruction, opcode: Opcode) -> Effect:
    if not instruction.memory or any(access.ordered for access in instruction.memory):
        return Effect.ORDERED
    constant = not opcode.may_store and all(map(_is_safe_and_constant, instruction.memory))
    return Effect.CONSTANT_LOAD if constant else Effect.ACCESS


def is_constant(access: MemoryOperand) -> bool:
    """Whether nothing writes its bytes while the kernel runs."""
    return not access.stores and (access.invariant or access.value in _POOLS)


def _is_safe_and_constant(access: MemoryOperand) -> bool:
    return is_constant(access) and (access.dereferenceable or access.value in _POOLS)


def immediate_at(instruction: Instruction, index: int) -> int | None:
    return instruction.operands[index].immediate if 0 <= index < len(instruction.operands) else None


def is_lane_wise(instruction: Instruction) -> bool:
    """Whether only active threads read its vector inputs, and each thread only its own."""
    opcode = find_opcode(instruction.opcode)
    if opcode is None or instruction.bundled:
        return False
    if opcode.convergent or opcode.dpp or opcode.matrix or _CROSS_LANE.search(opcode.name):
        return False
    vector = opcode.valu or opcode.ds or opcode.buffer or opcode.flat
    return opcode.name == "COPY" or (vector and "$exec" in opcode.implicit_uses)


def is_function_of_operands(instruction: Instruction) -> bool:
    """Whether equal inputs give equal results wherever it stands, and it does nothing else.

    For a load, memory is one more input. For a matrix instruction, so is EXEC.
    """
    opcode = find_opcode(instruction.opcode)
    if opcode is None or opcode.not_duplicable or _UNREPEATABLE.search(opcode.name):
        return False
    effect = effect_of(instruction)
    if opcode.matrix or opcode.convergent:
        return opcode.matrix and effect is Effect.NONE
    if effect is Effect.CONSTANT_LOAD and opcode.smem:
        return True
    if effect in (Effect.CONSTANT_LOAD, Effect.ACCESS):
        is_private = any(access.address_space == 5 for access in instruction.memory)
        return _PLAIN_LOAD.match(opcode.name) is not None and not (opcode.may_store or is_private)
    return effect is Effect.NONE and (opcode.salu or opcode.name == "IMPLICIT_DEF" or is_lane_wise(instruction))


def may_depend_on_mode(instruction: Instruction) -> bool:
    return _FLOATING_POINT.match(instruction.opcode) is not None


def is_whole_wave_marker(opcode: str) -> bool:
    """Whether a later pass will run the instructions that feed this one under another EXEC."""
    return _WHOLE_WAVE.search(opcode) is not None
