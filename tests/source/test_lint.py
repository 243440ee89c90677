"""What only one module may do: let sympy guess about a constant, and set the precision of flint."""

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


def places(find, allowed):
    files = sorted(set(SOURCE.rglob("*.py")) - {SOURCE / "exact" / allowed})
    return [f"{file.relative_to(SOURCE)}:{line}" for file in files for line in find(file.read_text("utf-8"))]


def test_only_one_module_decides_about_constants():
    assert not places(guesses, "constants.py"), "use symprob.exact.constants"


def precision_changes(code):
    """The lines that do more with flint's context than read its precision."""
    if "ctx" not in code:
        return
    for node in ast.walk(ast.parse(code)):
        of_context = isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("ctx", "flint.ctx")
        if of_context and not (node.attr == "prec" and isinstance(node.ctx, ast.Load)):
            yield node.lineno


@pytest.mark.parametrize("code", ["ctx.prec = 99", "flint.ctx.dps += 1", "with ctx.workprec(ctx.prec): pass"])
def test_a_change_of_precision_is_found(code):
    assert list(precision_changes(code)) == [1]


def test_only_one_module_sets_the_precision():
    assert not places(precision_changes, "precision.py"), "use working_precision"
