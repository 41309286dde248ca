from types import SimpleNamespace

import pytest
from support.round_trip import HSA, backend

from wavefit.mir.parser import parse_module
from wavefit.optimize.candidate import CandidateBuild
from wavefit.optimize.stages.merge import proposals_of
from wavefit.toolchain.backend import Setting

PRIVATE_ARRAY = """
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="64,64" {
  %array = alloca [24 x i32], addrspace(5)
  %written = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %read = getelementptr i32, ptr addrspace(5) %array, i32 %j
  store i32 7, ptr addrspace(5) %written
  %item = load i32, ptr addrspace(5) %read
  store i32 %item, ptr addrspace(1) %out
  ret void
}
"""


@pytest.mark.parametrize(("waves", "taken"), [("2", 1), ("7", 0)])
def test_llvms_schedule_is_taken_only_if_it_was_made_from_the_same_ir(waves, taken):
    """With room for few registers, LLVM leaves the array in memory."""
    compiler, trusted = backend(HSA + PRIVATE_ARRAY, "gfx942"), []
    contest = SimpleNamespace(backend=compiler, kernels=[SimpleNamespace(name="k")], trust=trusted.append)
    candidate = CandidateBuild("llvm", "", {}, setting=Setting(waves=(("k", waves),)))
    assert proposals_of(contest, parse_module(compiler.split(scheduled=True)), candidate) == trusted
    assert len(trusted) == taken
