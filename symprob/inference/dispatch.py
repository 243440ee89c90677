"""The questions that solvers answer, and the order in which they are asked.

A solver is a module with a function for any of these questions, with the same signature. It returns None if its
method does not apply and raises `Unsolved` if the method fails; the next solver is then asked. Solvers put their own
smaller questions here too. Each question is conditional on its problem's evidence.
"""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.families.distribution import Distribution
from symprob.model.facts import Unspecified
from symprob.model.problem import Problem
from symprob.model.variables import Variable, is_finite

Expressions = tuple[sp.Expr, ...]
_FINITE = ("tails", "finite", "rules", "countable", "definitions")
_COUNTABLE = ("tails", "bayes", "rules", "countable", "definitions")
_CONTINUOUS = ("tails", "bayes", "rules", "continuous", "definitions")


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    return _solved("probability", problem, [event], event)


def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    """The mean, which may be `oo` or `-oo`; `Undefined` if there is none."""
    return _solved("expectation", problem, [quantity], quantity)


def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    return _solved("variance", problem, [quantity], quantity)


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    return _solved("covariance", problem, [first, second], first, second)


def mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    return _solved("mgf", problem, [quantity], quantity, point)


def entropy(problem: Problem, quantities: Expressions) -> Derived[sp.Expr]:
    """The joint entropy, in nats."""
    return _solved("entropy", problem, quantities, quantities)


def table(problem: Problem, quantities: Expressions) -> Derived[dict[tuple[sp.Basic, ...], sp.Expr]]:
    """The joint probabilities of quantities with finitely many values, in order and without zeros."""
    return _solved("table", problem, quantities, quantities)


def mass(problem: Problem, quantities: Expressions, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    """The joint mass function of integer quantities, at integer symbols, right on all the integers."""
    return _solved("mass", problem, quantities, quantities, points)


def density(problem: Problem, quantities: Expressions, points: Expressions) -> Derived[sp.Expr]:
    """The joint density, at numbers or as a function of symbols that is right everywhere."""
    return _solved("density", problem, quantities, quantities, points)


def cdf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    return _solved("cdf", problem, [quantity], quantity, point)


def quantile(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    return _solved("quantile", problem, [quantity], quantity, level)


def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """Whether quantities, or events, are mutually independent: `sp.true` or `sp.false`."""
    return _solved("independence", problem, quantities, quantities)


def distribution(problem: Problem, quantities: Expressions) -> Derived[Distribution]:
    """The joint law: a named family where there is one, else a `Table`, `Mass`, `Density` or `CDF`."""
    return _solved("distribution", problem, quantities, quantities)


def modes(problem: Problem, quantities: Expressions) -> Derived[list[tuple[sp.Basic, ...]]]:
    """The most probable joint values of quantities with finitely many."""
    return _solved("modes", problem, quantities, quantities)


def _solved(question: str, problem: Problem, targets: Sequence[sp.Basic], *arguments: Any) -> Derived[Any]:
    failure = None
    for solver in _solvers(problem.variables(*targets), bool(problem.samples)):
        method = getattr(import_module(solver), question, None)
        try:
            found: Derived[Any] | None = method(problem, *arguments) if method else None
        except Unsolved as error:
            failure = failure or error
        else:
            if found is not None:
                return found
    raise failure or Unsolved("inference.no_method")


def _solvers(variables: list[Variable], sampled: bool) -> Iterator[str]:
    laws = {id(variable.law): variable.law for variable in variables}.values()
    yield from dict.fromkeys(law.solver for law in laws if law.solver)
    if any(isinstance(law, Unspecified) for law in laws):
        return
    if all(law.discrete for law in laws):
        names: tuple[str, ...] = _FINITE if all(map(is_finite, laws)) else _COUNTABLE
    else:
        names = _CONTINUOUS
    # Only Bayes' rule takes samples out of a model that is not finite; the others would ignore them.
    if sampled:
        names = ("finite", "definitions") if names is _FINITE else ("bayes",)
    yield from (f"symprob.inference.{name}" for name in names)
