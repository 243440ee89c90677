"""The limit of an answer: of its formula or, for a probability or a variance, by the limit theorems."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, applied, relation, show
from symprob.derivation.steps import Derived, Step, chain, step, therefore
from symprob.errors import Invalid, Undefined
from symprob.estimation.convergence.delta_method import Expander, is_degenerate
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.convergence.formula_steps import limit_steps, tends
from symprob.estimation.convergence.limit_theorems import Mean
from symprob.estimation.convergence.limits_by_case import in_cases
from symprob.estimation.convergence.limits_of_statistics import by_expansion, if_it_applies, law_of
from symprob.estimation.convergence.standardised_sums import by_standardising
from symprob.exact.cases import declared_signs
from symprob.exact.constants import is_infinite
from symprob.exact.logic import all_of, substituted
from symprob.exact.tidy import tidy
from symprob.families import Normal
from symprob.inference.chains.markov.long_run import long_run_mean, long_run_probability
from symprob.inference.query_values import answered
from symprob.model.facts import Query
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

_BOUNDED_SLOPE = (sp.erf, sp.erfc, sp.sin, sp.cos, sp.atan)


def _read_probability(expander: Expander) -> Derived[sp.Expr]:
    statistics = expander.statistics
    event, head = expander.limit_event(statistics.target), applied("P", statistics.shown(statistics.original))
    if event in (sp.true, sp.false):
        value, rule = sp.Integer(bool(event)), "convergence.certain" if event else "convergence.negligible"
        return Derived(value, lambda: [step(rule, tends(head, value))])
    found = statistics.problem.solve(ProbabilityOf(expander.as_declared(event)))
    return Derived(found.value, lambda: [step("convergence.event", tends(head, applied("P", event))), found])


def _is_lipschitz(node: sp.Expr, letters: Collection[sp.Symbol]) -> bool:
    """Whether an expression is built of the letters by linear forms and by functions with bounded derivatives."""
    moving = [part for part in node.args if part.has(*letters)]
    plain = node.is_Add or (node.is_Mul and len(moving) == 1) or isinstance(node, _BOUNDED_SLOPE)
    return bool(node in letters or (plain and all(_is_lipschitz(part, letters) for part in moving)))


def _read_variance(expander: Expander) -> Derived[sp.Expr]:
    """The variance of a Lipschitz function of means, whose squared errors are uniformly integrable, to first order."""
    statistics, growth, target = expander.statistics, expander.growth, expander.statistics.target
    of_means = all(isinstance(kind, Mean) for kind in statistics.kinds.values()) and not variables_in(target)
    normal = all(theorem.value.noise in statistics.summands for theorem in expander.theorems.values())
    if not (of_means and normal and _is_lipschitz(target, statistics.kinds)) or target.has(growth.n):
        raise statistics.failure
    term = expander.expand(target)
    law = law_of(noise, expander).value if variables_in(noise := expander.joined(term.noise)) else None
    if not isinstance(law, Normal) or is_degenerate(law, growth):
        raise statistics.failure
    value = tidy(law.sigma**2 * term.scale**2, growth.ranges)
    line = relation(applied("Var", statistics.shown(statistics.original)), "approx", value)
    return Derived(value, lambda: [step("convergence.asymptotic_variance", line)])


def _asymptotic_variances(problem: Problem, growth: GrowingSymbol, asked: sp.Expr) -> dict[sp.Expr, Derived[sp.Expr]]:
    """The leading term of each factor of a product that is the variance of a curved function of means."""
    found = {}
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(asked)):
        plain = isinstance(base, Query) and base.condition is sp.true and power.is_number and asked.count(base) == 1
        if plain and base.kind is VarianceOf and base.targets[0].has(*_BOUNDED_SLOPE):
            found[base] = if_it_applies(partial(by_expansion, problem, growth, base.targets[0], _read_variance))
    return {query: leading for query, leading in found.items() if leading}


def limit_of_number(problem: Problem, target: sp.Expr, n: sp.Symbol, head: Formula) -> Derived[sp.Expr]:
    """The limit of a formula, or of unanswered questions, as n grows."""

    def method(there: Problem, growth: GrowingSymbol, asked: sp.Expr) -> Derived[sp.Expr]:
        if isinstance(asked, Query) and isinstance(question := asked.question, CdfOf | ProbabilityOf):
            if long_run := long_run_probability(there.given(asked.condition), question.event, growth.n, head):
                return long_run
            about = there.given(asked.condition), growth, question.event
            theorems = (partial(by_standardising, *about), partial(by_expansion, *about, _read_probability))
            if found := next(filter(None, map(if_it_applies, theorems)), None):
                last = therefore(chain(head, found.value))
                return found.then(found.value, lambda: last)
        is_mean = isinstance(asked, Query) and asked.kind is MeanOf
        if is_mean and (long_run := long_run_mean(there.given(asked.condition), asked.targets[0], growth.n, head)):
            return long_run
        variances = _asymptotic_variances(there, growth, asked)
        formula = answered(there, asked.xreplace({query: leading.value for query, leading in variances.items()}))
        value = growth.limit(formula.value)

        def working() -> Iterator[Step | Derived[Any]]:
            yield from (*variances.values(), formula)
            yield from limit_steps(formula.value, growth)
            of_formula = Operator("limit", show(growth.piece(formula.value)), show(n), show(sp.oo))
            yield step("convergence.limit_rules", chain(head, of_formula, value))

        return Derived(value, working)

    return in_cases(problem, n, target, method)


def limit_at_point(problem: Problem, target: sp.Expr, x: sp.Symbol, point: sp.Expr, head: Formula) -> Derived[sp.Expr]:
    """The limit of a formula at a point or at −∞, from each side on which the range of x comes near it."""
    if x.is_integer and not is_infinite(point):
        raise Invalid("convergence.integer_point", symbol=x)
    formula, t = answered(problem, target), sp.Dummy(x.name, positive=True, integer=x.is_integer or None)
    paths = [-t] if is_infinite(point) else [point + 1 / t, point - 1 / t]
    domain = all_of([*problem.ranges.about(x), *declared_signs(x)])

    def method(_: Problem, growth: GrowingSymbol, parts: sp.Tuple) -> Derived[sp.Expr]:
        function, inside, end, *moved = parts
        sides = [path for path in moved if growth.holds(substituted(inside, {x: path}))]
        if not sides:
            raise Invalid("convergence.unreachable", symbol=x, point=end)
        limits = [growth.limit(substituted(function, {x: path})) for path in sides]
        if growth.differ(limits[0], limits[-1]):
            raise Undefined("convergence.two_sides", above=limits[0], below=limits[-1])
        line = chain(head, Operator("limit", show(function), show(x), show(end)), limits[0])
        continuous = not function.has(sp.Piecewise) and substituted(function, {x: end}) == limits[0]
        rule = "convergence.substituted" if continuous else "convergence.expanded"
        return Derived(limits[0], lambda: [step(rule, line, point=relation(x, "=", end))])

    others = Problem(problem.solver, ranges=problem.ranges.without(x))
    found = in_cases(others, t, sp.Tuple(formula.value, domain, point, *paths), method)
    return Derived(found.value, lambda: [formula, found])
