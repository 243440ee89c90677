"""A model that is partly finite, as one smaller model for each value of its finite part."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Logic, relation
from symprob.exact.constants import is_nonnegative
from symprob.exact.logic import Choice, all_of, any_of, compare, indicator, is_condition, substituted
from symprob.families.distribution import Distribution
from symprob.families.tables import Switch
from symprob.inference import dispatch
from symprob.inference.rules.structure import row_order
from symprob.model.problem import Problem
from symprob.model.variables import Variable, is_finite, symbols_in, variables_in

_MOST_CASES = 400
_MOST_QUANTITIES = 12
_PARTIAL = (sp.log, sp.tan, sp.asin, sp.acos, sp.gamma, sp.factorial)


@dataclass(frozen=True)
class Case:
    """One value of the finite part, with its prior probability and the question as it then stands."""

    event: Formula
    prior: sp.Expr
    problem: Problem
    targets: tuple[sp.Basic, ...]


def _may_lack_value(node: sp.Basic) -> bool:
    """Whether it divides, or the like; it must not be tabulated over outcomes that the question rules out."""
    natural = all(power.exp.is_integer and is_nonnegative(power.exp) for power in node.atoms(sp.Pow))
    return not natural or node.has(*_PARTIAL) or not all(mod.args[1].is_number for mod in node.atoms(sp.Mod))


class _FinitePart:
    """The largest subexpressions of finite variables, each of which gets a symbol."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables: set[Variable] = set()
        for variable in variables:
            if is_finite(variable.law) and self.variables.issuperset(variable.parents):
                self.variables.add(variable)
        self.symbols: dict[sp.Expr, sp.Dummy] = {}

    def _owns(self, node: sp.Basic) -> bool:
        symbols = symbols_in(node)
        return bool(symbols) and symbols <= self.variables and not _may_lack_value(node)

    def _symbol(self, node: sp.Expr) -> sp.Dummy:
        return self.symbols.setdefault(node, sp.Dummy(real=True))

    def marked(self, node: sp.Basic) -> sp.Basic:
        """The expression with symbols for its finite parts."""
        mentioned = self.variables.intersection(variables_in(node))
        if not mentioned:
            return node
        if len(mentioned) == 1:
            return substituted(node, {variable: self._symbol(variable) for variable in mentioned})
        if self._owns(node) and not isinstance(node, sp.Tuple):
            if not is_condition(node) and not isinstance(node, Choice):
                return self._symbol(node)
            if is_condition(node) and len(mentioned) > 2 and not isinstance(node, Relational):
                return compare(self._symbol(indicator(node)), "==", 1)
        if isinstance(node, Relational):
            return compare(self.marked(node.lhs), node.rel_op, self.marked(node.rhs))
        build: Any = {sp.And: lambda *p: all_of(p), sp.Or: lambda *p: any_of(p)}.get(node.func, node.func)
        parts = node.args
        if isinstance(node, sp.Add | sp.Mul | sp.And | sp.Or):
            owned, others = sp.sift(parts, self._owns, binary=True)
            parts = (build(*owned), *others) if owned and others else parts
        return build(*map(self.marked, parts))

    def marked_law(self, law: Distribution) -> Distribution:
        if isinstance(law, Switch):
            return Switch(self.marked(law.condition), self.marked_law(law.then), self.marked_law(law.otherwise))
        return law.with_parameters(tuple(map(self.marked, law.parameters)))


def cases_of(problem: Problem, targets: tuple[sp.Basic, ...]) -> list[Case] | None:
    """The cases that the evidence does not rule out at once, if the model is partly finite."""
    variables = problem.variables(*targets)
    part = _FinitePart(variables)
    if not part.variables or len(part.variables) == len(variables):
        return None
    others = [v for v in variables if v not in part.variables and part.variables.intersection(v.parents)]
    laws = {variable: part.marked_law(variable.law) for variable in others}
    marked = replace(problem, condition=part.marked(problem.condition))
    marked, asked = marked.substituted({}, *map(part.marked, targets), laws=laws)
    quantities = tuple(part.symbols)
    if len(quantities) > _MOST_QUANTITIES:
        return None
    table = dispatch.table(problem.unconditioned, quantities).value
    if len(table) > _MOST_CASES:
        return None
    # A case is named by as few quantities as tell it from the others, and by the simplest.
    telling = sorted(
        range(len(quantities)), key=lambda p: 0 if quantities[p] in problem.names else sp.count_ops(quantities[p])
    )
    for place in telling[:0:-1]:
        if len({tuple(row[p] for p in telling if p != place) for row in table}) == len(table):
            telling.remove(place)
    found = []
    for row, prior in sorted(table.items(), key=lambda item: row_order(item[0][p] for p in telling)):
        case, restated = marked.substituted(dict(zip(part.symbols.values(), row, strict=True)), *asked)
        events = tuple(_event(problem, quantities[p], row[p]) for p in telling)
        if case.condition is not sp.false:
            case = replace(case, supposed=(*problem.supposed, *events), names={**problem.names, **case.names})
            found.append(Case(Logic("comma", events) if len(events) > 1 else events[0], prior, case, restated))
    return found


def _event(problem: Problem, quantity: sp.Expr, value: sp.Basic) -> Formula:
    if isinstance(quantity, Choice):
        happens = problem.show(quantity.condition)
        return happens if value == 1 else Logic("not", (happens,))
    return relation(problem.show(quantity), "=", value)
