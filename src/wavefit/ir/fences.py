"""Fences and their scopes."""

import re
from collections import defaultdict

FIXED_SCOPES = ("singlethread", "")

_BLOCK_OR_FENCE = re.compile(r'^ *("[^"\n]*"|[-\w$.]+):|^ *fence (?:syncscope\("([^"\n]*)"\) )?(\w+)', re.M)

Fence = tuple[str, str]  # an ordering, and a scope's name or number


def has_fences(ir: str) -> bool:
    return re.search(r"\bfence\s", ir) is not None


def scope_names(ir: str) -> list[str]:
    """The scopes in the order in which llc numbers them when it parses this IR."""
    code = re.sub(r"^ *;.*", "", ir, flags=re.M)
    return list(dict.fromkeys([*FIXED_SCOPES, *re.findall(r'syncscope\("([^"\n]*)"\)', code)]))


def fences_by_block(function: str) -> dict[str, list[Fence]]:
    blocks: dict[str, list[Fence]] = defaultdict(list)
    # An entry block without a name takes the first number that the arguments leave.
    block = str(len(re.findall(r"%\d+[,)]", function.partition("\n")[0])))
    for label, scope, ordering in _BLOCK_OR_FENCE.findall(function):
        if label:
            block = label.strip('"')
        else:
            blocks[block].append((ordering, scope))
    return blocks
