"""`wavefit verify`."""

from typing import Annotated

import typer

from wavefit.files import input_name, read_input
from wavefit.printing import printable

NOT_THE_SAME = 1


def verify(
    before: Annotated[str, typer.Argument(metavar="BEFORE.mir", help="The original; - reads standard input.")],
    after: Annotated[str, typer.Argument(metavar="AFTER.mir", help="The same code, scheduled.")],
) -> None:
    """Prove that two MIR files compute the same, or exit 1 with the first instruction that may not."""
    from wavefit.toolchain.verification import first_mismatch

    if mismatch := first_mismatch(read_input(before), input_name(before), read_input(after), input_name(after)):
        print("\n".join(map(printable, str(mismatch).split("\n"))))
        raise typer.Exit(NOT_THE_SAME)
    print("They compute the same.")
