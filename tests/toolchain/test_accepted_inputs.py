"""Kinds of input that LLVM compiles, and whose round trip takes some care."""

import subprocess
from pathlib import Path

import pytest
from support.kernels import from_opencl, outcome_of
from support.round_trip import HSA, instructions, round_trip, toolchain

from wavefit.assembly.interface import interface_difference
from wavefit.options import Listing
from wavefit.toolchain.source import load_ir

CASES = Path(__file__).parents[1] / "cases"
QUOTED_NAMES = """define amdgpu_kernel void @k(i32 %n) {
"a (b)":
  %"on the, stack" = alloca [8 x i32], addrspace(5)
  br label %"a (b): \\22loop\\22"
"a (b): \\22loop\\22":
  %i = phi i32 [0, %"a (b)"], [%next, %"a (b): \\22loop\\22"]
  store volatile i32 %i, ptr addrspace(5) %"on the, stack"
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %"a (b): \\22loop\\22", label %a
a:
  ret void
}"""


def test_one_string_of_inline_assembly_in_several_functions():
    flags = ["-x", "hip", "-O3", "--offload-arch=gfx942", "-nogpulib", "-nogpuinc", "--offload-device-only"]
    command = ["clang-22", *flags, "--no-gpu-bundle-output", "-emit-llvm", "-c", CASES / "shared_asm.hip", "-o", "-"]
    bitcode = subprocess.run(command, check=True, capture_output=True).stdout
    ir = load_ir(bitcode, "k.bc", toolchain()).text
    assert "uselistorder" in ir and interface_difference(*round_trip(ir, "gfx942")) is None


def test_a_pointer_argument_into_lds():
    direct, resumed = round_trip(from_opencl((CASES / "local_argument.cl").read_text(), "gfx942"), "gfx942")
    assert resumed.count("hidden_dynamic_lds_size") == 1 and interface_difference(direct, resumed) is None


def test_blocks_and_stack_objects_whose_names_need_quotes():
    direct, resumed = round_trip(HSA + QUOTED_NAMES, "gfx942")
    assert instructions(resumed) == instructions(direct)


@pytest.mark.parametrize(("case", "chip"), [("blocknames", "gfx942"), ("wwm_call", "gfx942"), ("coexec", "gfx1250")])
def test_no_schedule_is_dropped(case, chip):
    outcome = outcome_of((CASES / f"{case}.ll").read_text(), chip, listing=Listing(strategy="max-occupancy"))
    assert not outcome.dropped and any(candidate.is_ours("k") for candidate in outcome.candidates)
