"""Holding a kernel that the user has excluded to LLVM's code, while others in its module change."""

import re
from functools import lru_cache

from wavefit.assembly.layout import function_texts
from wavefit.optimize.candidate import CandidateBuild

_INSTRUCTION_OR_BLOCK = re.compile(r"^(?:\t[a-z][^;\n]*[^;\s]|\.LBB\w+:)", re.M)


def same_code(name: str, direct: CandidateBuild, candidate: CandidateBuild) -> bool:
    """The figures stand for its callees."""
    same_figures = candidate.figures[name] == direct.figures[name]
    return same_figures and function_code(candidate.assembly)[name] == function_code(direct.assembly)[name]


@lru_cache(maxsize=64)
def function_code(assembly: str) -> dict[str, list[str]]:
    return {function.name: _INSTRUCTION_OR_BLOCK.findall(function.body) for function in function_texts(assembly)}
