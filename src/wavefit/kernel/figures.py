"""What a finished compile is worth."""

from collections.abc import Sequence
from dataclasses import dataclass

from wavefit.assembly.model import AsmFunction, Assembly, Resources
from wavefit.errors import UnsupportedError
from wavefit.kernel.launch import Kernel, claimed_waves
from wavefit.timing.model import Trip, function_trips, loop_weight, modelled_clocks
from wavefit.timing.sharing import Clocks


@dataclass(frozen=True)
class KernelFigures:
    """One kernel with its callees. All but `clocks` comes from llc's output."""

    resources: Resources
    llvm_waves: int
    waves: float  # resident per SIMD, counting whole workgroups and launch-time LDS
    spill_traffic: int  # bytes that a lane spills and reloads, weighted by loop depth
    clocks: Clocks  # modelled


def measure(assembly: Assembly, kernels: Sequence[Kernel]) -> dict[str, KernelFigures]:
    functions = {function.name: function for function in assembly.functions}
    trips: dict[str, list[Trip]] = {}
    figures = {}
    for kernel in kernels:
        if (function := functions.get(kernel.name)) is None:
            raise UnsupportedError(f"{kernel.name} is missing from the assembly")
        reached = reached_functions(function, functions)
        trips |= {each.name: function_trips(each, kernel.target) for each in reached if each.name not in trips}
        llvm_waves = claimed_waves(function.resources, kernel.target)
        figures[kernel.name] = KernelFigures(
            function.resources,
            llvm_waves,
            kernel.resident_waves(llvm_waves),
            sum(map(spill_traffic, reached)),
            modelled_clocks(function, trips, functions, kernel.crowd(llvm_waves)),
        )
    return figures


def reached_functions(kernel: AsmFunction, functions: dict[str, AsmFunction]) -> list[AsmFunction]:
    """The kernel, and all that it calls at any depth."""
    reached = {kernel.name: kernel}
    pending = [kernel]
    while pending:
        for name in pending.pop().callees:
            if name in functions and name not in reached:
                reached[name] = functions[name]
                pending.append(functions[name])
    return list(reached.values())


def spill_traffic(function: AsmFunction) -> int:
    return sum(
        sum(instruction.spill_bytes for instruction in block.instructions) * int(loop_weight(block.depth))
        for block in function.blocks
    )
