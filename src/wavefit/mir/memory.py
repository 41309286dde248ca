"""The memory operands that follow an instruction's `::`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wavefit.mir.syntax import blank_quotes, split_commas

_ACCESS = re.compile(
    r"(?P<words>.*?)\s*(?:\((?P<type>[sp]\d+|<[^>]*>)\)|unknown-size)"
    r"(?:\s+(?:from|into|on)\s+(?P<value>.+?)(?:\s+(?P<sign>[+-])\s+(?P<offset>\d+))?)?"
)
_PLAIN_WORDS = frozenset({
    "load", "store", "dereferenceable", "invariant", "non-temporal", '"amdgpu-noclobber"', '"amdgpu-thread-private"',
})  # fmt: skip
_ACQUIRING = frozenset({"acquire", "acq_rel", "seq_cst"})


@dataclass(frozen=True, slots=True)
class MemoryOperand:
    text: str
    loads: bool = True
    stores: bool = True
    ordered: bool = True  # volatile, atomic, a last use, or with any other word that is not known to be harmless
    acquires: bool = True
    invariant: bool = False
    dereferenceable: bool = False
    size: int | None = None  # bytes
    value: str = ""  # `%ir.name`, `@global`, `%stack.0`, `constant-pool`, a constant expression, or empty
    offset: int = 0
    address_space: int = 0
    alias_scope: str = ""  # `!12`: a list of scopes in the embedded IR
    noalias: str = ""


def _size_in_bytes(type_name: str | None) -> int | None:
    match = re.fullmatch(r"s(\d+)|<(\d+) x s(\d+)>", type_name or "")
    return None if match is None else -(-(int(match[1]) if match[1] else int(match[2]) * int(match[3])) // 8)


@lru_cache(maxsize=1 << 16)
def parse_memory_operand(text: str) -> MemoryOperand:
    access, *extras = split_commas(text[1:-1]) or [""]
    match = _ACCESS.fullmatch(blank_quotes(access))
    words = frozenset(access[: match.end("words")].split()) if match else frozenset()
    fields = {key: value for key, _, value in (extra.partition(" ") for extra in extras)}
    space = fields.get("addrspace", "0")
    if match is None or not words & {"load", "store"} or not space.isdecimal():
        return MemoryOperand(text)
    value = access[match.start("value") : match.end("value")] if match["value"] else ""
    return MemoryOperand(
        text,
        loads="load" in words,
        stores="store" in words,
        ordered=not words <= _PLAIN_WORDS,
        acquires=bool(words & _ACQUIRING),
        invariant="invariant" in words,
        dereferenceable="dereferenceable" in words,
        size=_size_in_bytes(match["type"]),
        value="" if value == "unknown-address" else value,
        offset=int(match["sign"] + match["offset"]) if match["offset"] else 0,
        address_space=int(space),
        alias_scope=fields.get("!alias.scope", ""),
        noalias=fields.get("!noalias", ""),
    )
