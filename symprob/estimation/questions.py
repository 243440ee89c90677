"""The questions that users ask about parameters. Each loads its method when it is first asked."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from symprob.derivation.answer import Answer
from symprob.derivation.formula import applied
from symprob.derivation.steps import Derived
from symprob.inference.asking import ask
from symprob.inference.questions import values_of
from symprob.inference.restriction import restricted
from symprob.model.evidence import evidence
from symprob.model.problem import Question
from symprob.model.variables import ancestry


def _method(module: str, name: str) -> Callable[..., Derived[Any]]:
    method: Callable[..., Derived[Any]] = getattr(import_module(f"symprob.estimation.{module}"), name)
    return method


def _answer(
    kind: str, targets: Sequence[Any], given: Any, method: Callable[..., Derived[Any]], **options: Any
) -> Answer:
    return ask(kind, values_of(targets), given, lambda question: method(question.problem, question.targets, **options))


def likelihood(*parameters: Any, given: Any = None) -> Answer:
    """The probability or density of what was observed, as a function of the parameters."""
    return _answer("likelihood", parameters, given, _method("estimates", "likelihood_function"))


def loglikelihood(*parameters: Any, given: Any = None) -> Answer:
    """The natural logarithm of the likelihood."""
    return _answer("loglikelihood", parameters, given, _method("estimates", "likelihood_function"), logarithm=True)


def MLE(*targets: Any, given: Any = None) -> Answer:
    """The value of parameters, or of functions of them, where the likelihood is greatest; the set if there are several.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> theta = Symbol("theta")
    >>> MLE(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    7/10
    """
    return _answer("MLE", targets, given, _method("estimates", "maximum_likelihood"))


def MAP(*targets: Any, given: Any = None) -> Answer:
    """The mode of the targets' joint distribution given the evidence; the set if there are several.

    >>> from symprob import Bernoulli, Beta, observe, rv
    >>> theta = rv("theta", Beta(2, 2))
    >>> MAP(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    2/3
    """

    def solve(question: Question) -> Derived[Any]:
        mode = _method("modes", "posterior_mode")
        return mode(question.problem, question.targets, lambda solver: restricted(question, solver))

    return ask("MAP", values_of(targets), given, solve)


def MOM(*targets: Any, given: Any = None) -> Answer:
    """The estimate that makes the lowest moments of the distribution equal those of the sample."""
    return _answer("MOM", targets, given, _method("moments", "method_of_moments"))


def fisher(*parameters: Any, given: Any = None) -> Answer:
    """The Fisher information in one observation of what is `given`; a matrix for several parameters.

    >>> from sympy import Symbol
    >>> from symprob import Poisson, rv
    >>> rate = Symbol("rate")
    >>> fisher(rate, given=rv("X", Poisson(rate))).value
    1/rate
    """
    stated, targets = evidence(given), values_of(parameters)

    def solve(question: Question) -> Derived[Any]:
        return _method("information", "information")(question.problem, question.targets, question.points)

    def head(_: object) -> Any:
        return applied("fisher", *(written for _, written in targets))

    symbols = set().union(*(target.free_symbols for target, _ in targets))
    unobserved = [v for v in stated.declared if any(symbols & a.law.free_symbols for a in ancestry([v]))]
    return ask("fisher", targets, stated, solve, unobserved, head)
