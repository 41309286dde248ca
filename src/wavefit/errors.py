"""The errors that cross package borders."""

LDS_WARNING_START = "other launches may go wrong"
UNSEARCHED_NOTE_START = "Not searched: "
UNKNOWN_REASON_START = "wavefit cannot safely schedule "
LATE_WARNING_START = "a time limit was reached"
FAULT_WARNING_START = "LLVM's own code has a fault"
UNPROVED_WARNING_START = "wavefit cannot prove an ordering, so the kernel keeps LLVM's code"
AUDIT_WARNING_STARTS = (FAULT_WARNING_START, UNPROVED_WARNING_START)


class WavefitError(Exception):
    """A mistake in the input or the set-up. The message names the cause, and commands exit with 2."""


class UnsupportedError(WavefitError):
    """Valid input that wavefit cannot handle safely. A compile answers it with LLVM's own result."""


class InternalError(Exception):
    """A bug in wavefit, or a broken installation."""


def describe(error: Exception) -> str:
    if isinstance(error, InternalError | WavefitError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
