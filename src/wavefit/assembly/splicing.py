"""Giving kernels the code that they have in another compile of the same module."""

import re
from collections.abc import Iterable

from wavefit.assembly.layout import FunctionText, function_texts, kernel_entries

# A callee may differ between the compiles, and debug sections point into the code.
_TIED_TO_THE_MODULE = re.compile(r"^\t(?:s_swap_?pc|s_set_?pc|s_call|\.loc\t)", re.M)
_NOTES = re.compile(r"\n; Kernel info:\n(?:; .*\n)*")
_LABEL = re.compile(r"^\s*([A-Za-z_.$][\w.$]*):", re.M)
_NUMBER = re.compile(r"^\.Lfunc_end(\d+):", re.M)


def self_contained_kernels(assembly: str) -> list[str]:
    entries = kernel_entries(assembly)
    kernels = (each for each in function_texts(assembly) if each.is_kernel and each.name in entries)
    return [each.name for each in kernels if not _TIED_TO_THE_MODULE.search(each.body)]


def with_kernels_of(assembly: str, other: str, names: Iterable[str]) -> tuple[str, set[str]]:
    """With the kernels that it could take from `other`, each with its descriptor and its metadata."""
    wanted = set(names)
    if not wanted or not (wanted := wanted.intersection(self_contained_kernels(other))):
        return assembly, set()
    sources = {each.name: _whole(other, each) for each in function_texts(other) if each.name in wanted}
    old_entries, new_entries = kernel_entries(assembly), kernel_entries(other)
    labels, taken = set(_LABEL.findall(assembly)), set()
    for function in reversed(function_texts(assembly)):
        if function.name not in wanted or function.name not in old_entries:
            continue
        old, new = _whole(assembly, function), sources[function.name]
        others_labels = labels.difference(_LABEL.findall(old))
        # Blocks are named by their function's number. Other labels are numbered through the whole module.
        if _NUMBER.findall(old) == _NUMBER.findall(new) and others_labels.isdisjoint(_LABEL.findall(new)):
            rest = assembly[function.start + len(old) :].replace(old_entries[function.name], new_entries[function.name])
            assembly, labels = assembly[: function.start] + new + rest, others_labels.union(_LABEL.findall(new))
            taken.add(function.name)
    return assembly, taken


def _whole(assembly: str, kernel: FunctionText) -> str:
    """Its code, descriptor, resource symbols and notes."""
    notes = _NOTES.search(assembly, kernel.start)
    assert notes is not None
    return assembly[kernel.start : notes.end()]
