"""Refusing a question that, with positive probability, divides by zero or has a root or logarithm with no value."""

from dataclasses import replace

import sympy as sp

from symprob.errors import Undefined
from symprob.exact.constants import is_negative
from symprob.exact.logic import all_of, compare, conjuncts
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import cells
from symprob.families.custom import CDF
from symprob.families.tables import Switch
from symprob.inference.continuous.joint import joint
from symprob.inference.continuous.parts import Part
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def _radicands(value: sp.Basic) -> list[sp.Expr]:
    """What must not be negative for the value to be real."""
    roots = (power.base for power in value.atoms(sp.Pow) if not power.exp.is_integer)
    sines = (1 - node.args[0] ** 2 for node in value.atoms(sp.asin, sp.acos))
    return [part for part in (*roots, *sines, *(node.args[0] for node in value.atoms(sp.log))) if part.free_symbols]


def _divisors(value: sp.Basic) -> list[sp.Expr]:
    """What must not be zero for the value to be finite."""
    powers = (power.base for power in value.atoms(sp.Pow) if is_negative(power.exp))
    return [*powers, *(node.args[0] for node in value.atoms(sp.log))]


def require_real(part: Part, ranges: Ranges, problem: Problem, quantity: sp.Basic) -> None:
    """The values of the part must be real almost everywhere on it."""
    inside, order = ranges.assuming(*part.region), part.variables[::-1]
    doubtful = (each for each in _radicands(part.values) if each.has(*order) and -1 in inside.signs(each))
    negative = (cell for each in doubtful for cell in cells([*part.region, compare(each, "<", 0)], order, ranges))
    counted = (each for each in _divisors(part.values) if any(x.is_integer and each.has(x) for x in order))
    zero = (
        case for each in counted if 0 in inside.signs(each) for case in part.weighs([compare(each, "==", 0)], ranges)
    )
    if part.values.has(sp.nan, sp.zoo) or any(not cell.conditions for cell in negative) or () in zero:
        raise Undefined("continuous.not_real", quantity=problem.show(quantity))


def _is_doubtful(relation: sp.Basic) -> bool:
    """Whether a side may have no value; a polynomial in variables that have densities is almost never zero."""
    divisors = [divisor for divisor in _divisors(relation) if variables_in(divisor)]
    atoms = any(v.law.discrete or isinstance(v.law, CDF | Switch) for v in variables_in(*divisors))
    flat = any(not divisor.is_polynomial() for divisor in divisors)
    return bool(atoms or flat or _radicands(relation) or relation.has(sp.zoo, sp.nan))


def require_meaning(problem: Problem, event: sp.Basic) -> None:
    """Each comparison in the event must be of real numbers, where the rest of it and the condition hold."""
    checked = [part for part in conjuncts(event) if part.is_Relational and _is_doubtful(part)]
    if checked:
        guards = all_of([problem.condition, *(part for part in conjuncts(event) if part not in checked)])
        for whole in joint(problem, guards, *(side for relation in checked for side in relation.args)).parts:
            for guarded in whole.within(whole.values[0], problem.ranges):
                for part in replace(guarded, values=guarded.values[1:]).resolved(problem.ranges):
                    require_real(part, problem.ranges, problem, all_of(checked))
