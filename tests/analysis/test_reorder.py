import random
import subprocess

import pytest
from support.corpus import corpus
from support.llc import llc, unscheduled_mir
from support.schedules import analyse, random_orders
from support.tuple_programs import random_program

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.reorder import reorder, repair_flags
from wavefit.mir.parser import parse_module
from wavefit.toolchain.repairs.mir import repaired

RESUME = ("-x=mir", "-start-before=machine-scheduler", "-enable-misched=false", "-verify-machineinstrs")


def texts(function):
    return [instruction.text for instruction in function.instructions()][:-1]


def reordered(body, order):
    analysis = analyse(body)
    return texts(reorder(analysis, {analysis.regions[0]: order}))


def test_undef_moves_to_the_def_that_starts_the_tuple():
    body = "undef %0.sub0:vreg_64 = IMPLICIT_DEF\n%0.sub1:vreg_64 = IMPLICIT_DEF\nKILL %0"
    assert reordered(body, [1, 0, 2]) == [
        "undef %0.sub1:vreg_64 = IMPLICIT_DEF",
        "%0.sub0:vreg_64 = IMPLICIT_DEF",
        "KILL %0",
    ]


def test_a_dead_part_does_not_discard_a_live_one():
    body = "dead undef %0.sub0:vreg_64 = IMPLICIT_DEF\nundef %0.sub1:vreg_64 = IMPLICIT_DEF\nKILL %0.sub1"
    assert reordered(body, [1, 0, 2])[:2] == ["undef %0.sub1:vreg_64 = IMPLICIT_DEF", "%0.sub0:vreg_64 = IMPLICIT_DEF"]


def test_killed_goes_only_where_a_reader_follows():
    body = """
        %0:sreg_32 = S_CSELECT_B32 0, 1, implicit $scc
        %1:sreg_32 = S_CSELECT_B32 0, 2, implicit killed $scc
        %2:sreg_32 = S_MOV_B32 0
    """
    assert "killed" not in "".join(reordered(body, [1, 0, 2]))
    assert reordered(body, [2, 0, 1])[2].endswith("implicit killed $scc")


def test_debug_instructions_follow_their_predecessor():
    lines = ["DBG_LABEL !1", "%0:vgpr_32 = IMPLICIT_DEF", "DBG_VALUE %0, $noreg", "%1:vgpr_32 = IMPLICIT_DEF"]
    assert reordered("\n".join(lines), [1, 0]) == [lines[0], lines[3], lines[1], lines[2]]


def test_an_order_must_be_a_permutation():
    with pytest.raises(ValueError, match="permutation"):
        reordered("%0:vgpr_32 = IMPLICIT_DEF\n%1:vgpr_32 = IMPLICIT_DEF", [1, 1])


def test_repair_of_a_whole_function():
    function = analyse("dead %0.sub0:vreg_64 = IMPLICIT_DEF\nKILL killed %0.sub0, %0.sub1\nKILL %0").function
    assert texts(repair_flags(function)) == [
        "undef %0.sub0:vreg_64 = IMPLICIT_DEF",
        "KILL %0.sub0, undef %0.sub1",
        "KILL %0",
    ]


def values_read(function, path):
    """Runs the blocks on the path, and notes who wrote each lane that an instruction reads. None is undefined."""
    registers, seen = {}, {}
    for visit, block in enumerate(path):
        for instruction in function.blocks[block].instructions:
            if instruction.opcode != "S_MOV_B32":
                continue
            result, serial, *others = instruction.operands
            reads = [(use, lane) for use in others if not use.is_def for lane in lanes_of(use)]
            seen[visit, serial.text] = [
                None if use.is_undef else registers.get((use.register, lane)) for use, lane in reads
            ]
            if result.is_undef:
                registers = {key: value for key, value in registers.items() if key[0] != result.register}
            for definition in [result, *(operand for operand in others if operand.is_def)]:
                registers |= {(definition.register, lane): (visit, serial.text) for lane in lanes_of(definition)}
    return seen


def lanes_of(operand):
    return operand.subregister.split("_") if operand.subregister else ["sub0", "sub1", "sub2", "sub3"]


@pytest.mark.parametrize("seed", range(200))
def test_every_order_reads_the_same_values(seed):
    rng = random.Random(seed)
    analysis = analyse(random_program(rng))
    changed = reorder(analysis, random_orders(analysis, rng))
    assert texts(changed) != texts(analysis.function)
    assert values_read(changed, [0, 1, 1, 2]) == values_read(analysis.function, [0, 1, 1, 2])


def assert_random_order_compiles(ir, chip):
    module = parse_module(repaired(unscheduled_mir(ir, chip)))
    for function in module.functions:
        analysis = FunctionAnalysis(function, module.ir)
        unchanged = {region: range(len(analysis.instructions(region))) for region in analysis.regions}
        assert reorder(analysis, unchanged) is function
        changed = reorder(analysis, random_orders(analysis, random.Random(0)))
        assert str(changed) != str(function)
        module = module.with_function(changed)
    return llc(str(module), chip, *RESUME)


@pytest.mark.parametrize("kernel", corpus())
def test_random_orders_of_the_corpus_pass_the_verifier(kernel):
    assert "s_endpgm" in assert_random_order_compiles(kernel.ir(), kernel.chip)


def test_variables_survive_a_random_order(tmp_path):
    source = tmp_path / "blend.cl"
    source.write_text("""
        kernel void blend(global float4 *restrict out, global const float4 *in) {
            int i = __builtin_amdgcn_workitem_id_x();
            float4 near = in[i], far = in[i + 64];
            float weight = near.x * far.y, rest = near.z - far.w;
            out[i] = near * weight;
            out[i + 64] = far * rest;
        }
    """)
    flags = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-g", "-S", "-emit-llvm", "-o", "-"]
    ir = subprocess.run(["clang-22", *flags, source], capture_output=True, text=True, check=True).stdout
    assert "DEBUG_VALUE: blend:weight" in assert_random_order_compiles(ir, "gfx942")
