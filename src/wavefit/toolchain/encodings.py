"""The machine code of assembly that llc printed, from llc itself.

LLVM's assembler does not read back all that its compiler prints: it takes the 64-bit literal `0x1` for the inline
constant 1, and rejects some image instructions. So the run that printed the assembly is repeated to get its bytes.
"""

import re
from collections import ChainMap, defaultdict, deque
from collections.abc import Callable, MutableMapping
from functools import cache
from itertools import pairwise

from wavefit.assembly.layout import function_texts
from wavefit.toolchain.process import Output

Rerun = Callable[[str], Output]
"""Runs llc as before, with one more flag."""

_INSTRUCTION = r"^\t([a-z]\w*(?:[ \t]+[^\s;]+)*)"
_CODE = re.compile(rf"(?s:;;#ASMSTART.*?;;#ASMEND)|{_INSTRUCTION}", re.M)
_ENCODED = re.compile(rf"{_INSTRUCTION} *(?:;.*\n +)*?; encoding: \[(.*)\]", re.M)
_NO_FIXUP = re.compile(r"0x\w\w(?:,0x\w\w)*")


class Printings:
    """The runs of llc that gave assembly. `compile_by_default` makes sure that there is one."""

    def __init__(self, compile_by_default: Callable[[], object]) -> None:
        self._compile_by_default = compile_by_default
        self._reruns: MutableMapping[str, Rerun] = {}

    def add(self, assembly: str, rerun: Rerun) -> None:
        self._reruns.setdefault(assembly, rerun)

    def object_of(self, assembly: str) -> bytes | None:
        """None if the assembly was edited since."""
        rerun = self._reruns.get(assembly)
        return rerun("-filetype=obj").data if rerun else None

    def joined(self, other: "Printings") -> "Printings":
        """The runs of both, later ones too."""
        both = Printings(self._compile_by_default)
        both._reruns = ChainMap(self._reruns, other._reruns)
        return both

    def with_encodings(self, edited: str) -> str:
        """Each instruction that llc printed becomes its bytes. Added ones, and those that name a label, stay text.

        Each function gets them from the run that it resembles most, since a module may join the kernels of several.
        """
        self._compile_by_default()
        whole = _neighbours(edited)
        runs = sorted(self._reruns, key=lambda assembly: (-len(whole & _neighbours(assembly)), assembly))
        printed = {assembly: _bodies(assembly) for assembly in runs}
        listing = cache(lambda assembly: _bodies(self._reruns[assembly]("-show-mc-encoding").text))
        for function in reversed(function_texts(edited)):
            name, wanted = function.name, _neighbours(function.body)
            likeness = {run: len(wanted & _neighbours(bodies.get(name, ""))) for run, bodies in printed.items()}
            body = with_encodings(function.body, listing(max(runs, key=likeness.__getitem__)).get(name, ""))
            edited = edited[: function.start] + body + edited[function.start + len(function.body) :]
        return edited


def with_encodings(assembly: str, listing: str) -> str:
    # They are taken in order, since one text can stand for two literals.
    encodings: defaultdict[str, deque[str]] = defaultdict(deque)
    for text, encoding in _ENCODED.findall(listing):
        encodings[text].append(encoding)

    def encoded(line: re.Match[str]) -> str:
        encoding = encodings[line[1]].popleft() if encodings.get(line[1]) else ""
        return f"\t.byte {encoding} ; {line[1]}" if _NO_FIXUP.fullmatch(encoding) else line[0]

    return _CODE.sub(encoded, assembly)


def _bodies(assembly: str) -> dict[str, str]:
    return {function.name: function.body for function in function_texts(assembly)}


def _neighbours(assembly: str) -> set[tuple[str, str]]:
    return set(pairwise(_CODE.findall(assembly)))
