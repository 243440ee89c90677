"""Probabilities that are monotone in an integer, because their events are nested or their variable only grows."""

import sympy as sp

from symprob.exact.logic import INEQUALITIES, compare, conjuncts, is_indicator
from symprob.families.distribution import Distribution, Family
from symprob.model.facts import Query
from symprob.model.law_questions import EventQuestion
from symprob.model.problem import Problem
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import variables_in


def counts_summands(law: Distribution, n: sp.Symbol) -> bool:
    """Whether the law is that of a sum of copies of a variable that is never negative, with n only in their number."""
    adds = isinstance(law, Family) and len(law.additive) == 1 and law.bounds()[0] == 0
    return adds and not sp.Tuple(*law.parameters[1:]).has(n)


def _grows(problem: Problem, total: sp.Expr, n: sp.Symbol) -> bool:
    """Whether a variable or an aggregate only gains summands that are not negative as n grows."""
    if any(variable.parents for variable in variables_in(total)):
        return False
    if not isinstance(total, SumOfTerms):
        law = getattr(total, "law", None)
        return law is not None and counts_summands(law, n) and problem.ranges.sign(law.parameters[0].diff(n)) == 1
    term, *others = total.body.atoms(SequenceTerm)
    if others or term.index != total.index or total.high != n or n in term.copies.law.free_symbols:
        return False
    counted = is_indicator(total.body)
    never_negative = total.body == term and problem.ranges.holds(compare(term.copies.law.bounds()[0], ">=", 0))
    return bool(counted or never_negative) and not sp.Tuple(total.body, total.low).has(n)


def trend_of_demand(problem: Problem, condition: sp.Basic, n: sp.Symbol) -> int | None:
    """1 if the condition bounds a probability so that, once it holds, it holds for every greater n.

    It is -1 if that is so for every smaller n, and None if neither is seen.
    """
    if not isinstance(condition, INEQUALITIES):
        return None
    query, bound = sorted(condition.args, key=lambda side: not isinstance(side, Query))
    if not isinstance(query, Query) or not isinstance(asked := query.question, EventQuestion):
        return None
    if not asked.grows_with_event or bound.has(n, Query) or sp.Tuple(query.condition, problem.condition).has(n):
        return None
    event = asked.event
    moving = [variable for variable in problem.variables(query) if n in variable.law.free_symbols]
    if moving:
        # The total takes the place of n: it can be built so that it never falls as n rises.
        totals = set(outermost(event)) or set(variables_in(event))
        if len(totals) != 1 or query.condition is not sp.true or problem.has_evidence:
            return None
        total, letter = totals.pop(), sp.Dummy(real=True)
        event = event.xreplace({total: letter})
        if not _grows(problem, total, n) or event.has(n) or variables_in(event):
            return None
        n = letter
    trends = set()
    for part in (part for part in conjuncts(event) if part.has(n)):
        slope = (part.gts - part.lts).diff(n) if isinstance(part, INEQUALITIES) else n
        trends.add(problem.ranges.sign(slope) if slope.is_number else None)
    trend = trends.pop() if len(trends) == 1 else None
    return (trend if query is condition.gts else -trend) if trend else None
