"""One wave's clocks. Each expected value is worked out from the figures in docs/internals/time-model.md."""

import pytest

from wavefit.assembly.model import AsmBlock, AsmFunction, AsmInstruction, Resources
from wavefit.target.chips import CHIPS, Target
from wavefit.timing.model import function_trips, modelled_clocks
from wavefit.timing.sharing import Clocks, Residency

LOAD = "global_load_dword v1, v[2:3], off"  # on gfx9: 4 SIMDs x 256 bytes at 64 a clock is 16, and 320 more to return
WIDE_LOAD = "global_load_dwordx4 v[4:7], v[2:3], off"  # 64, and 320 more
READ = "ds_read_b32 v8, v0"  # 1,024 bytes at 128 a clock is 8, and 64 more
ADD = "v_add_f32_e32 v20, v21, v22"
MFMA = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]"  # 8 passes of 4 clocks


def target_of(chip):
    return Target(CHIPS[chip], 64 if chip.startswith("gfx9") else 32)


def block(number, *lines, **loop):
    return AsmBlock(number, instructions=tuple(AsmInstruction(*line.split(" ", 1)) for line in lines), **loop)


def function(*blocks, name="f", callees=()):
    return AsmFunction(name, True, 64, Resources(), callees, blocks)


def issue_clocks(chip, *lines):
    (trip,) = function_trips(function(block(0, *lines)), target_of(chip))
    return [issue.clock for issue in trip.issues]


def clocks(crowd, *functions):
    trips = {each.name: function_trips(each, target_of("gfx942")) for each in functions}
    return modelled_clocks(functions[0], trips, {each.name: each for each in functions}, crowd)


@pytest.mark.parametrize(("left", "returned"), [(3, 12), (2, 64 + 320), (1, 64 + 16 + 320), (0, 64 + 32 + 320)])
def test_a_wait_counts_loads_in_order_and_they_queue_for_bandwidth(left, returned):
    assert issue_clocks("gfx942", WIDE_LOAD, LOAD, LOAD, f"s_waitcnt vmcnt({left})") == [0, 4, 8, returned]


def test_each_counter_waits_for_its_own_requests():
    assert issue_clocks("gfx942", LOAD, READ, "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)") == [0, 4, 4 + 72, 336]
    assert issue_clocks("gfx942", LOAD, READ, "s_waitcnt vmcnt(0) lgkmcnt(0)")[-1] == 336


def test_a_store_delays_a_wait_for_loads_only_before_gfx10():
    assert issue_clocks("gfx942", "global_store_dword v[2:3], v1, off", "s_waitcnt vmcnt(0)") == [0, 336]
    store = "global_store_b32 v[2:3], v1, off"  # 2 SIMDs x 128 bytes at 64 a clock
    assert issue_clocks("gfx1100", store, "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0") == [0, 1, 4 + 320]


def test_scalar_loads_share_the_lds_counter_only_before_gfx12():
    load = "s_load_b32 s4, s[0:1], 0x0"
    assert issue_clocks("gfx1100", load, "s_waitcnt lgkmcnt(0)") == [0, 1 + 48]
    assert issue_clocks("gfx1201", load, "s_wait_dscnt 0x0", "s_wait_kmcnt 0x0") == [0, 1, 1 + 48]


def test_a_wait_with_two_counts_in_one_number():
    requests = "global_load_b32 v1, v[2:3], off", "ds_load_b32 v8, v0"
    assert issue_clocks("gfx1201", *requests, "s_wait_loadcnt_dscnt 0x100")[-1] == 1 + 2 + 64
    assert issue_clocks("gfx1201", *requests, "s_wait_loadcnt_dscnt 0x1")[-1] == 4 + 320


@pytest.mark.parametrize(("chip", "busy"), [("gfx942", 32), ("gfx950", 16)])
def test_lds_bandwidth(chip, busy):
    assert issue_clocks(chip, *["ds_read_b128 v[4:7], v0"] * 3, "s_waitcnt lgkmcnt(0)")[-1] == 3 * busy + 64


def test_vector_work_runs_beside_a_matrix_instruction_but_packed_work_does_not():
    assert issue_clocks("gfx942", MFMA, ADD, ADD, MFMA) == [0, 4, 8, 32]
    assert issue_clocks("gfx942", MFMA, "v_pk_add_f32 v[20:21], v[22:23], v[24:25]") == [0, 32]


@pytest.mark.parametrize(
    ("chip", "first", "busy"),
    [
        ("gfx942", "v_exp_f32_e32 v1, v1", 16),  # a quarter of the rate
        ("gfx900", "v_add_f64 v[0:1], v[0:1], v[2:3]", 64),  # a sixteenth
        ("gfx906", "v_add_f64 v[0:1], v[0:1], v[2:3]", 8),
        ("gfx90a", "v_add_f64 v[0:1], v[0:1], v[2:3]", 4),
    ],
)
def test_a_slow_instruction_holds_the_vector_unit_but_not_the_wave(chip, first, busy):
    assert issue_clocks(chip, first, ADD) == [0, busy]
    assert issue_clocks(chip, first, "s_mov_b32 s0, 0") == [0, 4]


def test_a_result_takes_five_clocks_on_rdna_and_one_slot_on_gfx9():
    lines = ADD, "v_mul_f32_e32 v1, v2, v3", "v_mul_f32_e32 v4, v20, v20"
    assert (issue_clocks("gfx1100", *lines), issue_clocks("gfx942", *lines)) == ([0, 1, 5], [0, 4, 8])


def test_a_nop_takes_one_slot_more_than_it_names():
    assert issue_clocks("gfx942", "s_nop 7", ADD) == [0, 32]


def test_a_loop_waits_for_the_load_of_the_trip_before_and_counts_eight_times():
    body = block(1, "s_waitcnt vmcnt(0)", ADD, LOAD, "s_cbranch_scc1 .LBB0_1", loop=1, depth=1)
    trip = 336 + 4 + 4  # from load to load: its latency, the wait, the addition
    assert clocks(Residency(1), function(block(0, ADD), body, block(2, "s_endpgm"))).best == 4 + 8 * trip + 4


def test_a_callee_counts_once_for_each_call():
    call = "s_swappc_b64 s[30:31], s[4:5]"
    caller, callee = function(block(0, call, call), callees=("g",)), function(block(0, *[ADD] * 5), name="g")
    assert clocks(Residency(1), caller, callee) == Clocks(2 * (4 + 20), 2 * (4 + 20))


def test_waves_that_meet_at_a_barrier_cannot_hide_each_others_stalls():
    kernel = function(block(0, LOAD, "s_waitcnt vmcnt(0)", "s_barrier", *[ADD] * 100))
    assert clocks(Residency(2, group_mates=1), kernel).best == 400  # one adds while the other waits
    assert clocks(Residency(2, group_mates=2), kernel).best == (336 + 4 + 4) / 2 + 400  # both wait, then both add
