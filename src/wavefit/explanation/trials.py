"""Tests advice by compiling again with the change made. One compile serves all kernels that try the same kind."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from wavefit.driver.summary import figures_json
from wavefit.errors import WavefitError
from wavefit.explanation.wording import Json, changes
from wavefit.ir.attribute_edits import with_attributes
from wavefit.ir.attributes import attribute_span, definitions
from wavefit.kernel.figures import KernelFigures
from wavefit.optimize.outcome import Outcome
from wavefit.options import Goal, KernelOptions, Options

_NO_HOISTING_FLAG = "-disable-machine-licm"
_GLOBAL_POINTER = re.compile(r"(?<=[(,])(\s*ptr(?: addrspace\(1\))?)(?= (?!addrspace))(?![^,]*\b(?:noalias|byref)\b)")
_WORTH_TELLING = 1.02  # in modelled time


class Change(StrEnum):
    ATTRIBUTE = "attribute"
    LDS = "lds"
    NO_HOISTING = "no_hoisting"
    OCCUPANCY = "occupancy"
    RESTRICT = "restrict"


@dataclass(frozen=True)
class Trial:
    change: Change
    attribute: str = ""  # with less LDS, one that has to go too
    value: str | None = None  # None takes the attribute away

    @property
    def description(self) -> str:
        return {
            Change.ATTRIBUTE: f'with {self.attribute}="{self.value}"' if self.value else f"without {self.attribute}",
            Change.LDS: f"with --dynamic-lds {self.value}" + f" and without {self.attribute}" * bool(self.attribute),
            Change.NO_HOISTING: f"with llc's {_NO_HOISTING_FLAG}",
            Change.OCCUPANCY: "with --goal occupancy",
            Change.RESTRICT: "with noalias on its pointer arguments",
        }[self.change]


@dataclass(frozen=True)
class Recipe:
    """What a compile is made from."""

    ir: str
    flags: tuple[str, ...]
    options: Options

    def changed(self, kernel: str, trial: Trial) -> "Recipe":
        match trial.change:
            case Change.ATTRIBUTE:
                return replace(self, ir=with_attributes(self.ir, kernel, {trial.attribute: trial.value}))
            case Change.RESTRICT:
                return replace(self, ir=_with_restrict(self.ir, kernel))
            case Change.NO_HOISTING:
                return replace(self, flags=self.flags + (_NO_HOISTING_FLAG,) * (_NO_HOISTING_FLAG not in self.flags))
            case Change.OCCUPANCY:
                return replace(self, options=replace(self.options, goal=Goal.OCCUPANCY))
            case Change.LDS:
                old = self.options.for_kernel(kernel)
                own = KernelOptions(kernel, int(trial.value or 0), old.group_size, old.effort, old.excludes(kernel))
                ir = with_attributes(self.ir, kernel, {trial.attribute: None}) if trial.attribute else self.ir
                return replace(self, ir=ir, options=replace(self.options, kernels=(own, *self.options.kernels)))

    def is_changed_by(self, kernel: str, trial: Trial) -> bool:
        return self.changed(kernel, trial) != self


def run_trials(
    recipe: Recipe, first: Outcome, wanted: Sequence[tuple[str, Trial]], compile_it: Callable[[Recipe], Outcome]
) -> Mapping[str, Mapping[Trial, Json]]:
    """The results, by kernel. `first` is what the recipe gave."""
    before = {each.kernel.name: each.chosen for each in first.kernels}
    results: dict[str, dict[Trial, Json]] = {}
    for change in Change:
        if not (batch := [(name, trial) for name, trial in wanted if trial.change is change]):
            continue
        changed = recipe
        for name, trial in batch:
            changed = changed.changed(name, trial)
        try:
            after, problem = {each.kernel.name: each.chosen for each in compile_it(changed).kernels}, "no figures"
        except WavefitError as error:
            after, problem = {}, str(error)
        for name, trial in batch:
            results.setdefault(name, {})[trial] = _result(trial, before[name], after.get(name), problem)
    return results


def _result(trial: Trial, old: KernelFigures, new: KernelFigures | None, problem: str) -> Json:
    if new is None:
        return {"summary": f"A recompile {trial.description} failed: {problem}", "helps": False, "figures": None}
    faster = new.clocks.expected * _WORTH_TELLING < old.clocks.expected
    return {
        "summary": f"Recompiled {trial.description}: {changes(figures_json(old), figures_json(new))}.",
        "helps": faster or new.waves > old.waves or new.spill_traffic < old.spill_traffic,
        "figures": figures_json(new),
    }


def _with_restrict(ir: str, kernel: str) -> str:
    start = next((header.end() - 1 for name, header in definitions(ir) if name == kernel), None)
    if start is None or (span := attribute_span(ir, kernel)) is None:
        return ir
    return ir[:start] + _GLOBAL_POINTER.sub(r"\1 noalias", ir[start : span[0]]) + ir[span[0] :]
