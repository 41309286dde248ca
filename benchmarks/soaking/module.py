"""Gathers the variables and functions of one module, and writes it as LLVM IR."""

from soaking.writer import ARGUMENTS, GLOBAL, LDS_ROWS

_UNUSED_INPUTS = (
    "workitem-id-y",
    "workitem-id-z",
    "dispatch-ptr",
    "queue-ptr",
    "dispatch-id",
    "implicitarg-ptr",
    "flat-scratch-init",
)


class Module:
    def __init__(self, pick, chip, group, llvm):
        self.pick, self.chip, self.group, self.llvm = pick, chip, group, llvm
        self.rows = 0  # of the buffers that are given out
        self.dynamic_lds_bytes = 0
        self.variables, self._functions = {}, []
        self.attributes = {"target-cpu": chip.name, "amdgpu-flat-work-group-size": f"{group},{group}"}
        self.attributes |= {f"amdgpu-no-{name}": "" for name in _UNUSED_INPUTS}
        if len(chip.wave_sizes) > 1 and pick.random() < 0.1:
            self.attributes["target-features"] = "+wavefrontsize64"
        self.lds("@lds", LDS_ROWS)

    def lds(self, name, rows):
        self.variables[name] = f"internal addrspace(3) global [{rows * self.group} x float] poison, align 16"
        return name

    def dynamic_lds(self):
        """It has one row."""
        self.variables["@dynamic"] = "external addrspace(3) global [0 x float], align 4"
        self.dynamic_lds_bytes = 4 * self.group
        return "@dynamic"

    def limit(self, vgprs, agprs=0):
        """The attributes that ask for it. 0 VGPRs are no limit."""
        if vgprs and self.chip.unified_registers:  # the limit then counts twice, for both kinds together
            return {"amdgpu-num-vgpr": (vgprs + agprs) // 2, "amdgpu-agpr-alloc": f"{agprs},{agprs}"}
        return {"amdgpu-num-vgpr": vgprs} if vgprs else {}

    def add_kernel(self, name, w, attributes=None):
        w.store(w.total, w.own_output())
        arguments = ARGUMENTS.replace(GLOBAL, f"{GLOBAL} readonly", 1)
        self._add(f"amdgpu_kernel void {name}({arguments})", w, "void", attributes or {})

    def add_callee(self, name, w, result, kind="float", vgprs=0):
        """It also gets the caller's total, and a function that it may call."""
        linkage = self.pick.choice(["internal", "internal", "hidden"])
        header = f"{linkage} {kind} {name}({ARGUMENTS}, float %total, ptr %function) noinline norecurse nounwind"
        self._add(header, w, f"{kind} {result}", self.limit(vgprs, vgprs))
        return name

    def _add(self, header, w, result, attributes):
        text = " ".join(f'"{key}"="{value}"' for key, value in (self.attributes | attributes).items())
        self._functions.append("\n".join([f"define {header} {text} {{", "entry:", *w.lines, f"  ret {result}", "}"]))

    def text(self):
        variables = [f"{name} = {definition}" for name, definition in self.variables.items()]
        functions = self.pick.sample(self._functions, len(self._functions))
        tag = '!0 = !{!"amdgpu-synchronize-as", !"local"}'
        return "\n".join(['target triple = "amdgcn-amd-amdhsa"', *variables, *functions, tag, ""])
