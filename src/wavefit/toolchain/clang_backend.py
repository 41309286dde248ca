"""The backend for one of clang's compiles."""

from wavefit.toolchain.backend import DEFAULT_SETTING, Setting
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.source import Source
from wavefit.toolchain.tools import Toolchain


class ClangBackend(LlcBackend):
    """LLVM's own result is clang's, which llc's only resembles."""

    def __init__(self, toolchain: Toolchain, source: Source, flags: tuple[str, ...], normal: str) -> None:
        super().__init__(toolchain, source, flags)
        self._normal = normal

    def direct(self, setting: Setting = DEFAULT_SETTING) -> str:
        return self._normal if setting == DEFAULT_SETTING else super().direct(setting)
