"""A lower bound on a region's peak pressure, for any order.

A value is live at a node in every order if its def must come no later, and one of its users must come later. That
alone would miss an accumulator, which is a new value after each addition. So registers are followed along threads:
a result continues the thread of an input. Some value of a thread is live wherever its first def must have come and
any of its users must still come. No two threads share a register, so their counts add up.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wavefit.scheduler.problem.arrays import EARLY_CLOBBER, Problem, unpacked
from wavefit.target.demand import RegisterDemand

_MOST_PROBES = 512  # nodes at which a region is examined; with all, the work would grow with the square


class _Thread(NamedTuple):
    """The last two are sets of probes, as bits."""

    registers: int
    begun: int  # where its first def must have come
    needed: int  # where one of its users must still come


def least_registers(problem: Problem, before: Sequence[Sequence[int]], row: int) -> RegisterDemand:
    """For the region in this row. `before` holds each node's predecessors. Each count is bounded by itself."""
    region = _Region(problem, before, row)
    return RegisterDemand._make(map(region.least, range(len(RegisterDemand._fields))))


class _Region:
    """Nodes are numbered from the region's first."""

    def __init__(self, problem: Problem, before: Sequence[Sequence[int]], row: int) -> None:
        first, end = problem.regions[row].tolist()
        values, count = problem.values, end - first
        starts = values.use_starts[first : end + 1]
        listed, uses = np.unique(values.uses[starts[0] : starts[-1]], return_inverse=True)
        flat = uses.tolist()
        self._uses = [flat[low:high] for low, high in pairwise((starts - starts[0]).tolist())]
        self._definers = (values.definers[listed] - first).tolist()
        self._probes = list(range(0, count, -(-count // _MOST_PROBES)))
        unused, leaving = values.unused[first:end][self._probes], values.exit_pressure[row : row + 1]
        self._packed = values.weights[listed], values.defined[first:end], unused, leaving
        self._known: dict[tuple[tuple[int, ...], ...], int] = {}
        self._later, self._earlier = [0] * count, [0] * count  # the probes that are the node or follow it; precede it
        for bit, node in enumerate(self._probes):
            self._later[node] = 1 << bit
        holds_inputs = problem.timing.nodes[first:end, EARLY_CLOBBER].tolist()
        own = self._later.copy()
        for node in range(count):
            for earlier in before[first + node]:
                self._earlier[node] |= self._earlier[earlier - first] | own[earlier - first]
        for node in reversed(range(count)):
            for earlier in before[first + node]:
                self._later[earlier - first] |= self._later[node]
        self._needed = [0] * len(listed)
        self._last_user = [0] * len(listed)
        for node, used in enumerate(self._uses):
            for value in used:
                self._needed[value] |= self._earlier[node]
                if holds_inputs[node]:
                    self._needed[value] |= own[node]
                self._last_user[value] = node

    def least(self, field: int) -> int:
        counts = tuple(tuple(unpacked(packed)[field].tolist()) for packed in self._packed)
        if counts not in self._known:  # without AGPRs, two of the fields are the same
            self._known[counts] = self._least(*counts)
        return self._known[counts]

    def _least(
        self, weights: Sequence[int], defined: Sequence[int], unused: Sequence[int], leaving: Sequence[int]
    ) -> int:
        if not any(weights) and not any(unused):  # nothing dies, so the pressure is highest at the end
            return leaving[0]
        threads = self._threads(weights, defined)
        passing = (
            leaving[0] - sum(defined) + sum(w for w, node in zip(weights, self._definers, strict=True) if node >= 0)
        )
        live = np.array(unused)
        if threads:
            size = -(-len(self._probes) // 8)
            marks = b"".join((thread.begun & thread.needed).to_bytes(size, "little") for thread in threads)
            covers = np.unpackbits(np.frombuffer(marks, np.uint8).reshape(-1, size), 1, len(self._probes), "little")
            live += np.array([thread.registers for thread in threads]) @ covers
        return max(passing + int(live.max()), leaving[0])

    def _threads(self, weights: Sequence[int], defined: Sequence[int]) -> list[_Thread]:
        """Any way to join values gives a bound. This one hands a value on at its last use in the first order."""
        everywhere = (1 << len(self._probes)) - 1
        results: list[list[int]] = [[] for _ in self._uses]
        carried: dict[int, list[_Thread]] = {}
        for value, node in enumerate(self._definers):
            if weights[value] and node < 0:
                carried[value] = [_Thread(weights[value], everywhere, self._needed[value])]
            elif weights[value]:
                results[node].append(value)
        ended: list[_Thread] = []
        for node, used in enumerate(self._uses):
            free = [thread for value in used if self._last_user[value] == node for thread in carried.pop(value, ())]
            if defined[node]:
                free.sort(key=lambda thread: thread.begun.bit_count())
                if outliving := defined[node] - sum(weights[value] for value in results[node]):
                    ended += _continued(free, outliving, self._later[node], everywhere)
                for value in results[node]:
                    carried[value] = _continued(free, weights[value], self._later[node], self._needed[value])
            ended += free
        return ended


def _continued(free: list[_Thread], registers: int, begun: int, needed: int) -> list[_Thread]:
    """The threads of a result. They are taken from the end of `free`, and begin here once that is empty."""
    threads = []
    while registers and free:
        old = free.pop()
        taken = min(old.registers, registers)
        threads.append(_Thread(taken, old.begun, old.needed | needed))
        if taken < old.registers:
            free.append(old._replace(registers=old.registers - taken))
        registers -= taken
    return [*threads, _Thread(registers, begun, needed)] if registers else threads
