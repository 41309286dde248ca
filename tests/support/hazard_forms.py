"""One instruction of allocated MIR for each class that a hazard rule names, with its operands in every role.

In a form, `<v2>` is an operand of two VGPRs, `<a4>` of AGPRs and `<s1>` of an SGPR. `<m>` is a lane mask, `<=>`
repeats the destination, and `[old|new]` is what LLVM 22 and later releases spell differently.
"""

import re
from typing import NamedTuple

from support.hazard_pairs import registers

_OPERAND = re.compile(r"<([vas])(\d+)>")
_X, _F = "implicit $exec", "implicit $mode, implicit $exec"
_GFX9, _GFX10 = "gfx9", "gfx10"
_CDNA, _CDNA2, _CDNA3, _GFX125 = "gfx9(08|0a|42|50|-4)", "gfx9(0a|42|50|-4)", "gfx9(42|50|-4)", "gfx12(5|-5)"
_RDNA, _OLD = "gfx1", "gfx(9|10|11)"


class Target(NamedTuple):
    chip: str
    wave_size: int

    def __str__(self):
        return f"{self.chip}-wave{self.wave_size}"


def _mfmas():
    shapes = [(_CDNA, "F32_4X4X4F16", 2, 4), (_CDNA, "F32_16X16X16F16", 2, 4), (_CDNA, "F32_32X32X8F16", 2, 16)]
    shapes += [(_CDNA, "F32_16X16X4F32", 1, 4), (_CDNA, "F32_32X32X2F32", 1, 16), (_CDNA, "F32_4X4X1F32", 1, 4)]
    shapes += [(_CDNA, "F32_16X16X4F16", 2, 16), (_CDNA2, "F64_16X16X4F64", 2, 8), (_CDNA2, "F64_4X4X4F64", 2, 2)]
    shapes += [("gfx942", "F32_16X16X8XF32", 2, 4), (_CDNA3, "I32_16X16X32I8", 2, 4)]
    shapes += [("gfx950", "F32_16X16X32_F16", 4, 4), ("gfx950", "F32_32X32X16_BF16", 4, 16)]
    for chips, name, factor, width in shapes:
        for pattern, form, bank in (("gfx908", "", "a"), (_CDNA2, "_vgprcd", "v")):
            result, sources = f"<{bank}{width}>", f"<v{factor}>, <v{factor}>"
            text = f"{'early-clobber ' * (width > 4)}{result} = V_MFMA_{name}{form}_e64 {sources}, {result}"
            yield f"(?={pattern}){chips}", f"{text}, 0, 0, 0, {_F}"
    yield "gfx908", f"<a4> = V_MFMA_F32_4X4X1F32_e64 <a1>, <v1>, <=>, 0, 0, 0, {_F}"
    yield _CDNA3, f"<v4> = V_SMFMAC_F32_16X16X32_F16_e64 <v2>, <v4>, <v1>, 0, 0, <=>, {_F}"
    yield "gfx950", f"<v16> = V_SMFMAC_F32_32X32X32_F16_e64 <v4>, <v8>, <v1>, 0, 0, <=>, {_F}"
    for kind, width, code in (("f8_f8", 8, 0), ("f4_f4", 4, 4)):
        sources = f"<v{width}>, <v{width}>, <v4>, {code}, {code}"
        yield "gfx950", f"<v4> = V_MFMA_F32_16X16X128_F8F6F4_{kind}_vgprcd_e64 {sources}, {_F}"
    scaled = "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_vgprcd_e64 <v8>, <v8>, <v4>, 0, 0, <v1>, <v1>, 0, 0"
    yield "gfx950", f"<v4> = {scaled}, {_F}"


def _wmmas():
    for chips, width, text in (
        ("gfx11", 8, "WMMA_F32_16X16X16_F16_twoaddr_w32 8, <v8>, 8, <v8>, 8, <=>, 0, 0"),
        ("gfx12(0|-g)", 8, "WMMA_F32_16X16X16_F16_w32_twoaddr 8, <v4>, 8, <v4>, 8, <=>, 0, 0"),
        ("gfx12(0|-g)", 8, "SWMMAC_F32_16X16X32_F16_w32_twoaddr 8, <v4>, 8, <v8>, <=>, <v1>, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X32_F16_w32_threeaddr [8, |]<v8>, [8, |]<v8>, 8, <v8>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X64_FP8_FP8_w32_twoaddr <v8>, <v8>, 8, <=>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X128_FP8_FP8_w32_twoaddr <v16>, <v16>, 8, <=>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_I32_16X16X64_IU8_w32_twoaddr 8, <v8>, 8, <v8>, <=>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X4_F32_w32_twoaddr [8, |]<v2>, [8, |]<v2>, 8, <=>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X128_F8F6F4_f8_f8_w32_twoaddr <v16>, <v16>, 8, <=>, 0, 0, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X128_F8F6F4_f6_f6_w32_twoaddr <v12>, <v12>, 8, <=>, 2, 2, 0, 0"),
        (_GFX125, 8, "WMMA_F32_16X16X128_F8F6F4_f4_f4_w32_twoaddr <v8>, <v8>, 8, <=>, 4, 4, 0, 0"),
        (_GFX125, 8, "WMMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_w32_twoaddr <v16>, <v16>, 8, <=>, <v1>, <v1>" + ", 0" * 10),
        (_GFX125, 16, "WMMA_F32_32X16X128_F4_w32_twoaddr <v16>, <v8>, 8, <=>, 0, 0"),
        (_GFX125, 8, "SWMMAC_F32_16X16X64_F16_w32_twoaddr 8, <v8>, 8, <v16>, <=>, <v1>, 0, 0, 0, 0, 0"),
        (_GFX125, 8, "SWMMAC_F32_16X16X128_FP8_FP8_w32_twoaddr <v8>, <v16>, <=>, <v2>, 0, 0, 0"),
        (_GFX125, 8, "SWMMAC_I32_16X16X128_IU8_w32_twoaddr 8, <v8>, 8, <v16>, <=>, <v2>, 0, 0, 0, 0, 0"),
    ):
        yield f"{chips}.*wave32", f"early-clobber <v{width}> = V_{text}, {_X}"


_FORMS = [
    ("", f"<v1> = V_MUL_F32_e32 <s1>, <v1>, {_F}"),
    ("", f"<v1> = V_ADD_F32_e32 <v1>, <v1>, {_F}"),
    ("", f"<v1> = V_SUB_F32_e32 <v1>, $vgpr112, {_F}"),
    ("", f"<v1> = V_EXP_F32_e32 <v1>, {_F}"),
    ("", f"<v2> = V_RCP_F64_e32 <v2>, {_F}"),
    ("", f"<v2> = V_FMA_F64_e64 0, <v2>, 0, 1, 0, 1, 0, 0, {_F}"),
    ("", f"<v1> = V_PK_ADD_F16 8, <v1>, 8, 0, 0, 0, 0, 0, 0, {_F}"),
    ("", f"<v1> = V_MOV_B32_dpp <=>, <v1>, 1, 15, 15, 0, {_X}"),
    ("", f"<s1> = V_READFIRSTLANE_B32 <v1>, {_X}"),
    ("", "<s1> = V_READLANE_B32 <v1>, <s1>"),
    ("", "<v1> = V_WRITELANE_B32 1, <s1>, <=>"),
    ("", f"<m> = V_CMP_EQ_U32_e64 <v1>, 0, {_X}"),
    ("", f"V_CMP_EQ_U32_e32 0, <v1>, implicit-def $vcc, {_X}"),
    ("", f"<v1> = V_CNDMASK_B32_e64 0, 0, 0, 1, <m>, {_X}"),
    ("", f"<v1> = V_CNDMASK_B32_e32 0, <v1>, implicit $vcc, {_X}"),
    ("", "<v1> = V_DIV_FMAS_F32_e64 0, <v1>, 0, 1, 0, 1, 0, 0, implicit $mode, implicit $vcc, implicit $exec"),
    ("", f"V_NOP_e32 {_X}"),
    (_GFX9, f"V_CMPX_EQ_U32_e32 0, <v1>, implicit-def $vcc, implicit-def $exec, {_X}"),
    (_RDNA, f"V_CMPX_EQ_U32_nosdst_e32 0, <v1>, implicit-def $exec, {_X}"),
    ("gfx(9|10)", f"<v1> = V_MOV_B32_sdwa 0, <v1>, 0, 5, 0, 6, {_X}"),
    (_CDNA, f"<v1> = V_DOT2_F32_F16 8, <v1>, 8, <v1>, 8, <v1>, 0, 0, 0, 0, 0, {_F}"),
    (_CDNA, f"<v1> = V_DOT4C_I32_I8_e32 <v1>, <v1>, <=>, {_X}"),
    (_CDNA, f"<a1> = V_ACCVGPR_WRITE_B32_e64 <v1>, {_X}"),
    (_CDNA, f"<v1> = V_ACCVGPR_READ_B32_e64 <a1>, {_X}"),
    (_CDNA2, f"<v2> = V_PK_MUL_F32 8, <v2>, 8, <v2>, 0, 0, 0, 0, 0, {_F}"),
    (_CDNA3, f"<v1> = V_ADD_I16_e64 8, <v1>, 0, 0, 0, 0, {_X}"),
    (_CDNA3, f"<v1> = V_FMA_MIXHI_F16 8, <v1>, 0, 0, 0, 0, 0, <=>, 0, 0, {_F}"),
    (_CDNA3, f"<v1> = V_FMA_MIXLO_F16 0, <v1>, 0, 0, 0, 0, 0, <=>, 0, 0, {_F}"),
    (_CDNA3, f"<v1> = V_FMA_MIX_F32 8, <v1>, 0, 0, 0, 0, 0, 0, 0, {_F}"),
    (_CDNA3, f"<v1> = V_CVT_PK_FP8_F32_e64 0, <v1>, 0, 0, <=>, 0, {_F}"),
    (_CDNA3, f"<v1> = V_CVT_SR_FP8_F32_e64 0, <v1>, 0, 0, 4, <=>, 0, {_F}"),
    ("gfx950", f"<v1> = V_CVT_SCALEF32_PK_FP4_F32_e64 0, <v1>, 0, 0, 0, 0, <=>, 0, {_F}"),
    ("gfx950", f"<v1> = V_CVT_SCALEF32_SR_FP8_F16_e64 0, <v1>, 0, 0, 4, 0, <=>, 0, {_F}"),
    ("gfx950", f"<v1>, $vgpr250 = V_PERMLANE32_SWAP_B32_e32 <=>, $vgpr250, {_X}"),
    (_RDNA, f"<v1> = V_PERMLANE16_B32_e64 0, <v1>, 0, <s1>, 0, 0, <=>, 0, {_X}"),
    ("gfx12", f"<s1> = V_S_EXP_F32_e64 0, <s1>, 0, 0, {_F}"),
    ("", "<s1> = S_NOT_B32 <s1>, implicit-def $scc"),
    ("", "$vcc_lo = S_MOV_B32 <s1>"),
    ("", "$exec_lo = S_MOV_B32 <s1>"),
    ("", "<s1> = S_MOV_B32 $exec_lo"),
    ("", "$m0 = S_MOV_B32 0"),
    ("", "<s1> = S_MOVRELS_B32 $sgpr90, implicit $m0, implicit $sgpr90"),
    ("", "S_SENDMSG 1, implicit $exec, implicit $m0"),
    ("", "S_SETREG_B32 <s1>, 1, implicit-def $mode, implicit $mode"),
    ("", "<s1> = S_GETREG_B32 1, implicit $mode"),
    ("", "<s1> = S_GETREG_B32 2, implicit $mode"),
    (_GFX9, "S_SETREG_B32 <s1>, 3, implicit-def $mode, implicit $mode"),
    (_GFX9, "S_RFE_B64 <s2>"),
    (_RDNA, "S_DENORM_MODE 0, implicit-def $mode, implicit $mode"),
    ("", "<s1> = S_LOAD_DWORD_IMM <s2>, 0, 0"),
    ("", f"<v1> = GLOBAL_LOAD_DWORD_SADDR <s2>, <v1>, 0, 0, {_X}"),
    ("", f"GLOBAL_STORE_DWORDX4 <v2>, <v4>, 0, 0, {_X}"),
    ("", f"FLAT_STORE_DWORD <v2>, <v1>, 0, 0, {_X}, implicit $flat_scr"),
    ("", f"<v2> = GLOBAL_ATOMIC_CMPSWAP_X2_RTN <v2>, <v4>, 0, 1, {_X}"),
    (_OLD, f"BUFFER_STORE_DWORDX3_OFFSET <v3>, <s4>, 0, 2, 0, 0, {_X}"),
    (_OLD, f"BUFFER_STORE_DWORDX4_OFFSET <v4>, $sgpr92_sgpr93_sgpr94_sgpr95, <s1>, 0, 0, 0, {_X}"),
    (_GFX10, f"GLOBAL_ATOMIC_FMIN <v2>, <v1>, 0, 0, {_X}"),
    (_GFX10, f"BUFFER_GL0_INV {_X}"),
    ("gfx(9|10)", f"GLOBAL_LOAD_LDS_DWORD <v2>, 0, 0[|, 0], implicit $m0, {_X}"),
    ("", f"<v1> = DS_READ_B32_gfx9 <v1>, 0, 0, {_X}"),
    ("", f"DS_WRITE_ADDTID_B32 <v1>, 0, 0, implicit $m0, {_X}"),
    (_GFX125, f"DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 <v1>, 0, 0, implicit-def $asynccnt, implicit $asynccnt, {_X}"),
    (_GFX125, "$sgpr102 = S_MOV_B32 0"),
    (_GFX125, "<s1> = S_MOV_B32 $src_flat_scratch_base_lo"),
    *_mfmas(),
    *_wmmas(),
]


def forms(target, is_newer):
    mask, spelling = f"<s{target.wave_size // 32}>", r"\2" if is_newer else r"\1"
    texts = (text.replace("<m>", mask) for chips, text in _FORMS if re.match(chips, str(target)))
    return [re.sub(r"\[(.*?)\|(.*?)\]", spelling, text) for text in texts]


def placings(form, side):
    """Each operand in turn lies in the first registers of its bank. The others lie apart, also from the other side."""
    count = len(_OPERAND.findall(form))
    shared = [{index} for index in range(count)] or [set()]
    accumulates = [{0, 3}] * ("V_MFMA" in form and count > 3)
    return [_placed(form, indices, side) for indices in shared + accumulates]


def _placed(form, shared, side):
    operands = []

    def place(operand):
        step = 8 if operand[1] == "s" else 16
        first = 0 if len(operands) in shared else step * (1 + side * 6 + len(operands))
        operands.append(registers(operand[1], first, int(operand[2])))
        return operands[-1]

    text = _OPERAND.sub(place, form)
    return text.replace("<=>", operands[0]) if operands else text
