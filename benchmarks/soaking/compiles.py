"""One generated kernel through wavefit, and all that can be held against the result without running it."""

import re
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from wavefit.assembly.interface import interface_difference
from wavefit.audit.fences.source import SourceFences
from wavefit.audit.proof import Audit
from wavefit.audit.reading import named_target, read_routines
from wavefit.driver.build import build
from wavefit.driver.request import Request
from wavefit.efforts import ALLOWANCES
from wavefit.options import Effort, Options
from wavefit.toolchain.backend import STRATEGIES

TRANSFORMATIONS = (
    "recompute",
    "sink",
    "fold",
    "hoist",
    "reload",
    "prefetch",
    "advance",
    "split",
    "lift",
    "defer",
    "park",
    "pack",
    "pair",
    "agprs",
    "spill",
)
_IN_THE_LABEL = {
    "defer": "stores deferred",
    "park": "AGPRs as room",
    "pack": "packed",
    "pair": "paired",
    "agprs": "AGPRs chosen",
    "spill": "spills placed",
}
_IN_THE_NOTES = {
    "cloned": r"uses: (\d+) instruction",
    "removed": r"in place of (\d+)",
    "fold": r"into (\d+) memory offset",
    "hoist": r"Moved (\d+) \w+ above a peak",
    "lift": r"Moved (\d+) \w+ above a branch",
    "reload": r"includes (\d+) load",
    "prefetch": r"Made (\d+) \w+ a trip ahead",
    "split": r"Gave (\d+) load",
    "advance": r"Started (\d+) load",
    "defer": r"Moved (\d+) of its stores",
}


class Soaked(NamedTuple):
    llc: str
    ours: str
    transformations: list[str]  # those in the result
    findings: list[str]
    dropped: list[str]  # candidates that a proof or a guard kept out of it


@contextmanager
def few_steps(seed):
    """A rough order tests as much as a good one. Each seventh compile also gets one of LLVM's other strategies."""
    usual, others = ALLOWANCES[Effort.FAST], () if seed % 7 else (STRATEGIES[seed // 7 % len(STRATEGIES)],)
    ALLOWANCES[Effort.FAST] = replace(
        usual, steps_per_instruction=0, least_steps=300_000, llvm_strategies=others, retries=1, least_prospect=1.0
    )
    try:
        yield
    finally:
        ALLOWANCES[Effort.FAST] = usual


def soak_one(kernel, toolchain):
    request = Request(kernel.ir.encode(), kernel.name, ".s", kernel.chip, toolchain, (), Options(effort=Effort.FAST))
    outcome = build(request)
    llc, (result,) = outcome.contest.backend.direct(), outcome.kernels
    dropped = [f"{each.label}: {each.reason}" for each in outcome.dropped]
    return Soaked(llc, outcome.assembly, _transformations(result), findings_in(outcome.assembly, llc, kernel), dropped)


def findings_in(ours, llc, kernel):
    """Proved anew from the text, against llc's code as llc wrote it."""
    target = named_target(llc)
    (routine,), (reference,) = read_routines(ours, target), read_routines(llc, target)
    faults = Audit(routine).in_compile(SourceFences(kernel.ir), Audit(reference))
    return [*map(str, faults), *filter(None, [interface_difference(llc, ours)])]


def _transformations(result):
    notes = " ".join(result.notes)
    made = {name: sum(map(int, re.findall(pattern, notes))) for name, pattern in _IN_THE_NOTES.items()}
    # A clone whose original stays is a recomputation. An original that went was sunk, unless folded or hoisted.
    made["recompute"] = made["cloned"] > made["removed"]
    made["sink"] = min(made["cloned"] - made["hoist"], made["removed"] - made["hoist"] - made["fold"]) > 0
    return [name for name in TRANSFORMATIONS if made.get(name) or _IN_THE_LABEL.get(name, "\n") in result.winner]
