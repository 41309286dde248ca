"""The unknown order of one region, and the limit on its pressure."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from ortools.sat.python import cp_model

from wavefit.scheduler.exact.terms import Terms, Truth, negated
from wavefit.scheduler.problem.arrays import CLUSTER, EARLY_CLOBBER, Problem, unpacked
from wavefit.target.demand import RegisterDemand


class OpenRegion:
    """One literal for each pair of clusters that no dependence orders."""

    def __init__(self, terms: Terms, problem: Problem, before: Sequence[Sequence[int]], row: int) -> None:
        self._terms, self._problem, self._row = terms, problem, row
        self.nodes = range(*problem.regions[row].tolist())
        self._leaders = problem.timing.nodes[:, CLUSTER].tolist()
        self._ancestors: dict[int, set[int]] = {}
        for node in self.nodes:
            self._ancestors[node] = set(before[node]).union(*(self._ancestors[earlier] for earlier in before[node]))
        leaders = [node for node in self.nodes if self._leaders[node] == node]
        self._literals = {
            pair: pair[0] in self._ancestors[pair[1]] or terms.model.new_bool_var("")
            for pair in combinations(leaders, 2)
        }
        for one, two, three in combinations(leaders, 3):
            cycle = [self.precedes(one, two), self.precedes(two, three), self.precedes(three, one)]
            for clause in (cycle, list(map(negated, cycle))):
                if not any(truth is True for truth in clause):
                    terms.model.add_bool_or(clause)

    def precedes(self, node: int, other: int) -> Truth:
        own, others = self._leaders[node], self._leaders[other]
        if own == others:
            return node < other
        return self._literals[own, others] if own < others else negated(self._literals[others, own])

    def limit_pressure(self, limits: RegisterDemand) -> None:
        values, nodes = self._problem.values, self.nodes
        users: dict[int, list[int]] = {}
        for node in nodes:
            for value in values.uses[values.use_starts[node] : values.use_starts[node + 1]].tolist():
                users.setdefault(value, []).append(node)
        for field, limit in enumerate(limits):
            weights, defined, unused, at_exit = (
                unpacked(packed)[field].tolist()
                for packed in (values.weights, values.defined, values.unused, values.exit_pressure)
            )
            if at_exit[self._row] + sum(weights[value] for value in users) + max(unused) <= limit:
                continue
            for node in nodes:
                holds_inputs = bool(self._problem.timing.nodes[node, EARLY_CLOBBER])
                needed = [
                    weight
                    * self._terms.any_of(holds_inputs if each == node else self.precedes(node, each) for each in own)
                    for value, own in users.items()
                    if (weight := weights[value])
                ]
                to_come = [defined[other] * self.precedes(node, other) for other in nodes]
                self._terms.model.add(at_exit[self._row] + sum(needed) - sum(to_come) + unused[node] <= limit)

    def order(self, solver: cp_model.CpSolver) -> list[int]:
        places = [sum(solver.boolean_value(self.precedes(other, node)) for other in self.nodes) for node in self.nodes]
        return [self.nodes[index] for index in np.argsort(places)]
