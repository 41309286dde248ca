"""`wavefit cache`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from wavefit.errors import WavefitError
from wavefit.printing import printable

if TYPE_CHECKING:
    from wavefit.driver.cache import Cache

SCHEMA_VERSION = 1

cache_commands = typer.Typer(no_args_is_help=True, help="Show or empty the cache of results.")


@cache_commands.command()
def info(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Say where the cache is, and how full."""
    from wavefit.driver.cache import OFF_VARIABLE, is_switched_off

    with _cache("read") as cache:
        sizes = [size for _, size in cache.files()]
    if as_json:
        facts = {"folder": str(cache.root), "results": len(sizes), "bytes": sum(sizes), "limit_bytes": cache.limit}
        print(json.dumps({"schema_version": SCHEMA_VERSION, **facts, "enabled": not is_switched_off()}, indent=2))
        return
    print(f"Folder:  {printable(str(cache.root))}\nResults: {len(sizes):,}")
    print(f"Size:    {_mebibytes(sum(sizes))} of {_mebibytes(cache.limit)}")
    if is_switched_off():
        print(f"It is not in use, since {OFF_VARIABLE} is set.")


@cache_commands.command()
def clear() -> None:
    """Remove all results. Other files in the folder stay."""
    with _cache("clear") as cache:
        sizes = [size for _, size in cache.files()]
        cache.shrink_to(0)
    print(f"Removed {len(sizes):,} result{'s' * (len(sizes) != 1)}, {_mebibytes(sum(sizes))}.")


@contextmanager
def _cache(verb: str) -> Iterator["Cache"]:
    from wavefit.driver.cache import user_cache

    cache = user_cache(print)
    try:
        yield cache
    except OSError as error:
        raise WavefitError(f"cannot {verb} the cache in {cache.root}: {error.strerror}") from error


def _mebibytes(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MiB"
