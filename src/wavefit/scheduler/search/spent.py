"""The clocks that an order spends in each region, which is what a region's bound is compared with."""

from wavefit.scheduler.search.clocks import CLOCK, run
from wavefit.scheduler.search.tuner import TraceOrder


def clocks_by_region(part: TraceOrder) -> list[int]:
    """A stall counts in the region that waits, wherever the load was."""
    problem, scratch = part.trace.problem, part.scratch
    state, finish, waits = scratch.entry_state.copy(), scratch.finish.copy(), scratch.waits.copy()
    reached, clocks = 0, []
    for position in problem.regions.ravel().tolist():
        # As plain Python: one pass costs less than loading a second compiled function.
        run.py_func(problem.timing, part.order, reached, position, state, finish, waits)  # type: ignore[attr-defined]
        reached = position
        clocks.append(int(state[CLOCK]))
    return [end - begin for begin, end in zip(clocks[::2], clocks[1::2], strict=True)]
