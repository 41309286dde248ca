"""Making callees save the registers that their callers in MIR expect them to keep.

LLVM lets a local function that does not recurse skip its saves, since a direct compile tells its callers what it
overwrites. In MIR the callers have the calling convention's mask, yet a resumed callee still skips them. LLVM forgoes
this for a function that the IR calls with `tail`, and that word does nothing else in IR that is already lowered.
"""

import re
from collections.abc import Container

from wavefit.ir.attributes import NAME, attribute_span, definitions, spelled_out, unquoted

_NOTE = " ; tail, so that the callee saves registers"
_CALL = re.compile(rf"^( +(?:%(?:{NAME}) = )?)(tail |musttail |notail )?(call [^@\n]*@({NAME})\(.*)$", re.M)


def with_callee_saves(ir: str) -> str:
    careless = {name for name, header in definitions(ir) if re.search(r"\b(?:internal|private)\b", header[1])}
    careless = {name for name in careless if _does_not_recurse(ir, name)}
    if not careless:
        return ir
    careless -= {unquoted(call[4]) for call in _CALL.finditer(ir) if call[2] in ("tail ", "musttail ")}
    return _CALL.sub(lambda call: f"{call[1]}tail {call[3]}{_NOTE}" if unquoted(call[4]) in careless else call[0], ir)


def without_callee_saves(ir: str, callees: Container[str]) -> str:
    """Undo `with_callee_saves` for callees whose callers have been told what they overwrite."""

    def restore(call: re.Match[str]) -> str:
        ours = call[0].endswith(_NOTE) and unquoted(call[4]) in callees
        return call[1] + call[3].removesuffix(_NOTE) if ours else call[0]

    return _CALL.sub(restore, ir) if _NOTE in ir else ir


def _does_not_recurse(ir: str, name: str) -> bool:
    span = attribute_span(ir, name)
    return span is not None and "norecurse" in spelled_out(ir, ir[span[0] : span[1]]).split()
