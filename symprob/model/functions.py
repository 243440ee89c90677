"""`exp`, `sqrt`, `min`, `choice` and the other functions, which take numbers, quantities, sequences and answers."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import sympy as sp

from symprob import limits
from symprob.derivation.answer import Answer, combine_answers
from symprob.derivation.domain import EVERYWHERE, Domain, domain_of
from symprob.derivation.formula import CaseList, Formula, function
from symprob.errors import Invalid
from symprob.exact import constants
from symprob.exact.logic import Choice, Ranked, all_of, any_of, is_condition, negation
from symprob.exact.numbers import checked_power
from symprob.exact.special_functions import standard_normal_cdf
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw, Switch, as_distribution
from symprob.model import singularities
from symprob.model.quantities import Quantity, arithmetic_result, quantity, spelt_quantity
from symprob.model.sequences.series import Series
from symprob.model.variables import variables_in

FUNCTIONS: dict[str, Callable[..., Any]] = {}

# For each docstring: what the function gives, a call in Python, and its value.
_DESCRIPTIONS = {
    "exp": ("e to the power x", "exp(2)", "exp(2)"),
    "log": ("The logarithm of x, natural unless a base follows", "log(8, 2)", "3"),
    "sqrt": ("The square root of x", "sqrt(2.25)", "3/2"),
    "floor": ("The greatest integer that is not above x", "floor(-2.5)", "-3"),
    "ceil": ("The least integer that is not below x", "ceil(2.5)", "3"),
    "sin": ("The sine of x radians", "sin(0)", "0"),
    "cos": ("The cosine of x radians", "cos(0)", "1"),
    "tan": ("The tangent of x radians", "tan(0)", "0"),
    "asin": ("The angle from -π/2 to π/2 whose sine is x", "asin(0.5)", "pi/6"),
    "acos": ("The angle from 0 to π whose cosine is x", "acos(0.5)", "pi/3"),
    "atan": ("The angle between -π/2 and π/2 whose tangent is x", "atan(1)", "pi/4"),
    "binomial": ("The number of ways to choose k of n, as `binomial(n, k)`", "binomial(5, 2)", "10"),
    "factorial": ("The product of the integers from 1 to n", "factorial(5)", "120"),
    "gamma": ("Euler's gamma function of x", "gamma(0.5)", "sqrt(pi)"),
    "Phi": ("The probability that a standard normal variable is at most x", "Phi(0)", "1/2"),
    "sigmoid": ("The logistic function, 1/(1 + e⁻ˣ)", "sigmoid(0)", "1/2"),
    "min": ("The least of the arguments", "minimum(3, 1, 2)", "1"),
    "max": ("The greatest of the arguments", "maximum(3, 1, 2)", "3"),
}
_DOCSTRING = """{meaning}.

An argument may be a number, a symbol, a random quantity, a sequence or an answer.

>>> from symprob import evaluate
>>> evaluate({call}).value
{value}
"""


def _public_function(
    name: str,
    compute: Callable[..., sp.Expr],
    arity: tuple[int, ...] = (1,),
    undefined: Callable[..., singularities.Conditions] = singularities.nowhere,
) -> Callable[..., Any]:
    """Register `compute` under a worksheet name, extended to quantities, sequences and answers."""

    def apply(*arguments: Any) -> Any:
        if arity and len(arguments) not in arity:
            raise Invalid("model.arity", function=name, wanted=arity[0], given=len(arguments))
        if any(isinstance(argument, Series) for argument in arguments):
            return Series.termwise(apply, *arguments, write=partial(function, name))
        if any(isinstance(a, Answer) for a in arguments) and not any(getattr(a, "is_random", 0) for a in arguments):
            return combine_answers(compute, partial(function, name), *arguments)
        return arithmetic_result(compute, partial(function, name), *map(quantity, arguments), undefined=undefined)

    apply.__name__ = name
    if name in _DESCRIPTIONS:
        meaning, call, value = _DESCRIPTIONS[name]
        apply.__doc__ = _DOCSTRING.format(meaning=meaning, call=call, value=value)
        # Pickle finds a function by the name that it has in Python.
        apply.__qualname__ = call.partition("(")[0]
    FUNCTIONS[name] = apply
    return apply


def _within_factorial_limit(compute: Callable[..., sp.Expr], *arguments: sp.Expr) -> sp.Expr:
    size = min(abs(argument) for argument in arguments) if all(a.is_Rational for a in arguments) else 0
    if size > limits.FACTORIAL:
        raise Invalid("model.factorial_too_large", limit=limits.FACTORIAL)
    return compute(*arguments)


def _extreme(greatest: bool, *terms: sp.Expr) -> sp.Expr:
    if not variables_in(*terms):
        return constants.maximum(*terms) if greatest else constants.minimum(*terms)
    rank = len(terms) if greatest else 1
    return Ranked(terms, rank, rank)


exp = _public_function("exp", sp.exp)
log = _public_function("log", sp.log, (1, 2), singularities.of_logarithm)
sqrt = _public_function("sqrt", partial(checked_power, exponent=sp.S.Half), undefined=singularities.of_root)
floor = _public_function("floor", constants.floor)
ceil = _public_function("ceil", constants.ceiling)
sin = _public_function("sin", sp.sin)
cos = _public_function("cos", sp.cos)
tan = _public_function("tan", sp.tan, undefined=singularities.of_tangent)
asin = _public_function("asin", sp.asin, undefined=singularities.of_inverse_sine)
acos = _public_function("acos", sp.acos, undefined=singularities.of_inverse_sine)
atan = _public_function("atan", sp.atan)
binomial = _public_function("binomial", partial(_within_factorial_limit, sp.binomial), (2,))
factorial = _public_function(
    "factorial", partial(_within_factorial_limit, sp.factorial), undefined=singularities.of_factorial
)
gamma = _public_function("gamma", partial(_within_factorial_limit, sp.gamma), undefined=singularities.of_gamma)
Phi = _public_function("Phi", standard_normal_cdf)
minimum = _public_function("min", partial(_extreme, False), ())
maximum = _public_function("max", partial(_extreme, True), ())
sigmoid = _public_function("sigmoid", lambda x: 1 / (1 + sp.exp(-x)))
FUNCTIONS |= {"ln": log, "abs": _public_function("abs", constants.absolute)}


def _with_domain(domain: Domain, value: Any) -> Any:
    """A law or a quantity that was chosen by a test which cancelled to a constant, but may have no value."""
    if domain is EVERYWHERE:
        return value
    chosen = copy(as_distribution(value) if isinstance(value, Distribution | dict | set) else quantity(value))
    chosen.domain = domain_of([domain, chosen])
    return chosen


def choice(condition: Any, then: Any, otherwise: Any) -> Any:
    """`if condition then ... else ...`, between values or between distributions.

    >>> from symprob import Die, E, rv
    >>> X = rv("X", Die(6))
    >>> E(choice(X == 6, 10, -1)).value
    5/6
    """
    if any(isinstance(part, Series) for part in (condition, then, otherwise)):
        return Series.termwise(choice, condition, then, otherwise, write=lambda c, a, b: CaseList(((a, c), (b, None))))
    test = quantity(condition)
    if test.event in (sp.true, sp.false):
        return _with_domain(test.domain, then if test.event else otherwise)
    branches = domain_of([then]).only_if(test.event), domain_of([otherwise]).only_if(negation(test.event))
    domain = domain_of([test, *branches])
    if isinstance(then, Draw) and isinstance(otherwise, Draw):
        urn = otherwise.unless(test.event, then)
        urn.written, urn.domain = _written_choice(test, then, otherwise, otherwise.written), domain
        return urn
    if any(isinstance(branch, Distribution | dict | set) for branch in (then, otherwise)):
        law = Switch(test.event, as_distribution(then), as_distribution(otherwise), test.written)
        law.domain = domain
        return law
    first, second = quantity(then), quantity(otherwise)
    written = _written_choice(test, first, second, getattr(second.written, "name", None))
    if is_condition(first.expression) and is_condition(second.expression):
        event = any_of([all_of([test.event, first.event]), all_of([negation(test.event), second.event])])
        return spelt_quantity(event, written, domain)
    values = (side.expression if isinstance(side.expression, sp.Expr) else side.number for side in (first, second))
    return spelt_quantity(Choice(test.event, *values), written, domain)


def _written_choice(test: Quantity, then: Any, otherwise: Any, inner: Formula | None) -> Formula:
    """The choice as one list of cases, which takes in those of the `inner` formula of its second branch."""
    later = inner.cases if isinstance(inner, CaseList) else ((otherwise.written, None),)
    return CaseList(((then.written, test.written), *later))
