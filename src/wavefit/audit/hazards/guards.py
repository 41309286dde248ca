"""Instructions that need a certain other one right before them, whatever came earlier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from wavefit.audit.faults import Fault
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation
from wavefit.audit.routine import Routine

_PASSIVE = ("s_wait", "s_nop", "s_delay_alu", "s_set_vgpr_msb")  # they may stand between the two


@dataclass(frozen=True)
class Guarded:
    mnemonic: str  # its start
    needs_guard: Callable[[Operation], object]
    is_guard: Callable[[Isa, Operation], bool]
    guards: Sequence[str]

    def __call__(self, routine: Routine) -> Iterator[Fault]:
        if not any(name.startswith(self.mnemonic) for name in routine.mnemonics):
            return
        for position, instruction in enumerate(routine.code):
            needs_guard = instruction.name.startswith(self.mnemonic) and self.needs_guard(instruction)
            if needs_guard and not self._has_guards(routine, position):
                problem = f"needs {' and '.join(map(repr, self.guards))} before it"
                yield Fault(routine, position, "hazard", problem, self.guards)

    def _has_guards(self, routine: Routine, position: int) -> bool:
        """Within its block: where paths join, LLVM too puts them behind the label."""
        missing = len(self.guards)
        while missing and routine.predecessors(position) == [position - 1]:
            position -= 1
            if self.is_guard(routine.isa, routine.code[position]):
                missing -= 1
            elif not routine.code[position].name.startswith(_PASSIVE):
                break
        return not missing
