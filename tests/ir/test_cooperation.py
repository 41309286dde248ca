"""Which kernels may wait for other workgroups, in IR as clang writes it."""

from functools import cache

import pytest
from support.kernels import TRIPLE, from_opencl
from support.llc import unscheduled_mir

from wavefit.ir.cooperation import why_cooperative
from wavefit.mir.parser import parse_module

PRELUDE = """
#define LOAD(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define CAS(p, old, new) __sync_val_compare_and_swap(p, old, new)
#define BUFFER __builtin_amdgcn_make_buffer_rsrc(p, 0, 64, 0)
#define APART __attribute__((noinline)) static
void __ockl_grid_sync(void), __ockl_grid_bar_wait(uint), elsewhere(void);
__attribute__((const)) int pure(int);
APART int peek(global int *p) { return LOAD(p); }
APART void spin(global int *p) { while (!LOAD(p)); }
APART void relay(global int *p) { spin(p); p[9] = 1; }
APART int again(global int *p) { return LOAD(p) ? 1 : 1 / again(p); }
APART int twice(global int *p) { return 2 * *p; }
"""
ADD = "int old = *p, seen; do { seen = old; old = CAS(p, seen, as_int(as_float(seen) + 1)); } while (%s);"
LOOP = "a loop in it"
CASES = {
    "__ockl_grid_sync();": "grid barrier",
    "__ockl_grid_bar_wait(n);": "grid barrier",
    "__builtin_amdgcn_ds_gws_barrier(n, 0);": "grid barrier",
    '__asm volatile("ds_gws_barrier %0 gds" :: "v"(n));': "grid barrier",
    "*p = ((constant int *)__builtin_amdgcn_implicitarg_ptr())[22];": "hidden_multigrid_sync_arg",
    "elsewhere();": "calls elsewhere",
    "while (LOAD(p) != n);": LOOP,
    "while (*(volatile global int *)p != n);": LOOP,
    "while (CAS(p, 0, 1));": LOOP,
    "while (__sync_lock_test_and_set(p, 1));": LOOP,
    "while (__sync_fetch_and_add(p, 0) < n);": LOOP,
    "int old = 0; while (!__atomic_compare_exchange_n(p, &old, 1, 0, 2, 0)) old &= ~1;": LOOP,
    "int old = *p, seen; do { seen = old; old = CAS(p, seen, seen); } while (old == seen);": LOOP,
    ADD % "old != seen || old & 1": LOOP,
    "for (int i = 0; i < n; i += LOAD(p + i) != 0);": LOOP,
    "for (int i = 0; i < n; i++) while (!LOAD(p + i));": LOOP,
    'while (!*p) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");': LOOP,
    'while (!__builtin_nontemporal_load(p)) __asm volatile("" ::: "memory");': LOOP,
    "while (n) n = __builtin_amdgcn_raw_buffer_load_b32(BUFFER, n, 0, 1); *p = 1;": LOOP,
    'int x; do __asm volatile("global_load_dword %0, %1, off glc" : "=v"(x) : "v"(p)); while (!x);': LOOP,
    '__asm volatile("1: s_load_dword s9, %0 glc\\n s_cmp_eq_u32 s9, 0\\n s_cbranch_scc1 1b" :: "s"(p));': LOOP,
    "do { if (!__builtin_amdgcn_workitem_id_x()) *lds = LOAD(p); __builtin_amdgcn_s_barrier(); } while (!*lds);": LOOP,
    "while (!peek(p));": LOOP,
    "relay(p);": LOOP,
    "p[1] = again(p);": LOOP,
    "*p = pure(n);": None,
    "*p = ((constant int *)__builtin_amdgcn_implicitarg_ptr())[0];": None,
    "if (__sync_fetch_and_add(p, 1) == n) for (int i = 0; i < n; i++) p[i] += i;": None,
    "for (int i = 0; i < n; i++) __sync_fetch_and_add(p + p[i], 1);": None,
    "for (int i = 0; i < n; i++) p[1] += LOAD(p + i);": None,
    "while (n) n = p[n]; *p = 1;": None,
    "while (n) n = twice(p + n); *p = 1;": None,
    "while (!__atomic_load_n(lds, __ATOMIC_RELAXED));": None,
    "while (n) n = __builtin_amdgcn_raw_buffer_load_b32(BUFFER, n, 0, 0); *p = 1;": None,
    ADD % "old != seen": None,
    f"for (; n; n--, p++) {{ {ADD % 'old != seen'} }}": None,
    "int old = *p; while (!__atomic_compare_exchange_n(p, &old, as_int(as_float(old) * 3), 1, 0, 0));": None,
}


@cache
def module():
    kernels = (f"kernel void k{n}(global int *p, local int *lds, int n) {{ {body} }}" for n, body in enumerate(CASES))
    return from_opencl(PRELUDE + "\n".join(kernels), "gfx90a", "-cl-std=CL2.0")


@pytest.mark.parametrize(("number", "body"), [*enumerate(CASES)])
def test_kernels(number, body):
    found = why_cooperative(module(), f"k{number}")
    assert found is None if CASES[body] is None else CASES[body] in (found or "")


def kernel(body):
    return f"{TRIPLE}define amdgpu_kernel void @k(ptr %p, ptr addrspace(8) %buffer) {{\n{body}\nret void\n}}\n"


POLL = "%x = call i32 @llvm.amdgcn.raw.ptr.atomic.buffer.load.i32(ptr addrspace(8) %buffer,\n i32 0, i32 0, i32 0)"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("call void @llvm.amdgcn.s.cluster.barrier()", "cluster barrier"),
        ("call void @llvm.amdgcn.s.barrier.signal(i32 -3)", "cluster barrier"),
        ("call void %p()", "through a pointer"),
        (f"br label %a\na:\n{POLL}\nswitch i32 %x, label %b [\n i32 0, label %a\n]\nb:", LOOP),
        (f"br label %1\n{POLL}\n%y = trunc i32 %x to i1\nbr i1 %y, label %1, label %2", LOOP),
    ],
    ids=["cluster", "signal", "pointer", "atomic buffer load", "no labels"],
)
def test_forms_that_only_ir_has(body, reason):
    assert reason in why_cooperative(kernel(body), "k")


@pytest.mark.parametrize(
    ("body", "waits"),
    [
        (
            "%g = addrspacecast ptr %p to ptr addrspace(1)\natomicrmw fsub ptr addrspace(1) %g, float 2.0 monotonic",
            False,
        ),
        (f"br label %a\na:\n{POLL}\n%y = trunc i32 %x to i1\nbr i1 %y, label %a, label %b\nb:", True),
    ],
    ids=["an atomic that LLVM expands", "a poll"],
)
def test_the_ir_that_mir_embeds(body, waits):
    ir = parse_module(unscheduled_mir(kernel(body), "gfx90a")).ir
    assert " cmpxchg " in ir or waits
    assert (why_cooperative(ir, "k") is not None) == waits
