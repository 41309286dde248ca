"""Schedules only an autotuner's finalists, and lets it time ours beside Triton's."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from typing import Any

_NEAR = 1.10  # of the best time: what a new order alone may make up for
_MOST_NEAR = _MOST_SPILLING = 2
_SPILLS_TO_DOUBLE = 64  # VGPRs that may cost as much time as all the rest
_MOST_FROM_SPILLS = 4.0
_MARK = "_wavefit_has_lost"


class Treatment(StrEnum):
    """What the hook does to a kernel. It is part of Triton's cache keys."""

    SCHEDULED = ""
    PROVED = "-proved"  # Triton's own code was measured faster, so it is only proved and mended
    UNTOUCHED = "untouched"  # it is only being timed


@dataclass
class _Launch:
    """One call of an autotuned kernel, which may have to tune first."""

    tuner: Any
    configs: Sequence[Any] = ()
    timings: dict[Any, Any] = field(default_factory=dict)
    on_trial: Treatment | None = None
    has_lost: bool = False  # ours, for the configuration that has just won


_launch: ContextVar[_Launch | None] = ContextVar("launch", default=None)
_originals: dict[str, Callable[..., Any]] = {}


def treatment() -> Treatment:
    if (launch := _launch.get()) is None:
        return Treatment.SCHEDULED
    if launch.on_trial is not None:
        return launch.on_trial
    has_lost = launch.has_lost or hasattr(getattr(launch.tuner, "best_config", None), _MARK)
    return Treatment.PROVED if has_lost else Treatment.SCHEDULED


def install() -> None:
    from triton.runtime.autotuner import Autotuner

    for name, ours in {"run": _run, "prune_configs": _prune, "_bench": _bench, "check_disk_cache": _recall}.items():
        _originals.setdefault(name, getattr(Autotuner, name))
        setattr(Autotuner, name, ours)


def uninstall() -> None:
    while _originals:
        from triton.runtime.autotuner import Autotuner

        setattr(Autotuner, *_originals.popitem())


def _run(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
    token = _launch.set(launch := _Launch(tuner))
    try:
        return _originals["run"](tuner, *arguments, **keywords)
    finally:
        _launch.reset(token)
        if launch.has_lost:  # the mark goes on a copy, since ours may win with this configuration for another key
            key, config = next(reversed(tuner.cache.items()))
            setattr(config := copy(config), _MARK, True)
            tuner.cache[key] = config


def _prune(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
    configs = _originals["prune_configs"](tuner, *arguments, **keywords)
    if launch := _launch.get():
        launch.configs = configs
    return configs


def _bench(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> Any:
    """The autotuner asks for one time after another, and the finalists are known only from all of them."""
    launch = _launch.get()
    if launch is None or launch.tuner is not tuner or config not in launch.configs:
        return _originals["_bench"](tuner, *arguments, config=config, **keywords)
    if not launch.timings:
        _hold_trials(launch, arguments, keywords)
    return launch.timings[config]


def _hold_trials(launch: _Launch, arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
    def timed(config: Any, how: Treatment) -> Any:
        launch.on_trial = how
        return _originals["_bench"](launch.tuner, *arguments, config=config, **keywords)

    def code(config: Any, how: Treatment) -> str:
        launch.on_trial = how
        kernel = launch.tuner.fn.run(*arguments, **keywords | config.all_kwargs() | {"warmup": True})
        return str(getattr(kernel, "asm", {}).get("amdgcn", ""))

    timings = {config: timed(config, Treatment.UNTOUCHED) for config in launch.configs}
    times = {config: time for config, timing in timings.items() if (time := _median(timing)) < inf}
    normal = {config: assembly for config in times if (assembly := code(config, Treatment.UNTOUCHED))}
    lost = []
    for config in finalists({config: (times[config], _spilled_vgprs(normal[config])) for config in normal}):
        if code(config, Treatment.SCHEDULED) == normal[config]:
            continue
        if _median(ours := timed(config, Treatment.SCHEDULED)) <= times[config]:
            timings[config] = ours
        else:
            lost.append(config)
    launch.timings, launch.on_trial = timings, None
    launch.has_lost = min(timings, key=timings.__getitem__) in lost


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


def _recall(tuner: Any, key: Any, *arguments: Any) -> Any:
    """Triton can keep its timings on disk, so whether ours lost is kept beside them."""
    from triton.runtime.cache import get_cache_manager

    was_stored = _originals["check_disk_cache"](tuner, key, *arguments)
    if launch := _launch.get():
        subject = ascii((tuner.base_fn.__module__, tuner.base_fn.__qualname__, key, str(tuner.cache[key])))
        stored = get_cache_manager(hashlib.sha256(subject.encode()).hexdigest())
        if not was_stored:
            stored.put("lost" * launch.has_lost, _MARK, binary=False)
        elif path := stored.get_file(_MARK):
            launch.has_lost = os.stat(path).st_size > 0  # noqa: PTH116
    return was_stored


def _median(timing: Any) -> float:
    return float(timing[0] if isinstance(timing, Sequence) else timing)


def _spilled_vgprs(assembly: str) -> int:
    return sum(map(int, re.findall(r"\.vgpr_spill_count: +(\d+)", assembly)))
