"""A verdict that depends on the symbols is a condition, which Python cannot take for true."""

import pytest
import sympy as sp

from symprob import Bernoulli, independent, rv
from symprob.errors import Unsolved


def test_a_conditional_verdict_is_no_truth_value():
    X = rv("X", Bernoulli(sp.Symbol("p")))
    verdict = independent(X, 1 - X)
    assert "exactly when p ∈ {0, 1}" in repr(verdict)
    with pytest.raises(Unsolved, match="exactly when"):
        bool(verdict)
