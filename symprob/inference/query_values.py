"""The values of the unanswered questions inside a fact or an expression."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, abridged, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, Role, Step, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, substituted
from symprob.inference.definedness import require_defined
from symprob.inference.prior_restriction import solve_given_valid_laws
from symprob.inference.symbolic_independence import product_rule_sides
from symprob.model.facts import DependenceOf, Query
from symprob.model.law_questions import Outcome, TableOf
from symprob.model.opening_steps import laws_at_values
from symprob.model.problem import Problem
from symprob.model.variables import ancestry, variables_in


def states_independence(fact: sp.Basic) -> bool:
    return isinstance(fact, sp.Eq) and isinstance(fact.lhs, Query) and fact.lhs.kind is DependenceOf


def answered(problem: Problem, expression: sp.Basic) -> Derived[sp.Basic]:
    """The expression with a value for each query."""
    if states_independence(expression):
        return _factorises(problem.given(expression.lhs.condition), tuple(expression.lhs.targets))
    queries = sorted(expression.atoms(Query), key=sp.default_sort_key)
    values = {query: _value(problem, query) for query in queries}
    return Derived(substituted(expression, {q: found.value for q, found in values.items()}), values.values)


def _value(problem: Problem, query: Query) -> Derived[Any]:
    require_defined(problem, query.exclusions)
    found = solve_given_valid_laws(
        problem.given(query.condition), query.targets, lambda valid: valid.solve(query.question)
    )
    if found.value.has(sp.Set):
        raise Unsolved("inference.several_values", question=query.question.head(problem))
    case = [relation(sp.Symbol(letter.name), "=", value) for letter, value in query.supposed]

    def working() -> Iterator[Step | Derived[Any]]:
        yield from laws_at_values(ancestry(variables_in(query)), case) if case else ()
        needed = [said for said in found.steps if said.role is not Role.ASIDE]
        yield from needed if len(needed) < len(found.steps) else [found]

    return Derived(found.value, working)


def _factorises(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[sp.Basic]:
    """The condition that every cell of the joint table is the product of its margins."""
    joint = problem.solve(TableOf(*quantities))
    margins: list[dict[sp.Basic, sp.Expr]] = [defaultdict(int) for _ in quantities]
    for point, chance in joint.value.items():
        for margin, value in zip(margins, point, strict=True):
            margin[value] += chance
    cells = {
        point: (joint.value.get(point, sp.S.Zero), *map(dict.__getitem__, margins, point))
        for point in product(*margins)
    }
    value = all_of(compare(chance, "==", sp.Mul(*factors)) for chance, *factors in cells.values())
    if value is sp.true:
        return Derived(value, lambda: [joint])
    return Derived(value, lambda: [joint, _cell_equations(problem, quantities, cells)])


def _cell_equations(
    problem: Problem, quantities: tuple[sp.Expr, ...], cells: dict[Outcome, tuple[sp.Expr, ...]]
) -> Step:
    """For each different equation, the simplest cell that gives it. A cell has its probability and its margins."""
    lines: dict[sp.Expr, Formula] = {}
    for point, (chance, *factors) in sorted(cells.items(), key=lambda cell: _unknown_entries(cell[1])):
        if (gap := sp.factor(chance - sp.Mul(*factors))) != 0:
            events = [compare(quantity, "==", value) for quantity, value in zip(quantities, point, strict=True)]
            together, apart = product_rule_sides(problem, events)
            line = relation(relation(together, "=", apart), "implies", relation(chance, "=", multiplied(factors)))
            lines.setdefault(gap.as_coeff_Mul()[1], line)
    return step("constants.cells", *abridged(lines.values()))


def _unknown_entries(entries: tuple[sp.Expr, ...]) -> tuple[int, int]:
    return sum(not entry.is_number for entry in entries), sp.count_ops(entries)
