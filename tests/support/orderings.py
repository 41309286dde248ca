"""Kernels with one fence or atomic each, and what becomes of the proof when a piece of their lowering is deleted."""

import random
import re
import subprocess
import sys
from itertools import count, product
from typing import NamedTuple

from support.kernels import TRIPLE
from support.toolchains import LLCS
from wavefit.audit.fences.source import SourceFences
from wavefit.audit.mending import with_remedies
from wavefit.audit.proof import Audit
from wavefit.audit.reading import read_routines
from wavefit.toolchain import library_llc

TARGETS = [
    *("gfx900", "gfx90a", "gfx90a split", "gfx942", "gfx950 split", "gfx1030", "gfx1010 cu"),
    *("gfx1100", "gfx1151 cu", "gfx1201", "gfx1200 cu", "gfx1250"),
]
SCOPES = ["singlethread", "wavefront", "workgroup", "cluster", "agent", ""]
SCOPES += ["workgroup-one-as", "cluster-one-as", "agent-one-as", "one-as"]

_MODES = {
    "": "",
    "cu": '"target-features"="+cumode"',
    "split": '"target-features"="+tgsplit" "amdgpu-tg-split"',  # as LLVM 22 and later ones spell it
}
_COPY = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)"
_ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
_FLAG = 'ptr addrspace(1) %flag1 syncscope("agent") monotonic, align 4'
_SITES = {
    "barrier": "call void @llvm.amdgcn.s.barrier()",
    "store": f"store atomic i32 %t, {_FLAG}",
    "swap": f"%old = atomicrmw xchg {_FLAG.replace(' sync', ', i32 %t sync')}",
}
_COUNTER = re.compile(r"(vm|vs|lgkm|load|store|ds|x)cnt")
_USE = 'call void asm sideeffect "", "v"(i32 %old)'


class Case(NamedTuple):
    text: str
    use: str = ""  # of its result
    pairs: bool = False  # relaxed atomics come before it, for an acquire fence


def cases(target):
    spaces = (0, 1, 7) if "split" in target else (0, 1, 3, 7)
    for scope in SCOPES:
        sync = f'syncscope("{scope}")'
        for ordering in _ORDERINGS[1:]:
            fence, pairs = f"fence {sync} {ordering}", ordering == "acquire"
            for site in [""] if pairs else _SITES.values():
                yield Case(f"{fence}\n{site}", pairs=pairs)
            for space in ("local", "global"):
                tag = f'!mmra !{{!"amdgpu-synchronize-as", !"{space}"}}'
                yield Case(f"{fence}, {tag}\n{'' if pairs else _SITES['barrier']}", pairs=pairs)
        for space, ordering in product(spaces, _ORDERINGS):
            flag = f"ptr addrspace({space}) %flag{space}"
            if ordering not in ("release", "acq_rel"):
                yield Case(f"%old = load atomic i32, {flag} {sync} {ordering}, align 4", _USE)
            if ordering not in ("acquire", "acq_rel"):
                yield Case(f"store atomic i32 %t, {flag} {sync} {ordering}, align 4")
            for use in ("", _USE):
                yield Case(f"%old = atomicrmw xchg {flag}, i32 %t {sync} {ordering}, !noalias.addrspace !0", use)
            for failure in ("monotonic", "acquire", "seq_cst"):
                swap = f"%pair = cmpxchg {flag}, i32 0, i32 %t {sync} {ordering} {failure}, !noalias.addrspace !0"
                yield Case(swap, f"%old = extractvalue {{i32, i1}} %pair, 0\n{_USE}")


def kernel(name, case, target, *, opens_loop):
    """Two sleeps enclose the operation and a load. Every kind of request is in flight there, from another block.

    Where the operation opens a loop, they come only from the last trip.
    """
    chip, _, mode = target.partition(" ")
    earlier = ["%a = load i32, ptr addrspace(1) %in", "store i32 %t, ptr addrspace(1) %out"]
    in_lds = ["%b = load i32, ptr addrspace(3) %near", "store i32 %t, ptr addrspace(3) %far"]
    if case.pairs:
        earlier = [f"%a = load atomic i32, {_FLAG}", _SITES["swap"].replace("%old", "%c")]
        in_lds = ['%b = load atomic i32, ptr addrspace(3) %flag3 syncscope("workgroup") monotonic, align 4']
    elif chip.startswith(("gfx9", "gfx10")) and not re.search("%flag[03]", case.text):
        in_lds.append(_COPY)  # LLVM waits for it anyway before whatever may touch LDS
    earlier += ["%b = add i32 %t, 0"] if mode == "split" else in_lds
    pointers = {"flag0": 0, "flag1": 1, "flag3": 3, "in": 1, "out": 1, "later": 1, "near": 3, "far": 3}
    opening = "\n".join(
        f'%{each} = call ptr addrspace({space}) asm sideeffect "", "=v"()' for each, space in pointers.items()
    )
    operation = f"""call void @llvm.amdgcn.s.sleep(i32 1)
{case.text}
%d = load i32, ptr addrspace(1) %later
call void @llvm.amdgcn.s.sleep(i32 2)
{case.use}
call void asm sideeffect "", "v,v,v"(i32 %d, i32 %x, i32 %y)"""
    phis = "%x = phi i32 [0, %entry], [%a, %earlier]\n%y = phi i32 [0, %entry], [%b, %earlier]"
    test = '%n = call i32 asm sideeffect "", "=s"()\n%more = icmp eq i32 %n, 0'
    if opens_loop:
        body = f"br label %earlier\nearlier:\n{phis}\n{operation}\n" + "\n".join(earlier)
        body += f"\n{test}\nbr i1 %more, label %earlier, label %end\nend:"
    else:
        body = f"{test}\nbr i1 %more, label %earlier, label %end\nearlier:\n" + "\n".join(earlier)
        body += f"\nbr label %end\nend:\n{phis}\n{operation}"
    return f"""define amdgpu_kernel void @{name}() {_MODES[mode]} {{
entry:
%t = call i32 asm sideeffect "", "=v"()
%buffer = call ptr addrspace(8) asm sideeffect "", "=s"()
%base = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
%flag7 = getelementptr i8, ptr addrspace(7) %base, i32 %t
{opening}
{body}
ret void
}}
"""


def module(kernels):
    return f"{TRIPLE}\n@tile = addrspace(3) global [64 x i32] poison\n{''.join(kernels)}\n!0 = !{{i32 5, i32 6}}\n"


def lowered(compiler, ir, chip):
    if compiler == "triton":  # its code generator is newer than any release of LLVM
        from triton.backends.amd import compiler as amd

        switches = dict.fromkeys(("enable_fp_fusion", "disable_optimization", "canonicalize_gep", "dump_ir"), False)
        triple = amd.get_amd_codegen_target_triple(chip)
        return amd.compile_amdgpu(ir, triple, chip, "", flags=[], disabled_passes="", enable_timing=False, **switches)
    tool = LLCS[compiler]
    command = [sys.executable, library_llc.__file__, tool] if tool.suffix == ".so" else [tool, "-o", "-"]
    flags = ["-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}"]
    done = subprocess.run([*command, *flags], input=ir, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Lowered:
    """One kernel's code, proved against its IR alone."""

    def __init__(self, ir, assembly, chip):
        self._source, self._chip = SourceFences(ir), chip
        self.text = self.mended = assembly
        self.faults = faults = self.proved(assembly)
        for _ in range(4):
            if faults:
                faults = self.proved(mended := with_remedies(self.mended, faults))
                self.mended = mended
        self.left = faults

    def proved(self, text):
        (routine,) = read_routines(text, self._chip)
        return [
            each for each in Audit(routine).in_compile(self._source, None) if each.rule in ("wait", "fence", "ordering")
        ]

    def unnoticed(self):
        """The waits, counter by counter, and the cache operations that the proof does not miss."""
        return [piece for piece, text in deletions(self.mended) if not self.proved(text)]


def deletions(text):
    for line in re.compile(r"^\t((?:s_wait|(?:buffer|global)_(?:wb|inv|gl\d))[^;\n]*).*", re.M).finditer(
        text, text.index("s_sleep 1"), text.index("s_sleep 2")
    ):
        pieces = _pieces(line[1].strip())
        for piece in pieces:
            rest = "".join(f"\t{each}\n" for each in pieces if each != piece)
            yield piece, text[: line.start()] + rest + text[line.end() :]


def _pieces(instruction):
    if both := re.fullmatch(r"s_wait_(\w+)_dscnt (\w+)", instruction):
        return [f"s_wait_{both[1]} {int(both[2], 0) >> 8:#x}", f"s_wait_dscnt {int(both[2], 0) & 0xFF:#x}"]
    return [f"s_waitcnt {each}" for each in re.findall(r"\w+cnt\(\d+\)", instruction)] or [instruction]


def sweep(compiler, target, chosen):
    """Each case with its two kernels: behind a branch, and at the top of a loop."""
    chip = target.split()[0]
    kernels = [
        kernel(f"k{index}_{int(loop)}", case, target, opens_loop=loop)
        for (index, case), loop in product(enumerate(chosen), (False, True))
    ]
    assembly = lowered(compiler, module(kernels), chip)
    mode = {"cu": "workgroup_processor_mode 0", "split": "tg_split 1"}.get(target.partition(" ")[2], "")
    assert mode in assembly
    both = _each(kernels, assembly, chip)
    return zip(chosen, both, both, strict=True)


def _each(kernels, assembly, chip):
    codes = re.findall(r"^(k\d+_\d:.*?\.end_amdhsa_kernel)", assembly, re.M | re.S)
    return (Lowered(module([ir]), code, chip) for ir, code in zip(kernels, codes, strict=True))


def disagreements(compiler, target, chosen):
    """Where the rules ask for less than the compiler gives, or for more without a known reason."""
    for case, straight, loop in sweep(compiler, target, chosen):
        problems = [f"not mended: {fault}" for fault in straight.left + loop.left]
        problems += [f"false alarm: {each}" for each in straight.faults if not _is_known(each, case, compiler)]
        given, in_loop = _counters(straight.mended), _counters(loop.mended)
        problems += [f"not missed: {each}" for each in straight.unnoticed() if not _is_spare(each, case, target, given)]
        problems += [f"lost in a loop: {counter}cnt" for counter in given - in_loop - {"x"}]  # a branch waits for x
        problems += [
            f"false alarm in a loop: {fault}"
            for fault in loop.faults
            if not _is_known(fault, case, compiler) and not {*_COUNTER.findall(str(fault.remedy))} <= given
        ]
        yield from (f"{case.text} {case.use}: {problem}" for problem in problems)


def _counters(text):
    return {counter for piece, _ in deletions(text) for counter in _COUNTER.findall(piece)}


def _is_spare(piece, case, target, counters):
    """The waits that LLVM has for other reasons than the ordering."""
    if "xcnt" in piece:  # it guards a register, or follows waits for the very accesses
        return "addrspace(3)" in case.text or "load atomic" in case.text or not counters.isdisjoint(("load", "store"))
    return target == "gfx900" and "s.barrier" in case.text and "cnt" in piece  # its barriers wait for everything


def _is_known(fault, case, compiler):
    """The rules that are ahead of the compiler."""
    instruction = fault.routine.code[fault.position]
    if "copy to or from LDS" in fault.problem:  # LLVM waits for it at workgroup scope, and forgets the wider ones
        return '"local"' in case.text and "workgroup" not in case.text
    if "replay" in fault.problem:  # LLVM drops the wait if the result overwrites an operand of an earlier access
        return bool(instruction.writes) and bool(case.use)
    if fault.routine.isa.co_executes and ("may miss" in fault.problem or "with no wait" in fault.problem):
        return compiler == "llvm-22"  # 175865
    return instruction.copies  # 220288


def mixed_kernel(name, chance):
    """Accesses, fences and atomics under nested branches. With no loop, LLVM drops no wait that a fence needs."""
    numbers = count()

    def statement():
        number, space = next(numbers), chance.choice((0, 1, 1, 1, 3, 3))
        sync = f'syncscope("{chance.choice(("workgroup", "workgroup", "agent", "", "agent-one-as"))}")'
        base, offset = f"%{chance.choice('pq')}{space}", chance.choice(("%t", "%t", "%n"))
        address = f"%b{number} = getelementptr i32, ptr addrspace({space}) {base}, i32 {offset}\n"
        address += f"%a{number} = getelementptr i32, ptr addrspace({space}) %b{number}, i32 {chance.randrange(4)}\n"
        pointer, value, (loads, stores, both) = (
            f"ptr addrspace({space}) %a{number}",
            f"%v{number}",
            (
                chance.choice(each)
                for each in (("monotonic", "acquire", "seq_cst"), ("monotonic", "release", "seq_cst"), _ORDERINGS)
            ),
        )
        kept = f"\nstore i32 {value}, ptr addrspace(1) %out"
        return address + chance.choice(
            [
                *[f"{value} = load i32, {pointer}{kept}", f"store i32 %t, {pointer}"] * 3,
                f"store <8 x i32> splat (i32 1), {pointer}, align {chance.choice((1, 4, 16))}",
                f"store volatile i32 %t, {pointer}",
                f"{value} = load atomic i32, {pointer} {sync} {loads}, align 4{kept}",
                f"store atomic i32 %t, {pointer} {sync} {stores}, align 4",
                f"{value} = atomicrmw {chance.choice(('add', 'xchg'))} {pointer}, i32 %n {sync} {both}"
                + chance.choice(("", kept)),
                f"{value} = cmpxchg {pointer}, i32 0, i32 %t {sync} {both} {loads}",
                *[f"fence {sync} {chance.choice(_ORDERINGS[1:])}"] * 3,
                f"fence {sync} release\n{_SITES['barrier']}\nfence {sync} acquire",
            ]
        )

    def region(depth):
        for _ in range(chance.randrange(1, 5)):
            if not depth or chance.random() < 0.7:
                yield statement()
                continue
            number = next(numbers)
            yield f'%k{number} = call i32 asm "; {number}", "={chance.choice("sv")}"()'
            yield f"%c{number} = icmp eq i32 %k{number}, 0"
            yield f"br i1 %c{number}, label %then{number}, label %else{number}"
            for arm in ("then", "else"):
                yield f"{arm}{number}:"
                yield from region(depth - 1) if arm == "then" or chance.random() < 0.5 else ()
                yield f"br label %join{number}"
            yield f"join{number}:"

    pointers = ", ".join(f"ptr addrspace({space}) %{each}{space}" for each in "pq" for space in (0, 1, 3))
    body = "\n".join([*region(2), *region(2)])
    return f"""define amdgpu_kernel void @{name}({pointers}, ptr addrspace(1) %out, i32 %n) {{
%t = call i32 @llvm.amdgcn.workitem.id.x()
{body}
ret void
}}
"""


def mixed(compiler, chip, seeds):
    kernels = [mixed_kernel(f"k{seed}_0", random.Random(seed)) for seed in seeds]
    return _each(kernels, lowered(compiler, module(kernels), chip), chip)
