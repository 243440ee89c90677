"""The joint weights of quantities in the cases that fit a problem's evidence."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence, Set
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import SIGNS, conjuncts
from symprob.families.distribution import Family
from symprob.inference.finite.engine.case_table import EliminationBudget
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.conditional_tables import EVERYTHING, Window
from symprob.inference.finite.engine.exchangeability import PoolUses
from symprob.inference.finite.engine.independent_parts import share_common_terms, solve_independent_parts
from symprob.inference.finite.engine.native_values import RATIONAL, Value, to_native
from symprob.inference.finite.engine.nodes import ALL, Node, topological_order
from symprob.inference.finite.engine.pools import rewrite_pool
from symprob.inference.finite.engine.sweep import sweep_circuit
from symprob.inference.finite.engine.weights import RingFull, Weight, WeightRing, lowest_terms
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds import finite as thresholds

NativeValues = tuple[Value, ...]


@dataclass(frozen=True)
class JointWeights:
    """The weight of each joint value; over `denominator` it is the probability of that value and the evidence."""

    weights: dict[NativeValues, Weight]
    denominator: Weight
    ring: WeightRing

    @cached_property
    def total(self) -> Weight:
        return sum(self.weights.values())

    @cached_property
    def evidence(self) -> sp.Expr:
        """The probability of the evidence."""
        return self.ring.ratio(self.total, self.denominator)

    def joint_probability(self, values: Iterable[Sequence[sp.Basic]]) -> sp.Expr:
        """The probability of the evidence together with any of these joint values."""
        return self.ring.ratio(sum(self.weights.get(tuple(map(to_native, key)), 0) for key in values), self.denominator)

    def chance(self, weight: Weight) -> sp.Expr:
        """A weight as a probability given the evidence."""
        return self._scaled_chance(weight, 1)

    def _scaled_chance(self, weight: Weight, scale: int) -> sp.Expr:
        reduced = self.ring.ratio(weight, self.total * scale)
        if not reduced.free_symbols or self.total == self.denominator:
            return reduced
        # Cancelling may spoil a short divisor such as 1 - (1 - p)^n.
        return min(reduced, self.ring.ratio(weight, self.denominator * scale) / self.evidence, key=sp.count_ops)

    def mean(self, values: Iterable[Value]) -> sp.Expr:
        """The mean, given the evidence, of what has these values in the cases in turn."""
        # Rational multiples of each irrational or symbolic unit are added as whole weights.
        terms: dict[sp.Expr, list[tuple[Value, Weight]]] = {}
        for value, weight in zip(values, self.weights.values(), strict=True):
            parts = [(value, sp.S.One)] if type(value) in RATIONAL else _rational_multiples(value)
            for times, unit in parts:
                terms.setdefault(unit, []).append((times, weight))
        means = []
        for unit, pairs in terms.items():
            scale = math.lcm(*(times.denominator for times, _ in pairs))
            above = sum(times.numerator * (scale // times.denominator) * weight for times, weight in pairs)
            means.append(self._scaled_chance(above, scale) * unit)
        rational = all(unit.is_rational_function() and not unit.is_number for unit in terms if unit != 1)
        return lowest_terms(sp.Add(*means)) if rational and len(means) > 1 else sp.Add(*means)


def _rational_multiples(value: sp.Expr) -> list[tuple[Value, sp.Expr]]:
    expanded = sp.expand(sp.expand_log(value, factor=True), power_exp=False, power_base=False, log=False)
    return [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(expanded)]


def variable_windows(condition: sp.Basic) -> dict[sp.Basic, Window]:
    """The bounds that the condition puts directly on variables whose families may have too many values to list."""
    found: dict[sp.Basic, Window] = {}
    for part in conjuncts(condition):
        if not isinstance(part, Relational):
            continue
        variable, bound, signs = part.lhs, part.rhs, SIGNS[part.rel_op]
        if variable.is_Rational:
            variable, bound, signs = bound, variable, {-sign for sign in signs}
        if isinstance(variable, Variable) and bound.is_Rational and isinstance(variable.law, Family):
            least, greatest = variable.law.bounds()
            if not (greatest - least).is_Integer or greatest - least > thresholds.LONGEST_UNWINDOWED_FAMILY:
                found[variable] = _narrow_window(found.get(variable, EVERYTHING), signs, to_native(bound))
    return found


def _narrow_window(window: Window, signs: Set[int], bound: Value) -> Window:
    """The integers of the window whose difference from the bound has one of these signs."""
    low, high = window
    if -1 not in signs:
        low = max(low, math.ceil(bound) if 0 in signs else math.floor(bound) + 1)
    if 1 not in signs:
        high = min(high, math.floor(bound) if 0 in signs else math.ceil(bound) - 1)
    return low, high


@lru_cache(maxsize=24)
def _recent_attempts(
    problem: Problem, quantities: tuple[sp.Basic, ...], best: bool
) -> dict[float, JointWeights | Unsolved]:
    """A cache of the result or the failure at each `effort`, since the working asks again for the answer's tables."""
    return {}


def joint_weights(
    problem: Problem, quantities: Sequence[sp.Basic] = (), *, best: bool = False, effort: float = 1
) -> JointWeights:
    """The joint weights of the quantities and the evidence, by variable elimination.

    `effort` is the fraction of the limits on size and work that may be used; past it, this raises `Unsolved`.
    With `best`, only the likeliest values are sure to be there.
    """
    attempts, capacity = _recent_attempts(problem, tuple(quantities), best), 4
    while not (
        known := [found for spent, found in attempts.items() if isinstance(found, JointWeights) or spent >= effort]
    ):
        try:
            attempts[effort] = _eliminate_variables(
                problem, tuple(quantities), WeightRing(capacity), EliminationBudget(effort), best
            )
        except RingFull:
            capacity *= 4
        except Unsolved as error:
            # A copy, without the frames that hold the tables.
            attempts[effort] = copy(error)
    if isinstance(known[-1], Unsolved):
        raise known[-1]
    return known[-1]


def _conjuncts(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        part = pending.pop()
        if part.function is ALL:
            pending += reversed(part.inputs)
        else:
            yield part


def _eliminate_variables(
    problem: Problem, quantities: tuple[sp.Basic, ...], ring: WeightRing, budget: EliminationBudget, best: bool
) -> JointWeights:
    circuit = Circuit(problem.ranges, problem.variables(*quantities), ring, variable_windows(problem.condition))
    tests = [circuit.node(part) for part in conjuncts(problem.condition)]
    # A test that may have no value is an output too, to see if it has none in a case that the others allow.
    doubtful = [test for test in tests if test.kind == "any"]
    tests = [circuit.map(partial(operator.is_not, False), "truth", t) if t.kind == "any" else t for t in tests]
    outputs = [*map(circuit.node, quantities), circuit.fold(ALL, "truth", doubtful)]
    data, allowed = list(map(circuit.likelihood, problem.samples)), circuit.fold(ALL, "truth", tests)
    for pool in circuit.pools.values():
        if pool.urn or len(pool.members) > 2:
            rewrite_pool(pool, PoolUses([allowed, *data, *outputs], pool.members, signed=not best), ring)
    for node in topological_order([allowed, *data, *outputs]):
        node.fold_constants()
    filters = [*dict.fromkeys(_conjuncts(allowed)), *data]
    roots = [node for node in dict.fromkeys([*filters, *outputs]) if node.role != "constant"]
    share_common_terms(roots)
    solve_independent_parts(roots, budget)
    rows = sweep_circuit(outputs, filters, budget, best=best)
    if any(key[-1] is not True for key in rows.values):
        raise Undefined("finite.no_value", quantity=problem.show(problem.condition))
    weights = {key[:-1]: weight for key, weight in zip(rows.values, rows.weights, strict=True)}
    for quantity, node, values in zip(quantities, outputs, zip(*weights, strict=True), strict=False):
        if node.kind == "any" and any(value is sp.nan for value in values):
            raise Undefined("finite.no_value", quantity=problem.show(quantity))
    return JointWeights(weights, rows.denominator, ring)
