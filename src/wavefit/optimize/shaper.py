"""The steps that shape an attempt: reorder to fit, recompute what is still over, hide latency."""

from dataclasses import replace
from math import inf

from wavefit.efforts import Allowance
from wavefit.passes.attempt import Attempt, excess
from wavefit.passes.defer import defer_stores
from wavefit.passes.lift import lift_joins
from wavefit.passes.remat.relieve import relieve
from wavefit.passes.remat.savings import Savings
from wavefit.scheduler.problem.arrays import Counts
from wavefit.scheduler.search.tuner import Tuner

_RELIEF_PASSES = 2  # the second makes room for the clones of the first
_ALMOST_FREE = 0.25  # instructions for each trip through the peak: only moves that stay out of its loop
_SPARE_SHARE = 8  # of the budget, to be freed for hiding latency
_LEAST_SPARE = 3


class Shaper:
    def __init__(self, tuner: Tuner, allowance: Allowance, instructions: int) -> None:
        self._tuner, self._allowance, self._steps = tuner, allowance, allowance.steps(instructions)

    def reordered(self, attempt: Attempt) -> Attempt:
        return replace(attempt, schedule=self._tuner.fit(attempt.schedule, attempt.limits, self._steps // 3))

    def fitted(self, attempt: Attempt, *, bearable: float = inf) -> Attempt:
        """Reordering comes first, since it adds no code. It gives up where more than `bearable` would spill."""
        attempt = self.reordered(attempt)
        if not attempt.exhausted and excess(attempt.schedule.peak, attempt.limits):
            attempt = self._lifted(attempt)
        for _ in range(_RELIEF_PASSES):
            limits = attempt.limits
            if attempt.exhausted or not excess(attempt.schedule.peak, limits):
                break
            relieved = self._relieved(attempt, limits, inf, bearable + attempt.margin + _LEAST_SPARE)
            if relieved is None:
                return replace(attempt, exhausted=True)
            attempt = self.reordered(relieved)
        return attempt

    def with_room(self, attempt: Attempt, *, scalars: bool) -> Attempt | None:
        """With registers freed at almost no cost, for the search to spend, or None if there are too few of those."""
        peak, limits = attempt.schedule.peak, attempt.limits
        spare = limits.vgprs // _SPARE_SHARE
        wanted = Counts(limits.sgprs if scalars else peak.sgprs, limits.vgprs - spare, max(limits.second - spare, 0))
        if not self._allowance.seeds or not (scalars or excess(peak, wanted) > spare - _LEAST_SPARE):
            return None
        relieved = self._relieved(replace(attempt, exhausted=False), wanted, _ALMOST_FREE, inf)
        if relieved is None or max(old - new for old, new in zip(peak, relieved.schedule.peak, strict=True)) < 3:
            return None
        return replace(relieved, exhausted=attempt.exhausted)

    def with_stores_deferred(self, attempt: Attempt) -> Attempt | None:
        analysis, parts = attempt.schedule.analysis, attempt.schedule.parts
        room = {part.trace.loop.header if part.trace.loop else None: attempt.spare(part.peak) for part in parts}
        function, moved = defer_stores(analysis, room)
        if not moved:
            return None
        return replace(attempt, schedule=self._tuner.survey(analysis.derive(function)), deferred=moved)

    def tuned(self, attempt: Attempt) -> Attempt:
        """A retry starts from a tuned order, so it takes fewer steps."""
        schedule, limits, crowd = attempt.schedule, attempt.limits, attempt.level.crowd
        for strategy in () if attempt.number else self._allowance.seeds:
            schedule = self._tuner.start_from(schedule, strategy, limits, crowd)
        steps = self._steps // 3 if attempt.number else self._steps
        tuned = self._tuner.hide_latency(schedule, limits, crowd, steps, attempt.number, keep_excess=attempt.parked)
        return replace(attempt, schedule=tuned)

    def tightened(self, attempt: Attempt) -> Attempt:
        """Squeezing the tuned order keeps more of its speed than fitting it anew."""
        squeezed = self.tuned(attempt)
        return self.tuned(self.fitted(squeezed)) if excess(squeezed.schedule.peak, squeezed.limits) else squeezed

    def _lifted(self, attempt: Attempt) -> Attempt:
        """Unchanged unless that lowers the peak."""
        analysis, before = attempt.schedule.analysis.derive(attempt.schedule.function()), attempt.schedule.peak
        function, moved = lift_joins(analysis, attempt.limits.vgprs)
        if not moved:
            return attempt
        lifted = self.reordered(replace(attempt, schedule=self._tuner.survey(analysis.derive(function))))
        if (freed := before.vgprs - lifted.schedule.peak.vgprs) <= 0:
            return attempt
        return replace(lifted, savings=attempt.savings + Savings(vector_registers=freed, lifted=moved))

    def _relieved(self, attempt: Attempt, limits: Counts, dearest: float, bearable: float) -> Attempt | None:
        analysis = attempt.schedule.analysis
        analysis = analysis.derive(attempt.schedule.function())
        relief = relieve(analysis, limits, attempt.level.kernel.target, dearest=dearest, bearable=bearable)
        if not relief.savings:
            return None
        return replace(
            attempt,
            schedule=self._tuner.survey(analysis.derive(relief.function)),
            savings=attempt.savings + relief.savings,
            exhausted=excess(relief.peak, limits) > _LEAST_SPARE,
        )
