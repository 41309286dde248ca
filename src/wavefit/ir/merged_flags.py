"""When `nuw` and `disjoint` on a machine instruction cannot be believed.

LLVM merges equal machine instructions of different blocks, and keeps the flags of the first. A flag that held on one
path then stands on an instruction that serves the others too. The embedded IR still has each of them apart.
"""

import re

from wavefit.ir.attributes import NAME, definitions

_RELIED_ON = frozenset({"nuw", "disjoint"})
_PROMISES = "nuw|nsw|nusw|inbounds|disjoint|exact|nneg"
_ARITHMETIC = "add|sub|mul|shl|lshr|ashr|and|or|xor|zext|sext|trunc|getelementptr"
_OPERATION = re.compile(rf"^\s+(%(?:{NAME})) = ({_ARITHMETIC})((?: (?:{_PROMISES}))*) (.*?)(?:, !.*)?$", re.M)
_VALUE = re.compile(rf"%(?:{NAME})")
_END = re.compile(r"^\s*\}\s*$", re.M)
_WITH_CONSTANT = re.compile(r" -?\d+$")


def doubtful_flags(ir: str, function: str) -> frozenset[str]:
    """Those that the function has on one sum with a constant, and lacks on another that computes the same."""
    first_with: dict[tuple[str, str], tuple[str, frozenset[str]]] = {}
    equals: dict[str, str] = {}
    doubtful: set[str] = set()
    for name, operation, promises, operands in _OPERATION.findall(_body(ir, function)):
        inputs = _VALUE.sub(lambda value: equals.get(value[0], value[0]), operands)
        flags = _RELIED_ON.intersection(promises.split())
        equals[name], first_flags = first_with.setdefault((operation, inputs), (name, flags))
        if operation in ("add", "or", "getelementptr") and _WITH_CONSTANT.search(inputs):
            doubtful |= flags ^ first_flags
    return frozenset(doubtful)


def _body(ir: str, function: str) -> str:
    start = next((header.end() for name, header in definitions(ir) if name == function), len(ir))
    end = _END.search(ir, start)
    return ir[start : end.start() if end else start]
