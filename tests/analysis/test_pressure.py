import random

import pytest
from support.corpus import corpus
from support.llc import unscheduled_mir
from support.schedules import analyse, llvm_pressure, mir_text, random_order
from support.tuple_programs import random_program

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.pressure import UpwardTracker, pressure_of, pressure_profile
from wavefit.analysis.reorder import reorder
from wavefit.mir.parser import parse_module
from wavefit.target.demand import RegisterDemand
from wavefit.target.registers import Bank, dwords
from wavefit.toolchain.repairs.mir import repaired

CORNERS = """
    %0:sgpr_64 = IMPLICIT_DEF
    early-clobber %1:sgpr_128 = S_LOAD_DWORDX4_IMM_ec %0, 0, 0
    undef %2.sub0:vreg_128 = COPY %1.sub0
    %2.sub1:vreg_128 = V_MOV_B32_e32 %2.sub0, implicit $exec
    dead %3:vreg_96 = IMPLICIT_DEF
    %4:areg_64 = COPY %2.sub0_sub1
    S_NOP 0, implicit %2, implicit %4
"""


def test_partial_early_clobber_and_dead_defs():
    analysis = analyse(CORNERS)
    profile = pressure_profile(analysis.function.blocks[0], analysis.effects, analysis.liveness)
    assert [at[:3] for at in profile] == [
        (2, 0, 0),
        (6, 0, 0),
        (1, 1, 0),
        (0, 2, 0),
        (0, 5, 0),
        (0, 2, 2),
        (0, 2, 2),
        (0, 0, 0),
    ]
    assert assert_agrees_with_llvm(mir_text(CORNERS), "gfx908") == 0


def test_unified_files_put_agprs_after_the_vgprs():
    assert RegisterDemand.of(sgprs=0, vgprs=5, agprs=3).vector_registers(unified_file=True) == 11
    assert RegisterDemand.of(sgprs=0, vgprs=5, agprs=0).vector_registers(unified_file=True) == 5
    assert RegisterDemand.of(sgprs=0, vgprs=5, agprs=7).vector_registers(unified_file=False) == 7


def counted_twice_by_llvm(effects, after, table):
    """Whether an instruction has one of the three things for which LLVM counts more than is needed."""
    banks = {table.bank(register) for register, _ in effects.reads + effects.writes}
    tied_early_clobber = any(dict(effects.reads).get(register, 0) & lanes for register, lanes in effects.early_clobbers)
    shared_half = any(
        dwords(after.get(register, 0) & ~lanes) + dwords(lanes) > dwords(after.get(register, 0) | lanes)
        for register, lanes in effects.writes
    )
    return {Bank.VGPR, Bank.AV} <= banks or tied_early_clobber or shared_half


def assert_agrees_with_llvm(mir, chip):
    """Returns at how many instructions LLVM counts more."""
    module, expected, higher = parse_module(mir), llvm_pressure(mir, chip), 0
    for function in module.functions:
        analysis, rows = FunctionAnalysis(function, module.ir), expected[function.name]
        tracker = UpwardTracker(analysis.effects)
        for block in reversed(function.blocks):
            tracker.reset(analysis.liveness.live_out[block.number])
            for effects in reversed(analysis.liveness.effects_in(block.number)):
                excused = counted_twice_by_llvm(effects, tracker.live, analysis.effects)
                at, before = ((point.sgprs, point.vector_registers(False)) for point in tracker.recede(effects))
                llvm_before, llvm_at = rows.pop()
                assert before == llvm_before
                assert at == llvm_at or (excused and at[0] == llvm_at[0] and at[1] < llvm_at[1])
                higher += at != llvm_at
        assert not rows
    return higher


@pytest.mark.parametrize("kernel", corpus())
def test_corpus_agrees_with_llvm(kernel):
    assert_agrees_with_llvm(repaired(unscheduled_mir(kernel.ir(), kernel.chip)), kernel.chip)


@pytest.mark.parametrize("seed", range(40))
def test_steps_and_fresh_liveness_agree_in_any_order(seed):
    rng = random.Random(seed)
    analysis = analyse(random_program(rng))
    liveness, table = analysis.liveness, analysis.effects
    for region in analysis.regions:
        graph = analysis.dependences(region)
        order = random_order(graph, rng)
        effects = [liveness.effects_in(region.block)[index] for index in graph.nodes]
        live_out = liveness.live_before(region.block, region.end)
        fresh = analysis.derive(reorder(analysis, {region: order}))
        indices = fresh.dependences(region).nodes
        profile = pressure_profile(fresh.function.block_by_number[region.block], fresh.effects, fresh.liveness)

        up = UpwardTracker(table)
        up.reset(live_out)
        for index, node in zip(indices[::-1], order[::-1], strict=True):
            step = up.recede(effects[node])
            assert up.live == fresh.liveness.live_before(region.block, index)
            assert step == (profile[index], pressure_of(up.live, table))
