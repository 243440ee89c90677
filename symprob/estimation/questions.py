"""The questions that users ask about parameters. Each loads its method when it is first asked."""

from functools import partial
from typing import Any

from symprob.derivation.answer import Answer
from symprob.derivation.formula import applied
from symprob.inference.asking import ask
from symprob.inference.questions import check_not_conditioned_on_variable, values_of
from symprob.model.evidence import evidence
from symprob.model.variables import ancestry


def likelihood(*parameters: Any, given: Any = None) -> Answer:
    """The probability or density of what was observed, as a function of the parameters."""
    from symprob.estimation.estimates import likelihood_function

    return ask("likelihood", values_of(parameters), given, likelihood_function)


def loglikelihood(*parameters: Any, given: Any = None) -> Answer:
    """The natural logarithm of the likelihood."""
    from symprob.estimation.estimates import likelihood_function

    return ask("loglikelihood", values_of(parameters), given, partial(likelihood_function, logarithm=True))


def MLE(*targets: Any, given: Any = None) -> Answer:
    """The value of parameters, or of functions of them, where the likelihood is greatest; the set if there are several.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> theta = Symbol("theta")
    >>> MLE(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    7/10
    """
    from symprob.estimation.estimates import maximum_likelihood

    return ask("MLE", values_of(targets), given, lambda q: maximum_likelihood(q.problem, q.targets))


def MAP(*targets: Any, given: Any = None) -> Answer:
    """The mode of the targets' joint distribution given the evidence; the set if there are several.

    >>> from symprob import Bernoulli, Beta, observe, rv
    >>> theta = rv("theta", Beta(2, 2))
    >>> MAP(theta, given=observe(rv("X", Bernoulli(theta)), {1: 7, 0: 3})).value
    2/3
    """
    from symprob.estimation.modes import posterior_mode

    asked = values_of(targets)
    check_not_conditioned_on_variable(given, asked)
    return ask("MAP", asked, given, posterior_mode)


def MOM(*targets: Any, given: Any = None) -> Answer:
    """The estimate that makes the lowest moments of the distribution equal those of the sample."""
    from symprob.estimation.moments import method_of_moments

    return ask("MOM", values_of(targets), given, lambda q: method_of_moments(q.problem, q.targets))


def fisher(*parameters: Any, given: Any = None) -> Answer:
    """The Fisher information in one observation of what is `given`; a matrix for several parameters.

    >>> from sympy import Symbol
    >>> from symprob import Poisson, rv
    >>> rate = Symbol("rate")
    >>> fisher(rate, given=rv("X", Poisson(rate))).value
    1/rate
    """
    from symprob.estimation.information import information

    stated, targets = evidence(given), values_of(parameters)
    symbols = set().union(*(target.expression.free_symbols for target in targets))
    stems = {v.stem for v in stated.declared if any(symbols & a.law.free_symbols for a in ancestry([v]))}
    unobserved = [variable for variable in stated.declared if variable.stem in stems]
    head = applied("fisher", *targets)
    return ask(
        "fisher", targets, stated, lambda q: information(q.problem, q.targets, q.points), unobserved, lambda _: head
    )
