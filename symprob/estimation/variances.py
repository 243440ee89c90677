"""Working that takes a variance σ² as the unknown, as books do, where the model has σ."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value
from symprob.derivation.steps import Chain, Derived, Grid, Step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.invariance import are_equal
from symprob.estimation.parameters import EstimationProblem
from symprob.exact.logic import compare
from symprob.families.distribution import POSITIVE
from symprob.families.half_line import LogNormal
from symprob.families.whole_line import Normal


def in_variances(fit: EstimationProblem, method: Callable[[EstimationProblem], Derived[sp.Basic]]) -> Derived[sp.Basic]:
    """The estimate that `method` finds, explained in terms of each σ² that is asked for or is a normal variance."""
    found, deviations = method(fit), [x for x in fit.unknowns if _is_standard_deviation(x, fit)]
    variances = {x: sp.Symbol(f"{x.name}^2", positive=True) for x in deviations}

    def working() -> Iterator[Derived[Any]]:
        problem, targets = fit.problem.substituted({x: sp.sqrt(v) for x, v in variances.items()}, *fit.targets)
        ranges = fit.ranges.without(*variances).assuming(*(compare(v, ">", 0) for v in variances.values()))
        unknowns = tuple(variances.get(x, x) for x in fit.unknowns)
        with suppress(Unsolved, Undefined):
            other = method(replace(fit, problem=replace(problem, ranges=ranges), targets=targets, unknowns=unknowns))
            if are_equal(other.value, found.value):
                yield _with_squares(other, {v: x for x, v in variances.items()})
                return
        yield found

    return Derived(found.value, working) if variances else found


def _is_standard_deviation(x: sp.Symbol, fit: EstimationProblem) -> bool:
    """Whether an unknown is better known by its square, which may be any positive number."""
    laws = [variable.law for variable in fit.problem.variables() if x in variable.law.free_symbols]
    is_normal = all(isinstance(law, Normal | LogNormal) and not (law.sigma / x + law.mu).has(x) for law in laws)
    is_free = not x.is_integer and all(condition.free_symbols == {x} for condition in fit.ranges.about(x))
    return (is_normal or x**2 in fit.targets) and is_free and fit.ranges.interval(x) == POSITIVE


def _with_squares(part: Any, deviations: Mapping[sp.Symbol, sp.Symbol]) -> Any:
    """A part of a derivation, with each variance's own symbol written as the square of its standard deviation."""
    match part:
        case Derived():
            return Derived(part.value, lambda: _with_squares(part.parts, deviations))
        case Value(value, names):
            squares = {v: x**2 for v, x in deviations.items()}
            hats = {x: Name(x.name, accent="hat") for v, x in deviations.items() if v in names}
            return Value(value.xreplace(squares), {**names, **hats})
        case Name(name) if letter := next((x.name for v, x in deviations.items() if v.name == name), None):
            return replace(part, name=letter) ** 2
        case tuple():
            return tuple(_with_squares(each, deviations) for each in part)
        case dict():
            return {key: _with_squares(each, deviations) for key, each in part.items()}
        case Step() | Chain() | Grid() | Formula():
            own = (each.name for each in fields(part) if each.compare)
            return replace(part, **{name: _with_squares(getattr(part, name), deviations) for name in own})
    return part
