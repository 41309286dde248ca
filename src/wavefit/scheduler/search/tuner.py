"""Searches a whole function: shares the steps among its traces, and turns their orders back into MIR."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.reorder import reorder
from wavefit.mir.module import Function
from wavefit.scheduler.bounds.trace_bounds import TraceBounds, bounds_of
from wavefit.scheduler.problem.arrays import Ints, Longs, unpack
from wavefit.scheduler.problem.trace import Glue, Trace, build_traces
from wavefit.scheduler.search.anneal import Scratch, Weights, anneal, make_scratch
from wavefit.scheduler.search.clocks import CLOCK
from wavefit.scheduler.search.seeding import seeded_order
from wavefit.target.chips import Target
from wavefit.target.demand import NO_LIMITS, NO_REGISTERS, RegisterDemand
from wavefit.timing.machine import issue_clocks
from wavefit.timing.sharing import Clocks, Phase, Residency

_MOST_STEPS_PER_NODE = 60_000  # beyond this a trace has long stopped improving
_HOT_SHARE = 0.02

SearchJob = Callable[[], "TraceOrder"]
RunJobs = Callable[[Sequence[SearchJob]], Iterable["TraceOrder"]]


@dataclass(frozen=True, eq=False)
class TraceOrder:
    trace: Trace
    order: Ints
    peaks: Longs  # by position
    peak: RegisterDemand
    alone: int  # clocks of one trip with the SIMD to itself
    stretches: Sequence[Sequence[Phase]]
    scratch: Scratch  # as the order's survey left it

    def clocks(self, crowd: Residency) -> Clocks:
        return sum((crowd.clocks(phases) for phases in self.stretches), Clocks()) * self.trace.weight

    def fits(self, limits: RegisterDemand) -> bool:
        return self.peak.fits(limits)

    def excess(self, row: int, limits: RegisterDemand) -> int:
        """By how many vector registers a region is above the limits."""
        first, end = self.trace.problem.regions[row]
        return unpack(self.peaks[first:end]).excess(limits)

    @property
    def bounds(self) -> TraceBounds:
        return bounds_of(self.trace)

    @property
    def floor(self) -> int:
        """No order takes fewer clocks."""
        return self.bounds.clocks

    def room(self, crowd: Residency) -> float:
        """The modelled clocks that it would save at its bound."""
        scale = min(self.floor / max(self.alone, 1), 1.0)
        ideal = ([Phase(phase.alone * scale, phase.busy) for phase in phases] for phases in self.stretches)
        at_bound = sum(crowd.clocks(phases).expected for phases in ideal) * self.trace.weight
        return max(self.clocks(crowd).expected - at_bound, 0.0)  # rounding can put it a little below


@dataclass(frozen=True, eq=False)
class Schedule:
    """An order for each trace of a function."""

    analysis: FunctionAnalysis
    parts: Sequence[TraceOrder]

    def __len__(self) -> int:
        return sum(len(part.trace) for part in self.parts)

    @property
    def peak(self) -> RegisterDemand:
        return reduce(RegisterDemand.max, (part.peak for part in self.parts), NO_REGISTERS)

    def fits(self, limits: RegisterDemand) -> bool:
        return all(part.fits(limits) for part in self.parts)

    def clocks(self, crowd: Residency) -> float:
        return sum(part.clocks(crowd).expected for part in self.parts)

    def room(self, crowd: Residency) -> float:
        return sum(part.room(crowd) for part in self.parts)

    def function(self) -> Function:
        orders = {}
        for part in self.parts:
            for region, (first, end) in zip(part.trace.regions, part.trace.problem.regions.tolist(), strict=True):
                if (order := (part.order[first:end] - first).tolist()) != list(range(end - first)):
                    orders[region] = order
        return reorder(self.analysis, orders)


def _one_by_one(jobs: Sequence[SearchJob]) -> Iterator[TraceOrder]:
    return (job() for job in jobs)


class Tuner:
    """Each job has a seed of its own, so `run_jobs` may run them side by side without changing the result."""

    def __init__(
        self, target: Target, *, keep_clusters: bool = True, keep_pairs: bool = False, run_jobs: RunJobs = _one_by_one
    ) -> None:
        self._target, self._glue, self._run_jobs = target, Glue(keep_clusters, keep_pairs), run_jobs
        slot = issue_clocks(target)
        self._for_registers = Weights(0.0, 1.0, 8.0, 0.02, 4.0, 4.0)
        self._for_time = Weights(1.0, 0.5 * slot, 100.0 * slot, 0.0005 * slot, 0.5 * slot, 3.0)

    def survey(self, analysis: FunctionAnalysis) -> Schedule:
        """The function's present order."""
        traces = build_traces(analysis, self._target, self._glue)
        return Schedule(analysis, [self.rate(trace, np.arange(len(trace), dtype=np.int32)) for trace in traces])

    def rate(self, trace: Trace, order: Ints) -> TraceOrder:
        scratch = make_scratch(trace.problem)
        anneal(trace.problem, order, NO_LIMITS, self._for_time, 0, 0.0, 0, scratch)
        alone = int(scratch.state[CLOCK])
        stretches = trace.stretches(order, scratch.finish, alone)
        return TraceOrder(trace, order, scratch.peaks, unpack(scratch.peaks), alone, stretches, scratch)

    def fit(self, schedule: Schedule, limits: RegisterDemand, steps: int) -> Schedule:
        """Bring the pressure down to the limits, or as near as it will go, whatever that costs in time."""
        shares = [0.0 if part.fits(limits) else float(len(part.trace)) for part in schedule.parts]
        annealed = self._anneal(schedule, limits, self._for_registers, steps, shares, 0)
        leaner = Schedule(schedule.analysis, [self._leaner(schedule.analysis, part, limits) for part in annealed.parts])
        shares = [
            0.0 if new is old else float(len(new.trace)) for new, old in zip(leaner.parts, annealed.parts, strict=True)
        ]
        return self._anneal(leaner, limits, self._for_registers, steps // 2, shares, 1)

    def _leaner(self, analysis: FunctionAnalysis, part: TraceOrder, limits: RegisterDemand) -> TraceOrder:
        """Each region that is still too high takes the list scheduler's leanest order, if that is lower."""
        rows = [] if part.fits(limits) else [row for row in range(len(part.trace.regions)) if part.excess(row, limits)]
        rows = [row for row in rows if part.excess(row, limits) > part.bounds.excess(row, limits)]
        if not rows:
            return part
        seeded = seeded_order(analysis, self._target, part.trace, part.order, rows, "min-registers", limits)
        rival, order = self.rate(part.trace, seeded), part.order.copy()
        better = [row for row in rows if rival.excess(row, limits) < part.excess(row, limits)]
        for first, end in part.trace.problem.regions[better].tolist():
            order[first:end] = seeded[first:end]
        return self.rate(part.trace, order) if better else part

    def start_from(self, schedule: Schedule, strategy: str, limits: RegisterDemand, crowd: Residency) -> Schedule:
        """Each trace with much time to gain takes a strategy's order, if that is faster and no higher."""
        worth_it = schedule.clocks(crowd) * _HOT_SHARE
        parts = list(schedule.parts)
        for index, part in enumerate(parts):
            if part.room(crowd) > worth_it:
                rows = range(len(part.trace.regions))
                order = seeded_order(schedule.analysis, self._target, part.trace, part.order, rows, strategy, limits)
                rival = self.rate(part.trace, order)
                if rival.clocks(crowd).expected < part.clocks(crowd).expected and rival.fits(limits.max(part.peak)):
                    parts[index] = rival
        return Schedule(schedule.analysis, parts)

    def hide_latency(
        self,
        schedule: Schedule,
        limits: RegisterDemand,
        crowd: Residency,
        steps: int,
        seed: int = 0,
        *,
        keep_excess: bool = False,
    ) -> Schedule:
        """Spend the registers below the limits on fewer stalls. The steps go where the time is to be had.

        With `keep_excess`, a trace that is above the limits may stay as high as it is.
        """
        worth_it = schedule.clocks(crowd) * 1e-4
        rooms = [part.room(crowd) for part in schedule.parts]
        shares = [
            (room * len(part.trace)) ** 0.5 if room > worth_it else 0.0
            for room, part in zip(rooms, schedule.parts, strict=True)
        ]
        return self._anneal(schedule, limits, self._for_time, steps, shares, seed, keep_excess)

    def _anneal(
        self,
        schedule: Schedule,
        limits: RegisterDemand,
        weights: Weights,
        steps: int,
        shares: Sequence[float],
        seed: int,
        keep_excess: bool = False,
    ) -> Schedule:
        def job(part: TraceOrder, share: float) -> SearchJob:
            def run() -> TraceOrder:
                problem, order = part.trace.problem, part.order.copy()
                allowed = min(int(steps * share / sum(shares)), _MOST_STEPS_PER_NODE * len(order))
                own = limits.max(part.peak) if keep_excess else limits
                anneal(problem, order, own, weights, allowed, weights.clocks * part.floor, seed, make_scratch(problem))
                return self.rate(part.trace, order)

            return run

        chosen = sorted((index for index, share in enumerate(shares) if share), key=lambda index: -shares[index])
        done = dict(zip(chosen, self._run_jobs([job(schedule.parts[i], shares[i]) for i in chosen]), strict=True))
        return Schedule(schedule.analysis, [done.get(index, part) for index, part in enumerate(schedule.parts)])
