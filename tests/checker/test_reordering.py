import pytest
from support.corpus import corpus
from support.llc import scheduled_mir, unscheduled_mir
from support.verdicts import module_text, swap_verdict, verdict

from wavefit.checker.check import Checker, check_modules
from wavefit.mir.parser import parse_module

INPUTS = "%0:vgpr_32 = COPY $vgpr0\n%1:sreg_32 = COPY $sgpr0\n%9:sreg_64 = COPY $sgpr2_sgpr3"
ADD = "%2:vgpr_32 = V_ADD_U32_e32 1, %0 @E"
FLOAT = "%2:vgpr_32 = nofpexcept V_ADD_F32_e32 %0, %0, implicit $mode @E"
LOAD = "%2:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0 @E :: (load (s32), addrspace 3)"
STORE = "DS_WRITE_B32_gfx9 %0, %0, 0, 0 @E :: (store (s32), addrspace 3)"
CONSTANT = "%2:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %9, %0, 0, 0 @E :: (dereferenceable invariant load (s32), addrspace 1)"
NARROW = "$exec = S_MOV_B64 %9"
USE = "S_ENDPGM 0, implicit %2"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ADD, "%3:vgpr_32 = V_XOR_B32_e32 1, %0 @E"),
        (ADD, "S_BARRIER"),
        (FLOAT, "S_BARRIER"),
        (CONSTANT, "S_BARRIER"),
        (LOAD, LOAD.replace("%2", "%3")),
        (ADD, "SCHED_BARRIER 2"),
        (LOAD, "SCHED_BARRIER 256"),
        (LOAD, "SCHED_BARRIER 128"),
        (LOAD, "SCHED_GROUP_BARRIER 256, 1, 0"),
        (ADD, "DBG_VALUE %2, $noreg"),
        ("%2:sreg_32 = S_ADD_I32 %1, 1 @S", "%3:sreg_32 = S_ADD_I32 %1, 2 @S"),
    ],
)
def test_independent_instructions_may_swap(first, second):
    assert swap_verdict(first, second, INPUTS, USE) is None


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (ADD, "%3:vgpr_32 = V_XOR_B32_e32 1, %2 @E", "its input %2 is not the same"),
        (ADD, "%0 = V_MOV_B32_e32 1 @E", "its input %0 is not the same"),
        (ADD, "%2 = V_MOV_B32_e32 1 @E", "its input %2 is not the same"),
        (STORE, LOAD, "same memory"),
        (LOAD, STORE, "same memory"),
        (LOAD, "S_BARRIER", "side effect"),
        (LOAD, 'INLINEASM &"", 1 /* sideeffect attdialect */', "side effect"),
        (LOAD.partition(" ::")[0], STORE.replace("0, 0 @E", "64, 0 @E"), "side effect"),
        (LOAD.replace("(load", "(volatile load"), LOAD.replace("%2", "%3"), "side effect"),
        (FLOAT.replace("nofpexcept ", ""), "S_BARRIER", "side effect"),
        (CONSTANT, "S_WAITCNT 0", "counts the loads"),
        (ADD, NARROW, "EXEC"),
        ("%2:vgpr_32 = COPY %0", NARROW, "EXEC"),
        (LOAD, NARROW, "EXEC"),
        (FLOAT, "S_DENORM_MODE 0, implicit-def $mode, implicit $mode", "$mode"),
        (ADD, "S_SETPRIO 1", "boundary"),
        (ADD, "S_FROM_THE_FUTURE", "does not know S_FROM_THE_FUTURE"),
        (ADD, "SCHED_BARRIER 0", "boundary"),
        (ADD, "SCHED_BARRIER 4", "mask forbids"),
        (LOAD, "SCHED_BARRIER 512", "mask forbids"),
        ("$m0 = COPY %1", "%2:vgpr_32 = V_WRITELANE_B32 1, $m0, undef %2", "$m0"),
    ],
)
def test_dependent_instructions_may_not_swap(first, second, reason):
    assert reason in swap_verdict(first, second, INPUTS, f"$exec = S_MOV_B64 -1\n{USE}")


def test_overwritten_values_keep_their_order_for_inactive_threads():
    suffix = f"{NARROW}\n%2 = V_MOV_B32_e32 2 @E\n$exec = S_MOV_B64 -1\n{USE}"
    assert "writes the same register" in swap_verdict(ADD, "%2 = V_MOV_B32_e32 1 @E", INPUTS, suffix)


def test_a_dead_write_may_not_land_where_scc_is_live():
    compare, select = "S_CMP_EQ_U32 %1, 0, implicit-def $scc", "%2:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc"
    assert "$scc" in swap_verdict("%3:sreg_32 = S_ADD_I32 %1, 1 @S", compare, INPUTS, select)


LOW, HIGH = (f"%2.{half}:vreg_64 = V_MOV_B32_e32 {value} @E" for half, value in (("sub0", 1), ("sub1", 2)))


@pytest.mark.parametrize("ending", [USE, f"bb.1:\n{USE}"])
def test_undef_must_move_to_the_first_part_of_a_tuple(ending):
    before = f"undef {LOW}\n{HIGH}\n{ending}"
    assert verdict(before, f"undef {HIGH}\n{LOW}\n{ending}") is None
    assert "`undef`" in verdict(before, f"{HIGH}\nundef {LOW}\n{ending}")
    assert "`undef`" in verdict(before, f"undef {HIGH}\nundef {LOW}\n{ending}")


def test_halves_of_a_register_are_followed_apart():
    prefix = "%2:vgpr_32 = COPY $vgpr0"
    read = "%3:vgpr_16 = COPY %2.lo16"
    assert swap_verdict(read, "%2.hi16:vgpr_32 = V_MOV_B16_t16_e64 0, 1, 0 @E", prefix, USE) is None
    assert swap_verdict(read, "%2.lo16:vgpr_32 = V_MOV_B16_t16_e64 0, 1, 0 @E", prefix, USE)


def test_flags_that_lie_are_found():
    before = f"{INPUTS}\n{ADD}\n{STORE}\n{USE}"
    for old, new in [(ADD, f"dead {ADD}"), ("1, %0", "1, killed %0"), ("1, %0", "1, undef %0")]:
        assert "flag discards" in verdict(before, before.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STORE, ""),
        (STORE, f"{STORE}\n{STORE}"),
        ("1, %0", "2, %0"),
        ("= V_ADD", "= nuw V_ADD"),
        ("%2:vgpr_32 =", "early-clobber %2:vgpr_32 ="),
        ("%2:vgpr_32", "%2:av_32"),
        ("1, %0", "1, %0:av_32"),
        (INPUTS, f"%0:sreg_32 = IMPLICIT_DEF\n{INPUTS}"),
        ("(store", "(nontemporal store"),
        ("bb.1:", "bb.1:\nliveins: $vgpr3"),
        ("bb.1:", "S_BRANCH %bb.1\nbb.1:"),
        ("bb.1:", "bb.2:"),
        ("ATOMIC_FENCE 5, 2", "ATOMIC_FENCE 5, 2, mmra !1"),
    ],
)
def test_other_changes_are_found(old, new):
    before = f"{INPUTS}\n{ADD}\n{STORE}\nATOMIC_FENCE 5, 2\nbb.1:\n{USE}"
    assert verdict(before, before.replace(old, new))


def test_repairs_of_the_round_trip_are_accepted():
    before = """
        ATOMIC_FENCE 5, 2, mmra !1
        $vcc_lo = S_AND_B32 $exec_lo, 1 @S
        S_CBRANCH_VCCNZ %bb.1, implicit killed $vcc_lo
        bb.1:
        S_ENDPGM 0"""
    assert verdict(before, before.replace(", mmra !1", "").replace("killed $vcc_lo", "killed $vcc")) is None


IR = """define amdgpu_kernel void @f() #0 {
  ret void
}
define void @g() #0 {
  ret void
}
attributes #0 = { nounwind "target-cpu"="gfx942" }"""
TUNED = IR.replace("@f() #0", "@f() #1") + '\nattributes #1 = { nounwind "amdgpu-num-vgpr"="64" "target-cpu"="gfx942" }'


@pytest.mark.parametrize(
    ("ir", "same"),
    [
        (TUNED, True),
        ("\n".join(IR.splitlines()[3:6] + IR.splitlines()[:3] + IR.splitlines()[6:]), True),
        (TUNED.replace("amdgpu-num-vgpr", "amdgpu-lds-size"), False),
        (IR.replace("gfx942", "gfx950"), False),
        (IR.replace("ret void", "unreachable", 1), False),
    ],
)
def test_only_tuning_attributes_and_the_order_of_functions_may_change(ir, same):
    before, after = (parse_module(module_text("S_ENDPGM 0", text)) for text in (IR, ir))
    assert (check_modules(before, after) is None) == same


def test_only_the_occupancy_may_change_in_the_header():
    text = module_text("S_ENDPGM 0").replace("body:", "machineFunctionInfo:\n  occupancy: 8\n  ldsSize: 0\nbody:")
    function = parse_module(text).functions[0]
    checker = Checker(function, "")
    assert checker.check(function.with_field("occupancy", "4")) is None
    assert "ldsSize" in checker.check(function.with_field("ldsSize", "4")).reason


def test_a_huge_block_may_be_reversed():
    pairs = [
        f"%{index}:vgpr_32 = V_MOV_B32_e32 {index} @E\n" + STORE.replace("%0, 0, 0", f"%{index}, {4 * index}, 0")
        for index in range(1, 10_001)
    ]
    before, after = ("\n".join(["%0:vgpr_32 = COPY $vgpr0", *order]) for order in (pairs, pairs[::-1]))
    assert verdict(before, after) is None


@pytest.mark.parametrize("kernel", corpus())
def test_llvms_own_schedules_verify(kernel):
    before, after = (parse_module(stop(kernel.ir(), kernel.chip)) for stop in (unscheduled_mir, scheduled_mir))
    assert check_modules(before, after) is None


@pytest.mark.parametrize(("wait", "allowed"), [("S_WAITCNT 0", True), ("S_WAITCNT 3953", False)])
def test_a_counted_wait_finds_a_copy_into_lds_by_its_place(wait, allowed):
    """After a swap, `vmcnt(1)` no longer waits for the one that stood first."""
    copy = "GLOBAL_LOAD_LDS_DWORD_SADDR %9, %0, 0, 0 @E :: (load (s32), addrspace 1), (store (s32), addrspace 3)"
    load = CONSTANT.replace("dereferenceable invariant ", "")
    assert (swap_verdict(copy, load, INPUTS, wait) is None) == allowed
    assert (swap_verdict(load, copy, INPUTS, wait) is None) == allowed
