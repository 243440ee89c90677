"""Splitting a model that is partly finite into one smaller model for each value of its finite part."""

from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Logic, joined_by, relation
from symprob.exact.constants import is_nonnegative
from symprob.exact.logic import Choice, all_of, any_of, compare, indicator, is_condition, substituted
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.half_line import Exponential
from symprob.families.listed_laws import Switch
from symprob.families.processes import Process
from symprob.inference.rules.model_structure import row_order
from symprob.model.law_questions import TableOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, has_finite_support, symbols_in, variables_in
from symprob.thresholds.rules import MOST_MIXTURE_CASES, MOST_MIXTURE_QUANTITIES

_PARTIAL_FUNCTIONS = (sp.log, sp.tan, sp.asin, sp.acos, sp.gamma, sp.factorial)


@dataclass(frozen=True)
class MixtureCase:
    """One value of the finite part, with its prior probability and the question as it then stands."""

    event: Formula
    prior: sp.Expr
    problem: Problem
    targets: tuple[sp.Basic, ...]


def _may_lack_value(node: sp.Basic) -> bool:
    """Whether it divides, or the like; it must not be tabulated over outcomes that the question rules out."""
    natural = all(power.exp.is_integer and is_nonnegative(power.exp) for power in node.atoms(sp.Pow))
    return not natural or node.has(*_PARTIAL_FUNCTIONS) or not all(mod.args[1].is_number for mod in node.atoms(sp.Mod))


class _FinitePart:
    """The largest subexpressions of finite variables, each of which gets a symbol."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables: set[Variable] = set()
        for variable in variables:
            if has_finite_support(variable.law) and self.variables.issuperset(variable.parents):
                self.variables.add(variable)
        self.symbols: dict[sp.Expr, sp.Dummy] = {}

    def _is_finite_part(self, node: sp.Basic) -> bool:
        symbols = symbols_in(node)
        return bool(symbols) and symbols <= self.variables and not _may_lack_value(node)

    def _symbol(self, node: sp.Expr) -> sp.Dummy:
        return self.symbols.setdefault(node, sp.Dummy(real=True))

    def with_symbols(self, node: sp.Basic) -> sp.Basic:
        """The expression with symbols for its finite parts."""
        mentioned = self.variables.intersection(variables_in(node))
        if not mentioned:
            return node
        if len(mentioned) == 1:
            return substituted(node, {variable: self._symbol(variable) for variable in mentioned})
        if self._is_finite_part(node) and not isinstance(node, sp.Tuple):
            if not is_condition(node) and not isinstance(node, Choice):
                return self._symbol(node)
            if is_condition(node) and len(mentioned) > 2 and not isinstance(node, Relational):
                return compare(self._symbol(indicator(node)), "==", 1)
        if isinstance(node, Relational):
            return compare(self.with_symbols(node.lhs), node.rel_op, self.with_symbols(node.rhs))
        build: Any = {sp.And: lambda *p: all_of(p), sp.Or: lambda *p: any_of(p)}.get(node.func, node.func)
        parts = node.args
        if isinstance(node, sp.Add | sp.Mul | sp.And | sp.Or):
            owned, others = sp.sift(parts, self._is_finite_part, binary=True)
            parts = (build(*owned), *others) if owned and others else parts
        return build(*map(self.with_symbols, parts))

    def law_with_symbols(self, law: Distribution) -> Distribution:
        if isinstance(law, Copies | Process):
            return law.substituted({x: self._symbol(x) for x in variables_in(*law.parameters) if x in self.variables})
        if isinstance(law, Switch):
            return Switch(
                self.with_symbols(law.condition), self.law_with_symbols(law.then), self.law_with_symbols(law.otherwise)
            )
        if isinstance(law, Exponential) and law.spelt and not self.variables.isdisjoint(law.free_symbols):
            return Exponential(mean=self.with_symbols(law.spelt["mean"]))
        parameters = tuple(map(self.with_symbols, law.parameters))
        # A law that is unchanged keeps its spelling, such as a given mean.
        return law if parameters == law.parameters else law.with_parameters(parameters)


def finite_part_cases(problem: Problem, targets: tuple[sp.Basic, ...]) -> list[MixtureCase] | None:
    """The cases that the evidence does not rule out at once, if the model is partly finite."""
    variables = problem.variables(*targets)
    part = _FinitePart(variables)
    if not part.variables or len(part.variables) == len(variables):
        return None
    others = [v for v in variables if v not in part.variables and part.variables.intersection(v.parents)]
    laws = {variable: part.law_with_symbols(variable.law) for variable in others}
    general = replace(problem, condition=part.with_symbols(problem.condition))
    general, asked = general.substituted({}, *map(part.with_symbols, targets), laws=laws)
    quantities = tuple(part.symbols)
    if len(quantities) > MOST_MIXTURE_QUANTITIES:
        return None
    table = problem.unconditioned.solve(TableOf(*quantities)).value
    if len(table) > MOST_MIXTURE_CASES:
        return None
    telling = _distinguishing_columns(problem, quantities, list(table))
    found = []
    for row, prior in sorted(table.items(), key=lambda item: row_order(item[0][p] for p in telling)):
        case, restated = general.substituted(dict(zip(part.symbols.values(), row, strict=True)), *asked)
        events = tuple(_written_event(problem, quantities[p], row[p]) for p in telling)
        if case.condition is not sp.false:
            case = replace(case, supposed=(*problem.supposed, *events), names={**problem.names, **case.names})
            found.append(MixtureCase(joined_by("comma", events), prior, case, restated))
    return found


def _distinguishing_columns(problem: Problem, quantities: tuple[sp.Expr, ...], rows: list[Any]) -> list[int]:
    """The places of as few quantities as tell the cases apart, and of the simplest."""
    lengths = [0 if quantity in problem.names else sp.count_ops(quantity) for quantity in quantities]
    columns = sorted(range(len(quantities)), key=lengths.__getitem__)
    for spare in reversed(columns[1:]):
        if len({tuple(row[column] for column in columns if column != spare) for row in rows}) == len(rows):
            columns.remove(spare)
    return columns


def _written_event(problem: Problem, quantity: sp.Expr, value: sp.Basic) -> Formula:
    if isinstance(quantity, Choice):
        happens = problem.show(quantity.condition)
        return happens if value == 1 else Logic("not", (happens,))
    return relation(problem.show(quantity), "=", value)
