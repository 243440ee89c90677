"""Tests of bounds and approximations, which are worked again in floats from an oracle's mean and variance."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise, product, repeat

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.comparing import consult_oracles
from symprob.checking.effort import Effort, require_affordable
from symprob.checking.facts.moment_facts import values_on_finite_laws
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_value
from symprob.checking.instances.sequences import is_about_process
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, OracleMean
from symprob.checking.plans.subject import Subject
from symprob.checking.processes.path_oracle import PathOracle
from symprob.checking.verdict import NothingFits, Verdict, agrees, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import compare, substituted
from symprob.model.open_moments import is_about_moments, open_moments
from symprob.model.problem import Claim
from symprob.model.variables import variables_in
from symprob.questions.inequalities import ChebyshevBound, MarkovBound
from symprob.questions.probabilities import CorrectedApproximation, NormalApproximation, PoissonApproximation
from symprob.thresholds.checking import MOST_APPROXIMATING_TERMS

_VALUE = sp.Dummy("t", real=True)


class _Event:
    """An event as a set of values of one `quantity`, which changes only at its `ends`."""

    def __init__(self, event: sp.Basic, *, whole_side: bool) -> None:
        first = next(node for node in sp.preorder_traversal(event) if node.is_Relational)
        gap = first.lhs - first.rhs
        if whole_side:
            (self.quantity,) = (side for side in first.args if variables_in(side))
            self.condition = substituted(event, {self.quantity: _VALUE})
        else:
            inner = next((node.args[0] for node in gap.atoms(sp.Abs) if gap.coeff(node) != 0), gap)
            terms = {term: weight for term, weight in inner.as_coefficients_dict().items() if variables_in(term)}
            lead = next(iter(terms))
            self.quantity = sp.Add(*(term * weight / terms[lead] for term, weight in terms.items()))
            one_sided = {node: compare(node.lhs - node.rhs, node.rel_op, 0) for node in event.atoms(Relational)}
            self.condition = substituted(substituted(event, one_sided), {lead: _VALUE - (self.quantity - lead)})
        if self.condition.free_symbols != {_VALUE}:
            raise Unsolved("checking.no_method")
        gaps = [node.lhs - node.rhs for node in sp.preorder_traversal(self.condition) if node.is_Relational]
        lines = [gap.replace(sp.Abs, lambda u, side=side: side * u) for gap in gaps for side in (1, -1)]
        self.ends = sorted({float_value(-line.xreplace({_VALUE: 0}) / line.diff(_VALUE)) for line in lines})

    def holds(self, values: Array) -> Array:
        return ArrayEvaluator({_VALUE: np.asarray(values, float)})(self.condition)


def _normal_chance(low: float, high: float, mean: float, variance: float) -> float:
    return (math.erf((high - mean) / math.sqrt(2 * variance)) - math.erf((low - mean) / math.sqrt(2 * variance))) / 2


def _normal(event: _Event, mean: float, variance: float) -> float:
    reach = 50 * math.sqrt(variance)
    edges = [min(event.ends[0], mean) - reach, *event.ends, max(event.ends[-1], mean) + reach]
    return sum(_normal_chance(a, b, mean, variance) for a, b in pairwise(edges) if event.holds((a + b) / 2))


def _integers_in(event: _Event, mean: float, variance: float) -> list[int]:
    reach = 10 + 10 * math.sqrt(variance)
    if not event.quantity.is_integer or reach > MOST_APPROXIMATING_TERMS:
        raise Unsolved("checking.no_method")
    values = np.arange(int(mean - reach), int(mean + reach))
    return [int(value) for value in values[event.holds(values)]]


def _corrected(event: _Event, mean: float, variance: float) -> float:
    return sum(_normal_chance(k - 0.5, k + 0.5, mean, variance) for k in _integers_in(event, mean, variance))


def _poisson(event: _Event, mean: float, variance: float) -> float:
    counts, rate = _integers_in(event, mean, abs(mean)), mean
    if 2 * variance < mean * (1 - 1e-9):
        # A binomial count with so small a variance has mostly successes, and its failures are the rare events.
        trials = mean**2 / (mean - variance)
        if abs(trials - round(trials)) > 1e-3:
            raise Unsolved("checking.no_method")
        counts, rate = [round(trials) - k for k in counts], trials - mean
    return sum(math.exp(k * math.log(rate) - rate - math.lgamma(k + 1)) for k in counts if k >= 0)


def _bound(event: _Event, centre: float, ratio: Callable[[float], float]) -> float:
    """The bound for the event if it is a tail away from the centre, and otherwise for the complement of one."""
    distance = min(abs(end - centre) for end in event.ends)
    tail = min(1.0, ratio(distance)) if distance else 1.0
    return 1 - tail if event.holds(centre) else tail


RECALCULATIONS: dict[type, Callable[[_Event, float, float], float]] = {
    NormalApproximation: _normal,
    CorrectedApproximation: _corrected,
    PoissonApproximation: _poisson,
    ChebyshevBound: lambda event, mean, variance: _bound(event, mean, lambda distance: variance / distance**2),
    MarkovBound: lambda event, mean, _: _bound(event, 0, lambda distance: mean / distance),
}


def check_approximation(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    is_trivial = claim.kind in (ChebyshevBound, MarkovBound) and value in (0, 1)
    if value is sp.nan or open_moments(value):
        raise Unsolved("checking.no_method")

    def compared(found: OracleEstimate) -> Verdict:
        margin = 1e-6 + found.margin
        if abs(float_value(value) - found.value) > 2 * margin:
            if is_trivial:
                # It is a true bound for any event, even one that is no tail.
                return undecided("checking.no_method")
            return refuted("checking.differs", claimed=value, found=rounded_numeral(found.value))
        return agrees("approximations.worked_again", margin) if margin < 0.05 else undecided("checking.unsettled")

    return on_recalculation(claim, compared, effort)


def on_recalculation(claim: Claim, test: Callable[[OracleEstimate], Verdict], effort: Effort) -> Verdict:
    """The verdict of a test that is given the approximation or the bound, worked from the oracles' moments."""
    problem, (stated,) = claim.problem, claim.targets
    if problem.has_evidence:
        raise Unsolved("checking.no_method")
    if claim.kind is NormalApproximation:
        stated = substituted(stated, {node: _in_logarithms(node) for node in stated.atoms(Relational)})
    loose = [*open_moments(stated)]

    def event_at(values: Iterable[float]) -> _Event:
        numbers = dict(zip(loose, map(sp.Rational, values), strict=False))
        return _Event(substituted(stated, numbers), whole_side=claim.kind is MarkovBound)

    def tested(event: _Event, mean: OracleEstimate, variance: OracleEstimate) -> Verdict:
        if claim.symbols and claim.kind is PoissonApproximation and 2 * variance.value < mean.value:
            # A formula in p supposes that successes are rare.
            raise NothingFits()
        sides = ((found.value - 2 * found.margin, found.value + 2 * found.margin) for found in (mean, variance))
        centre = RECALCULATIONS[claim.kind](event, mean.value, variance.value)
        margin = max(abs(RECALCULATIONS[claim.kind](event, *corner) - centre) for corner in product(*sides))
        return test(OracleEstimate(centre, margin))

    def by_oracle(oracle: Oracle) -> Verdict:
        if (
            claim.kind is CorrectedApproximation
            and np.gcd.reduce(np.diff(np.round(oracle.empirical.values)).astype(int), axis=None) != 1
        ):
            raise Unsolved("checking.no_method")
        moments = (count * sp.Matrix(_moments(x)) for x, count in zip(oracle.names, copies.values(), strict=True))
        return tested(event, *oracle.estimates([*sum(moments, sp.zeros(2, 1))]))

    event = event_at(repeat(1))
    if is_about_moments(stated):
        require_affordable(claim, sp.S.One, effort)
        found = [float(each[0]) for each in values_on_finite_laws(problem, [*_moments(event.quantity), *loose])]
        return tested(event_at(found[2:]), *(OracleEstimate(x, 1e-6 * (1 + abs(x))) for x in found[:2]))
    copies = _as_copies(event.quantity)
    require_affordable(replace(claim, targets=tuple(copies)), sp.S.One, effort)
    if is_about_process(claim):
        return by_oracle(PathOracle(Subject(problem, [*copies], effort)))
    return consult_oracles(problem, [*copies], by_oracle, effort)


def _moments(x: sp.Expr) -> list[sp.Expr]:
    return [OracleMean(x), OracleMean(x**2) - OracleMean(x) ** 2]


def _in_logarithms(relation: Relational) -> sp.Basic:
    """A bound on a product of many variables as one on a sum; any other relation as it is."""
    if not any(side.is_Mul and sum(bool(variables_in(x)) for x in side.args) > 2 for side in relation.args):
        return relation
    if any(side.could_extract_minus_sign() for side in relation.args):
        raise Unsolved("checking.no_method")
    left, right = (sp.Add(*map(sp.log, sp.Mul.make_args(side))) for side in relation.args)
    return compare(left, relation.rel_op, right)


def _as_copies(quantity: sp.Expr) -> dict[sp.Expr, int]:
    """One of each kind of a sum's independent terms, and how many there are, since a long sum is hard to simulate."""
    terms = sp.Add.make_args(quantity)
    own = [x for x, *others in filter(None, map(variables_in, terms)) if not others]
    if len(set(own)) < len(terms) or any(x.parents or x.siblings[1:] for x in own):
        return {quantity: 1}
    first = {x.law: x for x in reversed(own)}
    return Counter(term.xreplace({x: first[x.law]}) for term, x in zip(terms, own, strict=True))
