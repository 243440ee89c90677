"""Tests of likelihoods, estimates and information."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

import numpy as np
import sympy as sp

from symprob.checking import shapes
from symprob.checking.arrays import Columns, as_float
from symprob.checking.comparing import compared, confirmed, consulted, rounded
from symprob.checking.instances import at_points, by_name, instance, symbols_of
from symprob.checking.learnt import with_ordinary_laws
from symprob.checking.likelihood import is_determined, log_joint, log_likelihood, on_rows
from symprob.checking.maxima import Landscape, maximum, points_of
from symprob.checking.oracle import Estimate, Mean, Oracle
from symprob.checking.plan import plan_of
from symprob.checking.verdict import Verdict, agrees, refuted, undecided, weakest
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, conjuncts, substituted
from symprob.families.vectors import Dirichlet
from symprob.model.problem import Problem, Question
from symprob.model.validity import laws_of
from symprob.model.variables import Variable, symbols_in, variables_in

_CHEAP_DATA = 1500


def _without_priors(question: Question) -> Question:
    """The question with a symbol in place of each parameter that has a prior."""
    problem = question.problem
    observed = {*variables_in(problem.condition), *(data.variable for data in problem.samples)}
    priors = {sibling for variable in variables_in(*question.targets) for sibling in variable.siblings}
    if priors:
        priors |= {parent for variable in observed for parent in variable.parents if not parent.law.discrete} - observed
    symbols = {v: sp.Symbol(f"{v.stem}{v.index or ''}", integer=v.is_integer or None, real=True) for v in priors}
    for *shares, last in {variable.siblings for variable in priors if isinstance(variable.law, Dirichlet)}:
        symbols[last] = 1 - sp.Add(*(symbols[share] for share in shares))
    plain = instance(question, symbols)
    validity = [
        part for law in laws_of(plain.problem.variables(*plain.points)) for part in conjuncts(law.requirement())
    ]
    return replace(plain, problem=plain.problem.assuming(*(part for part in validity if not variables_in(part))))


def _parameters(question: Question) -> list[sp.Symbol]:
    """The symbols that an estimate varies."""
    problem = question.problem
    given = symbols_in(problem.condition).union(problem.known, *(data.free_symbols for data in problem.samples))
    in_laws = set().union(*(law.free_symbols for law in laws_of(problem.variables())))
    return sorted((s for s in in_laws - given if not isinstance(s, Variable)), key=str)


def _is_cheap(problem: Problem) -> bool:
    return sum(len(data.counts) for data in problem.samples) + 20 * len(problem.variables()) < _CHEAP_DATA


def _likelihood(question: Question, value: sp.Expr) -> Verdict:
    found = float(np.ravel(log_likelihood(question.problem)(Columns({})))[0])
    claimed = as_float(value) if question.kind == "loglikelihood" else float(Columns({}).log(value))
    if np.isnan(claimed) or np.isnan(found):
        return undecided("checking.no_evaluation", expression=value)
    if claimed == found or abs(claimed - found) < 1e-6 + 1e-10 * abs(claimed) < np.inf:
        return agrees("checking.by_likelihood")
    logarithmic = question.kind == "loglikelihood"
    return refuted("checking.differs", claimed=value, found=rounded(found if logarithmic else np.exp(found)))


def _maximum_likelihood(question: Question, value: sp.Basic) -> Verdict:
    problem, parameters = question.problem, _parameters(question)
    valid = all_of(c for c in problem.ranges.conditions if c.free_symbols <= set(parameters))
    height = on_rows(log_likelihood(problem), parameters, valid)
    return maximum(Landscape(height, parameters, question.targets, _is_cheap(problem)), value)


def _posterior_mode(question: Question, value: sp.Basic) -> Verdict:
    question = with_ordinary_laws(question)
    problem, targets = question.problem, question.targets
    plan = plan_of(problem, targets)
    free = [stage for stage in plan.stages if stage.pin is None and not is_determined(stage.source)]
    parameters = [stage.variable for stage in free]
    named = set(parameters) <= set(targets) and all(isinstance(target, Variable) for target in targets)
    if not named or all(stage.source.discrete for stage in free):
        return consulted(problem, targets, lambda oracle: shapes.mode(oracle, points_of(value)))
    fixed = {s.variable: s.source.values[0] for s in plan.stages if is_determined(s.source)}  # type: ignore[attr-defined]
    height = on_rows(lambda columns: log_joint(plan, columns), parameters, sp.true)
    return maximum(Landscape(height, parameters, [substituted(t, fixed) for t in targets], _is_cheap(problem)), value)


def _moments(question: Question, value: sp.Basic) -> Verdict:
    """At the estimate, the lowest moments that depend on the parameters are the sample's."""
    problem, parameters = question.problem, _parameters(question)
    if len(problem.samples) != 1 or not isinstance(value, sp.Expr | sp.Tuple):
        raise Unsolved("checking.no_method")
    claimed = dict(zip(question.targets, points_of(value)[0], strict=True))
    roots = [claimed] if set(claimed) == set(parameters) else []
    if not roots and len(claimed) == len(parameters):
        roots = sp.solve([target - sp.Rational(as_float(x)) for target, x in claimed.items()], parameters, dict=True)
    point = next((r for r in roots if substituted(all_of(problem.ranges.conditions), r) is not sp.false), None)
    if point is None or any(p.is_integer and not x.is_integer for p, x in point.items()):
        raise Unsolved("checking.no_method")
    (data,) = problem.samples
    # sympy takes very long over a fraction to the power of a long fraction.
    rounding = 0.0 if data.variable.law.discrete else 1e-3
    point = {p: sp.Rational(f"{as_float(x):.5g}") if rounding else x for p, x in point.items()}
    size = sp.Add(*(count for _, count in data.counts))
    others = [point | {p: x for p, x in other.items() if p in point} for other in problem.ranges.points(parameters, 2)]

    # The orders that may not depend on the parameters after all.
    doubtful: set[int] = set()

    def varies(order: int) -> bool:
        found: list[Estimate] = []

        def note(oracle: Oracle) -> Verdict:
            found.extend(oracle.estimates([Mean(oracle.names[0] ** order)]))
            return confirmed(oracle)

        for other in others:
            consulted(*problem.unconditioned.substituted(other, data.variable), note)
        if len(found) < 2 or not found[0].margin + found[1].margin < np.inf:
            doubtful.add(order)
        return order in doubtful or not abs(found[0].value - found[1].value) <= found[0].margin + found[1].margin

    def matches(oracle: Oracle) -> Verdict:
        powers = [oracle.names[0] ** order for order in orders]
        found = oracle.estimates([Mean(part) for power in powers for part in (power, abs(power))])
        observed = [sp.Add(*(count * x**order for x, count in data.counts)) / size for order in orders]
        for order, wanted, mean, scale in zip(orders, observed, found[::2], found[1::2], strict=True):
            verdict = compared(wanted, mean.widened(rounding * scale.value), oracle, scale.value / 2)
            if verdict.status == "refuted" and order in doubtful:
                return undecided("checking.unsettled")
            if verdict.status == "refuted":
                return refuted("checking.moment", order=order, found=rounded(mean.value), observed=wanted)
            if not verdict:
                return verdict
        return confirmed(oracle)

    orders = list(islice(filter(varies, range(1, len(parameters) + 4)), len(parameters)))
    if len(orders) < len(parameters):
        raise Unsolved("checking.no_method")
    return consulted(*problem.unconditioned.substituted(point, data.variable), matches).unproved()


def _information(question: Question, value: sp.Basic) -> Verdict:
    """The information is the mean product of the scores."""
    problem = question.problem
    observed = [*(data.variable for data in problem.samples), *variables_in(problem.condition)] or question.points
    if any(parent not in observed for variable in observed for parent in variable.parents):
        raise Unsolved("checking.no_method")
    draws = {variable.siblings[0]: variable for variable in observed}.values()
    parameters = question.targets
    scores = [sp.Add(*(_score(v.law.density(v.point), parameter) for v in draws)) for parameter in parameters]

    def test(concrete: Question, claimed: sp.Basic) -> Verdict:
        entries = list(claimed) if claimed.is_Matrix else [claimed]

        def products(oracle: Oracle) -> Verdict:
            found = oracle.estimates([Mean(a * b) for a, b in product(oracle.names, repeat=2)])
            sizes = [np.sqrt(estimate.value) for estimate in found[:: len(parameters) + 1]]
            yardsticks = [a * b for a, b in product(sizes, repeat=2)]
            return weakest(compared(x, f, oracle, y) for x, f, y in zip(entries, found, yardsticks, strict=True))

        return consulted(concrete.problem, concrete.targets, products)

    return at_points(replace(question, problem=problem.unconditioned, targets=tuple(scores)), value, test, ends=False)


def _score(density: sp.Expr, parameter: sp.Symbol) -> sp.Expr:
    """The derivative of the density's logarithm, factor by factor so that nothing underflows."""
    if density.is_Mul:
        return sp.Add(*(_score(factor, parameter) for factor in density.args))
    if isinstance(density, Choice):
        return Choice(density.condition, _score(density.then, parameter), _score(density.otherwise, parameter))
    if isinstance(density, sp.exp) or density.is_Pow:
        base, exponent = density.as_base_exp()
        return exponent.diff(parameter) * sp.log(base) + exponent * _score(base, parameter)
    return density.diff(parameter) / density if density.has(parameter) else sp.S.Zero


_ESTIMATES: dict[str, Callable[[Question, sp.Basic], Verdict]] = {"MLE": _maximum_likelihood, "MOM": _moments}


def estimate(question: Question, value: sp.Basic) -> Verdict:
    if question.kind == "MAP":
        return at_points(question, value, _posterior_mode, ends=False)
    question = _without_priors(question)
    value = by_name(value, {symbol: symbol for symbol in symbols_of(question)})
    if question.kind == "fisher":
        return _information(question, value)
    if question.kind in ("likelihood", "loglikelihood"):
        return at_points(question, value, _likelihood, ends=False)
    if question.kind not in _ESTIMATES:
        raise Unsolved("checking.no_method")
    return at_points(question, value, _ESTIMATES[question.kind], _parameters(question), ends=False)
