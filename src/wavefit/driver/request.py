"""One compile as plain data. The scheduler is loaded only if the cache has no answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wavefit.driver.cache import Cache, through
from wavefit.driver.identity import result_key
from wavefit.driver.result import Result
from wavefit.options import Options
from wavefit.toolchain.process import disturbances
from wavefit.toolchain.tools import Toolchain

if TYPE_CHECKING:
    from wavefit.optimize.outcome import Outcome
    from wavefit.toolchain.workers import Progress


@dataclass(frozen=True)
class Request:
    """The arguments of `build`."""

    data: bytes
    name: str
    suffix: str
    chip: str | None
    toolchain: Toolchain
    flags: tuple[str, ...]
    options: Options

    def key(self) -> str | None:
        return result_key(self.toolchain, self.flags, self.options, self.data, self.name, self.suffix, self.chip)

    def build(self, progress: "Progress | None" = None) -> "tuple[bytes, Outcome]":
        from wavefit.driver.build import build

        return build(self.data, self.name, self.suffix, self.chip, self.toolchain, self.flags, self.options, progress)

    def result(self, cache: Cache | None = None, progress: "Progress | None" = None) -> Result:
        return through(cache, self.key, lambda: result_of(lambda: self.build(progress)))


def result_of(compile_it: Callable[[], "tuple[bytes, Outcome]"]) -> Result:
    from wavefit.driver.summary import summary_json

    before = disturbances()
    data, outcome = compile_it()
    return Result(data, summary_json(outcome), tuple(outcome.unmet), repeatable=disturbances() == before)
