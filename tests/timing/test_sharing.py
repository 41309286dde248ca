import heapq
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavefit.timing.sharing import Residency, at_random, in_turn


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
    assert in_turn(busy + stalled, busy, waves) == pytest.approx(simulated(waves, busy, stalled, float), rel=0.001)
    drawn = simulated(waves, busy, stalled, lambda mean: rng.expovariate(1 / mean))
    assert at_random(busy + stalled, busy, waves) == pytest.approx(drawn, rel=0.02)


def test_two_waves_that_stall_half_the_time():
    # At random, 0, 1 or 2 of them want the unit in the ratio 1 : 2 : 2, so it works four fifths of the time.
    assert (in_turn(200, 100, 2), at_random(200, 100, 2), Residency(2).clocks(200, 100)) == (100, 125, 112.5)


def test_half_a_wave_more_means_that_half_the_simds_have_one():
    assert at_random(200, 100, 1.5) == pytest.approx(100 / ((1 / 2 + 4 / 5) / 2))


def test_only_another_group_hides_the_stalls_of_waves_in_step():
    assert Residency(2, group_mates=2).clocks(400, 200, in_step=2) == 200
    assert Residency(4, group_mates=2).clocks(400, 200, in_step=2) == 112.5


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 500), st.integers(0, 500), st.integers(1, 8))
def test_the_estimate_lies_between_the_busiest_unit_and_a_lone_wave(busy, stalled, waves):
    figures = [busy, *(Residency(count).clocks(busy + stalled, busy) for count in (waves + 1, waves)), busy + stalled]
    assert figures == pytest.approx(sorted(figures))
