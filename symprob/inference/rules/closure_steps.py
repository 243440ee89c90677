"""The steps that give a sum of independent variables its law: the parameters that add, or a normal sum's moments."""

from collections import Counter
from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.formula import Formula, abridged, product, quotient, relation, show, total
from symprob.derivation.steps import Chain, Step, chain, step
from symprob.families.discrete import Binomial, Pascal, Poisson
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, Gamma
from symprob.families.whole_line import Normal
from symprob.inference.rules.linear_combinations import Weights, written_combination
from symprob.inference.rules.model_structure import distributed_as
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_FIRST_PARAMETERS_ADD: dict[type[Distribution], str] = {
    Poisson: "rules.poisson_sum",
    Binomial: "rules.binomial_sum",
    Pascal: "rules.pascal_sum",
    Gamma: "rules.gamma_sum",
    ChiSquared: "rules.chi_squared_sum",
}


def closure_step(
    problem: Problem,
    subject: Sequence[object],
    terms: Sequence[Distribution],
    law: Distribution,
    copies: sp.Expr = sp.S.One,
) -> Step:
    """The law of the sum of `copies` of each term, with the addition of their parameters if all are of its family."""
    line, rule = distributed_as(problem, law, *subject), _FIRST_PARAMETERS_ADD.get(type(law))
    if rule is None:
        return step("rules.normal_sum" if isinstance(law, Normal) else "rules.closure", line)
    if any(type(term) is not type(law) for term in terms):
        return step("rules.trials_sum" if isinstance(law, Binomial) else "rules.exponential_sum", line)
    counted = ((value, times * copies) for value, times in Counter(term.parameters[0] for term in terms).items())
    addition = total(abridged(total([x] * times) if times in (1, 2) else show(times) * x for x, times in counted))
    whole = law.parameters[0]
    is_simplified = not variables_in(whole) and whole != copies * sp.Add(*(term.parameters[0] for term in terms))
    return step(rule, line, total=relation(addition, "=", whole) if whole.is_number or is_simplified else whole)


def normal_moments(
    problem: Problem, quantity: sp.Expr | Formula, weights: Weights, law: Distribution, shift: sp.Expr = sp.S.Zero
) -> list[Chain]:
    """The arithmetic that gives a weighted sum of normal variables its mean and variance. Many alike are gathered."""
    if not isinstance(law, Normal) or variables_in(*law.parameters):
        return []
    scales, means, squares = [], [], []
    terms = [(weight, variable.law) for variable, weight in weights.items()]
    if len(terms) == 2:
        # A difference does not begin with its minus sign.
        terms.sort(key=lambda term: term[0].could_extract_minus_sign())
    for (weight, own), times in Counter(terms).items():
        count, repeats = ([times], 1) if times > 2 else ([], times)
        square = [show(weight) ** 2] if abs(weight) != 1 else []
        scales += [weight] * repeats
        means += [product([*count, own.mean()])] * repeats
        squares += [product([*square, *count, own.variance()])] * repeats
    mean = written_combination([*scales, shift], [*means, None]) if shift else written_combination(scales, means)
    return [
        chain(problem.head("E", quantity), mean, law.mean()),
        chain(problem.head("Var", quantity), total(abridged(squares)), law.variance()),
    ]


def normal_sum_steps(
    problem: Problem,
    name: Variable | Formula,
    written: object,
    weights: Weights,
    law: Distribution,
    shift: sp.Expr = sp.S.Zero,
) -> Iterator[Step]:
    """A linear combination of independent normal variables is normal; their mean has variance σ²/n."""
    free, size, first = problem.unconditioned, len(weights), next(iter(weights))
    naming = [] if written == name else [relation(name, "=", written)]
    line = distributed_as(problem, law, name)
    terms = {(weight, variable.law) for variable, weight in weights.items()}
    if not shift and terms == {(sp.Rational(1, size), first.law)}:
        links = quotient(free.head("Var", first), size), quotient(first.law.variance(), size), law.variance()
        moments = [
            chain(free.head("E", name), free.head("E", first), law.mean()),
            chain(free.head("Var", name), *links),
        ]
        yield step("rules.normal_mean", *naming, *([] if first.parents else moments), line, size=size)
    else:
        yield step("rules.normal_sum", *naming, *normal_moments(free, name, weights, law, shift), line)
