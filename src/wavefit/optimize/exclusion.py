"""Holding a kernel to LLVM's code while others in its module change: the user has excluded it, or the screen has."""

import re
from collections.abc import Collection
from functools import lru_cache

from wavefit.assembly.layout import function_texts
from wavefit.ir.references import references_of
from wavefit.optimize.candidate import CandidateBuild

_INSTRUCTION_OR_BLOCK = re.compile(r"^(?:\t[a-z][^;\n]*[^;\s]|\.LBB\w+:)", re.M)


def same_code(name: str, direct: CandidateBuild, candidate: CandidateBuild) -> bool:
    """The figures stand for its callees."""
    same_figures = candidate.figures[name] == direct.figures[name]
    return same_figures and function_code(candidate.assembly)[name] == function_code(direct.assembly)[name]


def held_functions(ir: str, names: Collection[str]) -> frozenset[str]:
    """These functions and all that they may call."""
    references = references_of(ir)
    reached = (part.name for name in names if name in references.globals for part in references.reached_from(name))
    return frozenset({*names, *reached})


def changed_function(old: str, new: str, names: Collection[str]) -> str | None:
    """The first of these whose instructions differ between two assemblies. Resuming may renumber the functions."""
    for name in sorted(names):
        if _unnumbered(function_code(old).get(name, [])) != _unnumbered(function_code(new).get(name, [])):
            return name
    return None


def _unnumbered(code: list[str]) -> str:
    return re.sub(r"\.LBB\d+_", ".LBB", "\n".join(code))


@lru_cache(maxsize=64)
def function_code(assembly: str) -> dict[str, list[str]]:
    return {function.name: _INSTRUCTION_OR_BLOCK.findall(function.body) for function in function_texts(assembly)}
