"""What a MIR round trip loses. Where llc alone gets an input wrong, the test shows that too."""

import re

import pytest
from support.llc import llc, scheduled_mir, unscheduled_mir
from support.round_trip import HSA, RESUME, backend, instructions, round_trip, toolchain, unrepaired_round_trip

from wavefit.assembly.interface import interface_difference
from wavefit.assembly.reader import read_assembly
from wavefit.errors import UnsupportedError
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.repairs.lds_dma import with_separate_dma
from wavefit.toolchain.repairs.mir import repaired
from wavefit.toolchain.repairs.mir_text import MirText
from wavefit.toolchain.source import load_mir

WHOLE_WAVE = """define amdgpu_kernel void @sum(ptr addrspace(1) %io) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 7)
  %twice = mul i32 %all, %all
  %out = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %twice)
  store i32 %out, ptr addrspace(1) %io
  ret void
}"""
SCOPES = """define amdgpu_kernel void @publish(ptr addrspace(1) %flag) {
  store volatile i32 1, ptr addrspace(1) %flag
  call void @relay(ptr addrspace(1) %flag)
  fence syncscope("workgroup") release
  ret void
}
define internal void @relay(ptr addrspace(1) %flag) noinline {
  br label %early
late:
  fence syncscope("agent") release
  store volatile i32 2, ptr addrspace(1) %flag
  ret void
early:
  fence syncscope("wavefront") release
  store volatile i32 3, ptr addrspace(1) %flag
  br label %late
}"""
TWO_KERNELS = """@tile = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @fill(i32 %at) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %at
  store i32 %group, ptr addrspace(3) %cell
  ret void
}
define amdgpu_kernel void @"no tile"(ptr addrspace(1) %out) "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" {
  store i32 5, ptr addrspace(1) %out
  ret void
}"""
DOUBLE_BUFFER = """define amdgpu_kernel void @dma(ptr addrspace(1) %io, ptr addrspace(3) %next, ptr addrspace(3) %now) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %io, ptr addrspace(3) %next, i32 4, i32 0, i32 0),
    !alias.scope !10, !noalias !11
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %old = load i32, ptr addrspace(3) %now, !alias.scope !11, !noalias !10
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %new = load i32, ptr addrspace(3) %next, !alias.scope !10, !noalias !11
  %sum = add i32 %old, %new
  store i32 %sum, ptr addrspace(1) %io
  ret void
}
!1 = distinct !{!1, !"buffers"}
!2 = distinct !{!2, !1, !"next"}
!3 = distinct !{!3, !1, !"now"}
!10 = !{!2}
!11 = !{!3}"""
CALLER_FIRST = """define amdgpu_kernel void @outer(ptr addrspace(1) %io) {
  %kept = load volatile <16 x i32>, ptr addrspace(1) %io
  call void @inner()
  store volatile <16 x i32> %kept, ptr addrspace(1) %io
  ret void
}
define internal void @inner() noinline norecurse {
  call void asm sideeffect "; work", "~{v0}"()
  ret void
}"""
LDS_BARRIER = """define amdgpu_kernel void @exchange(ptr addrspace(1) %io, ptr addrspace(3) %slot) {
  store volatile i32 1, ptr addrspace(3) %slot
  store i32 1, ptr addrspace(1) %io
  fence syncscope("workgroup") release, !mmra !0
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !0
  store volatile i32 2, ptr addrspace(3) %slot
  ret void
}
!0 = !{!"amdgpu-synchronize-as", !"local"}"""
BRANCH_ON_VCC = """define amdgpu_kernel void @pick(ptr addrspace(1) %out, float %x) {
  %large = fcmp ogt float %x, 2.0
  br i1 %large, label %write, label %done
write:
  store float %x, ptr addrspace(1) %out
  br label %done
done:
  ret void
}"""
FAR_STACK_OBJECTS = """define amdgpu_kernel void @frame(ptr addrspace(1) %out) {
  %filler = alloca [2051 x i32], align 4, addrspace(5)
  %word = alloca i32, align 4, addrspace(5)
  %line = alloca [4 x i32], align 64, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %filler
  store volatile i32 2, ptr addrspace(5) %word
  store volatile i32 3, ptr addrspace(5) %line
  store volatile ptr addrspace(5) %line, ptr addrspace(1) %out
  ret void
}"""
NAMED_BARRIER = """@gate = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
define amdgpu_kernel void @meet() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @gate)
  ret void
}"""


def test_whole_wave_code_still_switches_exec():
    direct, resumed = round_trip(HSA + WHOLE_WAVE, "gfx90a")
    assert instructions(resumed, "exec") == instructions(direct, "exec") != []


def test_fences_keep_their_scopes():
    direct, resumed = round_trip(HSA + SCOPES, "gfx942")
    assert instructions(resumed, "wbl2|store") == instructions(direct, "wbl2|store")
    assert instructions(unrepaired_round_trip(HSA + SCOPES, "gfx942"), "wbl2|store") != instructions(
        direct, "wbl2|store"
    )


def test_a_fence_of_unclear_scope_is_refused():
    raw = scheduled_mir(HSA + SCOPES, "gfx942")
    with pytest.raises(UnsupportedError, match="which scope"):
        repaired(re.sub(r"ATOMIC_FENCE 5, \d", "ATOMIC_FENCE 5, 2", raw))


@pytest.mark.parametrize(
    ("ir", "chip", "lost"),
    [
        (TWO_KERNELS, "gfx1102", "user_sgpr_count"),
        (TWO_KERNELS, "gfx906", "hidden_dynamic_lds_size|offset"),
        (NAMED_BARRIER, "gfx1250", "named_barrier_count"),
    ],
    ids=["user SGPRs", "dynamic LDS", "named barriers"],
)
def test_the_interface_is_restored(ir, chip, lost):
    direct, resumed = round_trip(HSA + ir, chip)
    assert resumed == direct
    assert re.search(lost, interface_difference(direct, unrepaired_round_trip(HSA + ir, chip)))


def test_only_the_read_of_the_copied_buffer_waits_for_lds_dma():
    direct, resumed = round_trip(HSA + DOUBLE_BUFFER, "gfx950")
    events = [line.split()[0] for line in instructions(resumed, "vmcnt|ds_read")]
    assert events == ["ds_read_b32", "s_waitcnt", "ds_read_b32"]
    assert instructions(resumed) == instructions(direct)
    assert instructions(unrepaired_round_trip(HSA + DOUBLE_BUFFER, "gfx950"), "vmcnt|ds_read")[0].startswith("s_wait")


def test_an_access_without_scopes_still_aliases_the_dma():
    ir = HSA + DOUBLE_BUFFER.replace("%next, !alias.scope !10, !noalias !11", "%next")
    mir = str(with_separate_dma(MirText.of(scheduled_mir(ir, "gfx950"))))
    assert ["poison` + " in line for line in mir.splitlines() if "DS_READ" in line] == [False, True]


def vgprs(assembly):
    return read_assembly(assembly).kernels[0].resources.vgprs


def test_callers_use_the_registers_that_the_callee_keeps():
    direct, resumed = round_trip(HSA + CALLER_FIRST, "gfx908")
    assert vgprs(resumed) == vgprs(direct) < vgprs(unrepaired_round_trip(HSA + CALLER_FIRST, "gfx908"))
    assert re.search(r"; Occupancy: \d+\n", resumed)


def test_callers_avoid_the_registers_of_a_changed_callee():
    compiler = backend(HSA + CALLER_FIRST, "gfx908")
    mir = compiler.split(scheduled=True)

    def kept_across_the_call(assembly):
        loads = " ".join(instructions(assembly, "global_load"))
        return {
            number for low, high in re.findall(r"v\[(\d+):(\d+)", loads) for number in range(int(low), int(high) + 1)
        }

    assert 9 in kept_across_the_call(compiler.resume(mir))
    assert 9 not in kept_across_the_call(compiler.resume(mir.replace("early-clobber $vgpr0", "early-clobber $vgpr9")))


def test_a_local_callee_saves_what_its_callers_in_mir_rely_on():
    ir = HSA + CALLER_FIRST.replace("~{v0}", "~{v40}").replace("16 x", "4 x")
    alone = unrepaired_round_trip(ir, "gfx906")
    assert instructions(alone, r"global_load.* v\[40:")
    assert "Folded Spill" not in alone
    assert "Folded Spill" in llc(backend(ir, "gfx906").split(scheduled=True), "gfx906", *RESUME)
    # Where the caller is told about v40, the callee can do without the save.
    resumed = round_trip(ir, "gfx906")[1]
    assert "Folded Spill" not in resumed
    assert not instructions(resumed, r"global_load.* v\[40:")


def test_a_callee_that_the_linker_may_replace_keeps_the_conventional_mask():
    direct, resumed = round_trip(HSA + CALLER_FIRST.replace("internal", "weak"), "gfx908")
    assert vgprs(resumed) == vgprs(direct) > 40


@pytest.mark.parametrize("chip", ["gfx942", "gfx1030", "gfx1201"])
def test_an_lds_fence_stays_as_cheap_as_it_was(chip):
    direct, resumed = round_trip(HSA + LDS_BARRIER, chip)
    assert instructions(resumed, "wait|inv|barrier") == instructions(direct, "wait|inv|barrier")


@pytest.mark.parametrize(("ir", "unparseable"), [(LDS_BARRIER, ", mmra !"), (BRANCH_ON_VCC, "implicit $vcc_lo")])
def test_plain_llc_parses_what_split_writes(ir, unparseable):
    assert unparseable in scheduled_mir(HSA + ir, "gfx1030").partition("\nbody:")[2].replace("killed ", "")
    assert "s_endpgm" in llc(backend(HSA + ir, "gfx1030").split(scheduled=True), "gfx1030", *RESUME)


def test_stack_objects_keep_their_distances():
    direct, resumed = round_trip(HSA + FAR_STACK_OBJECTS, "gfx900")
    assert instructions(resumed) == instructions(direct)
    # Alone, llc moves %word but still stores to %line 52 bytes past it, and so misses %line at 0x2040.
    wrong = " ".join(instructions(unrepaired_round_trip(HSA + FAR_STACK_OBJECTS, "gfx900")))
    assert all(part in wrong for part in ("0x2010", "offset:52", "0x2040"))


def test_a_stack_block_in_another_order_is_refused():
    with pytest.raises(UnsupportedError, match="stack objects"):
        repaired(scheduled_mir(HSA + FAR_STACK_OBJECTS, "gfx900").replace("local-offset: 0", "local-offset: 9000"))


def test_a_function_without_a_name_is_refused():
    with pytest.raises(UnsupportedError, match="no name"):
        backend(HSA + CALLER_FIRST.replace("@inner", "@0"), "gfx908").split(scheduled=False)


@pytest.mark.parametrize(
    "ir", [SCOPES, LDS_BARRIER, FAR_STACK_OBJECTS, CALLER_FIRST], ids=["scopes", "mmra", "stack", "call"]
)
def test_raw_and_repaired_mir_mean_the_same(ir):
    raw = unscheduled_mir(HSA + ir, "gfx1030")
    compiler = LlcBackend(toolchain(), load_mir(raw.encode(), "raw.mir", toolchain(), None))
    once = compiler.split(scheduled=False)
    assert once != raw
    assert repaired(once) == once
    assert compiler.resume(raw) == llc(once, "gfx1030", *RESUME)
