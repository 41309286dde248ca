"""The kinds of file that a compile can write."""

from wavefit.errors import WavefitError

SUFFIXES = (".s", ".o", ".hsaco")


def check_suffix(suffix: str) -> None:
    if suffix not in SUFFIXES:
        raise WavefitError(f"cannot tell what to write from the suffix '{suffix}': use .s, .o or .hsaco")
