"""Every section of the rule table that can take a question gives the same answer, which was worked out by hand."""

import pytest
import sympy as sp

from symprob import Binomial, Die, Exponential, Geometric, Poisson, Uniform, rv
from symprob.errors import Unsolved
from symprob.exact.logic import Ranked
from symprob.inference.rule import first_answer
from symprob.inference.rule_table.variables import finite_engine, general_rules, integrals, series
from symprob.inference.solver import RuleSolver
from symprob.model.law_questions import EntropyOf, IndependenceOf, ProbabilityOf, QuantileOf, TableOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, VarianceOf
from symprob.model.problem import Problem

X, Y = (die.expression for die in rv("X Y", Die(6)))
U, V = (point.expression for point in rv("U V", Uniform(0, 1)))
B = rv("B", Binomial(2, 0.5)).expression
N = rv("N", Poisson(2)).expression
G = rv("G", Geometric(0.5)).expression
T = rv("T", Exponential(2)).expression
R, NOTHING = sp.Rational, sp.true

FINITE = (finite_engine, general_rules, series, integrals)
COUNTABLE = (general_rules, series, integrals)
CONTINUOUS = (general_rules, integrals)

CASES = {
    "linearity": (FINITE, MeanOf(2 * X - Y + 1), NOTHING, R(9, 2)),
    "linearity given an event": (FINITE, MeanOf(X + Y), X > 4, 9),
    "linearity of a series": (COUNTABLE, MeanOf(3 * N + X), NOTHING, R(19, 2)),
    "linearity of an integral": (CONTINUOUS, MeanOf(U + 4 * T), NOTHING, R(5, 2)),
    "variance of a sum": (FINITE, VarianceOf(X - 2 * Y), NOTHING, R(175, 12)),
    "bilinearity": (FINITE, CovarianceOf(X + Y, X - 2 * Y), NOTHING, R(-35, 12)),
    "independent events": (FINITE, ProbabilityOf((X > 4) & (Y > 3)), NOTHING, R(1, 6)),
    "conditioning ratio": (FINITE, ProbabilityOf(X > 4), X + Y > 9, R(5, 6)),
    "ratio of series": (COUNTABLE, ProbabilityOf(G > 3), G > 1, R(1, 4)),
    "observed value": (FINITE, ProbabilityOf(X + Y > 8), sp.Eq(X, 5), R(1, 2)),
    "observed value on the left": (FINITE, MeanOf(X * Y), sp.Eq(5, X, evaluate=False), R(35, 2)),
    "maximum": (FINITE, MeanOf(Ranked([X, Y], 2, 2)), NOTHING, R(161, 36)),
    "minimum": (FINITE, ProbabilityOf(Ranked([X, Y], 1, 1) > 2), NOTHING, R(4, 9)),
    "quantile at a jump": (FINITE, QuantileOf(X, at=[R(1, 2)]), NOTHING, 3),
    "quantile of a sum": (FINITE, QuantileOf(X + Y, at=[R(9, 10)]), NOTHING, 10),
    "greatest quantile": (FINITE, QuantileOf(X + Y, at=[R(1)]), NOTHING, 12),
    "entropy": (FINITE, EntropyOf(B), NOTHING, 3 * sp.log(2) / 2),
    "entropy given an event": (FINITE, EntropyOf(X), X > 2, 2 * sp.log(2)),
    "table": (FINITE, TableOf(B), B > 0, {(1,): R(2, 3), (2,): R(1, 3)}),
    "independence": (FINITE, IndependenceOf(X, Y), NOTHING, sp.true),
    "independence by chance": (FINITE, IndependenceOf(sp.Eq(X + Y, 7), sp.Eq(X, 1)), NOTHING, sp.true),
    "dependence": (FINITE, IndependenceOf(X, X + Y), NOTHING, sp.false),
    "independent densities": (CONTINUOUS, IndependenceOf(U, V), NOTHING, sp.true),
}


def answers_of(sections, question, condition):
    """The answer of each section that neither declines nor fails."""
    answers = {}
    for section in sections:
        try:
            found = first_answer(section(), Problem(RuleSolver(), condition), question)
        except Unsolved:
            continue
        if found is not None:
            assert found.steps
            answers[section.__name__] = found.value
    return answers


@pytest.mark.parametrize("name", CASES)
def test_the_engines_agree(name):
    sections, question, condition, expected = CASES[name]
    answers = answers_of(sections, question, condition)
    assert len(answers) > 1
    assert answers == dict.fromkeys(answers, expected)
