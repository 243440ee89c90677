"""A rule that is called outside its precondition declines, whatever order the solvers are asked in."""

import pytest

from symprob import Beta, Binomial, Normal, Poisson, events, observe, rv
from symprob.inference.rules import compounds, expectation_rules, family_sums, tower_property
from symprob.inference.rules.independent_events import all_happen
from symprob.inference.solver import RuleSolver
from symprob.model.problem import Problem

p = rv("p", Beta(2, 3))
X = rv("X", Binomial(5, p))
N = rv("N", Poisson(4))
K = rv("K", Binomial(N, 0.5))
Y, Z = rv("Y Z", Normal(p, 1))


@pytest.mark.parametrize(
    ("rule", "asked", "sampled"),
    [
        (compounds.marginalise_parameter, (X.expression,), X),
        (compounds.split_poisson, (K.expression,), K),
        (family_sums.replace_family_sum, ((Y + Z).expression,), Y),
        (tower_property.total_expectation, X.expression, X),
        (expectation_rules.independent_product, (p * N).expression, X),
    ],
)
def test_a_rule_does_not_ignore_a_sample(rule, asked, sampled):
    assert rule(Problem(RuleSolver()), asked) is not None
    assert rule(Problem(RuleSolver(), samples=observe(sampled, [1, 2]).samples), asked) is None


def test_bare_events_are_not_taken_to_be_independent():
    A, B = events("A B")
    assert all_happen(Problem(RuleSolver()), (A & B).expression) is None
