"""One compile, opened up: each function's schedule by LLVM and by the winner, and its finished code."""

from functools import cached_property

from wavefit.assembly.reader import read_assembly
from wavefit.explanation.debug_info import DebugInfo
from wavefit.explanation.finished import Finished
from wavefit.explanation.program import FlatProgram
from wavefit.explanation.source_text import SourceText
from wavefit.explanation.values import Values
from wavefit.kernel.figures import kernel_trips, reached_functions
from wavefit.mir.module import Module
from wavefit.mir.parser import parse_module
from wavefit.optimize.outcome import KernelOutcome, Outcome
from wavefit.target.chips import Target
from wavefit.toolchain.backend import DEFAULT_SETTING, Backend


class _Schedules:
    def __init__(self, module: Module, sources: SourceText) -> None:
        self._module, self._sources, self._debug = module, sources, DebugInfo(module.ir)
        self._programs: dict[str, FlatProgram] = {}

    def program(self, name: str, target: Target) -> FlatProgram:
        if name not in self._programs:
            module = self._module
            self._programs[name] = FlatProgram(module.function(name), module.ir, self._debug, self._sources, target)
        return self._programs[name]


class Study:
    def __init__(self, outcome: Outcome, backend: Backend, sources: SourceText) -> None:
        self.functions = {function.name: function for function in read_assembly(outcome.assembly).functions}
        self.by_llvm = self.by_winner = _Schedules(parse_module(backend.split(scheduled=True)), sources)
        winner = next((each for each in outcome.candidates if each.assembly == outcome.assembly), None)
        if outcome.mir is not None:
            self.by_winner = _Schedules(parse_module(outcome.mir), sources)
        elif winner and winner.setting not in (None, DEFAULT_SETTING):
            self.by_winner = _Schedules(parse_module(backend.split(winner.setting, scheduled=True)), sources)


class KernelStudy:
    """A kernel is charged for the hungriest function that it reaches, so that one's peak is the kernel's."""

    def __init__(self, study: Study, outcome: KernelOutcome) -> None:
        self._study, self.outcome, target = study, outcome, outcome.kernel.target
        reached = reached_functions(study.functions[outcome.kernel.name], study.functions)
        programs = [(each, study.by_winner.program(each.name, target)) for each in reached]
        trips = kernel_trips(outcome.kernel, reached, outcome.chosen.llvm_waves, outcome.kernel.expected)
        # The kernel comes first.
        self.functions = [Finished(each, program, trips[each.name]) for each, program in programs if len(program)]

    @cached_property
    def hungriest(self) -> Finished:
        return max(self.functions, key=lambda each: each.program.height(each.program.peak()))

    @cached_property
    def values(self) -> Values:
        return Values(self.hungriest.program)

    @cached_property
    def llvm_values(self) -> Values:
        program = self._study.by_llvm.program(self.hungriest.program.name, self.outcome.kernel.target)
        return self.values if program is self.values.program else Values(program)
