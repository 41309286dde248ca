"""The proof as a compile uses it: mend the user's own result, and hold every other candidate to it."""

from collections.abc import Callable
from typing import NamedTuple

from wavefit.audit.faults import Fault
from wavefit.audit.fences.source import SourceFences
from wavefit.audit.mending import with_remedies
from wavefit.audit.proof import Audit
from wavefit.audit.reading import named_target, read_routines
from wavefit.audit.routine import Routine
from wavefit.errors import UnsupportedError

WARNING_START = "LLVM's own code has a fault"
_MOST_ROUNDS = 12


class Mended(NamedTuple):
    assembly: str
    mended: list[Fault]
    left: list[Fault]
    audits: dict[str, Audit]


class Auditor:
    """`direct` is the user's own compile of the IR. With `mends` off, code is only proved, as MIR output needs."""

    def __init__(self, ir: str, direct: str, chip: str, *, mends: bool = True) -> None:
        self._source, self._target, self._mends = SourceFences(ir), named_target(direct) or chip, mends
        self._original = direct
        self._own = self._mended(direct, lambda audit: audit.in_compile(self._source, None), {})

    @property
    def direct(self) -> str:
        """The user's own compile, mended."""
        return self._own.assembly

    @property
    def warnings(self) -> list[str]:
        """About the user's own compile, one for each function and outcome."""
        outcomes = (("was mended", self._own.mended), ("cannot be mended", self._own.left))
        if not self._mends:
            outcomes = (("", []), ("cannot be mended in MIR", self._own.left))
        warnings = []
        for outcome, faults in outcomes:
            for name in dict.fromkeys(fault.routine.name for fault in faults):
                first, *others = (fault for fault in faults if fault.routine.name == name)
                more = f", and {len(others)} more" if others else ""
                warnings.append(f"{WARNING_START} that {outcome}: {first}{more}")
        return warnings

    def proved(self, candidate: str) -> str:
        """The candidate, mended where it has to be. Raises UnsupportedError if a fault remains."""
        if candidate in (self._original, self.direct):
            return self.direct
        references = self._own.audits
        result = self._mended(
            candidate, lambda audit: audit.in_compile(self._source, references.get(audit.routine.name)), references
        )
        if result.left:
            raise UnsupportedError(f"its code may be wrong: {result.left[0]}")
        return result.assembly

    def _mended(self, text: str, prove: Callable[[Audit], list[Fault]], settled: dict[str, Audit]) -> Mended:
        """`settled` has routines that need no second proof."""
        mended: list[Fault] = []
        for round_ in range(_MOST_ROUNDS + 1):
            routines = read_routines(text, self._target)
            audits = {each.name: Audit(each) for each in routines if not _same(each, settled.get(each.name))}
            faults = [fault for audit in audits.values() for fault in prove(audit)]
            if not self._mends or round_ == _MOST_ROUNDS or not any(fault.remedy for fault in faults):
                break
            text, mended = with_remedies(text, faults), mended or [fault for fault in faults if fault.remedy]
        return Mended(text, mended, faults, audits)


def _same(routine: Routine, known: Audit | None) -> bool:
    return known is not None and (routine.code, routine.targets) == (known.routine.code, known.routine.targets)
