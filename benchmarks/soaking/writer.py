"""Writes one function as LLVM IR, statement by statement.

Whatever is written with it has no race and stays finite, for any `n` and inputs below 1 in magnitude. A thread stores
only to its own column of `out` and of LDS, and each product has an input as one factor.
"""

from contextlib import contextmanager

FLAT, GLOBAL, LDS = "ptr", "ptr addrspace(1)", "ptr addrspace(3)"
FAT, BUFFER = "ptr addrspace(7)", "ptr addrspace(8)"  # a pointer into a buffer, and a buffer's descriptor
ADDRESS_TAG = 0x5A5
LDS_ROWS = 5  # with more, LDS would limit the waves, and LLVM would ignore a small limit of registers
ARGUMENTS = f"{GLOBAL} %in, {GLOBAL} %out, {GLOBAL} %counters, i32 %n"  # of every function


def scoped(ordering, scope):
    return f'syncscope("{scope}") {ordering}' if scope else ordering


class Writer:
    def __init__(self, module):
        self.module, self.pick, self.group, self.chip = module, module.pick, module.group, module.chip
        self.lines, self.block, self._names = [], "%entry", 0
        self.thread = self.let("call i32 @llvm.amdgcn.workitem.id.x()")
        self.index = self.thread  # of the inputs, which moves on in a loop
        self.total = self.load()  # all results go into it

    def name(self):
        self._names += 1
        return f"%v{self._names}"

    def do(self, text):
        self.lines.append(f"  {text}")

    def let(self, text):
        self.do(f"{(name := self.name())} = {text}")
        return name

    def start(self, block):
        self.lines.append(f"{block[1:]}:")
        self.block = block

    def element(self, base, index, row=0, space=GLOBAL):
        column = self.let(f"getelementptr float, {space} {base}, i32 {index}")
        return self.let(f"getelementptr float, {space} {column}, i32 {row * self.group}")

    def fresh_row(self):
        self.module.rows += 1
        return self.module.rows

    def own_output(self, row=None):
        return self.element("%out", self.thread, self.fresh_row() if row is None else row)

    def own_lds(self, row):
        return self.element("@lds", self.thread, row, LDS)

    def partner(self):
        return self.let(f"xor i32 {self.thread}, {self.pick.choice([1, 33, self.group - 1])}")

    def buffer(self, base):
        """A descriptor for raw accesses of 32-bit words."""
        flags = 0x27000 if self.chip.generation == 9 else 0x31027000
        make = "@llvm.amdgcn.make.buffer.rsrc.p8.p1"
        return self.let(f"call {BUFFER} {make}({GLOBAL} {base}, i16 0, i64 {1 << 24}, i32 {flags})")

    def show_address(self, variable):
        """Stores the address of an LDS variable, so that the assembly has it in a literal that starts with the tag."""
        address = self.let(f"ptrtoint {LDS} {variable} to i32")
        self.do(f"store i32 {self.let(f'xor i32 {address}, {ADDRESS_TAG << 20}')}, {GLOBAL} {self.own_output()}")

    def read_published(self, base, index, row=0):
        """For the load that needs the barrier right above it. No other load is of a signed byte."""
        return self.let(f"sitofp i8 {self.read(self.element(base, index, row), kind='i8', align=1)} to float")

    def read(self, pointer, space=GLOBAL, kind="float", align=4):
        return self.let(f"load {kind}, {space} {pointer}, align {align}")

    def store(self, value, pointer, space=GLOBAL):
        self.do(f"store float {value}, {space} {pointer}")

    def load(self):
        return self.loads(1)[0]

    def loads(self, width):
        """Neighbouring inputs, from one access."""
        address = self.let(f"getelementptr float, {GLOBAL} %in, i32 {self.index}")
        address = self.let(f"getelementptr float, {GLOBAL} {address}, i32 {self.fresh_row() * 7}")
        if width == 1:
            return [self.read(address)]
        vector = self.read(address, kind=f"<{width} x float>")
        return [self.let(f"extractelement <{width} x float> {vector}, i32 {lane}") for lane in range(width)]

    def many_loads(self, count, widths=(1,)):
        values = []
        while len(values) < count:
            values += self.loads(self.pick.choice(widths))
        return values

    def fma(self, one, other, addend):
        return self.let(f"call float @llvm.fmuladd.f32(float {one}, float {other}, float {addend})")

    def absorb(self, value):
        """The total depends on each value and on their order, since sums round."""
        self.total = self.let(f"{self.pick.choice(['fadd', 'fsub'])} float {self.total}, {value}")

    def absorb_bits(self, word):
        self.absorb(self.let(f"uitofp i32 {self.let(f'and i32 {word}, 7')} to float"))

    def delay(self, steps):
        """A chain of arithmetic, behind which a load could hide."""
        for _ in range(steps):
            self.total = self.let(f"call float @llvm.amdgcn.sin.f32(float {self.total})")

    def some_threads(self):
        """A condition that differs within a wave, between waves, or between launches."""
        source, bit = self.pick.choice([(self.index, 1), (self.index, 4), (self.thread, 64), ("%n", 64)])
        return self.let(f"icmp eq i32 {self.let(f'and i32 {source}, {bit}')}, 0")

    def fence(self, ordering, scope="workgroup", lds_only=False):
        self.do(f"fence {scoped(ordering, scope)}{', !mmra !0' * lds_only}")

    def barrier(self, lds_only=False):
        self.fence("release", lds_only=lds_only)
        self.do("call void @llvm.amdgcn.s.barrier()")
        self.fence("acquire", lds_only=lds_only)

    def either(self, condition, then, otherwise=None):
        """The value of the function that the condition chooses. Without `otherwise`, the total stands for it."""
        sides, join, before = [self.name(), self.name()], self.name(), self.total
        self.do(f"br i1 {condition}, label {sides[0]}, label {sides[1] if callable(otherwise) else join}")
        incoming = [] if callable(otherwise) else [f"[{otherwise or before}, {self.block}]"]
        for side, write in zip(sides, filter(callable, (then, otherwise)), strict=False):
            self.start(side)
            incoming.append(f"[{write() or self.total}, {self.block}]")
            self.do(f"br label {join}")
            self.total = before
        self.start(join)
        return self.let(f"phi float {', '.join(incoming)}")

    @contextmanager
    def loop(self, trips, carried):
        """It runs at least once. The body replaces the items of `carried` with their next values."""
        header, after, before, outer_index = self.name(), self.name(), self.block, self.index
        self.do(f"br label {header}")
        self.start(header)
        place, firsts = len(self.lines), [self.total, *carried]
        trip, *phis = (self.name() for _ in range(1 + len(firsts)))
        self.total, carried[:] = phis[0], phis[1:]
        self.index = self.let(f"add i32 {self.thread}, {self.let(f'mul i32 {trip}, 1029')}")
        yield trip
        following = self.let(f"add i32 {trip}, 1")
        self.do(f"br i1 {self.let(f'icmp ult i32 {following}, {trips}')}, label {header}, label {after}")
        self.lines[place:place] = [f"  {trip} = phi i32 [0, {before}], [{following}, {self.block}]"] + [
            f"  {phi} = phi float [{first}, {before}], [{last}, {self.block}]"
            for phi, first, last in zip(phis, firsts, [self.total, *carried], strict=True)
        ]
        self.start(after)
        self.index = outer_index
