"""Probabilities, distribution functions and quantiles in a finite model."""

from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.exact.cases import Undecided
from symprob.families.listed_laws import labels_of
from symprob.inference.finite.distributions import mass
from symprob.inference.finite.engine.native_values import ValueComparer, to_native, to_sympy
from symprob.inference.finite.engine.weights import Weight
from symprob.inference.finite.explanations.known_results import Working
from symprob.inference.finite.explanations.of_probabilities import event_working
from symprob.inference.finite.explanations.of_tables import table_unless_stated
from symprob.inference.finite.joint_tables import event_probability, sorted_weights
from symprob.inference.quantiles import quantile_step
from symprob.inference.step_functions import accumulated
from symprob.model.law_questions import CdfOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in


def probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    if isinstance(event, sp.Eq | sp.Le) and _is_free_argument(problem, event.rhs, event.lhs):
        with suppress(Unsolved, Undecided):
            if isinstance(event, sp.Le):
                return step_function(problem, event.lhs, event.rhs)
            if event.rhs.is_integer and not labels_of(event.lhs):
                return mass(problem, (event.lhs,), (event.rhs,))
    value = event_probability(problem, event)
    return Derived(value, lambda: event_working(problem, event, value))


def asks_whole_function(problem: Problem, question: CdfOf) -> bool:
    """Whether the whole distribution function is asked for; its value at one point is a probability like any other."""
    return _is_free_argument(problem, *question.points, *question.targets)


def _is_free_argument(problem: Problem, point: sp.Expr, quantity: sp.Expr) -> bool:
    """Whether the point is a symbol that the law of a quantity with no symbols does not depend on."""
    if not point.is_Symbol or isinstance(point, Variable):
        return False
    used = [variable.law.free_symbols for variable in problem.variables(quantity)]
    used += [frozenset(sample.free_symbols) for sample in problem.samples]
    loose = {symbol for symbol in symbols_in(quantity, problem.condition) if not isinstance(symbol, Variable)}
    return bool(used) and not loose and not any(point in symbols for symbols in used)


def step_function(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr]:
    found = sorted_weights(problem, [quantity])
    heights = map(found.chance, accumulate(found.weights.values(), initial=0))
    values = [to_sympy(value) for (value,) in found.weights]
    table = Derived(None, lambda: table_unless_stated(problem, [quantity]))
    return accumulated(problem, quantity, point, values, heights, table)


def quantile_from_table(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    """The least value at which the distribution function reaches the level, by bisection in the table."""
    found, judge = sorted_weights(problem, [quantity]), ValueComparer(problem.ranges)
    values, totals = [to_sympy(value) for (value,) in found.weights], list(accumulate(found.weights.values()))
    if not all(value.is_number for value in values):
        # The table leaves its values as they came where their order depends on the symbols; this raises then.
        judge.ascending(values)

    def reaches_level(total: Weight) -> bool:
        return bool(judge.holds(to_native(found.chance(total)), ">=", to_native(level)))

    first = bisect_left(totals, True, hi=len(totals) - 1, key=reaches_level)

    def working() -> Working:
        yield from table_unless_stated(problem, [quantity])
        heights = {values[place]: found.chance(totals[place]) for place in range(max(first - 1, 0), first + 1)}
        yield quantile_step(problem, quantity, level, heights)

    return Derived(values[first], working)
