"""Conditioning on the cases of the finite part of a model: total probability and Bayes' rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Logic, abridged, applied, product, quotient, relation, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.exact.extended import added, by_pieces, finite, times
from symprob.exact.logic import Choice, all_of, any_of, compare, conjuncts, indicator, is_condition, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.pieces import in_order
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.tables import Switch
from symprob.inference import dispatch
from symprob.inference.rules.evidence import on_density
from symprob.inference.rules.structure import row_order
from symprob.model.problem import Problem
from symprob.model.variables import Variable, is_finite, symbols_in, variables_in

_MOST_CASES = 400
_MOST_QUANTITIES = 12
_WORKED_CASES = 3
Ask = Callable[..., Derived[sp.Expr]]


@dataclass(frozen=True)
class Case:
    """One value of the finite part, with its prior probability and the question as it then stands."""

    event: Formula
    prior: sp.Expr
    problem: Problem
    targets: tuple[sp.Basic, ...]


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
        return bool(symbols) and symbols <= self.variables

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


def _likelihood(case: Problem) -> Derived[sp.Expr]:
    """The probability of the evidence in one case."""
    return Derived(sp.S.One) if case.condition is sp.true else dispatch.probability(case.unconditioned, case.condition)


def _in_case(case: Case, ask: Ask) -> Derived[sp.Expr]:
    settled, random = sp.sift(conjuncts(case.problem.condition), lambda part: not variables_in(part), binary=True)
    return ask(replace(case.problem, condition=all_of(random)).assuming(*settled), *case.targets)


def _weighted(weight: sp.Expr, value: sp.Expr, problem: Problem) -> sp.Expr:
    # Where a case cannot happen, its answer is not defined and may be any formula.
    folded = sp.piecewise_fold(weight)
    pieces = folded.args if isinstance(folded, sp.Piecewise) else [(weight, sp.true)]
    return sp.Piecewise(*((times(piece, value, problem.ranges), condition) for piece, condition in pieces))


def mixed(
    problem: Problem,
    targets: tuple[sp.Basic, ...],
    ask: Ask,
    head: Callable[..., Formula],
    rule: str,
    *,
    density: bool = False,
) -> Derived[sp.Expr] | None:
    """A probability, a mean, a mass or a density, as the average of its values in the cases of the finite part."""
    # Evidence that may have probability zero is weighed by densities, which is the continuous solver's work.
    if any(map(on_density, problem.condition.atoms(sp.Eq))) or (cases := cases_of(problem, targets)) is None:
        return None
    weighed = [(case, _likelihood(case.problem)) for case in cases]
    weighed = [(case, likelihood) for case, likelihood in weighed if likelihood.value != 0]
    if not weighed:
        raise Undefined("inference.impossible", condition=problem.show(problem.condition))
    answers = [_in_case(case, ask) for case, _ in weighed]
    weights = [case.prior * likelihood.value for case, likelihood in weighed]
    evidence = sp.S.One if problem.condition is sp.true else tidy(sp.Add(*weights), problem.ranges)
    terms = [_weighted(weight, answer.value, problem) for weight, answer in zip(weights, answers, strict=True)]

    def average(parts: list[sp.Expr], ranges: Ranges) -> sp.Expr:
        whole = added(parts)
        return tidy(tidy(whole, ranges) / evidence, ranges) if finite(whole) else whole

    points = [target for target in targets if target.is_Symbol and not variables_in(target)]
    smooth = not all(v.law.discrete for v in problem.variables(*targets)) or any(not p.is_integer for p in points)
    if smooth and sp.Tuple(*terms).has(sp.Piecewise) and all(map(finite, terms)) and not evidence.has(sp.Piecewise):
        value = in_order([term / evidence for term in terms], problem.ranges, points, density=density)
    else:
        value = by_pieces(average, terms, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        before, plain = problem.unconditioned.evidence, problem.condition is sp.true
        shown = [(*pair, answer) for pair, answer in zip(weighed, answers, strict=True)]
        worked = [row for row in shown if variables_in(row[0].problem.condition, *row[0].targets)]
        for case, likelihood, answer in worked[:_WORKED_CASES]:
            changed = [v for v in case.problem.variables(*case.targets) if v not in problem.variables(*targets)]
            laws = [relation(v.point, "~", v.law) for v in changed[:3]]
            yield step("rules.given_case" if laws else "rules.case", *laws, case=case.event)
            yield from (likelihood, *([answer] if variables_in(*case.targets) else []))
        if len(worked) > _WORKED_CASES:
            yield step("rules.other_cases")
        formulas, numbers, chances, causes = [], [], [], []
        for case, likelihood, answer in shown:
            seen = [] if case.problem.condition is sp.true else [likelihood.value]
            chances.append(product([case.prior, *seen]))
            cause = applied("P", case.event, given=before)
            causes.append(cause * case.problem.unconditioned.head("P", problem.condition) if seen else cause)
            if answer.value != 0:
                certain = answer.value == 1 and not plain
                formulas.append(causes[-1] if certain else causes[-1] * head(case.problem, *targets))
                numbers.append(product([case.prior, *seen, *([] if certain else [answer.value])]))
        if plain:
            links = [total(abridged(formulas, 4)), *([total(abridged(numbers, 12))] if finite(value) else [])]
            yield step(rule, chain(head(problem, *targets), *links, value))
        else:
            links = [quotient(total(abridged(numbers, 12)), total(abridged(chances, 12)))] if finite(value) else []
            general = [quotient(total(formulas), total(causes))] if len(causes) <= _WORKED_CASES else []
            yield step("rules.bayes", chain(head(problem, *targets), *general, *links, value))

    return Derived(value, working)
