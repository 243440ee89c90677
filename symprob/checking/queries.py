"""Tests of expressions in unanswered questions: of unknown constants, and of events known only through facts."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, product

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.arrays import Array, Columns, as_float
from symprob.checking.comparing import compared, confirmed, consulted, rounded
from symprob.checking.moments import STATISTICS
from symprob.checking.oracle import Mean, Oracle, means_in
from symprob.checking.verdict import Verdict, agrees, refuted, undecided, weakest
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, compare, conjuncts, indicator, is_condition, substituted
from symprob.model.facts import Query, Unspecified
from symprob.model.problem import Problem, Question
from symprob.model.variables import variables_in

_MOST_ATOMS, _STARTS, _ROUNDS = 300, 12, 80


def _in_means(expression: sp.Basic, given: sp.Basic = sp.true) -> sp.Basic:
    """The expression with each query as a function of unconditional means."""

    def statistic(query: Query) -> sp.Expr:
        if query.kind_name not in STATISTICS:
            raise Unsolved("checking.no_method")
        condition = all_of([query.condition, given])
        found = STATISTICS[query.kind_name](*(indicator(t) if is_condition(t) else t for t in query.targets))
        whole = sp.S.One if condition is sp.true else Mean(indicator(condition))
        return substituted(found, {m: Mean(Choice(condition, m.args[0], 0)) / whole for m in found.atoms(Mean)})

    return substituted(expression, {query: statistic(query) for query in expression.atoms(Query)})


def _has_value(problem: Problem, expression: sp.Expr, value: sp.Expr, yardstick: float = 0.0) -> Verdict:
    statistic = _in_means(expression)
    means = means_in([statistic])

    def test(oracle: Oracle) -> Verdict:
        renamed = substituted(statistic, {mean: Mean(name) for mean, name in zip(means, oracle.names, strict=False)})
        return compared(value, oracle.estimates([renamed])[0], oracle, yardstick)

    return consulted(problem, [mean.args[0] for mean in means] or [sp.S.One], test)


def _totals_one(oracle: Oracle) -> Verdict:
    total = math.exp(oracle.log_total)
    if abs(total - 1) < (0.002 if oracle.resolution else 1e-5):
        return confirmed(oracle)
    return refuted("checking.total", total=rounded(total)) if abs(total - 1) > 0.02 else undecided("checking.unsettled")


def constant(question: Question, value: sp.Basic) -> Verdict:
    """The verdict on an expression in constants: with them every law totals 1, and the facts about variables hold."""
    problem, (target,) = question.problem, question.targets
    prior, values = problem.unconditioned, value.args if isinstance(value, sp.FiniteSet) else [value]
    found = [_has_value(problem, target, one) for one in values]
    verdicts = [next((verdict for verdict in found if verdict), found[0])]
    verdicts += [consulted(prior, variable.siblings, _totals_one, totalled=False) for variable in question.checked[:4]]
    for fact in (part for relation in question.met for part in conjuncts(relation) if isinstance(part, sp.Eq)):
        left, right = (fact.lhs, fact.rhs) if fact.rhs.is_number else (fact.lhs / fact.rhs, sp.S.One)
        verdicts.append(_has_value(prior, left, right))
    # Only one of several sets of constants is in the claim.
    return weakest([*verdicts, *([undecided("checking.no_method")] if len(values) > 1 else [])])


class _Atoms:
    """The probabilities of the smallest events, as the normalised squares of free numbers."""

    def __init__(self, facts: Sequence[sp.Basic], targets: Sequence[sp.Expr]) -> None:
        variables = variables_in(*facts, *targets)
        if not all(isinstance(variable.law, Unspecified) for variable in variables):
            raise Unsolved("checking.no_method")
        values = [range(low, high + 1) for low, high in (variable.law.bounds() for variable in variables)]
        if (size := math.prod(map(len, values))) > _MOST_ATOMS:
            raise Unsolved("checking.too_large")
        atoms = Columns(dict(zip(variables, np.array([*product(*values)], float).T, strict=True)))
        self.means = {mean: np.broadcast_to(atoms(mean.args[0]), size) for mean in means_in([*facts, *targets])}
        self.unknowns = sorted(set().union(*(e.free_symbols for e in (*facts, *targets))) - set(variables), key=str)
        self.facts, self.size = list(facts), size

    def at(self, points: Array) -> Columns:
        squares = points[..., : self.size] ** 2
        chances = squares / squares.sum(-1, keepdims=True)
        constants = {unknown: points[..., self.size + k] for k, unknown in enumerate(self.unknowns)}
        return Columns({mean: chances @ row for mean, row in self.means.items()} | constants, 0)

    def satisfying(self, *more: sp.Basic) -> Array:
        """Points at which the facts and more hold, found by Levenberg and Marquardt's method from random starts."""

        def misfits(points: Array) -> Array:
            columns = self.at(points)
            return np.stack([_misfit(r, columns) + points[..., 0] * 0 for r in (*self.facts, *more, sp.true)], -1)

        width, rng = self.size + len(self.unknowns), np.random.default_rng(0)
        points, damping = rng.uniform(0.2, 1, (_STARTS, width)) ** 2, np.ones(_STARTS)
        for _ in range(_ROUNDS):
            gaps = misfits(points)
            cost = np.linalg.norm(gaps, axis=-1)
            if (cost < 1e-12).all():
                break
            nudges = 1e-7 * np.eye(width)
            slopes = np.nan_to_num(misfits(points[:, None] + nudges) - misfits(points[:, None] - nudges)) / 2e-7
            normal = slopes.swapaxes(1, 2) @ slopes + (damping * cost + 1e-14)[:, None, None] * np.eye(gaps.shape[1])
            moved = points - (slopes @ np.linalg.pinv(np.nan_to_num(normal)) @ gaps[..., None])[..., 0]
            better = np.linalg.norm(misfits(moved), axis=-1) < cost
            points, damping = np.where(better[:, None], moved, points), np.where(better, damping / 4, damping * 6)
        return points[np.linalg.norm(misfits(points), axis=-1) < 1e-11]


def _misfit(relation: sp.Basic, columns: Columns) -> Array:
    """How far a relation is from holding."""
    if isinstance(relation, sp.And | sp.Or):
        parts = np.abs(np.broadcast_arrays(*(_misfit(part, columns) for part in relation.args)))
        return parts.sum(0) if isinstance(relation, sp.And) else parts.min(0)
    if isinstance(relation, sp.Eq) and relation.lhs.is_Mul and relation.rhs.is_Mul and relation.rhs.has(Mean):
        # Products of probabilities agree all too well where they all vanish.
        left, right = columns(relation.lhs), columns(relation.rhs)
        return (left - right) / (np.abs(left) + np.abs(right) + 1e-9) ** 0.75
    if isinstance(relation, sp.Eq):
        return columns(relation.lhs) - columns(relation.rhs)
    if isinstance(relation, Relational) and not isinstance(relation, sp.Ne):
        return np.maximum(columns(relation.lts) - columns(relation.gts) + 1e-7 * ("=" not in relation.rel_op), 0)
    return 1.0 - columns(relation)


def _bounded(atoms: _Atoms, target: sp.Expr, value: sp.Basic) -> Verdict:
    low, high = map(as_float, (value.inf, value.sup) if isinstance(value, sp.Set) else (value, value))
    size = max((abs(end) for end in (low, high) if math.isfinite(end)), default=0) or 1.0
    slack, reach = 1e-4 * size, 2e-3 * size
    found = np.ravel(atoms.at(atoms.satisfying())(target))
    if not found.size:
        raise Unsolved("checking.facts_unmet")
    beyond: list[Callable[[float], sp.Basic]] = [
        lambda gap: compare(target, "<=", sp.Rational(max(low, -1e3 * size) - gap)),
        lambda gap: compare(target, ">=", sp.Rational(min(high, 1e3 * size) + gap)),
    ]
    for past, end in zip(beyond, (low, high), strict=True):
        if math.isfinite(end):
            found = np.r_[found, np.ravel(atoms.at(atoms.satisfying(past(reach)))(target))]
    if (outside := found[(found < low - slack) | (found > high + slack)]).size:
        return refuted("checking.facts_allow", claimed=value, found=rounded(outside[0]))
    if low < high and not all(atoms.satisfying(past(-reach)).size for past in beyond):
        return undecided("checking.end_not_reached")
    return agrees("checking.by_facts")


def from_facts(question: Question, value: sp.Basic) -> Verdict:
    """The verdict on a value or a range of values, by searching for probabilities that satisfy the facts."""
    problem, kind, targets = question.problem, question.kind, question.targets

    def asked(name: str, *arguments: sp.Basic) -> sp.Expr:
        return _in_means(Query(sp.core.symbol.Str(name), sp.Tuple(*arguments), sp.true), problem.condition)

    facts = [_in_means(part) for fact in problem.facts for part in conjuncts(fact.relation)]
    facts += [condition for condition in problem.ranges.conditions if condition.free_symbols & set(question.symbols)]
    if kind == "independent":
        groups = [group for size in range(2, len(targets) + 1) for group in combinations(targets, size)]
        gaps = [asked("P", all_of(group)) - sp.Mul(*(asked("P", event) for event in group)) for group in groups]
        atoms = _Atoms(facts, gaps)
        if value:
            return weakest(_bounded(atoms, gap, sp.S.Zero) for gap in gaps)
        if not atoms.satisfying().size:
            raise Unsolved("checking.facts_unmet")
        possible = atoms.satisfying(*(compare(gap, "==", 0) for gap in gaps)).size
        return refuted("checking.independent") if possible else agrees("checking.by_facts")
    if kind not in ("value", "P", "E", "Var", "SD", "Cov", "Corr"):
        raise Unsolved("checking.no_method")
    target = _in_means(targets[0], problem.condition) if kind == "value" else asked(kind, *targets)
    return _bounded(_Atoms(facts, [target]), target, value)
