"""The audit of one finished candidate."""

from collections.abc import Iterator

from wavefit.assembly.model import AsmFunction, Assembly
from wavefit.audit.barriers import lost_waits
from wavefit.audit.code import Code
from wavefit.audit.exec_restores import code_above_restores
from wavefit.audit.pending_loads import early_uses
from wavefit.audit.wait_states import shortfalls
from wavefit.target.chips import Target, require_chip


def first_finding(direct: Assembly, candidate: Assembly) -> str | None:
    """Why the candidate may be wrong although its MIR was right. Code that LLVM's own result has is not judged."""
    originals = {function.name: function for function in direct.functions}
    for function in candidate.functions:
        if function.blocks != (original := originals[function.name]).blocks:
            for finding in _findings(function, original, Target(require_chip(candidate.chip), function.wave_size)):
                return f"{function.name}: {finding}"
    return None


def _findings(function: AsmFunction, original: AsmFunction, target: Target) -> Iterator[str]:
    code = Code(function)
    yield from code_above_restores(code)
    yield from lost_waits(function, original, target.chip.generation)
    if not any(line.inline for line in code.lines):
        return
    yield from early_uses(code, target)
    if found := list(shortfalls(code, target)):
        # Our figures are upper bounds. What the author's own build has is taken to be enough.
        accepted: dict[tuple[str, str], int] = {}
        for each in shortfalls(Code(original), target):
            accepted[each.kind] = max(each.missing, accepted.get(each.kind, 0))
        yield from (str(each) for each in found if each.missing > accepted.get(each.kind, 0))
