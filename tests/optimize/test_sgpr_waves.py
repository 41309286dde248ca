"""Waves that SGPRs decide on gfx9, where LLVM 22 prints more than the chip holds."""

import json

from support.kernels import TRIPLE, from_opencl, outcome_of
from support.llc import llc
from support.tools import wavefit

from wavefit.kernel.launch import Kernel
from wavefit.options import Goal
from wavefit.target.chips import CHIPS, Target
from wavefit.target.setup import Setup

# LLVM starts all the scalar loads at once, and takes more SGPRs than 8 waves leave.
SCALAR_LOADS = """__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void k(global float *restrict out, constant float8 *restrict in) {
  float x = out[__builtin_amdgcn_workitem_id_x()];
#pragma unroll
  for (int i = 0; i < 24; ++i)
#pragma unroll
    for (int j = 0; j < 8; ++j) x = x * in[3 * i][j] + 1;
  out[__builtin_amdgcn_workitem_id_x()] = x;
}"""


def test_the_wave_that_llvm_only_claims_is_gained():
    (kernel,) = outcome_of(from_opencl(SCALAR_LOADS, "gfx942"), "gfx942", goal=Goal.OCCUPANCY).kernels
    assert kernel.llvm.waves < kernel.llvm.llvm_waves == 8
    assert kernel.chosen.waves == 8 and kernel.chosen.resources.sgprs <= 80


def test_diff_sees_the_wave_that_sgprs_cost(tmp_path):
    for name, last in (("old.s", 70), ("new.s", 85)):
        body = f'call void asm sideeffect "", "~{{s{last}}}"()\nret void'
        (tmp_path / name).write_text(llc(f"{TRIPLE}define amdgpu_kernel void @k() {{\n{body}\n}}", "gfx942"))
    done = wavefit("diff", tmp_path / "old.s", tmp_path / "new.s", "--group-size=256", "--fail-on=waves", "--json")
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert (done.returncode, kernel["old"]["waves"], kernel["new"]["waves"]) == (1, 8, 7)


def test_the_time_model_credits_only_the_waves_that_a_whole_chip_can_have():
    kernels = (Kernel("k", Setup(Target(CHIPS[chip], 64)), 256, 0, False, 10) for chip in ("gfx906", "gfx902"))
    assert [(each.resident_waves(10), each.residency(10).waves) for each in kernels] == [(10, 8), (10, 10)]
