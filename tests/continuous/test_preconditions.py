"""Each method of the continuous and countable solvers declines a model that it does not hold for."""

from contextlib import suppress

import pytest
import sympy as sp

from symprob.derivation.formula import Name
from symprob.errors import Unsolved
from symprob.exact.logic import Distinct, Ranked, all_of, compare
from symprob.families.bounded import Uniform
from symprob.families.discrete import Die, Geometric
from symprob.families.whole_line import Normal
from symprob.inference.continuous import (
    convolution,
    discrete_quantities,
    event_probabilities,
    law_from_density,
    mean_integrals,
    ranks_and_extremes,
)
from symprob.inference.continuous.normal import normal_regression, normal_shortcuts
from symprob.inference.countable import extremes_and_occupancy, mass_sums
from symprob.inference.solver import RuleSolver
from symprob.model.data.samples import Sample
from symprob.model.problem import Problem
from symprob.model.variables import draw

HEAD = Name("P")


def copies(law):
    return [draw(law, [(stem, None)])[0] for stem in "XYZ"]


def ascending(x, y, z):
    return all_of([compare(x, "<", y), compare(y, "<", z)])


def applies(method, *arguments):
    with suppress(Unsolved):
        return method(*arguments) is not None
    return False


METHODS = {
    "ranks": (Uniform(0, 1), lambda p, *xs: ranks_and_extremes.replace_by_ranks(p, (ascending(*xs),))),
    "median": (Uniform(0, 1), lambda p, *xs: ranks_and_extremes.replace_order_statistics(p, (Ranked(xs, 2, 2),))),
    "convolution": (
        Uniform(0, 1),
        lambda p, x, y, z: convolution.convolve_independent_terms(p, (compare(x + y, "<", z),)),
    ),
    "cdf": (Uniform(0, 1), lambda p, x, *_: event_probabilities.probability_by_cdf(p, compare(3 * x, "<", 2), HEAD)),
    "floor": (Uniform(0, 2), lambda p, x, *_: discrete_quantities.replace_by_discrete_law(p, (sp.floor(x),))),
    "orthant": (Normal(0, 1), lambda p, *xs: normal_shortcuts.orthant_probability(p, ascending(*xs))),
    "regression": (Normal(0, 1), lambda p, x, y, _: normal_regression.reduce_to_linear_forms(p, (x + y,))),
    "series": (Geometric(sp.S.Half), lambda p, x, *_: mass_sums.mean_by_sum(p, x)),
    "mass": (Geometric(sp.S.Half), lambda p, x, *_: mass_sums.probability_by_sum(p, compare(x, "<", 3), HEAD)),
    "maximum": (
        Geometric(sp.S.Half),
        lambda p, *xs: extremes_and_occupancy.replace_discrete_order_statistic(p, (Ranked(xs, 3, 3),)),
    ),
    "occupancy": (Die(6), lambda p, *xs: extremes_and_occupancy.replace_distinct_count(p, (Distinct(xs),))),
}


@pytest.mark.parametrize("name", METHODS)
def test_a_method_declines_the_other_kind_of_variable(name):
    law, method = METHODS[name]
    assert applies(method, Problem(RuleSolver()), *copies(law))
    assert not applies(method, Problem(RuleSolver()), *copies(Uniform(0, 1) if law.discrete else Die(6)))


@pytest.mark.parametrize("name", [*(name for name in METHODS if name != "floor"), "integral"])
def test_a_method_does_not_ignore_a_sample(name):
    law, method = METHODS.get(name, (Uniform(0, 1), lambda p, x, *_: mean_integrals.mean_by_integral(p, x)))
    variables = copies(law)
    (seen,) = draw(Normal.of(variables[0], 1), [("W", None)])
    sampled = Problem(RuleSolver(), samples=(Sample(seen, Name("w"), ((sp.S.One, sp.S.One),)),))
    assert not applies(method, sampled, *variables)


def test_a_discrete_quantity_has_no_differential_entropy():
    (x, *_) = copies(Uniform(0, 2))
    with pytest.raises(Unsolved):
        law_from_density.differential_entropy(Problem(RuleSolver()), (sp.floor(x),))
