"""An input file as IR or MIR, for each chip. OpenCL and HIP sources go through clang."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wavefit.errors import WavefitError
from wavefit.files import STANDARD_STREAM, input_name, read_input
from wavefit.options import Options
from wavefit.printing import printable
from wavefit.toolchain.limits import LARGEST_MIR
from wavefit.toolchain.tools import Toolchain

SOURCE_SUFFIXES = (".cl", ".hip")


@dataclass(frozen=True)
class Unit:
    """The input as IR or MIR, for one chip."""

    data: bytes
    chip: str | None
    options: Options
    is_one_of_several: bool

    def output(self, name: str) -> str:
        """With several chips, `kernel.s` becomes `kernel.gfx942.s`."""
        if not self.is_one_of_several:
            return name
        if name == STANDARD_STREAM:
            raise WavefitError("several chips need an output file each, so they cannot go to standard output")
        return str(Path(name).with_suffix(f".{self.chip}{Path(name).suffix}"))


def chip_list(mcpu: Sequence[str] | None) -> list[str]:
    chips = list(dict.fromkeys(chip.strip() for each in mcpu or () for chip in each.split(",")))
    if "" in chips:
        raise WavefitError("--mcpu names an empty chip: write it as in --mcpu gfx942,gfx1100")
    return chips


def read_units(
    path: str,
    mcpu: Sequence[str] | None,
    flags: Sequence[str],
    toolchain: Toolchain,
    options: Options,
    config: Path | None = None,
    warn: Callable[[str], None] = lambda line: print(printable(line), file=sys.stderr),
    *,
    line_tables: bool = False,
) -> list[Unit]:
    """One for each chip. `flags` are for clang. Unless `config` names a wavefit.toml, only sources look for one."""
    chips = chip_list(mcpu)
    data, several = read_input(path, LARGEST_MIR), len(chips) > 1
    if Path(path).suffix not in SOURCE_SUFFIXES:
        if flags:
            raise WavefitError("-I, -D and --clang-flag are for .cl and .hip sources")
        units = [Unit(data, chip, options, several) for chip in chips] or [Unit(data, None, options, several)]
    elif not chips:
        raise WavefitError(f"{path} names no chip: give one, such as --mcpu gfx942")
    else:
        from wavefit.driver.config import config_path
        from wavefit.toolchain.front_end import source_to_ir

        config, units = config_path(config, Path(path).parent, Path.cwd()), []
        for chip in chips:
            ir = source_to_ir(Path(path), chip, toolchain, [*["-gline-tables-only"] * line_tables, *flags])
            for line in ir.messages.splitlines():
                warn(line)
            units.append(Unit(ir.data, chip, options, several))
    return [configured(unit, input_name(path), config, toolchain) for unit in units] if config else units


def configured(unit: Unit, name: str, config: Path, toolchain: Toolchain) -> Unit:
    from wavefit.driver.config import load_config
    from wavefit.driver.kernel_options import with_kernel_options
    from wavefit.mir.parser import parse_module
    from wavefit.toolchain.source import load_any

    source = load_any(unit.data, name, toolchain, unit.chip)
    ir = parse_module(source.text).ir if source.is_mir else source.text
    return replace(unit, options=with_kernel_options(unit.options, load_config(config), ir, toolchain))
