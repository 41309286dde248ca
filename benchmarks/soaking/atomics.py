"""Atomic and volatile accesses in each address space: as statements, and as the two motifs that tempt a scheduler."""

from soaking.writer import BUFFER, FAT, FLAT, GLOBAL, LDS, scoped

SCOPES = ("wavefront", "workgroup", "agent", "", "agent-one-as")
_ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
_VOLATILE_BUFFER_ACCESS = -(1 << 31)


def _pointer(w, space, base, index, row=0):
    """Into a global buffer."""
    if space == FAT:
        base = w.let(f"addrspacecast {BUFFER} {w.buffer(base)} to {FAT}")
    elif space == FLAT:
        base = w.let(f"addrspacecast {GLOBAL} {base} to {FLAT}")
    return w.element(base, index, row, space)


def _update(w, space, pointer, operation):
    """Gives the old value."""
    word, ordering = w.let(f"bitcast float {w.total} to i32"), scoped(w.pick.choice(_ORDERINGS), w.pick.choice(SCOPES))
    if operation != "cmpxchg":
        return w.let(f"atomicrmw {operation} {space} {pointer}, i32 {word} {ordering}")
    on_failure = w.pick.choice(["monotonic", "acquire"])
    pair = w.let(f"cmpxchg {space} {pointer}, i32 {w.thread}, i32 {word} {ordering} {on_failure}")
    return w.let(f"extractvalue {{i32, i1}} {pair}, 0")


def atomic(w):
    """Only a thread's own counter gives a result that does not depend on the order of the threads."""
    own, space = w.pick.random() < 0.7, w.pick.choice([GLOBAL] * 4 + [FLAT, FAT])
    pointer = _pointer(w, space, "%counters", w.thread if own else w.let(f"and i32 {w.thread}, 3"), int(own))
    old = _update(w, space, pointer, w.pick.choice(["add", "xchg", "cmpxchg"]) if own else "add")
    if own:
        w.absorb_bits(old)


def atomic_in_lds(w):
    w.do(f"store i32 {w.thread}, {LDS} {w.own_lds(3)}")
    w.barrier()
    w.absorb_bits(_update(w, LDS, w.element("@lds", w.partner(), 3, LDS), w.pick.choice(["add", "xor"])))
    w.barrier()
    w.absorb_bits(w.let(f"load atomic i32, {LDS} {w.own_lds(3)} {scoped('acquire', 'workgroup')}, align 4"))
    w.barrier()


def ordered_accesses(w):
    space, scope = w.pick.choice([GLOBAL, FLAT, FAT]), w.pick.choice(SCOPES)
    pointer = _pointer(w, space, "%out", w.thread, w.fresh_row())
    if w.pick.random() < 0.4:
        w.do(f"store volatile float {w.total}, {space} {pointer}")
    else:
        ordering = scoped(w.pick.choice(["monotonic", "release", "seq_cst"]), scope)
        w.do(f"store atomic float {w.total}, {space} {pointer} {ordering}, align 4")
    w.absorb_bits(_watching(w)(w.thread, w.fresh_row()))


def _watching(w):
    """One of the ways to read a word of the inputs that another workgroup may change, by its column and row."""
    way = w.pick.choice(["atomic", "atomic", "volatile", "atomic intrinsic", "atomic intrinsic", "volatile intrinsic"])
    space = w.pick.choice([GLOBAL, FLAT, FAT, FAT])
    ordering = scoped(w.pick.choice(["monotonic", "acquire"]), w.pick.choice(["agent", ""]))

    def read(index, row):
        if way == "atomic":
            return w.let(f"load atomic i32, {space} {_pointer(w, space, '%in', index, row)} {ordering}, align 4")
        if way == "volatile":
            return w.let(f"load volatile i32, {space} {_pointer(w, space, '%in', index, row)}")
        name, bits = ("atomic.buffer", 1) if way == "atomic intrinsic" else ("buffer", _VOLATILE_BUFFER_ACCESS)
        place = f"{BUFFER} {w.buffer('%in')}, i32 {w.let(f'shl i32 {index}, 2')}, i32 {4 * row}"
        return w.let(f"call i32 @llvm.amdgcn.raw.ptr.{name}.load.i32({place}, i32 {bits})")

    return read


def poll(w, size, carried):
    """One thread waits for a flag, and a barrier tells the others. No input has the flag's bits, so the wait ends."""
    read = _watching(w)

    def wait():
        spin, done = w.name(), w.name()
        w.do(f"br label {spin}")
        w.start(spin)
        if w.pick.random() < 0.2:
            w.do("call void @llvm.amdgcn.s.sleep(i32 1)")
        w.do(f"br i1 {w.let(f'icmp eq i32 {read(w.index, 0)}, -1')}, label {spin}, label {done}")
        w.start(done)

    yield
    w.total = w.either(w.let(f"icmp eq i32 {w.thread}, 0"), wait)
    w.delay(10)
    w.store(w.total, w.own_lds(0), LDS)
    w.barrier()
    w.absorb(w.read_published("%in", w.index))
    w.absorb(w.read(w.element("@lds", w.partner(), 0, LDS), LDS))
    w.barrier()
    yield


def snapshot(w, size, carried):
    """Too many words to hold, each used before and after the loop. A second read might give another value."""
    read = _watching(w)
    values = [w.let(f"bitcast i32 {read(w.thread, row)} to float") for row in range(size + 2)]
    for value in values:
        w.absorb(value)
    yield
    w.delay(4)
    yield
    for value in values[::-1]:
        w.absorb(value)
