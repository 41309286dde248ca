"""Which finished candidates a measurement may choose among."""

import hashlib
import re
from dataclasses import dataclass

from wavefit.assembly.layout import function_texts
from wavefit.optimize.candidate import CandidateBuild
from wavefit.optimize.contest import Contest
from wavefit.optimize.exclusion import function_code, same_code
from wavefit.optimize.outcome import Outcome
from wavefit.optimize.rules import broken_limit
from wavefit.options import Options
from wavefit.toolchain.backend import Backend
from wavefit.tuning.replay import schedule_of
from wavefit.tuning.saved import LaunchedKernel, SavedChoice, Search, Subject
from wavefit.version import VERSION


@dataclass(frozen=True)
class Offer:
    candidate: CandidateBuild
    choice: SavedChoice  # what to save if it wins


def code_digest(assembly: str) -> str:
    # A label holds its function's number, and resuming may put the functions in another order.
    code = re.sub(r"\.LBB\d+_", ".LBB", repr(sorted(function_code(assembly).items())))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def subject_of(backend: Backend, options: Options) -> Subject:
    direct = backend.direct()
    functions = function_texts(direct)
    names = sorted(each.name for each in [each for each in functions if each.is_kernel] or functions)
    launches = ((name, options.for_kernel(name)) for name in names)
    kernels = tuple(LaunchedKernel(name, own.group_size, own.dynamic_lds) for name, own in launches)
    return Subject(backend.chip, kernels, code_digest(direct))


def label_of(candidate: CandidateBuild) -> str:
    return "; ".join(dict.fromkeys(map(candidate.label_for, sorted(candidate.figures))))


def eligible(contest: Contest) -> list[CandidateBuild]:
    """Every candidate has passed the checker and has the direct compile's interface.

    A measurement may overrule what the model thinks of waves, spills and time, but not what the user has asked for.
    """
    options, direct = contest.options, contest.direct
    return [
        candidate
        for candidate in contest.candidates()
        if not any(
            broken_limit(kernel, candidate.figures[kernel.name], direct.figures[kernel.name])
            or candidate.figures[kernel.name].waves < (options.waves or 0)
            or (options.excludes(kernel.name) and not same_code(kernel.name, direct, candidate))
            for kernel in contest.kernels
        )
    ]


def offers(outcome: Outcome, count: int) -> list[Offer]:
    """LLVM's own and the model's pick, then the best at each other wave count, where the model knows least."""
    if (contest := outcome.contest) is None:
        return []
    direct, winner = contest.direct, contest.winner()

    def relative_time(candidate: CandidateBuild) -> float:
        own = candidate.figures
        return sum(own[name].clocks.expected / max(old.clocks.expected, 1e-9) for name, old in direct.figures.items())

    ranked = sorted(eligible(contest), key=lambda each: (each is not direct, each is not winner, relative_time(each)))
    by_waves: dict[tuple[float, ...], CandidateBuild] = {}
    for candidate in ranked:
        by_waves.setdefault(tuple(candidate.figures[name].waves for name in direct.figures), candidate)
    by_code: dict[str, CandidateBuild] = {}
    for candidate in (*(each for each in ranked if each in (direct, winner)), *by_waves.values(), *ranked):
        by_code.setdefault(code_digest(candidate.assembly), candidate)
    subject = subject_of(contest.backend, contest.options)
    made_with = contest.backend.version, VERSION, Search.of(contest.options, subject)
    return [
        Offer(each, SavedChoice(subject, label_of(each), code, *made_with, schedule_of(each, outcome.split)))
        for code, each in list(by_code.items())[:count]
    ]
