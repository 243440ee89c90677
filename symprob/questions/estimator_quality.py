"""How good an estimator is: its bias and mean squared error, the Cramér-Rao bound, and sufficiency."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, applied, listed, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Invalid, Undefined
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import by_pieces, is_finite_throughout
from symprob.exact.tidy import tidy_factored
from symprob.families.differing_terms import DifferingTerms, KnownTerms
from symprob.model.bare_variables import split_given
from symprob.model.evidence import Evidence
from symprob.model.moment_questions import MeanOf, VarianceOf, fixed_moment
from symprob.model.problem import Problem
from symprob.model.quantities import Quantity, quantity
from symprob.model.question import Question, read_number, read_targets
from symprob.model.variables import variables_in
from symprob.questions.answering import answer
from symprob.questions.asking import ask
from symprob.questions.estimates import ParameterQuestion
from symprob.questions.registry import asks

__all__ = ["CRLB", "MSE", "bias", "sufficient"]


class BiasOf(Question[sp.Expr]):
    """E(T) − θ, for an estimator T of θ."""

    name, noun, is_of_estimator = "bias", "estimators.the_bias", True
    is_signed_mean = True

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        estimator, target = self.targets
        asked = MeanOf(estimator - target if variables_in(target) else estimator)
        mean, shift = fixed_moment(problem, asked), sp.S.Zero if variables_in(target) else target

        def difference(means: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
            return tidy_factored(means[0] - shift, ranges) if is_finite_throughout(means[0]) else means[0]

        value = by_pieces(difference, [mean.value], problem.ranges)

        def last() -> Step:
            links: list[Any] = [asked.head(problem) - problem.show(shift) if shift != 0 else asked.head(problem)]
            links += [show(mean.value) - shift] if shift != 0 and is_finite_throughout(mean.value) else []
            return step("estimators.bias", chain(self.head(problem), *links, value))

        return mean.then(value, last)


def _with_conclusion(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    found, (estimator, target) = problem.solve(question), map(problem.show, question.targets)
    if found.value != 0:
        return found
    return found.then(found.value, lambda: step("estimators.unbiased", estimator=estimator, target=target))


@asks(BiasOf)
def bias(estimator: Any, target: Any, *, given: Any = None) -> Answer:
    """The mean of an estimator, less what it estimates.

    >>> from sympy import symbols
    >>> from symprob import MLE, Uniform, rv
    >>> theta, n = symbols("theta n")
    >>> bias(MLE(theta, given=rv("X", Uniform(0, theta), n)), theta).value
    -theta/(n + 1)
    """
    return answer(BiasOf, estimator, target, given=given, solve=_with_conclusion)


class SquaredErrorOf(Question[sp.Expr]):
    """E((T − θ)²), which for a constant θ is Var(T) + (E(T) − θ)²."""

    name, possible = "MSE", (sp.S.Zero, sp.oo)
    noun, is_of_estimator = "estimators.the_MSE", True

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        estimator, target = self.targets
        if variables_in(target):
            return self._as_mean_square(problem)
        try:
            offset = problem.solve(BiasOf(estimator, target))
            variance = fixed_moment(problem, VarianceOf(estimator))
        except Undefined:
            # A square has a mean, though perhaps an infinite one, where the bias or the variance has none.
            return self._as_mean_square(problem)

        def added(parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
            # A square with a finite mean would give the estimator a finite mean and variance.
            if not all(map(is_finite_throughout, parts)):
                return sp.oo
            whole = parts[0] + parts[1] ** 2
            # Where little cancels, the two parts are better left as they are over one denominator.
            return min(tidy_factored(whole, ranges), sp.together(whole), key=sp.count_ops)

        value = by_pieces(added, [variance.value, offset.value], problem.ranges)

        def last() -> Step:
            formula = VarianceOf(estimator).head(problem) + BiasOf(estimator, target).head(problem) ** 2
            numbers = [show(variance.value) + show(offset.value) ** 2] if is_finite_throughout(value) else []
            return step("estimators.decomposition", chain(self.head(problem), formula, *numbers, value))

        return Derived(value, lambda: [offset, variance, last()])

    def _as_mean_square(self, problem: Problem) -> Derived[sp.Expr]:
        asked = MeanOf((self.targets[0] - self.targets[1]) ** 2)
        mean = fixed_moment(problem, asked)
        line = chain(self.head(problem), asked.head(problem), mean.value)
        return mean.then(mean.value, lambda: step("estimators.mean_square", line))


@asks(SquaredErrorOf)
def MSE(estimator: Any, target: Any, *, given: Any = None) -> Answer:
    """The mean squared error of an estimator.

    >>> from sympy import Symbol
    >>> from symprob import Poisson, rv
    >>> p = Symbol("p")
    >>> MSE(rv("X", Poisson(p)), p).value
    p
    """
    return answer(SquaredErrorOf, estimator, target, given=given)


class CramerRaoBound(ParameterQuestion):
    """Its points are the variables that were declared."""

    name, noun, possible = "CRLB", "estimators.the_bound", (sp.S.Zero, sp.oo)


def _declared(stated: Evidence) -> list[Quantity]:
    """The variables that were declared, but for those that only give the law of a sample."""
    sampled = {part for data in stated.samples for part in data.variable.siblings}
    return [quantity(variable) for variable in dict.fromkeys(stated.declared) if variable not in sampled]


@asks(CramerRaoBound)
def CRLB(target: Any, *, given: Any = None) -> Answer:
    """The least variance that an unbiased estimator of a function of the parameters can have, from the whole sample.

    >>> from sympy import symbols
    >>> from symprob import Poisson, rv
    >>> rate, n = symbols("rate n")
    >>> CRLB(rate, given=rv("X", Poisson(rate), n)).value
    rate/n
    """
    from symprob.estimation.cramer_rao import cramer_rao_bound
    from symprob.estimation.variances import in_variances

    stated, asked = split_given(given)[0], read_number(target)
    head = applied("CRLB", asked)
    random = [each for each in _declared(stated) if not isinstance(each.expression.law, KnownTerms)]
    if (
        len(random) == 1
        and isinstance(random[0].expression.law, DifferingTerms)
        and not (stated.samples or stated.events)
    ):
        from symprob.estimation.differing_terms import bound_from_terms

        return ask(CramerRaoBound, [asked], stated, bound_from_terms, random, lambda _: head)
    solve = partial(in_variances, method=cramer_rao_bound, only_asked=True)
    return ask(CramerRaoBound, [asked], stated, solve, _declared(stated), lambda _: head)


class SufficiencyOf(ParameterQuestion):
    """Its targets are the statistics. Its points are the parameters, and then the variables that were declared."""

    name = "sufficient"
    verdicts = (
        "estimators.ask_sufficient",
        "estimators.is_sufficient",
        "estimators.is_not_sufficient",
        "estimators.sufficient_when",
    )


@asks(SufficiencyOf)
def sufficient(statistic: Any, parameters: Any, *, given: Any = None) -> Answer:
    """Whether a statistic, or a tuple of them, is sufficient: true, false, or the lengths at which it is.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, rv
    >>> p = Symbol("p")
    >>> X = rv("X", Bernoulli(p), size=3)
    >>> bool(sufficient(X.sum(), p))
    True
    """
    from symprob.estimation.sufficiency import sufficiency

    statistics, symbols, stated = _components(statistic), _components(parameters), split_given(given)[0]
    for symbol in symbols:
        if not symbol.expression.is_Symbol or symbol.is_random:
            raise Invalid("model.not_a_symbol", value=symbol.written)
        if any(part.expression.has(symbol.expression) for part in statistics):
            raise Invalid("estimators.not_a_statistic", parameter=symbol.written)
    head = applied("sufficient", _written_together(statistics), _written_together(symbols))
    return ask(SufficiencyOf, statistics, stated, sufficiency, [*symbols, *_declared(stated)], lambda _: head)


def _components(value: Any) -> list[Quantity]:
    """The parts of a tuple or a sequence, or a single value."""
    whole = quantity(value) if isinstance(value, Answer) else value
    if not (isinstance(whole, Quantity) and isinstance(whole.expression, sp.Tuple)):
        return read_targets([value])
    spelt = getattr(whole.written, "items", None) or [*map(show, whole.expression)]
    return [Quantity(part, written, whole.domain) for part, written in zip(whole.expression, spelt, strict=True)]


def _written_together(parts: Sequence[Quantity]) -> Formula:
    return listed(parts, "()") if parts[1:] else parts[0].written
