"""The backend for one of clang's compiles."""

import re

from wavefit.errors import UnsupportedError
from wavefit.toolchain.backend import DEFAULT_SETTING, Setting
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.source import Source
from wavefit.toolchain.tools import Toolchain

_SECTION = re.compile(r'^\t\.section\t(?!\.debug_)"?([^,"\n]+)', re.M)


class ClangBackend(LlcBackend):
    """LLVM's own result is clang's, which llc's only resembles."""

    def __init__(self, toolchain: Toolchain, source: Source, flags: tuple[str, ...], normal: str) -> None:
        super().__init__(toolchain, source, flags)
        self._normal = normal

    def direct(self, setting: Setting = DEFAULT_SETTING) -> str:
        return self._normal if setting == DEFAULT_SETTING else self._like_clangs(super().direct(setting))

    def resume(self, mir: str, *, post_ra_scheduler: bool = True, thorough: bool = False) -> str:
        return self._like_clangs(super().resume(mir, post_ra_scheduler=post_ra_scheduler, thorough=thorough))

    def _like_clangs(self, assembly: str) -> str:
        """An option of clang's that we do not know must not be lost in silence."""
        if differing := set(_SECTION.findall(self._normal)) ^ set(_SECTION.findall(assembly)):
            raise UnsupportedError(f"only one of clang and llc writes the section {min(differing)}")
        return assembly
