"""What a fold may take for granted: the chip's offset field, and the flags of an addition."""

import pytest
from support.llc import unscheduled_mir
from support.round_trip import HSA
from support.verdicts import verdict

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.checker.check import check_modules
from wavefit.mir.parser import parse_module
from wavefit.passes.remat.folding import Folder
from wavefit.passes.remat.values import ValueFacts

TWO_BRANCHES = """
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %c, i32 %d) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %g = getelementptr i32, ptr addrspace(1) %p, i32 %t
  %x = load i32, ptr addrspace(1) %g
  %first = icmp ne i32 %c, 0
  br i1 %first, label %a, label %join
a:
  %ax = xor i32 %x, %t
  %sum = or disjoint i32 %ax, 16
  store volatile i32 %sum, ptr addrspace(1) %g
  br label %join
join:
  store volatile i32 1, ptr addrspace(1) %g
  %second = icmp ne i32 %d, 0
  br i1 %second, label %b, label %end
b:
  %bx = xor i32 %x, %t
  %bits = or i32 %bx, 16
  %address = inttoptr i32 %bits to ptr addrspace(3)
  %item = load i32, ptr addrspace(3) %address
  store volatile i32 %item, ptr addrspace(1) %g
  br label %end
end:
  ret void
}
"""


@pytest.mark.parametrize("merged", [True, False])
def test_a_flag_that_llvm_took_from_another_path_is_not_believed(merged):
    text = unscheduled_mir(HSA + TWO_BRANCHES, "gfx942")
    module = parse_module(text if merged else text.replace("%bits = or i32", "%bits = or disjoint i32"))
    values = ValueFacts(FunctionAnalysis(module.functions[0], module.ir))
    by_opcode = {each.opcode: each for each in values.layout.instructions}
    bits, read = by_opcode["V_OR_B32_e32"], by_opcode["DS_READ_B32_gfx9"]
    address, base = bits.operands[0].register, bits.operands[2].register
    assert "disjoint" in bits.flags and read.operands[1].register == address

    fold = Folder(values, "gfx942").fold(address, values.layout.instructions.index(read))
    folded = parse_module(str(module).replace(read.text, read.text.replace(f"{address}, 0", f"{base}, 16")))
    assert (fold is None, check_modules(module, folded) is not None) == (merged, merged)


@pytest.mark.parametrize(("version", "fits"), [("9.42", True), ("9.0a", True), ("10.30", False), ("12.50", False)])
def test_the_chip_may_be_named_by_the_triple_alone(version, fits):
    start = "%0:vgpr_32 = COPY $vgpr0\n%1:sreg_64 = COPY $sgpr0_sgpr1\n%2:vgpr_32 = nuw V_ADD_U32_e32 4000, %0 @E\n"
    load = "%3:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %1, {}, 0 @E :: (load (s32), addrspace 1)"
    ir = f'target triple = "amdgpu{version}-amd-amdhsa"'
    assert (verdict(start + load.format("%2, 0"), start + load.format("%0, 4000"), ir) is None) == fits
