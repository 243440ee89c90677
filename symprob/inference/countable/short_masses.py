"""A mass function that is stated by a formula on a few points is tabulated, as a book would, and not summed."""

from itertools import product
from math import prod

import sympy as sp

from symprob.derivation.steps import Role, Step, step
from symprob.exact.constants import ceiling, floor, is_infinite
from symprob.exact.logic import conjuncts
from symprob.families.by_formula import Mass
from symprob.families.distribution import as_point
from symprob.families.listed_laws import Table
from symprob.inference.finite.explanations.abridging import joint_table_grid
from symprob.inference.finite.joint_tables import sorted_weights
from symprob.inference.rules.reductions import Reduction
from symprob.model.problem import Problem
from symprob.model.variables import Variable, has_finite_support, symbols_in, variables_in
from symprob.thresholds.finite import MOST_COLUMNS_WRITTEN, MOST_ROWS_WRITTEN


def _span(problem: Problem, law: Mass, k: sp.Symbol) -> sp.Set:
    """An interval that holds one coordinate, whose values may be bounded or listed."""
    for part in conjuncts(law.region):
        if isinstance(part, sp.Or) and all(isinstance(e, sp.Eq) and e.lhs == k and e.rhs.is_Integer for e in part.args):
            values = [equation.rhs for equation in part.args]
            return sp.Interval(min(values), max(values))
    return problem.ranges.assuming(law.region).interval(k)


def _as_table(problem: Problem, law: Mass) -> Table | None:
    """The law as a table of fractions, if it has no symbols and its support lies in a small box."""
    if law.free_symbols or law.dimension > 2:
        return None
    spans = [_span(problem, law, k) for k in law.variables]
    if not all(isinstance(span, sp.Interval) and not is_infinite(span.measure) for span in spans):
        return None
    ends = [(int(ceiling(span.start)), int(floor(span.end))) for span in spans]
    if prod(last - first + 1 for first, last in ends) > (MOST_ROWS_WRITTEN if ends[1:] else MOST_COLUMNS_WRITTEN):
        return None
    box = product(*(map(sp.Integer, range(first, last + 1)) for first, last in ends))
    inside = {point: law.support(as_point(point)) for point in box}
    if not set(inside.values()) <= {sp.true, sp.false}:
        return None
    rows = {point: law.density(as_point(point)) for point, holds in inside.items() if holds}
    return Table.of_rows(rows) if all(chance.is_Rational for chance in rows.values()) else None


def tabulate_short_mass(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question with a table for its one law by a formula. It needs a finite model, and an event with no symbols."""
    variables = problem.variables(*targets)
    stated = [v for v in variables if not has_finite_support(v.law)]
    if problem.samples or not stated or not isinstance(law := stated[0].law, Mass):
        return None
    random_parts = (part for part in (*targets, problem.condition) if variables_in(part))
    if any(v.law is not law for v in stated) or not all(isinstance(s, Variable) for s in symbols_in(*random_parts)):
        return None
    if (table := _as_table(problem, law)) is None:
        return None
    columns = stated[0].siblings
    simpler, parts = problem.substituted({}, *targets, *columns, laws=dict.fromkeys(stated, table))

    def working() -> list[Step]:
        free, shown = simpler.unconditioned, parts[len(targets) :]
        grid = joint_table_grid(free, shown, sorted_weights(free, shown))
        return [step("countable.tabulated", grid, role=Role.REFERENCE)]

    return Reduction(simpler, parts[: len(targets)], working)
