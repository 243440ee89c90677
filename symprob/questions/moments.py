"""Questions about moments and generating functions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, quotient, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Undefined
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import by_pieces, is_finite_throughout
from symprob.exact.logic import compare
from symprob.exact.tidy import tidy
from symprob.inference.family_moments import solve_without_quoting
from symprob.inference.generating_moments import through_count_thinned, through_generating_function, through_pgf
from symprob.inference.rules.expectation_rules import nan_if_undefined
from symprob.inference.rules.generating_functions import of_combination
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.inference.rules.moment_identities import through_covariance
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import (
    CorrelationOf,
    CovarianceOf,
    DeviationOf,
    GeneratingFunctionOf,
    MeanOf,
    MgfOf,
    VarianceOf,
    fixed_moment,
    square_root,
    where_finite,
    where_varying,
)
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.questions.answering import answer
from symprob.questions.registry import asks

__all__ = ["SD", "Corr", "Cov", "E", "Var", "kurtosis", "mgf", "pgf", "skewness"]


def _solve_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    found = through_covariance(problem, question, solve_without_quoting(problem, question))
    return through_generating_function(problem, question, found, (PgfOf, MgfOf))


@asks(MeanOf)
def E(value: Any, *, given: Any = None) -> Answer:
    """The mean.

    >>> from symprob import Die, rv
    >>> X = rv("X", Die(6))
    >>> E(X, given=X > 4).value
    11/2
    """
    return answer(MeanOf, value, given=given, solve=_solve_moment)


@asks(VarianceOf)
def Var(value: Any, *, given: Any = None) -> Answer:
    """The variance, which is undefined unless the mean is finite.

    >>> from symprob import Die, rv
    >>> X = rv("X", Die(6))
    >>> Var(X).value
    35/12
    """
    return answer(VarianceOf, value, given=given, solve=_solve_moment)


@asks(DeviationOf)
def SD(value: Any, *, given: Any = None) -> Answer:
    """The standard deviation.

    >>> from symprob import Poisson, rv
    >>> SD(rv("X", Poisson(9))).value
    3
    """
    return answer(DeviationOf, value, given=given)


@asks(CovarianceOf)
def Cov(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The covariance.

    >>> from symprob import Die, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> Cov(X, X + Y).value
    35/12
    """
    return answer(CovarianceOf, first, second, given=given)


@asks(CorrelationOf)
def Corr(first: Any, second: Any, *, given: Any = None) -> Answer:
    """The correlation coefficient.

    >>> from symprob import Die, rv
    >>> X, Y = rv("X Y", Die(6))
    >>> Corr(X, X + Y).value
    sqrt(2)/2
    """
    return answer(CorrelationOf, first, second, given=given)


@asks(MgfOf)
def mgf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The moment generating function at a point.

    >>> from sympy import Symbol
    >>> from symprob import Normal, rv
    >>> Z = rv("Z", Normal(0, 1))
    >>> mgf(Z, Symbol("t")).value
    exp(t**2/2)
    """
    return answer(MgfOf, value, point, given=given, solve=partial(through_pgf, pgf=PgfOf))


class PgfOf(GeneratingFunctionOf):
    """The probability generating function G(s) = E(s^X), of a count."""

    name, letter, sentence, is_signed_mean = "pgf", "G", "moments.pgf", True

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        (x,), (s,) = self.targets, self.points
        if not x.is_integer or problem.solve(ProbabilityOf(compare(x, "<", 0))).value != 0:
            raise Invalid("moments.not_a_count", quantity=problem.show(x))
        # A term may be negative although the total is a count.
        with suppress(Invalid):
            if all(weight.is_Integer for weight in weighted_terms(x).values()) and (
                found := of_combination(problem, self)
            ):
                return found
        if s == 0:
            # 0^0 is 1 here, so G(0) is a probability.
            chance = problem.solve(asked := ProbabilityOf(compare(x, "==", 0)))
            line = chain(self.head(problem), asked.head(problem), chance.value)
            return chance.then(chance.value, lambda: step(self.sentence, line))
        found, stated = super().definition(problem), getattr(getattr(x, "law", None), "generating_function", None)
        if stated and stated.letter == self.letter and not problem.has_evidence and s.is_Symbol:
            line = chain(self.head(problem), where_finite(found.value))
            return Derived(found.value, lambda: [step("moments.pgf_stated", line)])
        return found


@asks(PgfOf)
def pgf(value: Any, point: Any, *, given: Any = None) -> Answer:
    """The probability generating function of a count, at a point.

    >>> from symprob import Binomial, rv
    >>> pgf(rv("X", Binomial(2, 0.5)), 3).value
    4
    """
    return answer(PgfOf, value, point, given=given, solve=through_count_thinned)


class StandardisedMoment(Question[sp.Expr]):
    """E((X − μ)^k)/σ^k, which needs a variance that is positive and finite."""

    order: ClassVar[int]
    sentence: ClassVar[str]
    expansion: ClassVar[Callable[..., Any]]
    """E((X − μ)^k) from E(X), E(X²), ..., as values or as formulas; its first argument makes a number one of those."""

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        (x,), order = self.targets, self.order
        variance = fixed_moment(problem, VarianceOf(x))
        if variance.value in (0, sp.oo):
            raise Undefined("moments.no_shape", quantity=problem.show(x), variance=variance.value)
        central = self._central_moment(problem)

        def ratio(moments: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
            top, square = moments
            if not is_finite_throughout(square):
                return sp.nan
            return tidy(top / square_root(square, ranges) ** order, ranges) if is_finite_throughout(top) else top

        value = by_pieces(ratio, [central.value, variance.value], problem.ranges)
        value = where_varying(value, [variance.value], problem.ranges)

        def last() -> Step:
            half = sp.Rational(order, 2)
            formula = self._central_head(problem) / VarianceOf(x).head(problem) ** half
            numbers = [quotient(central.value, show(variance.value) ** half)] if is_finite_throughout(value) else []
            return step(self.sentence, chain(self.head(problem), formula, *numbers, value))

        return Derived(value, lambda: [variance, central, last()])

    def _central_head(self, problem: Problem) -> Formula:
        (x,) = self.targets
        return problem.head("E", (problem.show(x) - problem.head("E", x)) ** self.order)

    def _central_moment(self, problem: Problem) -> Derived[sp.Expr]:
        """By the binomial theorem, from the means of the powers."""
        (x,), order = self.targets, self.order
        questions = [MeanOf(x**power) for power in range(1, order + 1)]
        # The third power may have no mean where the fourth has an infinite one.
        highest = fixed_moment(problem, questions[-1])
        powers = [*(nan_if_undefined(problem, question) for question in questions[:-1]), highest]

        def expanded(means: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
            if all(map(is_finite_throughout, means)):
                return tidy(type(self).expansion(sp.S, *means), ranges)
            # Only the highest power decides, once the variance is finite.
            return means[-1]

        values = [mean.value for mean in powers]
        value = by_pieces(expanded, values, problem.ranges)

        def last() -> Step:
            heads = [question.head(problem) for question in questions]
            links = [type(self).expansion(show, *heads), type(self).expansion(show, *map(show, values))]
            shown = links if all(map(is_finite_throughout, values)) else []
            return step("moments.central", chain(self._central_head(problem), *shown, value))

        return Derived(value, lambda: [*powers, last()])


class SkewnessOf(StandardisedMoment):
    name, noun, order = "skewness", "moments.the_skewness", 3
    sentence = "moments.skewness"

    @staticmethod
    def expansion(number: Any, m1: Any, m2: Any, m3: Any) -> Any:
        return m3 - number(3) * m1 * m2 + number(2) * m1**3


class KurtosisOf(StandardisedMoment):
    name = "kurtosis"
    noun = "moments.the_kurtosis"
    order = 4
    possible = (sp.S.One, sp.oo)
    sentence = "moments.kurtosis"

    @staticmethod
    def expansion(number: Any, m1: Any, m2: Any, m3: Any, m4: Any) -> Any:
        return m4 - number(4) * m1 * m3 + number(6) * m1**2 * m2 - number(3) * m1**4


@asks(SkewnessOf)
def skewness(value: Any, *, given: Any = None) -> Answer:
    """The third central moment over the cube of the standard deviation.

    >>> from symprob import Exponential, rv
    >>> skewness(rv("X", Exponential(1))).value
    2
    """
    return answer(SkewnessOf, value, given=given)


@asks(KurtosisOf)
def kurtosis(value: Any, *, given: Any = None) -> Answer:
    """The fourth central moment over the square of the variance, which is 3 for a normal law.

    >>> from symprob import Uniform, rv
    >>> kurtosis(rv("X", Uniform(0, 1))).value
    9/5
    """
    return answer(KurtosisOf, value, given=given)
