"""The size past which an input would take too long. The IR of a very large real kernel has about 3 MiB."""

from wavefit.errors import WavefitError

LARGEST_IR = 32 << 20
LARGEST_MIR = 128 << 20  # with the IR that it embeds


def check_size(text: str | bytes, name: str, *, is_mir: bool = False) -> None:
    """Bitcode counts with the size of its text."""
    limit, language = (LARGEST_MIR, "MIR") if is_mir else (LARGEST_IR, "IR")
    if len(text) > limit:
        raise WavefitError(
            f"{name} is past the size limit of {limit >> 20} MiB of {language}: split it, or compile it with LLVM alone"
        )
