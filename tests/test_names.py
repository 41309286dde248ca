import ast
from collections import Counter
from pathlib import Path

import wavefit


def type_names(path):
    """Its classes and aliases. Constants are in upper case, and a type variable names no type."""
    for node in ast.parse(path.read_text()).body:
        match node:
            case ast.ClassDef(name=name):
                yield name
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                pass
            case ast.Assign(targets=[ast.Name(name)]) if name.lstrip("_")[:1].isupper() and not name.isupper():
                yield name


def test_no_type_name_is_defined_twice():
    counts = Counter(name for path in Path(wavefit.__file__).parent.rglob("*.py") for name in type_names(path))
    assert {"WavefitError", "LaneMask"} <= set(counts)
    assert [name for name, count in counts.items() if count > 1] == []
