"""The tables of "manually inserted wait states" in the manuals of Vega and CDNA 1 to 4, apart from MFMA results."""

import re

from wavefit.audit.hazards.distances import ANY, Hazard
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation, Pipe
from wavefit.audit.registers import EXEC, M0, SCALARS, VCC, VECTORS

_LANE_ACCESS = ("v_readlane", "v_writelane", "v_readfirstlane")
_TAKES_MASK = ("v_cndmask", "v_addc", "v_subb")
_MEMORY = (Pipe.VMEM, Pipe.LDS, Pipe.EXPORT)
_PARTIAL_RESULT = re.compile(
    r"dst_sel:(?:BYTE|WORD)|^v_(?!pk_|dot|fma_mix|mad_mix|mfma)\S+ .*op_sel:\[[\d,]+,1\]", re.I
)
_BYTE_RESULT = re.compile(r"v_cvt_(?:scalef32_)?sr_(?:pk_)?(?:[bf]f?p?8|fp4)_.*op_sel:\[\d,\d,1")
_PACKED = re.compile(r"v_pk_|v_dot\d_")
_HARDWARE_REGISTER = re.compile(r"hwreg\( ?(\w+)")


def _opens_arithmetic(isa: Isa, first: Operation) -> tuple[int, int] | None:
    if first.pipe is not Pipe.VALU or first.matrix:
        return None
    return first.writes, 5 if first.writes & SCALARS else 3 if first.name.startswith(("v_dot", "v_acc")) else 2


def _after_arithmetic(isa: Isa, first: Operation, second: Operation) -> int:
    needed = _after_vector_result(isa, first, second) if first.writes & VECTORS & second.touched else 0
    return max(needed, _after_scalar_result(isa, first.writes & SCALARS, second)) if first.writes & SCALARS else needed


def _after_scalar_result(isa: Isa, written: int, second: Operation) -> int:
    read, name = written & second.reads, second.name
    if second.pipe is Pipe.VMEM:
        return 5 if read else 0
    if second.pipe is not Pipe.VALU:
        return 0
    if written & EXEC:
        if second.dpp:
            return 5
        if second.matrix or name.startswith((*(_LANE_ACCESS if isa.cdna >= 3 else ()), "v_permlane")):
            return 4
        if isa.cdna == 1 and name.startswith("v_accvgpr_write"):
            return 4
    if (name.startswith(_LANE_ACCESS) and written & second.operand(2)) or (
        name.startswith("v_div_fmas") and read & VCC
    ):
        return 4
    if name.startswith(_TAKES_MASK):
        read &= ~(second.operands[-1] & SCALARS or VCC)
    return 2 if read and isa.cdna >= 3 else 0


def _after_vector_result(isa: Isa, first: Operation, second: Operation) -> int:
    read = first.writes & VECTORS & second.reads
    if _is_late_dot(isa, first) and not second.matrix:
        return 3 if second.name != first.name or first.writes & (second.operand(1) | second.operand(2)) else 0
    if not read:
        return 0
    if isa.cdna == 1:
        if first.name.startswith("v_accvgpr_write"):
            return 1 if second.matrix and not read & (second.operand(1) | second.operand(2)) else 3
        if second.name.startswith("v_accvgpr_write") or (first.name.startswith("v_accvgpr") and second.pipe in _MEMORY):
            return 2
    if second.dpp or second.name.startswith("v_permlane") or (second.matrix and not _is_late_dot(isa, first)):
        return 2
    if isa.cdna < 3 or second.pipe is not Pipe.VALU:
        return 0
    forwards_late = (first.transcendental and not second.transcendental) or _writes_part(first)
    return int(forwards_late or second.name.startswith("v_read"))


def _is_late_dot(isa: Isa, instruction: Operation) -> bool:
    """From CDNA 2 on, dot products have rules of their own."""
    return isa.cdna >= 2 and instruction.name.startswith("v_dot")


def _writes_part(instruction: Operation) -> bool:
    text = instruction.text
    return "_sel" in text and bool(_PARTIAL_RESULT.search(text) or _BYTE_RESULT.match(text))


def _padded_after_arithmetic(isa: Isa, first: Operation, second: Operation) -> int:
    if second.pipe is not Pipe.VALU:
        return 0
    if second.dpp and first.writes & second.writes & VECTORS:  # lanes that get nothing keep the old value
        return 2
    if isa.cdna < 3:
        return 0
    if first.writes & second.reads & SCALARS:  # as a carry or a mask
        return 2
    if not first.writes & second.touched & VECTORS:
        return 0
    is_packed = _PACKED.match(first.name) and "op_sel_hi:[0" not in first.text
    return int(
        bool(is_packed) or _writes_part(first) or (first.name.startswith("v_fma_mix") and "op_sel_hi:[1" in first.text)
    )


def _opens_wide_store(isa: Isa, first: Operation) -> tuple[int, int] | None:
    """A store of more than 64 bits reads its data late, unless it takes its offset from an SGPR."""
    if first.pipe is not Pipe.VMEM or not ("store" in first.name or "atomic" in first.name):
        return None
    if "buffer" in first.name:
        data = 0 if first.operand(3) else first.operand(0)
    else:
        data = 0 if first.name.startswith("image") else first.operand(2 if first.writes else 1)
    return (data, 2) if (data & VECTORS).bit_count() > 4 else None


def _after_wide_store(isa: Isa, first: Operation, second: Operation) -> int:
    data, _ = _opens_wide_store(isa, first) or (0, 0)
    return (2 if isa.cdna >= 3 else 1) if second.pipe is Pipe.VALU and second.writes & data else 0


def _opens_scalar(isa: Isa, first: Operation) -> tuple[int, int] | None:
    if first.name.startswith(("s_setreg", "s_setvskip")):
        return ANY, 2
    return (M0, 1) if first.pipe is Pipe.SALU and first.writes & M0 else None


def _after_scalar(isa: Isa, first: Operation, second: Operation) -> int:
    if first.writes & M0:
        takes_it_early = second.pipe is not Pipe.SALU or "movrel" in second.name
        return int(takes_it_early and bool(second.reads & M0) and not any(each & M0 for each in second.operands))
    if not second.name.startswith(("s_getreg", "s_setreg")):
        return 0
    written = _HARDWARE_REGISTER.findall(first.text) or ["HW_REG_MODE"]
    return 2 if written == _HARDWARE_REGISTER.findall(second.text) else 0


GFX9_HAZARDS = (
    Hazard(_opens_arithmetic, _after_arithmetic, padded=_padded_after_arithmetic),
    Hazard(_opens_wide_store, _after_wide_store),
    Hazard(_opens_scalar, _after_scalar),
)
