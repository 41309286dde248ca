"""Timing our code beside Triton's, for the finalists among an autotuner's configurations."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from wavefit.integrations.log import contained
from wavefit.integrations.triton.treatment import Treatment

_NEAR = 1.10  # of the best time: what a new order alone may make up for
_MOST_NEAR = _MOST_SPILLING = 2
_SPILLS_TO_DOUBLE = 64  # VGPRs that may cost as much time as all the rest
_MOST_FROM_SPILLS = 4.0
# The code object's metadata is MessagePack. With TRITON_STORE_BINARY_ONLY, there is no assembly to read.
_SPILL_COUNT = re.compile(rb"\xb1\.vgpr_spill_count(?:([\x00-\x7f])|\xcc(.)|\xcd(..)|\xce(....))", re.S)


@dataclass(frozen=True)
class Trial:
    time: float
    kernel: Any  # None if a wrapper around the kernel does not return it


@dataclass(frozen=True)
class TuningVerdict:
    config: Any
    treatment: Treatment


def hold_trials(theirs: Any, plain: Mapping[Any, Trial], timed: Callable[[Any, Treatment], Trial]) -> TuningVerdict:
    """`theirs` is the configuration that Triton has chosen, and `plain` holds the timings of its code."""
    plain = {config: each for config, each in plain.items() if each.time < inf}
    verdict, best = TuningVerdict(theirs, Treatment.PROVED), min((each.time for each in plain.values()), default=inf)
    entrants = finalists({config: (each.time, spilled_vgprs(each.kernel)) for config, each in plain.items()})
    for config in entrants:
        with contained("wavefit's code for one configuration cannot be timed, so it is not used"):
            ours = timed(config, Treatment.SCHEDULED)
            if not _is_same_code(ours.kernel, plain[config].kernel):
                if ours.time < best or (ours.time == best and config == verdict.config):
                    verdict, best = TuningVerdict(config, Treatment.SCHEDULED), ours.time
            elif config == verdict.config:  # it is proved already
                verdict = TuningVerdict(config, Treatment.SCHEDULED)
    return verdict


def finalists(measured: dict[Any, tuple[float, int]]) -> list[Any]:
    """The fastest, and those that spill enough to become so. Each has its time and its spilled VGPRs."""
    best = min((time for time, _ in measured.values()), default=inf)
    hopes = {
        config: time / min(1 + spills / _SPILLS_TO_DOUBLE, _MOST_FROM_SPILLS)
        for config, (time, spills) in measured.items()
        if spills
    }
    near = sorted((each for each in measured if measured[each][0] <= best * _NEAR), key=lambda each: measured[each][0])
    near = near[:_MOST_NEAR]
    spilling = sorted((each for each in hopes if hopes[each] <= best and each not in near), key=hopes.__getitem__)
    return [*near, *spilling[:_MOST_SPILLING]]


def possible_finalists(timings: Mapping[Any, Any]) -> list[Any]:
    """From Triton's stored timings, which say nothing of spills."""
    best = min(map(median, timings.values()))
    return [config for config, timing in timings.items() if median(timing) <= best * _MOST_FROM_SPILLS < inf]


def median(timing: Any) -> float:
    return float(timing[0] if isinstance(timing, Sequence) else timing)


def spilled_vgprs(kernel: Any) -> int:
    code = getattr(kernel, "asm", {}).get("hsaco", b"")
    return sum(int.from_bytes(b"".join(count)) for count in _SPILL_COUNT.findall(code))


def _is_same_code(ours: Any, theirs: Any) -> bool:
    assemblies = [getattr(kernel, "asm", {}).get("amdgcn") for kernel in (ours, theirs)]
    return assemblies[0] is not None and assemblies[0] == assemblies[1]
