"""Conditioning on the cases of the finite part of a model: total probability and Bayes' rule."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import abridged, applied, product, quotient, relation, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.exact.extended import added, by_pieces, finite, times
from symprob.exact.logic import all_of, conjuncts
from symprob.exact.ranges import Ranges
from symprob.exact.regions.pieces import in_order
from symprob.exact.tidy import tidy
from symprob.inference import dispatch
from symprob.inference.rules.cases import cases_of
from symprob.inference.rules.evidence import on_density
from symprob.inference.rules.reductions import Head, flat, regrouped
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

_WORKED_CASES = 3
Ask = Callable[..., Derived[sp.Expr]]


def _likelihood(case: Problem) -> Derived[sp.Expr]:
    """The probability of the evidence in one case."""
    return Derived(sp.S.One) if case.condition is sp.true else dispatch.probability(case.unconditioned, case.condition)


def _supposing(case: Problem) -> Problem:
    """The case with what its evidence says of the symbols alone moved to their ranges."""
    settled, random = sp.sift(conjuncts(case.condition), lambda part: not variables_in(part), binary=True)
    return replace(case, condition=all_of(random)).assuming(*settled)


def _weighted(weight: sp.Expr, value: sp.Expr, problem: Problem) -> sp.Expr:
    # Where a case cannot happen, its answer is not defined and may be any formula.
    folded = sp.piecewise_fold(weight)
    pieces = folded.args if isinstance(folded, sp.Piecewise) else [(weight, sp.true)]
    return sp.Piecewise(*((times(piece, value, problem.ranges), condition) for piece, condition in pieces))


def mixed(
    problem: Problem, arguments: tuple[Any, ...], ask: Ask, head: Head, rule: str, *, density: bool = False
) -> Derived[sp.Expr] | None:
    """A probability, a mean, a mass or a density, as the average of its values in the cases of the finite part."""
    targets = flat(arguments)
    # Evidence that may have probability zero is weighed by densities, which is the continuous solver's work.
    if any(map(on_density, problem.condition.atoms(sp.Eq))) or (cases := cases_of(problem, targets)) is None:
        return None
    weighed = [(case, _likelihood(case.problem)) for case in cases]
    weighed = [(case, likelihood) for case, likelihood in weighed if likelihood.value != 0]
    if not weighed:
        raise Undefined("inference.impossible", condition=problem.show(problem.condition))
    answers = [ask(_supposing(case.problem), *regrouped(case.targets, arguments)) for case, _ in weighed]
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
        worked = [
            (c, _, a) for c, _, a in shown if a.value.has(sp.Piecewise) or variables_in(c.problem.condition, *c.targets)
        ]
        for case, likelihood, answer in worked[:_WORKED_CASES]:
            changed = [v for v in case.problem.variables(*case.targets) if v not in problem.variables(*targets)]
            laws = [relation(v.point, "~", v.law) for v in changed[:3]]
            if not variables_in(*case.targets) and answer.value.has(sp.Piecewise):
                laws.append(relation(head(case.problem, *targets), "=", answer.value))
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
