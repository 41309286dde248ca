"""Decides what to try for one kernel: which wave counts, and what to do when the allocator misses a budget."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from wavefit.efforts import ALLOWANCES
from wavefit.kernel.figures import KernelFigures
from wavefit.kernel.launch import Kernel
from wavefit.kernel.wave_targets import WaveTarget, levels
from wavefit.optimize.candidate import Proposal
from wavefit.optimize.rules import WORTH_A_WAVE, objection
from wavefit.optimize.shaper import Shaper
from wavefit.options import Goal, Options
from wavefit.passes.attempt import Attempt
from wavefit.scheduler.search.tuner import Schedule, Tuner

Feedback = Mapping[Proposal, Sequence[KernelFigures]]
"""What llc made of each proposal, with and without its post-RA scheduler. Empty for one that was dropped."""

_WORTH_A_COMPILE = 1.01  # the least promised gain
_WORTH_A_CLIMB = 1.004  # less, since a wave also hides latency that the model cannot see
_BROKEN_PROMISE = 1.04  # this much slower than promised means that the allocator had to add code
_WORTH_MORE_ROOM = 0.04  # the share of the time that stalls must take
_MANY_SGPR_SPILLS = 8


class Planner:
    """`most_waves` is what the kernel's callees allow."""

    def __init__(
        self, kernel: Kernel, direct: KernelFigures, start: Schedule, tuner: Tuner, options: Options, most_waves: int
    ) -> None:
        self._kernel, self._direct, self._start, self._options = kernel, direct, start, options
        self._allowance = ALLOWANCES[options.effort]
        self._shaper = Shaper(tuner, self._allowance, len(start))
        self._levels = [level for level in levels(kernel) if level.llvm_waves <= max(most_waves, direct.llvm_waves)]
        self._allowed = [direct]  # the results so far to which there is no objection
        self._reserve: list[Attempt] = []  # fitted to fewer waves, in case the allocator fails the most

    def rounds(self) -> Generator[Sequence[Proposal], Feedback, None]:
        reached = [level for level in self._levels if level.llvm_waves <= self._direct.llvm_waves]
        if not reached:
            return
        # The search sees neither waits nor spills, so its clocks are scaled to those of finished code.
        scale = self._direct.clocks.expected / max(self._start.clocks(reached[-1].crowd), 1.0)
        attempts = self._first_attempts(reached[-1])
        while attempts:
            proposals = {attempt.proposal(): attempt for attempt in attempts}
            feedback = yield list(proposals)
            self._allowed += [each for results in feedback.values() for each in results if self._is_allowed(each)]
            retries = (self._retry(attempt, feedback[proposal], scale) for proposal, attempt in proposals.items())
            attempts = [retry for retry in retries if retry is not None]
            attempts += self._from_reserve(attempts)

    def _first_attempts(self, present: WaveTarget) -> list[Attempt]:
        first = self._finished(self._at_present(present))
        attempts = [first]
        attempts += self._for_waves(first) if self._wants_waves(self._direct.waves) else self._for_speed(first)
        if not self._options.waves_come_first:
            attempts += self._with_fewer_waves(attempts)
            attempts.sort(key=lambda attempt: attempt.promise)
            # Another wave count is a gamble on the allocator, so the present one always runs too.
            chosen = attempts[: self._allowance.wave_counts]
            attempts = chosen + [first] * (first not in chosen)
        return attempts + self._with_more_room(first) + self._with_stores_deferred(first) + self._parked(first)

    def _at_present(self, present: WaveTarget) -> Attempt:
        attempt = self._aimed(present, Attempt(present, self._start, 0))
        if self._direct.spill_traffic:
            return self._shaper.fitted(attempt)
        # The allocator has coped with LLVM's pressure.
        margin = max(min(attempt.margin, attempt.budget.vgprs - self._start.peak.vgprs), 0)
        return self._shaper.reordered(replace(attempt, margin=margin))

    def _for_waves(self, first: Attempt) -> list[Attempt]:
        """The most waves that fit and are wanted. The levels on the way there stay in reserve."""
        reached = first
        for level in self._above(first.level):
            if not self._wants_waves(reached.level.crowd.waves) or (fitted := self._climbed(level, reached)) is None:
                break
            self._reserve.append(reached := fitted)
        return [self._finished(self._reserve.pop())] if self._reserve else []

    def _for_speed(self, first: Attempt) -> list[Attempt]:
        attempts = [first]
        for level in self._above(first.level):
            if self._could_beat(level, attempts, _WORTH_A_CLIMB):
                if (fitted := self._climbed(level, attempts[-1])) is None:
                    break
                attempts.append(self._finished(fitted))
                if attempts[-1].savings and attempts[-1].promise > attempts[-2].promise:
                    break  # a further wave would take still more clones
        return attempts[1:]

    def _with_fewer_waves(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        first = attempts[0]
        for level in [level for level in self._levels if level.llvm_waves < first.level.llvm_waves][-1:]:
            attempt = self._aimed(level, Attempt(level, self._start, 0) if first.savings else first)
            buys_time = self._could_beat(level, [Attempt(first.level, self._start, 0)], WORTH_A_WAVE)
            pays = self._direct.spill_traffic or (buys_time and self._could_beat(level, attempts, _WORTH_A_COMPILE))
            if pays and attempt.budget[1:] != first.budget[1:]:
                return [self._finished(self._shaper.fitted(attempt))]
        return []

    def _with_more_room(self, first: Attempt) -> list[Attempt]:
        """Where LLVM spilled no VGPR, recomputing may still save lane moves, or let loads start earlier."""
        scalars = self._direct.resources.sgpr_spills >= _MANY_SGPR_SPILLS
        if first.savings or self._options.waves_come_first or not (scalars or self._stalls(first)):
            return []
        if (roomy := self._shaper.with_room(first, scalars=scalars)) is None:
            return []
        roomy = self._shaper.tuned(roomy)
        return [roomy] * (scalars or roomy.promise * _WORTH_A_COMPILE < first.promise)

    def _with_stores_deferred(self, first: Attempt) -> list[Attempt]:
        if self._options.waves_come_first:
            return []
        deferred = self._shaper.with_stores_deferred(self._aimed(first.level, Attempt(first.level, self._start, 0)))
        if deferred is None:
            return []
        deferred = self._shaper.tuned(deferred)
        return [deferred] * (deferred.promise * _WORTH_A_COMPILE < first.promise)

    def _parked(self, first: Attempt) -> list[Attempt]:
        """Where no order fits the VGPRs and yet nothing spills, squeezing costs time and saves little."""
        if self._direct.spill_traffic or first.deficit <= 0 or self._options.waves_come_first:
            return []
        parked = self._shaper.tuned(Attempt(first.level, self._start, 0, parked=True))
        return [parked] * (parked.promise * _WORTH_A_COMPILE < first.promise)

    def _from_reserve(self, running: Sequence[Attempt]) -> list[Attempt]:
        most = max([each.waves for each in self._allowed] + [each.level.crowd.waves for each in running])
        if self._reserve and self._reserve[-1].level.crowd.waves > most:
            return [self._finished(self._reserve.pop())]
        return []

    def _retry(self, attempt: Attempt, results: Sequence[KernelFigures], scale: float) -> Attempt | None:
        """If the allocator spilled, lost a wave or had to add copies: packed, and then with ever wider margins."""
        if not results or attempt.number >= self._allowance.retries or attempt.parked:
            return None
        result = min(results, key=lambda figures: figures.clocks.expected)
        budget, peak, promise = attempt.budget.vgprs, attempt.schedule.peak.vgprs, attempt.promise * scale
        missed = result.spill_traffic or result.waves < attempt.level.crowd.waves
        crowded = result.resources.vgprs >= budget and result.clocks.expected > promise * _BROKEN_PROMISE
        most_waves = max(each.waves for each in self._allowed)
        wanted = (self._wants_waves(most_waves) and attempt.level.crowd.waves > most_waves) or (
            result.spill_traffic and all(each.spill_traffic for each in self._allowed)
        )
        fastest = min(each.clocks.expected for each in self._allowed)
        hope = min(promise, result.clocks.expected) * _WORTH_A_COMPILE < fastest
        hopeless = attempt.exhausted and attempt.deficit > 0
        outdone = self._options.goal is Goal.OCCUPANCY and attempt.level.crowd.waves < most_waves
        if not (missed or crowded) or not (wanted or hope) or hopeless or outdone:
            return None
        if not attempt.packed and (attempt := replace(attempt, packed=True)).hints:
            return attempt
        least_step = max(budget // 48, 2) * (1 + attempt.number)
        step = max(least_step, min(result.resources.vgpr_spills // 2, budget // 12))
        margin = budget - min(peak, budget) + step
        retry = self._shaper.tightened(replace(attempt, margin=margin, number=attempt.number + 1))
        # The allocator's luck differs from order to order, so much to gain is worth another throw.
        stuck = retry.schedule.peak.vgprs >= peak and attempt.number and promise * WORTH_A_WAVE > fastest
        return None if stuck else retry

    def _above(self, present: WaveTarget) -> list[WaveTarget]:
        return [level for level in self._levels if level.llvm_waves > present.llvm_waves]

    def _aimed(self, level: WaveTarget, attempt: Attempt) -> Attempt:
        aimed = Attempt(level, attempt.schedule, 0, savings=attempt.savings)
        return replace(aimed, margin=max(aimed.budget.vgprs // 32, 2))

    def _climbed(self, level: WaveTarget, attempt: Attempt) -> Attempt | None:
        if attempt.exhausted and attempt.deficit > self._options.max_spills:
            return None
        fitted = self._shaper.fitted(self._aimed(level, attempt), bearable=self._options.max_spills)
        return fitted if fitted.deficit <= self._options.max_spills else None

    def _finished(self, attempt: Attempt) -> Attempt:
        """Clones that made it fit have left the search no room, so it first gets what comes cheap."""
        roomy = self._shaper.with_room(attempt, scalars=False) if attempt.savings and not attempt.exhausted else None
        return self._shaper.tuned(roomy or attempt)

    def _wants_waves(self, waves: float) -> bool:
        return self._options.goal is Goal.OCCUPANCY or waves < (self._options.waves or 0)

    def _stalls(self, attempt: Attempt) -> bool:
        return attempt.schedule.room(attempt.level.crowd) > attempt.promise * _WORTH_MORE_ROOM

    def _could_beat(self, level: WaveTarget, attempts: Sequence[Attempt], factor: float) -> bool:
        ideal = self._start.clocks(level.crowd) - self._start.room(level.crowd)
        return ideal * factor < min(attempt.promise for attempt in attempts)

    def _is_allowed(self, figures: KernelFigures) -> bool:
        return objection(self._kernel, figures, self._direct, self._options) is None
