"""Questions about a law as a whole: its table, density, distribution function, quantiles and entropy."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Name, quotient, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import AnswerTooLong, Invalid, Unsolved
from symprob.exact.logic import as_pieces, compare
from symprob.exact.names import unused_name
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.distribution import Distribution, Family, as_point
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Table
from symprob.inference.family_moments import solve_by_integrating
from symprob.inference.generating_moments import by_uniqueness
from symprob.model.evidence import assume
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    EntropyOf,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.problem import Claim, Problem
from symprob.model.quantities import quantity
from symprob.model.question import Arguments, Question, read_point, read_targets
from symprob.model.variables import Variable
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["cdf", "distribution", "entropy", "median", "pdf", "pmf", "posterior", "quantile"]


@asks(TableOf)
def pmf(*values: Any, given: Any = None) -> Answer:
    """The table of discrete quantities without its zeros or, if their values cannot be listed, their mass function.

    >>> from symprob import Binomial, rv
    >>> dict(pmf(rv("X", Binomial(2, 0.5))))
    {0: 1/4, 1: 1/2, 2: 1/4}
    """

    def solve(problem: Problem, question: Question[Any]) -> Derived[sp.Dict]:
        table = problem.solve(question)
        rows = {as_point(key): chance for key, chance in table.value.items()}
        return Derived(sp.Dict(rows), lambda: [table])

    try:
        return answer(TableOf, *values, given=given, solve=solve)
    except AnswerTooLong:
        raise
    except Unsolved:
        found = distribution(*values, given=given)
        if found.law is None or not found.law.discrete:
            raise
    if not (isinstance(found.law, Family) and isinstance(found.claim, Claim)):
        return found
    k = sp.Symbol(unused_name("kjm", {symbol.name for symbol in found.claim.symbols}), integer=True)
    return answer(ProbabilityOf, quantity(values[0]) == k, given=given)


@asks(DensityOf)
def pdf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The density at a number, or as a function of a symbol. Tuples ask for a joint density.

    >>> from symprob import Exponential, rv
    >>> pdf(rv("X", Exponential(2)), 1).value
    2*exp(-2)
    """
    return answer(DensityOf, value, point, given=given, solve=solve_by_integrating)


@asks(CdfOf)
def cdf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The distribution function at a number, or as a function of a symbol. Tuples ask for a joint one.

    >>> from symprob import Die, rv
    >>> X = rv("X", Die(6))
    >>> cdf(X, 4.5).value
    2/3
    """
    if isinstance(value, tuple) or isinstance(point, tuple):
        targets, ends = DensityOf.read(value, point)
        found = answer(ProbabilityOf, *(target <= end for target, end in zip(targets, ends, strict=True)), given=given)
        return replace(found, head=CdfOf.written(targets, ends, getattr(found.head, "given", None)))
    return answer(CdfOf, value, point, given=given)


@asks(QuantileOf)
def quantile(value: Any, level: Any, *, given: Any = None) -> Answer:
    """The least x at which the distribution function is at least `level`.

    >>> from symprob import Normal, rv
    >>> Z = rv("Z", Normal(0, 1))
    >>> quantile(Z, 0.975).decimal(3)
    '1.96'
    """
    _, (point,) = QuantileOf.read(value, level)
    within = [] if point.number.is_number else [compare(0, "<", point.number), compare(point.number, "<", 1)]
    return answer(QuantileOf, value, level, given=[given, assume(*within)])


class MedianOf(Question[sp.Expr]):
    """The quantile of level 1/2."""

    name, noun, located = "median", "render.the_median", True

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        return problem.solve(QuantileOf(*self.targets, at=[sp.S.Half]))


@asks(MedianOf)
def median(value: Any, *, given: Any = None) -> Answer:
    """The least x at which the distribution function is at least 1/2.

    >>> from symprob import Exponential, rv
    >>> median(rv("X", Exponential(1))).value
    log(2)
    """
    return answer(MedianOf, value, given=given)


class EntropyInBase(EntropyOf):
    """The entropy in nats, over the logarithm of a base."""

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        targets, base = read_targets(values[:-1]), read_point(values[-1])
        if compare(base.number, ">", 1) is sp.false:
            raise Invalid("inference.base", base=base.written)
        return targets, [base]

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        (base,) = self.points
        return in_base(
            problem.solve(EntropyOf(*self.targets)), base, problem.head(Name("H", show(base)), *self.targets)
        )


def in_base(nats: Derived[sp.Expr], base: sp.Expr, head: Formula) -> Derived[sp.Expr]:
    """An amount of information in the unit of another base."""
    unit = sp.log(base)
    value = sp.expand(sp.expand_log(nats.value, factor=True) / sp.expand_log(unit, factor=True))
    line = chain(head, quotient(nats.value, unit), value)
    return nats.then(value, lambda: step("inference.entropy_base", line, base=base))


@asks(EntropyOf)
def entropy(*values: Any, base: Any = None, given: Any = None) -> Answer:
    """The joint entropy, in nats unless a base is given; the differential entropy of a density.

    Given bare variables, it is the conditional entropy: the mean of the entropy at their values.

    >>> from symprob import Die, rv
    >>> entropy(rv("X", Die(8)), base=2).value
    3
    """
    if base is None:
        found = answer(EntropyOf, *values, given=given)
    else:
        found = answer(EntropyInBase, *values, base, given=given)
    if not found.instances:
        return found
    from symprob.questions.conditional_entropy import averaged_entropy

    return averaged_entropy(found, read_targets(values), given)


class PosteriorOf(DistributionOf):
    """The distribution of parameters given the evidence."""

    name, noun = "posterior", "render.the_posterior"

    def definition(self, problem: Problem) -> Derived[Distribution]:
        return problem.solve(DistributionOf(*self.targets))


@asks(DistributionOf)
def distribution(*values: Any, given: Any = None) -> Answer:
    """The distribution, by name where it has one.

    >>> from symprob import Poisson, rv
    >>> X, Y = rv("X Y", Poisson(2))
    >>> distribution(X + Y).value
    Poisson(4)
    """
    return _answer_with_law(DistributionOf, values, given)


@asks(PosteriorOf)
def posterior(*values: Any, given: Any = None) -> Answer:
    """The distribution of parameters given the evidence, by name where it has one.

    >>> from symprob import Bernoulli, Beta, observe, rv
    >>> p = rv("p", Beta(2, 2))
    >>> posterior(p, given=observe(rv("X", Bernoulli(p)), [1, 1, 0])).value
    Beta(4, 3)
    """
    return _answer_with_law(PosteriorOf, values, given)


def _answer_with_law(kind: type[DistributionOf], values: tuple[Any, ...], given: Any) -> Answer:
    for target in read_targets(values):
        if not target.is_random and target.expression.free_symbols:
            raise Invalid("inference.no_prior", parameter=target.written)
    laws: list[Distribution] = []

    def solve(problem: Problem, question: Question[Distribution]) -> Derived[sp.Basic]:
        law = problem.solve(question)
        laws.append(_in_models_convention(law.value, problem.variables(*question.targets)))
        return Derived(law_as_value(law.value), lambda: [law], lambda: by_uniqueness(problem, question, laws[0]))

    return replace(answer(kind, *values, given=given, solve=solve), law=laws[0])


def _in_models_convention(law: Distribution, variables: Iterable[Variable]) -> Distribution:
    """The law; an exponential one by its mean if the model gives those so, since a bare rate would be misread."""
    is_by_mean = any(isinstance(variable.law, Exponential) and variable.law.spelt for variable in variables)
    return Exponential(mean=law.mean()) if is_by_mean and isinstance(law, Exponential) and not law.spelt else law


def law_as_value(law: Distribution) -> sp.Basic:
    """A named law as `Function("Beta")(9, 5)`, a table as a `Dict`, and any other as its formula on the whole line."""
    if isinstance(law, Table):
        return sp.Dict(dict(law.outcomes()))
    if not isinstance(law, ByFormula):
        return sp.Function(type(law).__name__)(*law.parameters)
    named = sp.Tuple(*(sp.Symbol(local.name) for local in law.variables))
    body = as_pieces(law.at(law.formula, named))
    return body if isinstance(law, CDF) else sp.piecewise_fold(sp.Piecewise((body, law.support(named)), (0, True)))
