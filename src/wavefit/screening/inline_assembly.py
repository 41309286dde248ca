"""The forms of inline assembly that wavefit understands.

| Form | It may touch | It is |
|---|---|---|
| Empty, or vector arithmetic on its operands | Those | Scheduled, in order with accesses if it is volatile |
| Other known instructions on its operands, M0, and registers that it clobbers and writes first | Also memory | A wall |

LLVM promises nothing for the other forms, yet its allocation often suits them by luck, and another would not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from wavefit.ir.attributes import unquoted
from wavefit.target.opcodes import Opcode, find_mnemonic

_COMMENT = re.compile(r";.*|//.*|/\*.*?\*/")
_LABEL = re.compile(r"\s*((?:\$\{:uid\}|[\w.$])+):(?!\w)")
_OPERAND = re.compile(r"(?<!\$)\$\{?(\d+)")
_REGISTER = re.compile(r"(?<![\w.$])(?:(v|s|a|acc|ttmp)(?:(\d+)\b|\[(\d+)(?::(\d+))?\]|(?=[\[$]))|(vcc|scc|exec)\w*)")
_HARMLESS_DIRECTIVE = (".p2align", ".align", ".balign")
_CHANGES_THE_WAVE = re.compile(
    r"cmpx|saveexec|wrexec|movrel|swaprel|gpr_idx|setvskip|_pc_|pc_b64|s_call|vgpr_msb|alloc"
)
_RETURNS_DATA = re.compile(r"load|read|_rtn|permute|swizzle|append|consume|sample|memtime|memrealtime")
_RETURNING_ATOMIC = re.compile(r"\b(?:glc|sc0)\b|atomic_return")
_WRITES_TWO = re.compile(r"_co_|v_div_scale|v_mad_[iu]64|_swap_|v_(?:add|sub|subrev|addc|subb|subbrev)_u32$")
_KEEPS_SCC = re.compile(r"s_(?:c?movk?|cselect|mulk?|pack|sext|brev|bfm|bitset|ff[01]|flbit|ctz|cl[sz]|getreg)_")
_READS_SCC = re.compile(r"cselect|cmov|addc|subb|_ci_|_scc")
_READS_ITS_RESULT = re.compile(r"mac_|dot\dc|_swap_|writelane|mixlo|mixhi|bitset|cmov|addk|mulk|d16|preserve|dpp|row_")


@dataclass(frozen=True)
class _Line:
    written: str  # the text of those operands, with the implicit ones
    read: str


@lru_cache(maxsize=1024)
def why_not_understood(template: str, constraints: str) -> str | None:
    """Of one statement, as the IR spells it. The answer completes `inline assembly that ...`."""
    text = _COMMENT.sub("", unquoted(f'"{template}"').lower())
    labels, lines = set(_LABEL.findall(text)), []
    for line in filter(None, (_LABEL.sub("", line).strip() for line in text.splitlines())):
        mnemonic, _, operands = line.replace("\t", " ").partition(" ")
        if mnemonic in _HARMLESS_DIRECTIVE:
            continue
        if (opcode := find_mnemonic(mnemonic)) is None:
            return f"has `{mnemonic}`, which is no known instruction"
        if _CHANGES_THE_WAVE.search(mnemonic):
            return f"has `{mnemonic}`, which changes how the code after it runs"
        if "branch" in mnemonic and not {operands.strip(), operands.strip()[:-1]} & labels:
            return "jumps out of its statement"
        lines.append(_decoded(mnemonic, opcode, operands))
    listed = constraints.lower().split(",")
    return next(chain(_hidden_registers(lines, listed), _misused_operands(lines, listed)), None)


def _decoded(mnemonic: str, opcode: Opcode, text: str) -> _Line:
    operands = re.split(r",(?![^\[(]*[\])])", text) if text.strip() else []
    base = re.sub(r"_(?:e32|e64|sdwa|dpp)$", "", mnemonic)
    # Assemblers let VCC go unsaid in the short encodings.
    if base.startswith("v_cmp") and len(operands) == 2:
        operands.insert(0, "vcc")
    elif opcode.valu and "_co_" in base and len(operands) == 3:
        operands = [operands[0], "vcc", *operands[1:], *["vcc"] * bool(re.search(r"addc|subb|_ci_", base))]
    elif base.startswith("v_div_fmas") or (base.startswith("v_cndmask") and len(operands) == 3):
        operands.append("vcc")
    count = _result_count(base, opcode, text, len(operands))
    keeps_some = _READS_ITS_RESULT.search(f"{mnemonic} {text}") is not None or "atomic" in base
    written, read = operands[:count], operands[0 if keeps_some else count :]
    if opcode.salu:
        written += ["scc"] * bool((count or "cmp" in base) and not _KEEPS_SCC.match(base))
        read += ["scc"] * bool(_READS_SCC.search(base)) + ["vcc"] * ("_vcc" in base)
    return _Line(" ".join(written), " ".join(read))


def _result_count(mnemonic: str, opcode: Opcode, text: str, operands: int) -> int:
    if mnemonic.startswith("v_"):
        return 2 if _WRITES_TWO.search(mnemonic) and (operands > 3 or "_swap_" in mnemonic) else 1
    if opcode.salu:
        return opcode.explicit_defs
    if "atomic" in mnemonic:
        return int(_RETURNING_ATOMIC.search(text) is not None)
    goes_to_lds = re.search(r"(?:\b|_)lds(?:\b|_)", f"{mnemonic} {text}") is not None
    return int(_RETURNS_DATA.search(mnemonic) is not None and not goes_to_lds)


def _registers(text: str) -> Iterator[str]:
    """A register whose number is an expression or an operand counts as `v?`."""
    for bank, single, first, last, special in _REGISTER.findall(text):
        if special or not (single or first):
            yield special or f"{bank}?"
        else:
            yield from (f"{bank}{number}" for number in range(int(single or first), int(single or last or first) + 1))


def _hidden_registers(lines: list[_Line], constraints: list[str]) -> Iterator[str]:
    clobbered = {name for each in constraints if each[:1] in "~=" for name in _registers(each)}
    defined = {"exec", *(name for each in constraints if each[:1] not in "~=" for name in _registers(each))}
    for line in lines:
        for name in _registers(line.read):
            if name not in defined:
                yield _pinned(name) or f"reads {name}, which is no operand and which it has not written"
        for name in _registers(line.written):
            if name == "exec":
                yield "writes EXEC"
            elif name not in clobbered:
                yield _pinned(name) or f"writes {name}, which it does not list as an output or a clobber"
            defined.add(name)


def _pinned(register: str) -> str | None:
    return "chooses registers by their numbers" if register.endswith("?") else None


def _misused_operands(lines: list[_Line], constraints: list[str]) -> Iterator[str]:
    operands = [each for each in constraints if not each.startswith("~")]
    tied = {int(each): index for index, each in enumerate(operands) if each.isdecimal()}
    exposed: set[int] = set()  # outputs that are written already, and may share a register with an input
    for line in lines:
        for index in _operand_numbers(line.read, operands):
            is_input = not operands[index].startswith("=") and index not in tied.values()
            if sharing := [each for each in exposed if is_input and _may_share(operands[each], operands[index])]:
                yield f"writes operand {min(sharing)} before it reads operand {index}, and lacks `&`"
        for index in _operand_numbers(line.written, operands):
            if not operands[index].startswith("=") and index not in tied.values():
                yield f"writes operand {index}, which is an input"
            elif operands[index].startswith("=") and "&" not in operands[index] and index not in tied:
                exposed.add(index)


def _operand_numbers(text: str, operands: list[str]) -> list[int]:
    return [index for index in map(int, _OPERAND.findall(text)) if index < len(operands)]


def _may_share(output: str, given: str) -> bool:
    """A register that the constraint names is the author's own choice."""
    return "{" not in output + given and not {"v", "s", "a", "r"}.isdisjoint(set(output) & set(given))
