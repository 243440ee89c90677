"""Special values of the symbols and of a condition, where the result is no plain value."""

import pytest
import sympy as sp

from symprob import Bernoulli, independent, rv, solve
from symprob.errors import Unsolved


def test_a_conditional_verdict_is_no_truth_value():
    X = rv("X", Bernoulli(sp.Symbol("p")))
    verdict = independent(X, 1 - X)
    assert "exactly when p ∈ {0, 1}" in repr(verdict)
    with pytest.raises(Unsolved, match="exactly when"):
        bool(verdict)


@pytest.mark.parametrize(
    ("sheet", "key"),
    [
        (
            "C, B ~ Bernoulli(1/2)\nU, V ~ Uniform(0, 1)\nX = if C = 1 then U + B else 2V\nP(C = 1 | X = 1)",
            "continuous.supports_meet",
        ),
        ("B ~ Bernoulli(p)\nU, V ~ Uniform(0, 1)\ndistribution(B*U, V)", "inference.defined_only_if"),
        ("X, Y ~ Uniform(0, 1)\nE(X | X^2 - X*Y + Y^2 = 0)", "continuous.single_points"),
    ],
)
def test_a_question_that_turns_on_a_special_value_is_unsolved(sheet, key):
    assert solve(sheet)[0].error.key == key
