import re

import pytest
from support.hazard_pairs import pairs
from support.llc import llc
from support.proving import audit, remedies

from wavefit.audit.proof import Audit
from wavefit.audit.reading import read_routines

OVERWRITES = [f"$vgpr{number} = V_MOV_B32_e32 0, implicit $exec" for number in (0, 64)]
CHIPS = ["gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]


def states(lines):
    return sum(int(line.split()[1]) + 1 if line.startswith("s_nop") else 1 for line in lines)


@pytest.mark.parametrize("chip", CHIPS)
def test_the_manuals_agree_with_llc_on_neighbours(chip):
    sequences = [(first.text, second.text) for first, second in pairs(chip)]
    sequences += [(first, second) for first in dict(sequences) for second in OVERWRITES]
    functions = "".join(
        f"---\nname: f{number}\nbody: |\n  bb.0:\n    {first}\n    {second}\n    S_ENDPGM 0\n...\n"
        for number, (first, second) in enumerate(sequences)
    )
    padded = llc(functions, chip, "-mtriple=amdgcn-amd-amdhsa", "-x=mir", "-start-before=post-RA-hazard-rec")
    bare = re.sub(r"\t(?:[sv]_nop|s_waitcnt_depctr).*\n", "", padded)
    noticed = 0
    for own, without in zip(read_routines(padded, chip), read_routines(bare, chip), strict=True):
        texts = [each.text for each in own.code]
        reference = Audit(own)
        assert reference.alone() == [], texts
        added = [line for fault in Audit(without).against(reference) for line in fault.remedy]
        assert states(added) == states(each for each in texts if re.match(r"[sv]_nop|s_waitcnt_depctr", each)), texts
        noticed += bool(added)
    assert noticed


MFMA = "v_mfma_f32_32x32x1_2b_f32 a[0:31], v0, v1, 0"
LONG_MFMA = "v_mfma_f32_32x32x4_2b_f16 a[0:31], v[0:1], v[2:3], 0"
READER, FILLER = "v_accvgpr_read_b32 v9, a0", "s_mov_b32 s9, 0 | "
SGPR_READ = "v_mov_b32 v0, s4"

CASES = {
    "19 instructions after 16 passes": ("gfx950", f"{LONG_MFMA} | {FILLER * 19}{READER}", ["s_nop 0"]),
    "are enough on gfx942": ("gfx942", f"{LONG_MFMA} | {FILLER * 19}{READER}", []),
    "the shorter of two paths": (
        "gfx942",
        f"{MFMA} | s_cbranch_scc0 a | s_nop 7 | a: s_nop 15 | {READER}",
        ["s_nop 0"],
    ),
    "around the back edge": (
        "gfx900",
        "a: v_mov_b32_dpp v1, v0 row_shr:1 | v_not_b32 v0, v2 | s_cbranch_scc0 a",
        ["s_nop 0"],
    ),
    "the data of a wide store": ("gfx942", "global_store_dwordx4 v[4:5], v[0:3], off | v_mov_b32 v3, 0", ["s_nop 1"]),
    "M0 for a copy into LDS": ("gfx950", "s_mov_b32 m0, s0 | global_load_lds_dword v[0:1], off", ["s_nop 0"]),
    "a hardware register": (
        "gfx906",
        "s_setreg_b32 hwreg(HW_REG_MODE), s0 | s_getreg_b32 s1, hwreg(HW_REG_MODE)",
        ["s_nop 1"],
    ),
    "a clause with XNACK": ("gfx90a:xnack+", "s_load_dword s4, s[0:1], 0 | s_load_dword s0, s[2:3], 0", ["s_nop 0"]),
    "and without": ("gfx90a:xnack-", "s_load_dword s4, s[0:1], 0 | s_load_dword s0, s[2:3], 0", []),
    "an SGPR that a load has yet to read": (
        "gfx1010",
        "global_load_dword v1, v0, s[0:1] | s_mov_b32 s0, 0",
        ["s_waitcnt_depctr 0xffe3"],
    ),
    "is safe on gfx10.3": ("gfx1031", "global_load_dword v1, v0, s[0:1] | s_mov_b32 s0, 0", []),
    "one that a scalar load has": (
        "gfx1012",
        "s_load_dword s4, s[0:1], 0 | v_readfirstlane_b32 s0, v0",
        ["s_mov_b32 null, 0"],
    ),
    "LDS and memory across a branch": (
        "gfx1010",
        "ds_write_b32 v0, v1 | s_branch a | a: global_load_dword v2, v[4:5], off",
        ["s_waitcnt_vscnt null, 0x0"],
    ),
    "a permute after a comparison": (
        "gfx1100",
        "v_cmpx_eq_u32 v0, v1 | v_permlane16_b32 v2, v3, s0, s1",
        ["v_mov_b32_e32 v3, v3"],
    ),
    "a transcendental result": ("gfx1101", "v_exp_f32 v0, v1 | v_not_b32 v2, v0", ["s_waitcnt_depctr 0xfff"]),
    "is safe on gfx11.5": ("gfx1150", "v_exp_f32 v0, v1 | v_not_b32 v2, v0", []),
    "a mask in wave64": (
        "gfx1100",
        "v_cndmask_b32 v0, v1, v2, vcc | s_mov_b64 vcc, 0 | s_not_b64 s[0:1], vcc",
        ["s_waitcnt_depctr 0xfffe"],
    ),
    "results across EXEC in wave64": (
        "gfx1100",
        "v_mov_b32 v0, 0 | s_mov_b64 exec, -1 | v_mov_b32 v1, 0 | v_add_f32 v2, v0, v1",
        ["s_waitcnt_depctr 0xfff"],
    ),
    "a cached SGPR": ("gfx1200", f"{SGPR_READ} | s_mov_b32 s4, 0 | {SGPR_READ}", ["s_wait_alu 0xfffe"]),
    "one that was never cached": ("gfx1200", f"s_mov_b32 s4, 0 | {SGPR_READ}", []),
    "freeing VGPRs": (
        "gfx11-generic",
        "global_store_b32 v[0:1], v2, off | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
        ["s_nop 0"],
    ),
}


@pytest.mark.parametrize(("chip", "code", "expected"), CASES.values(), ids=CASES)
def test_distances(chip, code, expected):
    assert remedies(chip, code) == expected


def test_what_the_manuals_leave_open_counts_only_against_a_reference():
    padded = "v_cmp_eq_u32 vcc, v0, v1 | s_nop 1 | v_cndmask_b32 v2, v0, v1, vcc"
    bare = padded.replace("s_nop 1 |", "")
    assert audit("gfx942", bare).alone() == []
    assert remedies("gfx942", bare, against=padded) == ["s_nop 1"]


@pytest.mark.parametrize(
    ("first", "wait", "second"),
    [
        ("v_mov_b32 v0, 0 | v_mov_b32 v5, 0", "s_wait_alu 0x1fff", "ds_load_b32 v1, v0"),
        ("ds_store_b32 v0, v1", "s_wait_alu 0xffe3", "v_mov_b32 v1, 0"),
    ],
)
def test_expert_mode_leaves_the_waits_between_arithmetic_and_memory_to_the_code(first, wait, second):
    mode = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2"
    assert remedies("gfx1201", f"{mode} | {first} | {second}", against=f"{mode} | {first} | {wait} | {second}") == [
        wait
    ]
    assert remedies("gfx1201", f"{first} | {second}", against=f"{first} | {wait} | {second}") == []
