"""The orders that a bound ranges over: those that keep every dependence, and every cluster whole."""

from wavefit.scheduler.problem.arrays import CLUSTER, Problem


def predecessors(problem: Problem) -> list[list[int]]:
    """By node, within its region. A cluster is a chain, entered at its first node and left at its last."""
    leaders = problem.timing.nodes[:, CLUSTER].tolist()
    last = {leader: node for node, leader in enumerate(leaders)}
    starts, before = problem.before_starts.tolist(), problem.before.tolist()
    return [
        [last[earlier] for earlier in set(before[starts[node] : starts[node + 1]])] if leader == node else [node - 1]
        for node, leader in enumerate(leaders)
    ]


def segments(problem: Problem) -> list[range]:
    """All nodes, in runs that every order keeps in sequence: the regions, and each node between them."""
    found: list[range] = []
    reached = 0
    for first, end in problem.regions.tolist():
        found += [*(range(node, node + 1) for node in range(reached, first)), range(first, end)]
        reached = end
    return found + [range(node, node + 1) for node in range(reached, len(problem.timing.nodes))]
