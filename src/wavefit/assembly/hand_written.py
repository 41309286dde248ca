"""Assembly without llc's comments, whose blocks and loops have to be found from its branches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from wavefit.analysis.control_flow import ControlFlow
from wavefit.assembly.model import AsmBlock, AsmInstruction
from wavefit.errors import WavefitError

_NO_CODE = re.compile(r"/\*.*?\*/|\.(amdgpu_metadata|amdgpu_pal_metadata|amd_kernel_code_t)\b.*?\.end_\1", re.S)
_COMMENT = re.compile(r";|//|^\s*#")
_LABEL = re.compile(r'\s*([\w.$@]+|"[^"]*"):(?!:)')
_MNEMONIC = re.compile(r"(?:[sv]|ds|global|flat|scratch|t?buffer|image|lds|tensor|cluster)_\w+|exp(?:ort)?")
_FUNCTION = re.compile(r"^\s*\.(?:amdhsa_kernel\s+([\w.$@]+)|type\s+([\w.$@]+)\s*,\s*@function)", re.M)
_ENCODING = re.compile(r"; encoding: \[(.*)\]")
_BRANCHES = ("s_branch", "s_cbranch")
_NO_FALL_THROUGH = ("s_branch", "s_endpgm", "s_setpc", "s_set_pc", "s_code_end")
UNNAMED = "code"


class _Statement(NamedTuple):
    labels: tuple[str, ...]
    instruction: AsmInstruction
    size: int  # bytes, where llvm-mc has noted the encoding


class _Stretch(NamedTuple):
    number: int
    successors: tuple[int, ...]


class _Stretches(NamedTuple):
    blocks: Sequence[_Stretch]


def read_instructions(text: str) -> list[AsmInstruction]:
    """In the order given, without labels, directives and comments."""
    return [statement.instruction for statement in _statements(text)]


def read_listing(text: str) -> dict[str, tuple[AsmBlock, ...]]:
    """The blocks of each function. Text that declares none is one function."""
    declared = {name for names in _FUNCTION.findall(text) for name in names if name}
    functions: dict[str, list[_Statement]] = {}
    name = UNNAMED
    for statement in _statements(text):
        name = next((label for label in statement.labels if label in declared), name)
        functions.setdefault(name, []).append(statement)
    return {name: _function_blocks(statements) for name, statements in functions.items()}


def branch_targets(instructions: Sequence[AsmInstruction], addresses: Sequence[int]) -> dict[int, int]:
    """By index, for the branches that give their distance in words, as a disassembly does."""
    indexes, targets = {address: index for index, address in enumerate(addresses)}, {}
    for index, (mnemonic, operands, *_) in enumerate(instructions):
        if mnemonic.startswith(_BRANCHES) and re.fullmatch(r"-?\d{1,5}", operands):
            words = (int(operands) + 0x8000) % 0x10000 - 0x8000
            if (target := indexes.get(addresses[index] + 4 + 4 * words)) is not None:
                targets[index] = target
    return targets


def blocks_of(instructions: Sequence[AsmInstruction], targets: Mapping[int, int]) -> tuple[AsmBlock, ...]:
    """Each block is numbered by the index of its first instruction, and branches name it as llc would."""
    code = [
        each._replace(operands=f".LBB0_{targets[index]}") if index in targets else each
        for index, each in enumerate(instructions)
    ]
    ends = {index + 1 for index, each in enumerate(code) if each.mnemonic.startswith(_BRANCHES + _NO_FALL_THROUGH)}
    starts = sorted({0, *targets.values(), *ends} - {len(code)})
    spans = dict(zip(starts, [*starts[1:], len(code)], strict=True))
    stretches = []
    for start, end in spans.items():
        falls = end < len(code) and not code[end - 1].mnemonic.startswith(_NO_FALL_THROUGH)
        stretches.append(_Stretch(start, (*[end] * falls, *([targets[end - 1]] if end - 1 in targets else ()))))
    flow, blocks = ControlFlow(_Stretches(stretches)), []
    for start, end in spans.items():
        loop = flow.loop_of(start)
        parent = loop.parent.header if loop and loop.parent and loop.header == start else None
        header = loop.header if loop else None
        blocks.append(AsmBlock(start, "", header, parent, flow.depth(start), tuple(code[start:end])))
    return tuple(blocks)


def _function_blocks(statements: Sequence[_Statement]) -> tuple[AsmBlock, ...]:
    instructions = [statement.instruction for statement in statements]
    places = {label.lower(): index for index, statement in enumerate(statements) for label in statement.labels}
    targets = branch_targets(instructions, list(accumulate((each.size for each in statements), initial=0)))
    for index, (mnemonic, operands, *_) in enumerate(instructions):
        if mnemonic.startswith(_BRANCHES) and operands in places:
            targets[index] = places[operands]
    return blocks_of(instructions, {index: target for index, target in targets.items() if target < len(instructions)})


def _statements(text: str) -> Iterator[_Statement]:
    labels: list[str] = []
    for number, line in enumerate(_NO_CODE.sub(lambda found: "\n" * found[0].count("\n"), text).splitlines(), 1):
        code = _COMMENT.split(line, maxsplit=1)[0]
        while label := _LABEL.match(code):
            labels.append(label[1])
            code = code[label.end() :]
        mnemonic, _, operands = " ".join(code.lower().split()).partition(" ")
        if not mnemonic or mnemonic.startswith("."):
            continue
        if not _MNEMONIC.fullmatch(mnemonic):
            raise WavefitError(f"line {number} is no AMDGPU instruction: {line.strip()[:60]!r}")
        encoding = _ENCODING.search(line)
        yield _Statement(
            tuple(labels), AsmInstruction(mnemonic, operands), encoding[1].count(",") + 1 if encoding else 0
        )
        labels = []
