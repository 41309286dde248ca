"""Making the MIR that llc prints into MIR that llc reads back with the same meaning."""

import re

from wavefit.errors import UnsupportedError
from wavefit.toolchain.repairs.callee_saves import with_callee_saves
from wavefit.toolchain.repairs.fence_scopes import with_stable_scopes
from wavefit.toolchain.repairs.mir_text import MirText
from wavefit.toolchain.repairs.stack_block import with_stable_stack


def repaired(mir: str) -> str:
    """Idempotent, and keeps every machine instruction on its line of its function."""
    text = MirText.of(mir)
    if "" in text.functions:
        raise UnsupportedError("a function has no name, and MIR finds functions by their names")
    text = with_stable_scopes(_callees_first(text))
    functions = {name: _parseable(with_stable_stack(function)) for name, function in text.functions.items()}
    return str(MirText(with_callee_saves(text.head), functions))


def _callees_first(mir: MirText) -> MirText:
    """llc resumes in the order of the embedded IR, but printed the machine functions with callees first.

    In any other order a caller's resource counts become expressions, and recursion is counted differently.
    """
    spans = {name: span for name, span in mir.ir_spans().items() if name in mir.functions}
    order = [name for name in mir.functions if name in spans]
    head, done = [], 0
    for (start, end), name in zip(spans.values(), order, strict=True):
        head += [mir.head[done:start], mir.head[slice(*spans[name])]]
        done = end
    return MirText("".join(head) + mir.head[done:], mir.functions)


def _parseable(function: str) -> str:
    if "mmra !" in function:
        # The parser knows no `mmra`. A fence's goes into another field for metadata, where `resume` finds it.
        # That field does nothing on a fence, and only fences are affected by `mmra`.
        function = re.sub(r"(ATOMIC_FENCE \d+, \d+), mmra !", r"\1, pcsections !", function)
        function = re.sub(r"(,)? mmra !\d+(?(1)|,?)", "", function)
    if re.search(r"isEntryFunction: +false", function):
        # A chain function is given its scratch descriptor, and the parser would count that as user SGPRs.
        function = re.sub(r"  argumentInfo:\n    privateSegmentBuffer.*\n(?!    )", "", function)
    if "$vcc_lo" in function:
        function = re.sub(r"^(?!.*INLINEASM).*\$vcc_lo.*", _with_whole_vcc, function, flags=re.M)
    return function


def _with_whole_vcc(line: re.Match[str]) -> str:
    """The parser insists on an opcode's implicit operands for wave64, and then narrows them again for wave32."""
    return re.sub(r"(implicit(?:-def)? (?:(?:dead|killed|undef|internal) )*)\$vcc_lo\b", r"\1$vcc", line[0])
