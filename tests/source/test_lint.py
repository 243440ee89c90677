"""sympy decides questions about constants from a few uncertified digits, so only exact/constants.py may put them."""

import ast
from pathlib import Path

import pytest

import symprob

SOURCE = Path(symprob.__file__).parent
FUNCTIONS = {"Abs", "Max", "Min", "N", "ceiling", "floor", "nsimplify", "nsolve", "sign"}
METHODS = {"equals", "evalf"}
SIGNS = {"positive", "negative", "nonnegative", "nonpositive", "nonzero", "zero"}
PROPERTIES = {"is_comparable", "is_finite", "is_infinite", "is_real"} | {
    f"is_{kind}{sign}" for sign in SIGNS for kind in ("", "extended_")
}


def guesses(code):
    """The lines that ask sympy. Flint's tests of the same names are calls, and an unevaluated node decides nothing."""
    tree = ast.parse(code)
    calls = {node.func: node for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if not isinstance(node, ast.Attribute):
            continue
        if node not in calls:
            banned = node.attr in PROPERTIES
        elif ast.unparse(node.value) == "sp":
            banned = node.attr in FUNCTIONS and "evaluate=False" not in map(ast.unparse, calls[node].keywords)
        else:
            banned = node.attr in METHODS
        if banned:
            yield node.lineno


@pytest.mark.parametrize("code", ["x.is_positive", "sp.Max(a, b)", "sp.floor(x)", "x.evalf(5)", "x.is_infinite"])
def test_a_guess_is_found(code):
    assert list(guesses(code)) == [1]


def test_only_one_module_decides_about_constants():
    files = set(SOURCE.rglob("*.py")) - {SOURCE / "exact" / "constants.py"}
    found = [
        f"{file.relative_to(SOURCE)}:{line}" for file in sorted(files) for line in guesses(file.read_text("utf-8"))
    ]
    assert not found, "use symprob.exact.constants"
