import pytest
from support.verdicts import module_text

from wavefit.checker.check import Checker
from wavefit.checker.lds_slots import StatedLaunch
from wavefit.mir.parser import parse_module

HEADER = "stack: []\nmachineFunctionInfo:\n  ldsSize: {}\n  hasSpilledVGPRs: {}\n"
BEFORE = """bb.0:
    liveins: $vgpr0
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = V_NOT_B32_e32 %0 @E
    S_BARRIER
    DS_WRITE_B32_gfx9 %0, %1, 0, 0 @E :: (store (s32), addrspace 3)
    S_ENDPGM 0"""
AFTER = """bb.0:
    liveins: $vgpr0
    %20:vgpr_32 = COPY $vgpr0 ; spill
    %21:vgpr_32 = V_AND_B32_e32 1023, %20 @E ; spill
    %0:vgpr_32 = COPY $vgpr0
    %22:vgpr_32 = V_MUL_U32_U24_e32 12, %21 @E ; spill
    %23:vgpr_32 = V_ADD_U32_e32 1280, %22 @E ; spill
    %10:vgpr_32 = V_NOT_B32_e32 %0 @E
    DS_WRITE_B32_gfx9 %23, %10, 8, 0 @E :: (store (s32), addrspace 3) ; spill
    S_BARRIER
    %11:vgpr_32 = DS_READ_B32_gfx9 %23, 8, 0 @E :: (load (s32), addrspace 3) ; spill
    DS_WRITE_B32_gfx9 %0, %11, 0, 0 @E :: (store (s32), addrspace 3)
    S_ENDPGM 0"""
LAUNCH = StatedLaunch(group_size=64, dynamic_lds=1024)


def mismatch(after=AFTER, launch=LAUNCH, lds=256 + 12 * 64, fields=""):
    claims = "# %10 holds %1:vgpr_32 + 0\n# %11 holds %1:vgpr_32 + 0\n"
    old, new = (
        parse_module(module_text(body).replace("body:", f"{header}body:")).functions[0]
        for body, header in (
            (BEFORE, HEADER.format(256, "false") + fields),
            (after, HEADER.format(lds, "true") + fields + claims),
        )
    )
    return Checker(old, "", launch).check(new)


def test_a_value_may_wait_in_its_threads_row():
    assert mismatch() is None


@pytest.mark.parametrize(
    "change",
    [
        {"launch": None},
        {"launch": StatedLaunch(65, 1024)},
        {"launch": StatedLaunch(64, 1028)},
        {"lds": 256 + 12 * 64 - 4},
        {"fields": "  argumentInfo:\n    workItemIDY: { reg: '$vgpr1' }\n"},
    ],
)
def test_the_rows_must_suit_the_launch(change):
    assert mismatch(**change)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1023", "31"),
        ("1280", "1276"),
        ("1280", "1282"),
        ("U24_e32 12", "U24_e32 8"),
        ("%20:vgpr_32 = COPY $vgpr0", "%20:vgpr_32 = COPY $vgpr1"),
        ("%23, 8, 0", "%23, 4, 0"),
        ("%23, 8, 0", "%22, 8, 0"),
        ("%23, 8, 0", "%0, 8, 0"),
        ("%23, %10, 8", "%23, %0, 8"),
        ("%23, %10, 8", "%23, %23, 8"),
        ("S_BARRIER", "S_BARRIER\n%23:vgpr_32 = V_NOT_B32_e32 %0 @E"),
        ("S_BARRIER", "S_BARRIER\nDS_WRITE_B64_gfx9 %23, %10, 4, 0 @E :: (store (s64), addrspace 3) ; spill"),
        ("%22:vgpr_32 = V_MUL", "$exec = S_MOV_B64 1\n%22:vgpr_32 = V_MUL"),
    ],
)
def test_a_wrong_address_is_refused(old, new):
    assert old in AFTER and mismatch(AFTER.replace(old, new))
