"""A textbook's opening for a probability in a countable model: a few masses one by one, or total probability."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Value,
    abridged,
    filled_in,
    product,
    relation,
    rounded_decimal,
    show,
    total,
    written_sum,
)
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import Choice, Ranked, substituted
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Mass
from symprob.families.discrete import Bernoulli, DiscreteFamily, Geometric
from symprob.families.distribution import Distribution
from symprob.inference.countable.cell_totals import CellTotal
from symprob.inference.countable.lattice_cells import LatticeCell, index_for, index_named, taken_names
from symprob.inference.mass_formula import mass_formula_step
from symprob.inference.tails import written_density
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_MASSES_WRITTEN

Point = Sequence[sp.Expr]
"""A value for each variable, in the model's order."""


def _has_mass_formula(variable: Variable) -> bool:
    return isinstance(variable.law, DiscreteFamily) and not isinstance(variable.law, Bernoulli)


def _written_mass(law: Distribution, x: sp.Expr) -> Formula:
    if isinstance(law, Geometric) and law.p != 1:
        return product([law.p, show(1 - law.p) ** (x - 1)])
    if not isinstance(law, Mass):
        return written_density(law, x)
    is_merged = x.is_Add and law.formula.has(sp.Add)
    return show(law.density(x)) if is_merged else filled_in(law.formula, {law.variables[0]: x})


def are_independent_counts(variables: Sequence[Variable]) -> bool:
    return all(_has_mass_formula(variable) and not variable.parents for variable in variables)


def few_points(variables: Sequence[Variable], cells: Sequence[LatticeCell]) -> list[Point] | None:
    """The points that the summed cells covered, if they are few and the variables are independent counts."""
    points: list[Point] = []
    if not are_independent_counts(variables) or any(cell.condition is not sp.true for cell in cells):
        return None
    for cell in cells:
        choices: list[dict[sp.Basic, sp.Expr]] = [{}]
        for index, first, last in reversed(cell.done):
            spans = [(chosen, first.xreplace(chosen), last.xreplace(chosen)) for chosen in choices]
            if not all((high - low).is_Integer and low.is_Integer for _, low, high in spans):
                return None
            if sum(int(high - low) + 1 for _, low, high in spans) > MOST_MASSES_WRITTEN:
                return None
            choices = [
                {**chosen, index: sp.Integer(value)} for chosen, low, high in spans for value in range(low, high + 1)
            ]
        points += [cell.point.xreplace(chosen)[::-1] for chosen in choices]
    whole = all(len(point) == len(variables) and all(value.is_Integer for value in point) for point in points)
    return sorted(points, key=tuple) if whole and 0 < len(points) <= MOST_MASSES_WRITTEN else None


def _mass_head(problem: Problem, variable: Variable, value: sp.Expr) -> Formula:
    return problem.head("P", relation(variable, "=", value))


def has_long_coefficient(number: sp.Expr) -> bool:
    """Whether it is like 17.0859375e^(−4.5), which a book would give in decimals."""
    coefficient, rest = number.as_coeff_Mul()
    return isinstance(rest, sp.exp) and not rest.exp.is_Integer and not (coefficient * 10**4).is_Integer


def general_masses(problem: Problem, event: sp.Basic) -> Iterator[Step]:
    """The mass function of each named count in the event."""
    k = index_named("k", taken_names(problem, event))
    for variable in filter(_has_mass_formula, problem.variables(event)):
        general = relation(_mass_head(problem, variable, k), "=", written_density(variable.law, k))
        yield mass_formula_step(problem.show(variable), variable.law, k, general)


def from_masses(
    problem: Problem, cells: CellTotal, asked: sp.Basic, head: Formula, value: sp.Expr, rule: str | None = None
) -> Iterator[Step | Derived[sp.Expr]]:
    """The working of a total, which for independent counts opens with their masses. `asked` is averaged or an event."""
    variables, weight = problem.variables(asked), asked if isinstance(asked, sp.Expr) else sp.S.One
    named = [x for x in variables if not isinstance(x.law, Mass) or x.law.dimension > 1 or x.parents]
    are_plain = are_independent_counts(named) and (len(variables) == 1 or len(cells.after) == 1)
    each = [_series_of_masses(problem, variables, cell, weight) for cell in cells.after] if are_plain else []
    if not each or not all(each) or not any(cell.done for cell in cells.after):
        yield cells.with_working(head, value, rule)
        return
    yield from general_masses(problem, asked)
    yield cells.with_working(head, value, rule, [total(abridged(forms[0] for forms in each))] if each[1:] else each[0])


def _series_of_masses(
    problem: Problem, variables: list[Variable], cell: LatticeCell, quantity: sp.Expr
) -> list[Formula]:
    """The quantity times the masses along a progression, such as even values, in symbols and then by formula."""
    if cell.condition is not sp.true or len(cell.done) > 1 or len(cell.point) != len(variables):
        return []
    pairs = list(zip(variables, cell.point[::-1], strict=True))
    if not cell.done:
        return _term_at_point(problem, pairs, quantity, cell.weight)
    ((index, low, high),) = cell.done
    weight = substituted(quantity, dict(pairs))
    masses = [variable.law.density(value) for variable, value in pairs]
    # An event may also have become a factor of the terms.
    gap = cell.summand - weight * sp.Mul(*masses)
    if gap.has(Choice, Ranked) or any(tidy(gap.xreplace({index: at}), problem.ranges) != 0 for at in (low, low + 1)):
        return []
    lead = [] if weight == 1 else [weight]
    heads = product([*lead, *(_mass_head(problem, variable, value) for variable, value in pairs)])
    terms = [heads, product([*lead, *(_written_mass(variable.law, value) for variable, value in pairs)])]
    steps = [value.diff(index) for _, value in pairs]
    are_waits = all(isinstance(x.law, Geometric) and x.law.p != 1 for x in variables)
    if are_waits and not lead and steps != [1] and all(rise.is_Integer and rise > 0 for rise in steps):
        # The first term times a power of the common ratio.
        ratio = sp.Mul(*((1 - x.law.parameters[0]) ** rise for x, rise in zip(variables, steps, strict=True)))
        terms.append(show(tidy(cell.summand.xreplace({index: low}), problem.ranges)) * show(ratio) ** (index - low))
    may_cancel = weight.has(sp.factorial) or any(x.is_rational_function(index) for x in (weight, cell.summand))
    if lead and may_cancel and cell.summand.count(index) < sp.Tuple(weight, *masses).count(index):
        # Factors have cancelled.
        terms.append(show(cell.summand))
    return [written_sum(term, index, low, high) for term in dict.fromkeys(terms)]


def _term_at_point(
    problem: Problem, pairs: list[tuple[Variable, sp.Expr]], quantity: sp.Expr, term: sp.Expr
) -> list[Formula]:
    """A term of a mean that stands apart from its series, as the quantity's value there times the masses."""
    masses = sp.Mul(*(variable.law.density(value) for variable, value in pairs))
    if not variables_in(quantity) or tidy(term - substituted(quantity, dict(pairs)) * masses, problem.ranges) != 0:
        return []
    there = Value(quantity, {variable: show(value) for variable, value in pairs})
    return [product([there, *(_mass_head(problem, variable, value) for variable, value in pairs)])]


def steps_at_points(
    problem: Problem, event: sp.Basic, head: Formula, points: Sequence[Point], value: sp.Expr
) -> Iterator[Step]:
    """Each variable's mass function, and then the sum over the points of the products of masses."""
    variables = problem.variables(event)
    if problem.supposed and len(points) == len(variables) == 1 and isinstance(event, sp.Eq):
        formula = written_density(variables[0].law, points[0][0])
        yield step("finite.at_value", chain(head, formula, value))
        return
    yield from general_masses(problem, event)
    rows = [list(zip(variables, point, strict=True)) for point in points]
    heads = total(product(_mass_head(problem, v, x) for v, x in row) for row in rows)
    formulas = total(product(written_density(v.law, x) for v, x in row) for row in rows)
    terms = [tidy(sp.Mul(*(v.law.density(x) for v, x in row)), problem.ranges) for row in rows]
    numbers = [*terms, value]
    if value.is_number and any(has_long_coefficient(number) for number in numbers):
        numbers = [rounded_decimal(number) for number in numbers]
    line = chain(head, heads, formulas, *([total(numbers[:-1])] if len(rows) > 1 else []), numbers[-1])
    if len(variables) > 1:
        yield step("countable.independent_points" if len(rows) > 1 else "countable.independent_point", line)
    elif len(rows) > 1:
        yield step("finite.some_values", line, quantity=variables[0], event=problem.show(event))
    else:
        yield step("finite.at_value", line)


def total_probability_step(problem: Problem, event: sp.Basic) -> Step | None:
    """The law of total probability for one value of a count, whose law depends on one other count."""
    variables = problem.variables(event)
    if len(variables) != 2 or not all(map(_has_mass_formula, variables)) or not isinstance(event, sp.Eq):
        return None
    parent, child = variables
    if child.parents != [parent] or event.lhs != child or variables_in(event.rhs):
        return None
    n = index_for(parent, taken_names(problem, event))
    given = replace(problem, supposed=(relation(parent, "=", n), *problem.supposed))
    weight, conditional = _mass_head(problem, parent, n), given.head("P", event)
    return step(
        "finite.total_probability",
        relation(problem.head("P", event), "=", written_sum(weight * conditional, n, *parent.law.bounds())),
        relation(weight, "=", written_density(parent.law, n)),
        relation(conditional, "=", written_density(child.law.substituted({parent: n}), event.rhs)),
        causes=parent,
    )
