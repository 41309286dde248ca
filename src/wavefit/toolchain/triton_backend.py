"""The backend that splits and resumes a compile with the LLVM inside Triton."""

import re
from dataclasses import dataclass

from wavefit.errors import UnsupportedError
from wavefit.ir.attribute_edits import with_attributes
from wavefit.ir.contraction import with_contraction
from wavefit.toolchain.backend import DEFAULT_SETTING, Setting
from wavefit.toolchain.llc_backend import AFTER_SCHEDULER, BEFORE_SCHEDULER, resume_flags, setting_flags
from wavefit.toolchain.repairs.assembly import with_direct_interface
from wavefit.toolchain.repairs.mir import repaired
from wavefit.toolchain.triton_llvm import TritonLlvm


@dataclass(frozen=True)
class TritonBackend:
    """A `Backend`. Triton's normal result comes from a second build of LLVM, so it is given, not made again."""

    llvm: TritonLlvm
    ir: str
    normal: str
    warnings: tuple[str, ...] = ()
    printings: None = None  # Triton assembles text, its own too

    @property
    def chip(self) -> str:
        return self.llvm.chip

    @property
    def version(self) -> str:
        return self.llvm.version

    def direct(self, setting: Setting = DEFAULT_SETTING) -> str:
        return self.normal if setting == DEFAULT_SETTING else self._compile(setting)

    def split(self, setting: Setting = DEFAULT_SETTING, *, scheduled: bool) -> str:
        return repaired(self._compile(setting, AFTER_SCHEDULER if scheduled else BEFORE_SCHEDULER), self.llvm.release)

    def resume(self, mir: str, *, post_ra_scheduler: bool = True, thorough: bool = False) -> str:
        self._refuse_other_inputs(mir)
        flags = resume_flags(self.llvm.release, post_ra_scheduler=post_ra_scheduler, thorough=thorough)
        assembly = self.llvm.run(repaired(mir, self.llvm.release), *flags)
        return with_direct_interface(assembly, self.normal)

    def _refuse_other_inputs(self, mir: str) -> None:
        """The count of user SGPRs is copied from the other build's result, and decides where the group's id arrives."""
        expected = re.findall(r"workGroupIDX: +\{ reg: '\$sgpr(\d+)'", mir)
        if expected and expected != re.findall(r"\.amdhsa_user_sgpr_count (\d+)", self.normal):
            raise UnsupportedError("Triton's two builds of LLVM disagree about the kernel's user SGPRs")

    def _compile(self, setting: Setting, *flags: str) -> str:
        ir = with_contraction(self.ir) if self.llvm.fp_fusion and self.llvm.release.fuses_by_flags else self.ir
        for function, waves in setting.waves:
            ir = with_attributes(ir, function, {"amdgpu-waves-per-eu": waves})
        return self.llvm.run(ir, *setting_flags(setting), *flags)
