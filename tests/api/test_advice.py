"""The advice in an error is spelt for the interface that it came through."""

import re

import pytest
import sympy as sp

from symprob import CDF, MLE, Bernoulli, Die, Invalid, P, SymprobError, choice, rv, solve
from symprob.sentences import FOLDER, advice, languages

WORKSHEET_CODE = re.compile(
    r"\d\.\.\w|[\]a-zA-Z}] ~ |\w\^\d| then .* else |(observe|write known|: unknown) [X{]|\d%|\([^)]*\w \| \w|"
    r"(approx|method|case|unseen) = [a-z]"
)
NOT_PYTHON = {"worksheet", "cli", "web", "workers"}


def python_error_keys():
    for file in FOLDER.parent.rglob("*.py"):
        if NOT_PYTHON.isdisjoint(file.relative_to(FOLDER.parent).parts):
            yield from re.findall(r'(?:Invalid|Undefined|Unsolved)\(\s*"(\w+\.\w+)"', file.read_text("utf-8"))


def test_no_error_in_python_suggests_worksheet_code():
    keys = set(python_error_keys())
    found = {key for key in keys for lang in languages() if WORKSHEET_CODE.search(advice(key, lang, "python"))}
    assert (len(keys) > 200, found) == (True, set())


@pytest.mark.parametrize(
    ("call", "in_python", "worksheet", "in_worksheet"),
    [
        (
            lambda: MLE(sp.Symbol("p"), given=[]),
            "given=observe(X, [1, 0, 1])",
            "X ~ Bernoulli(p)\nMLE(p)",
            "observe X = [1, 0, 1]",
        ),
        (lambda: Bernoulli(30), "write 30/100", "X ~ Bernoulli(30)", "write 30%"),
        (lambda: P(rv("X", Die(6))), "X == 1", "X ~ Die(6)\nP(X + 1)", "X = 1"),
    ],
)
def test_each_interface_has_its_own_spelling(call, in_python, worksheet, in_worksheet):
    with pytest.raises(SymprobError, match=re.escape(in_python)):
        call()
    assert in_worksheet in solve(worksheet)[0].message


def test_the_advice_about_a_distribution_function_can_be_run():
    x = sp.Symbol("x")
    with pytest.raises(Invalid) as failure:
        P(rv("X", CDF(x, x, x > 0)) < 1)
    example = str(failure.value).partition("as in ")[2].removesuffix(".")
    law = eval(example, {"CDF": CDF, "choice": choice, "x": x})
    assert P(rv("X", law) < 0.5) == sp.Rational(1, 4)
