"""Every one of NumPy's numeric names exists, takes NumPy's arguments, and is used by a test."""

import ast
import functools
import inspect
from inspect import Parameter

import numpy as np
import pytest
from numpy_names import LEFT_OUT, NAMES, PAGE, PRESENT, TESTS, exists, is_numpys_own, page, resolve

import cgpuarray as cg

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)

# NumPy's signature shows a default that is not what leaving the argument out does.
MISSTATED_DEFAULTS = {("array", "ndmax")}

# NumPy's signature has *args or **kwargs in place of parameters that ours spells out.
ABRIDGED = {"einsum", "random.ranf", "random.sample", "ufunc.reduce"} | {
    f"ndarray.{name}" for name in ("max", "mean", "min", "prod", "std", "sum", "var", "view")
}


def test_names_exist_unless_a_reason_is_given():
    assert [name for name in NAMES if not exists(name)] == list(LEFT_OUT)
    assert len(LEFT_OUT) <= 6


def test_the_coverage_page_is_current():
    assert PAGE.read_text() == page(), "run `python tests/support/numpy_names.py`"


def _parameters(function):
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None


def _same_default(ours, theirs):
    if theirs is Parameter.empty or ours is Parameter.empty:
        return ours is not Parameter.empty or theirs is Parameter.empty
    # A marker for "left out" is private, so any default may stand for it.
    if type(theirs).__module__.startswith("numpy._") or theirs is Ellipsis:
        return True
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def _mismatches(name, ours, theirs):
    """Each way in which a call that NumPy's parameters allow would go otherwise with ours."""
    kinds = {p.kind for p in ours}
    by_position = [p for p in ours if p.kind in POSITIONAL]
    by_name = {p.name: p for p in ours if p.kind not in (Parameter.POSITIONAL_ONLY, *VARIADIC)}
    matched = []
    for position, wanted in enumerate(theirs):
        if wanted.kind in VARIADIC:
            if wanted.kind not in kinds and name not in ABRIDGED:
                yield f"no {wanted}"
            continue
        found = by_name.get(wanted.name)
        if wanted.kind in POSITIONAL:
            placed = by_position[position] if position < len(by_position) else None
            found = placed if wanted.kind == Parameter.POSITIONAL_ONLY or placed is found else None
        if found is None:
            yield f"no {wanted.kind.description} parameter {wanted.name}"
            continue
        matched.append(found)
        if (name, wanted.name) not in MISSTATED_DEFAULTS:
            if not _same_default(found.default, wanted.default):
                yield f"{found.name} has the default {found.default!r}, not {wanted.default!r}"
    for p in ours:
        if p not in matched and p.kind not in VARIADIC and p.default is Parameter.empty:
            yield f"{p.name} is required"


@pytest.mark.parametrize("name", [name for name in PRESENT if _parameters(resolve(np, name))])
def test_signature(name):
    ours = _parameters(resolve(cg, name))
    assert ours is not None, "no signature"
    assert list(_mismatches(name, ours, _parameters(resolve(np, name)))) == []


@pytest.mark.parametrize(
    "ours",
    [
        lambda a, k=0: 0,
        lambda x, k=0, *, out=None: 0,
        lambda a, out=None, k=0: 0,
        lambda a, k=1, *, out=None: 0,
        lambda a, k=0, /, *, out=None: 0,
        lambda a, k=0, *, out=None, more: 0,
    ],
)
def test_signatures_that_differ_are_noticed(ours):
    assert any(_mismatches("", _parameters(ours), _parameters(lambda a, k=0, *, out=None: 0)))


def _dotted(node):
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "_"


@functools.cache
def _mentions():
    """For each file of tests: its dotted attributes, and the words that it may give to getattr."""
    files = []
    for path in sorted(set(TESTS.rglob("test_*.py")) - {TESTS / "project" / "test_numpy_names.py"}):
        source = path.read_text()
        nodes = list(ast.walk(ast.parse(source)))
        prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose
        ]
        words = {word for text in texts if isinstance(text, str) for word in text.split()}
        attributes = {_dotted(node) for node in nodes if isinstance(node, ast.Attribute)}
        files.append((source, attributes, words if "getattr(" in source else set()))
    return files


def _is_used(name):
    parent, _, last = name.rpartition(".")
    for source, attributes, words in _mentions():
        owners = {a.rpartition(".")[0] for a in attributes if a.endswith(f".{last}")}
        if not parent:
            used = owners & {"cg", "xp"} or last in words
        elif parent in ("ndarray", "ufunc", "random.Generator"):
            used = owners - {"cg", "xp", "np"} or last in words
        else:
            used = parent in source and (owners - {"cg", "xp", "np"} or last in words)
        if used:
            return True
    return False


def test_every_name_is_used_by_a_test():
    """Another name for a tested object counts as tested, if the two are one in NumPy too."""
    used = {name for name in PRESENT if is_numpys_own(name) or _is_used(name)}
    pairs = {(id(resolve(cg, name)), id(resolve(np, name))) for name in used}
    unused = [
        name for name in PRESENT if (id(resolve(cg, name)), id(resolve(np, name))) not in pairs
    ]
    assert unused == []
