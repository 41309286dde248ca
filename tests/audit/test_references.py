"""What a reference guarantees, in builds with other layouts and orders."""

import pytest
from support.proving import audit, remedies

WRITE, WAIT, SHUFFLED = "ds_write_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "v_nop | v_not_b32 v8, v8"
COPY = "global_load_lds_dword v[0:1], off"
LOAD, STORE = "global_load_dword v5, v[0:1], off", "global_store_dword v[0:1], v2, off"
ADD = "global_atomic_add v[0:1], v2, off"


def test_barriers_are_matched_by_their_place_in_the_flow_and_not_in_the_text():
    reference = f"{WRITE} | s_barrier | s_branch b | b: {WRITE} | {WAIT} | s_barrier | s_branch c | c: s_nop 0"

    def turned(first, second):
        later = f"b: {WRITE} | {second} | s_barrier | s_branch c"
        return f"s_branch a | {later} | a: {WRITE} | {first} | s_barrier | s_branch b | c: s_nop 0"

    assert remedies("gfx942", turned("s_nop 0", WAIT), against=reference) == []
    assert remedies("gfx942", turned(WAIT, "s_nop 0"), against=reference) == [WAIT]


def test_a_barrier_that_may_be_either_of_two_gets_the_guarantees_of_both():
    def arms(left, right, extra=""):
        return f"{extra}{WRITE} | s_cbranch_scc0 b | {left} | s_barrier | s_endpgm | b: {right} | s_barrier"

    reference = arms(WAIT, "s_nop 0")
    assert remedies("gfx942", reference, against=reference) == []
    assert remedies("gfx942", arms("s_nop 0", WAIT, f"{SHUFFLED} | "), against=reference) == [WAIT]


def test_copies_into_lds_are_counted_at_a_barrier():
    reference = f"{COPY} | {COPY} | {COPY} | s_waitcnt vmcnt(1) | s_barrier"
    other = f"{COPY} | global_load_dword v5, v[0:1], off | {COPY} | {COPY} | s_waitcnt vmcnt(2) | s_barrier"
    assert remedies("gfx950:xnack-", other, against=reference) == ["s_waitcnt vmcnt(1)"]


@pytest.mark.parametrize("extra", ["s_nop 0", SHUFFLED])
def test_a_read_of_lds_waits_for_the_copy(extra):
    reference = f"{COPY} | s_waitcnt vmcnt(0) | ds_read_b32 v5, v6"
    assert remedies("gfx950", f"{COPY} | {extra} | ds_read_b32 v5, v6", against=reference) == ["s_waitcnt vmcnt(0)"]


def test_a_load_that_ends_by_chance_is_no_guarantee():
    load, use = "global_load_dword v5, v[0:1], off", "s_waitcnt vmcnt(0) | v_not_b32 v6, v5"
    assert remedies("gfx942", f"{load} | s_barrier | {use}", against=f"{load} | {use} | s_barrier") == []
    on_purpose = f"{load} | s_waitcnt vmcnt(0) | s_barrier | v_not_b32 v6, v5"
    assert remedies("gfx942", f"{SHUFFLED} | {load} | s_barrier | {use}", against=on_purpose) == ["s_waitcnt vmcnt(0)"]


@pytest.mark.parametrize("extra", ["s_nop 0", SHUFFLED])
def test_a_release_keeps_its_wait_and_an_acquire_its_invalidate(extra):
    store, wait = "global_store_b32 v[0:1], v2, off", "s_wait_storecnt 0x0"
    atomic, invalidate = f"global_atomic_add_u32 v[4:5], v2, off | {wait}", "global_inv scope:SCOPE_DEV"
    reference = f"{store} | {wait} | {atomic} | {invalidate}"
    assert remedies("gfx1201", f"{extra} | {store} | {atomic} | {invalidate}", against=reference) == [wait]
    narrower = audit("gfx1201", f"{extra} | {reference.replace('DEV', 'SE')}")
    assert [fault.rule for fault in narrower.against(audit("gfx1201", reference))] == ["fence"]


@pytest.mark.parametrize(
    ("chip", "code", "expected"),
    [
        ("gfx942", f"{WRITE} | s_barrier | ds_read_b32 v2, v3", [WAIT]),
        ("gfx942", f"{WRITE} | s_barrier | {WAIT} | s_barrier | ds_read_b32 v2, v3", []),
        ("gfx942", f"{WRITE} | {WRITE} | s_waitcnt lgkmcnt(1) | s_barrier | ds_read_b32 v2, v3", []),
        ("gfx1100", "global_store_b32 v[0:1], v2, off | s_barrier | buffer_gl0_inv", ["s_waitcnt_vscnt null, 0x0"]),
        ("gfx1100", "scratch_store_b32 off, v2, off | s_barrier | buffer_gl0_inv", []),
        ("gfx942", "buffer_wbl2 sc1 | global_store_dword v[0:1], v2, off sc1", ["s_waitcnt vmcnt(0)"]),
        ("gfx942", "global_load_dword v2, v[0:1], off sc1 | buffer_inv sc1", ["s_waitcnt vmcnt(0)"]),
        ("gfx942", "global_load_dword v2, v[0:1], off sc0 | buffer_inv sc0", ["s_waitcnt vmcnt(0)"]),
        ("gfx942", f"top: buffer_inv sc1 | {ADD} | s_cbranch_scc0 top", ["s_waitcnt vmcnt(0)"]),
        ("gfx942", f"{ADD} | {LOAD} | buffer_inv sc1", ["s_waitcnt vmcnt(0)"]),
        ("gfx942", f"{ADD} | {LOAD} | s_waitcnt vmcnt(1) | buffer_inv sc1", []),
        ("gfx1100", f"{ADD} | ds_load_b32 v2, v3 | {WAIT} | buffer_gl0_inv", []),
        ("gfx1030", "buffer_gl0_inv | buffer_gl1_inv", ["buffer_gl0_inv"]),
        ("gfx1030", "buffer_gl1_inv | buffer_gl0_inv | buffer_gl1_inv | buffer_gl0_inv", []),
        ("gfx1250", f"{STORE} | global_wb scope:SCOPE_DEV", ["s_wait_storecnt 0x0"]),
        ("gfx1201", f"{STORE} | global_wb scope:SCOPE_SYS", []),
        ("gfx1250", f"global_inv scope:SCOPE_SYS | s_branch on | on: {LOAD}", ["s_wait_loadcnt 0x0"]),
        ("gfx1250", "global_inv scope:SCOPE_DEV | s_barrier_signal -1", ["s_wait_loadcnt 0x0"]),
        ("gfx1250", f"global_inv scope:SCOPE_SE | {LOAD}", []),
        ("gfx1250", f"{STORE} | {ADD} | {ADD}", ["s_wait_xcnt 0x0"]),
        ("gfx1250", f"{STORE} | s_wait_storecnt 0 | {ADD} | {ADD}", []),
        ("gfx1250", f"global_wb | {ADD}", []),
    ],
)
def test_fences_that_the_code_itself_shows(chip, code, expected):
    assert remedies(chip, code) == expected


def test_a_fault_of_the_reference_does_not_count_but_a_second_one_does():
    faulty = "ds_read_b32 v1, v0 | v_not_b32 v2, v1"
    assert remedies("gfx942", f"{SHUFFLED} | {faulty}", against=faulty) == []
    assert remedies("gfx942", f"{faulty} | {faulty}", against=faulty) == [WAIT]


def test_only_some_atomics_may_have_a_guarantee():
    reference = f"{ADD} | {STORE} | s_waitcnt vmcnt(0) | {ADD}"
    assert remedies("gfx942", f"{SHUFFLED} | {reference}", against=reference) == []
    assert remedies("gfx942", f"{SHUFFLED} | {ADD} | {STORE} | {ADD}", against=reference) == ["s_waitcnt vmcnt(0)"]
