from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from wavefit.target.chips import CHIPS, Target
from wavefit.target.demand import RegisterDemand
from wavefit.target.occupancy import Launch, Limit, occupancy
from wavefit.target.steps import next_wave, steps

targets = st.sampled_from([Target(chip, size) for chip in CHIPS.values() for size in chip.wave_sizes])
usages = st.builds(RegisterDemand.of, vgprs=st.integers(0, 256), sgprs=st.integers(0, 108))
one_size = st.integers(1, 1024).map(lambda size: (size, size))
size_ranges = st.lists(st.integers(1, 1024), min_size=2, max_size=2).map(sorted).map(tuple)
lds_sizes = st.just(0) | st.integers(0, 65536)


@given(targets, st.builds(Launch, st.none() | one_size | size_ranges, lds_sizes))
def test_each_step_gives_its_waves(target, launch):
    for step in steps(target, launch):
        allowed = Launch(launch.group_sizes, step.lds_bytes or 0)
        assert (
            occupancy(target, RegisterDemand.of(vgprs=step.total_vgprs, agprs=0, sgprs=step.sgprs), allowed).max_waves
            == step.waves
        )


@settings(max_examples=200)
@given(targets, usages, st.builds(Launch, st.none() | one_size | size_ranges, lds_sizes))
def test_there_is_a_saving_unless_slots_or_barriers_are_the_limit(target, usage, launch):
    now, saving = occupancy(target, usage, launch), next_wave(target, usage, launch)
    assert (saving is None) == (now.limit in (Limit.WAVE_SLOTS, Limit.BARRIERS))
    assert saving is None or saving.waves > now.max_waves


@settings(max_examples=200)
@given(targets, usages, st.builds(Launch, one_size, lds_sizes))
def test_saving_is_enough_and_no_part_of_it_can_be_less(target, usage, launch):
    def waves_after(saved):
        left = RegisterDemand.of(vgprs=usage.vgprs - saved.vgprs, agprs=0, sgprs=usage.sgprs - saved.sgprs)
        return occupancy(target, left, replace(launch, lds_bytes=launch.lds_bytes - saved.lds_bytes)).max_waves

    if saving := next_wave(target, usage, launch):
        assert waves_after(saving) == saving.waves
        for part in ("vgprs", "sgprs", "lds_bytes"):
            if amount := getattr(saving, part):
                assert waves_after(replace(saving, **{part: amount - 1})) < saving.waves


def test_lds_is_the_limit_even_where_the_largest_groups_also_run_out_of_slots():
    assert occupancy(Target(CHIPS["gfx900"], 64), RegisterDemand.of(), Launch(None, 32768)).limits == (Limit.LDS,)
