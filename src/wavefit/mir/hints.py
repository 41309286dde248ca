"""The physical register that a virtual one prefers. The allocator is free to ignore it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from wavefit.mir.module import Function

_REPLACEABLE = re.compile(r"(\{ id: (\d+), class: \w+,\s+preferred-register: )'(?:\$[va]gpr\w+)?'")


def with_register_hints(function: Function, hints: Mapping[str, str]) -> Function:
    """They replace an earlier allocation, and other hints are kept. Only registers with a number can take one."""
    listed = {f"%{number}" for number in re.findall(r"\{ id: (\d+),", function.header)}
    entries = "".join(
        f"  - {{ id: {register[1:]}, class: {function.register_classes[register]}, preferred-register: '' }}\n"
        for register in hints
        if register not in listed and register[1:].isdecimal()
    )
    header = re.sub(r"^(?=liveins:)", entries, function.header, count=1, flags=re.M) if listed else function.header
    header = _REPLACEABLE.sub(lambda entry: f"{entry[1]}'{hints.get(f'%{entry[2]}', '')}'", header)
    return replace(function, header=header)
