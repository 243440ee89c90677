"""Known constants and terms that differ. Each formula is tried on five numbers, against numpy's linear algebra."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

from symprob import MLE, Bernoulli, Cov, Normal, Poisson, Var, distribution, known_sequence, rv, solve
from symprob.derivation.steps import Derived

a, b, sigma, n = sp.symbols("a b sigma n")
XS, YS = np.array([1, 2, 4, 5, 9]), np.array([3, 1, 6, 4, 8])
DESIGN = np.c_[np.ones(5), XS]


def at_data(formula):
    written_out = formula.subs({n: 5, sigma: 2, b: 3}).doit()
    columns = {"x": XS, "Y": YS}
    terms = {term: columns[term.base.name][term.indices[0] - 1] for term in written_out.atoms(sp.Indexed)}
    return float(written_out.subs(terms))


def test_the_estimators_of_a_line_are_those_of_least_squares():
    x = known_sequence("x", n)
    Y = rv("Y", lambda i: Normal(a + b * x[i], sigma), n)
    coefficients, (residual,), *_ = np.linalg.lstsq(DESIGN, YS, rcond=None)
    assert [*map(at_data, MLE(a, b, sigma**2, given=Y).value)] == pytest.approx([*coefficients, residual / 5])
    intercept, slope = MLE(a, given=Y), MLE(b, given=Y)
    covariance = 4 * np.linalg.inv(DESIGN.T @ DESIGN)
    assert at_data(Var(slope).value) == pytest.approx(covariance[1, 1])
    assert at_data(Cov(intercept, slope).value) == pytest.approx(covariance[0, 1])


def test_counts_over_known_exposures():
    x = known_sequence("x", n)
    Y = rv("Y", lambda i: Poisson(b * x[i]), n)
    assert at_data(MLE(b, given=Y).value) == pytest.approx(YS.sum() / XS.sum())
    law = distribution(Y.sum()).value
    assert (law.name, at_data(law.args[0])) == ("Poisson", 3 * XS.sum())


def test_the_checker_refutes_a_wrong_formula():
    x = known_sequence("x", n)
    for answer in (
        Var(rv("Y", lambda i: Bernoulli(x[i]), n).sum()),
        MLE(b, given=rv("Y", lambda i: Poisson(b * x[i]), n)),
    ):
        assert answer.check()
        assert replace(answer, derived=Derived(2 * answer.derived.value)).check().status == "refuted"


def test_a_numeric_length_gives_known_symbols():
    (result,) = solve("known x[1..2]\nY[i] ~ N(b*x[i], 1) for i in 1..2\nVar(sum(x*Y))")
    assert result.value == sum(symbol**2 for symbol in sp.symbols("x1 x2"))


@pytest.mark.parametrize(
    "question",
    ["P(Y[1] = max(Y))", "E(max(Y))", "E(sum(Y) | Y[1] = 2)", "MOM(b)", "limit(E(mean(Y)), n)"],
)
def test_no_method_takes_the_terms_for_copies(question):
    (result,) = solve(f"known x[1..n]\nY[i] ~ N(b*x[i], 1) for i in 1..n\n{question}")
    assert result.status == "unsolved"
    assert "fault" not in result.message
