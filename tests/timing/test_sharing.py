import heapq
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavefit.timing.sharing import Clocks, Phase, Residency


def simulated(waves, busy, stalled, draw):
    """Clocks per round of waves that each stall, queue for one unit, and work on it."""
    arrivals, free, rounds = [0.0] * waves, 0.0, 20_000
    for _ in range(rounds):
        free = max(free, arrivals[0]) + draw(busy)
        heapq.heapreplace(arrivals, free + draw(stalled))
    return free / rounds


@pytest.mark.parametrize(("waves", "busy", "stalled"), [(1, 100, 300), (2, 100, 300), (4, 100, 300), (8, 50, 100)])
def test_the_two_ends_are_waves_in_step_and_waves_at_random(waves, busy, stalled):
    rng = random.Random(0)
    modelled = Residency(waves).clocks([Phase(busy + stalled, [busy])])
    assert modelled.best == pytest.approx(simulated(waves, busy, stalled, float), rel=0.001)
    at_random = simulated(waves, busy, stalled, lambda mean: rng.expovariate(1 / mean))
    assert modelled.worst == pytest.approx(at_random, rel=0.02)


def test_two_waves_that_stall_half_the_time():
    # At random, 0, 1 or 2 of them want the unit in the ratio 1 : 2 : 2, so it works four fifths of the time.
    clocks = Residency(2).clocks([Phase(200, [100, 30])])
    assert (clocks, clocks.expected) == (Clocks(100, 125), 112.5)


def test_half_a_wave_more_means_that_half_the_simds_have_one():
    assert Residency(1.5).clocks([Phase(200, [100])]).worst == pytest.approx(100 / ((1 / 2 + 4 / 5) / 2))


def test_mates_overlap_two_units_only_within_a_phase():
    phases = [Phase(100, [100, 0]), Phase(100, [0, 100])]
    assert Residency(2, group_mates=1).clocks(phases).best == 100
    assert Residency(2, group_mates=2).clocks(phases) == Clocks(200, 200)
    assert Residency(4, group_mates=2).clocks(phases).best == 100  # the other group fills the idle unit


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 500)] * 3), min_size=1, max_size=4), st.integers(1, 8), st.integers(1, 4))
def test_the_bracket_lies_between_the_busiest_unit_and_a_lone_wave(parts, groups, mates):
    phases = [Phase(max(first, second) + stall, [first, second]) for first, second, stall in parts]
    clocks, with_more = (Residency(count * mates, mates).clocks(phases) for count in (groups, groups + 1))
    busiest = max(sum(phase.busy[unit] for phase in phases) for unit in range(2))
    figures = [busiest, with_more.best, clocks.best, clocks.worst, sum(phase.alone for phase in phases)]
    assert figures == pytest.approx(sorted(figures))
    assert with_more.worst <= clocks.worst + 1e-9
