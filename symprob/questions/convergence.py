"""What happens as a sample grows: limits of answers, limits in probability and in distribution, and consistency."""

from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.domain import Domain, domain_of
from symprob.derivation.formula import Applied, Formula, Operator, applied
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.families.distribution import Distribution
from symprob.model.estimators.constant_estimates import with_estimators
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.facts import make_query
from symprob.model.law_questions import DistributionOf, ProbabilityOf
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity, quantity
from symprob.model.question import Question, read_number, read_point
from symprob.model.sequence_terms import Aggregate, SequenceTerm, copies_of, sequences_in
from symprob.model.variables import ancestry, variables_in
from symprob.questions.laws import law_as_value
from symprob.questions.nested import (
    ask_about,
    constraints_in,
    free_symbols_of,
    is_random_outside_queries,
    ranges_of,
    read_symbols,
)
from symprob.questions.registry import asks

__all__ = ["consistent", "limit", "limiting_distribution"]

_TAILS = (sp.Sum, sp.Integral, sp.uppergamma, sp.lowergamma, sp.betainc_regularized)


class LimitOf(Question[sp.Expr]):
    """The limit of a number as its first point, a symbol, tends to its second."""

    name, numeric, located = "limit", False, True


class LimitInProbability(LimitOf):
    """The constant to which a statistic tends as its point, a symbol, grows."""

    noun, conclusion = "convergence.the_limit", "convergence.converges_to"


class LimitingLaw(Question[Distribution]):
    """The limit in distribution as its point, a symbol, grows."""

    name = "limiting_distribution"
    noun = "convergence.the_law"
    numeric = False
    located = True


class ConsistencyOf(Question[sp.Basic]):
    """Whether an estimator tends in probability to its first point as its second, the sample size, grows."""

    name, numeric, located = "consistent", False, True


def _as_first_asked(answer: Answer) -> Quantity:
    """The one target of an answer's question, in the user's symbols."""
    assert isinstance(answer.claim, Claim) and isinstance(answer.head, Applied)
    return Quantity(answer.claim.substituted(answer.claim.symbols).targets[0], answer.head.arguments[0])


def _is_plain_question(value: Any, kind: type[Question[Any]]) -> bool:
    claim = getattr(value, "claim", None)
    return (
        isinstance(claim, Claim) and claim.kind is kind and len(claim.targets) == 1 and not claim.problem.has_evidence
    )


def _as_statistic(value: Any, given: Any) -> tuple[Quantity, Evidence]:
    """The value, with an estimate as its estimator, and the evidence that is left.

    Only its terms need have values: 1/X̄ has a limit even if X̄ is 0 with a probability that vanishes.
    """
    constraints_in(given)
    (found,), stated = with_estimators([read_number(value)], as_evidence(given))
    kept = [e for e in found.domain.exclusions() if e.where.has(SequenceTerm) and not e.event.has(Aggregate)]
    return Quantity(found.expression, found.written, domain_of(Domain((e,)).only_if(e.guard) for e in kept)), stated


@asks(LimitOf)
def limit(value: Any, symbol: Any, point: Any = sp.oo, *, given: Any = None) -> Answer:
    """The limit of an answer as a symbol tends to a point, or grows; of a statistic, its limit in probability.

    >>> from symprob import Exponential, rv
    >>> n = sp.Symbol("n")
    >>> limit((rv("X", Exponential(2), n) ** 2).mean(), n).value
    1/2
    """
    (varied,), end = read_symbols([symbol]), read_point(point)
    if end.expression.has(varied.expression):
        raise Invalid("convergence.moving_point", point=end.written, symbol=varied.written)
    if end.expression is sp.oo and _is_plain_question(value, DistributionOf):
        return limiting_distribution(_as_first_asked(value), symbol, given=[given, ranges_of([value])])
    if isinstance(value, Answer) and isinstance(value.claim, Claim) and issubclass(value.claim.kind, DistributionOf):
        raise Invalid("convergence.only_growth", value=value.head)
    if end.expression is sp.oo and _is_plain_question(value, ProbabilityOf) and value.derived.value.has(*_TAILS):
        # The limit theorems are simpler than the asymptotics of such a formula.
        query = make_query(ProbabilityOf(_as_first_asked(value).expression))
        value, given = Quantity(query, value.head), [given, ranges_of([value])]
    inner, stated = _as_statistic(value, given)
    random = is_random_outside_queries(inner.expression)
    if random and end.expression is not sp.oo:
        raise Invalid("convergence.only_growth", value=inner.written)
    head = Operator("plim" if random else "limit", inner.written, varied.written, end.written)

    def solve(claim: Claim) -> Derived[sp.Expr]:
        from symprob.estimation.convergence import limits_of_answers, limits_of_statistics

        problem = claim.problem
        (target,) = claim.targets
        (n,) = free_symbols_of(claim, 1)
        at = claim.points[1]
        if random:
            return limits_of_statistics.limit_in_probability(problem, target, n)
        if at is sp.oo:
            return limits_of_answers.limit_of_number(problem, target, n, head)
        return limits_of_answers.limit_at_point(problem, target, n, at, head)

    return ask_about(LimitInProbability if random else LimitOf, [inner], [varied, end], stated, solve, head)


@asks(LimitingLaw)
def limiting_distribution(value: Any, symbol: Any, *, given: Any = None) -> Answer:
    """The limit in distribution as a symbol grows: `limit(distribution(value), symbol)` without the exact law.

    >>> from sympy import Symbol
    >>> from symprob import Uniform, rv
    >>> n = Symbol("n")
    >>> limiting_distribution(n * rv("X", Uniform(0, 1), n).min(), n).value
    Exponential(1)
    """
    (target, stated), (varied,), laws = _as_statistic(value, given), read_symbols([symbol]), []
    if not is_random_outside_queries(target.expression):
        raise Invalid("convergence.not_random", value=target.written)

    def solve(claim: Claim) -> Derived[sp.Basic]:
        from symprob.estimation.convergence.limits_of_statistics import limit_in_distribution

        law = limit_in_distribution(claim.problem, *claim.targets, *free_symbols_of(claim))
        laws.append(law.value)
        return Derived(law_as_value(law.value), lambda: [law])

    head: Formula = applied(LimitingLaw.name, target)
    return replace(ask_about(LimitingLaw, [target], [varied], stated, solve, head), law=laws[0])


@asks(ConsistencyOf)
def consistent(estimator: Any, target: Any, *, given: Any = None) -> Answer:
    """Whether an estimator tends to the target in probability as its sample grows, whatever the parameters are.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, rv
    >>> p, n = Symbol("p"), Symbol("n")
    >>> bool(consistent(rv("X", Bernoulli(p), n).mean(), p))
    True
    """
    (statistic, stated), wanted = _as_statistic(estimator, given), read_point(target)
    if not is_random_outside_queries(statistic.expression):
        raise Invalid("convergence.not_random", value=statistic.written)
    variables = ancestry(variables_in(statistic.expression))
    sizes = [copies_of(sequence).length for sequence in sequences_in(*variables)]
    sizes = sizes or [size for variable in variables for size in variable.law.whole_parameters()]
    symbols = sp.Tuple(*sizes).free_symbols
    if len(symbols) != 1 or variables_in(*symbols) or wanted.expression.has(*symbols):
        raise Invalid("convergence.one_size", estimator=statistic.written)

    def solve(claim: Claim) -> Derived[sp.Basic]:
        from symprob.estimation.convergence.limits_of_statistics import is_consistent

        if not claim.points[1].is_Symbol:
            raise Invalid("optimum.fixed_symbol", value=claim.points[1])
        return is_consistent(claim.problem, *claim.targets, *claim.points)

    head = applied(ConsistencyOf.name, statistic, wanted)
    return ask_about(ConsistencyOf, [statistic], [wanted, quantity(*symbols)], stated, solve, head)
