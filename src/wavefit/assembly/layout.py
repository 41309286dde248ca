"""Where each function's code, descriptor and metadata stand in the text that llc writes."""

import re
from dataclasses import dataclass
from functools import cached_property

from wavefit.errors import WavefitError

SYMBOL = r'"(?:[^"\\\n]|\\.)*"|[\w.$]+'

_BEGIN = re.compile(r"; -- Begin function (.*)\n")
_END = "; -- End function"
_TARGET = re.compile(r'\.(?:amdgcn_target|amd_amdgpu_isa) "([^"\n]*?-(gfx[^":\n]*)[^"\n]*)"')
_METADATA = re.compile(r"\t\.(amdgpu_metadata|amdgpu_pal_metadata)\n(.*?)\t\.end_\1", re.S)
_NOTE = re.compile(r"^; ([\w:]+?) ?: (.*)$", re.M)


def symbol_name(symbol: str) -> str:
    return re.sub(r"\\(.)", r"\1", symbol[1:-1]) if symbol.startswith('"') else symbol


@dataclass(frozen=True)
class FunctionText:
    name: str
    start: int
    body: str
    """From the function's first directive to its end: code, and the descriptor of an HSA kernel."""
    trailer: str
    """What follows, up to the next function: resource symbols and llc's notes."""

    @property
    def is_kernel(self) -> bool:
        return "\n; Kernel info:" in self.trailer

    @cached_property
    def notes(self) -> dict[str, str]:
        return dict(_NOTE.findall(self.trailer))

    @cached_property
    def descriptor(self) -> dict[str, str]:
        fields = self.body.partition("\t.amdhsa_kernel ")[2]
        return dict(re.findall(r"^\t\t\.amdhsa_(\w+) (.*)$", fields, re.M))


def function_texts(text: str) -> list[FunctionText]:
    begins = list(_BEGIN.finditer(text))
    ends = [begin.start() for begin in begins[1:]] + [len(text)]
    functions = []
    for begin, end in zip(begins, ends, strict=False):
        body, finished, trailer = text[begin.end() : end].partition(_END)
        if not finished:
            raise WavefitError(f"the assembly is cut off in function '{begin[1]}'")
        # The last function is followed by the module's debug sections, which can be long.
        functions.append(FunctionText(begin[1], begin.end(), body, trailer.partition("\t.section\t.debug_")[0]))
    return functions


def target_id(text: str) -> str:
    """Such as `amdgcn-amd-amdhsa--gfx90a:xnack-`."""
    return _target(text)[1]


def chip_of(text: str) -> str:
    return _target(text)[2]


def _target(text: str) -> re.Match[str]:
    if not (found := _TARGET.search(text)):
        raise WavefitError("this is not AMDGPU assembly from llc: it names no target")
    return found


def metadata_span(text: str) -> tuple[int, int]:
    """Where the YAML of the HSA or PAL metadata stands. The span is empty where there is none."""
    found = _METADATA.search(text)
    return found.span(2) if found else (0, 0)


def kernel_entries(text: str) -> dict[str, str]:
    """The text of each kernel's entry in the HSA metadata, by its name."""
    entries = re.findall(r"^  - .*\n(?:    .*\n)*", text[slice(*metadata_span(text))], re.M)
    return {
        name: entry for entry in entries for name in re.findall(r"^    \.symbol: +['\"]?(.*)\.kd['\"]?$", entry, re.M)
    }
