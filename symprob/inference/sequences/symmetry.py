"""Counts whose moments follow from symmetry: the values that are seen, and records."""

from itertools import combinations
from typing import Any

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symprob.derivation.formula import Name, Operator, applied, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import Choice
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Family
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.law_questions import TableOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import DistinctCount, OrderStatistic, SequenceTerm, SumOfTerms
from symprob.model.variables import has_finite_support
from symprob.model.written_out import as_variables
from symprob.thresholds.rules import MOST_ORDERED_INDICES, MOST_UNEQUAL_VALUES


def _lone_term(node: Any) -> SequenceTerm | None:
    """The general term, if an aggregate is of one sequence as it was declared, with constant parameters."""
    term = node.body
    return term if isinstance(term, SequenceTerm) and term.index == node.index and not term.sequence.parents else None


def occupancy_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """A power of the number of different values, from the chances that given values are all missed."""
    node, power = quantity.as_base_exp()
    if not isinstance(node, DistinctCount) or problem.has_evidence or power not in range(1, MOST_ORDERED_INDICES + 1):
        return None
    if (term := _lone_term(node)) is None or not term.copies.replacement or not problem.ranges.holds(node.size >= 1):
        return None
    law, orders = term.copies.law, range(int(power) + 1)
    if isinstance(law, EquallyLikely):
        low, high = law.bounds()
        values = high - low + 1
        missed = [sp.ff(values, r) * (1 - r / values) ** node.size for r in orders]
    elif has_finite_support(law):
        chances = list(
            problem.solve(TableOf(*as_variables([SequenceTerm(term.sequence, 1)])[0].values())).value.values()
        )
        if (values := sp.Integer(len(chances))) > MOST_UNEQUAL_VALUES:
            return None
        missed = [
            sp.factorial(r) * sp.Add(*((1 - sum(c)) ** node.size for c in combinations(chances, r))) for r in orders
        ]
    else:
        return None
    # The falling factorial moments of M, the number of values missed, give its powers.
    powers = [sp.Add(*(stirling(k, r) * missed[r] for r in range(k + 1))) for k in orders]
    value = sp.Add(*(sp.binomial(power, k) * values ** (power - k) * (-1) ** k * powers[k] for k in orders))
    value = tidy(value, problem.ranges)

    def working() -> list[Step]:
        unseen = sp.Dummy("M")
        lines = [
            chain(applied("E", sp.ff(unseen, r, evaluate=False).doit() if r > 1 else unseen), missed[r])
            for r in orders[1:]
        ]
        last = chain(problem.head("E", quantity), applied("E", (values - unseen) ** power), value)
        return [step("sequences.missed_values", *lines, count=Name("M")), step("rules.therefore", last)]

    return Derived(value, working)


def mean_of_records(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """How many terms are the greatest, or the least, so far. No two may tie."""
    body = quantity.body if isinstance(quantity, SumOfTerms) and not problem.has_evidence else None
    if not (isinstance(body, Choice) and body.args[1:] == (1, 0) and isinstance(body.condition, sp.Eq)):
        return None
    term, extreme = sorted(body.condition.args, key=lambda side: isinstance(side, OrderStatistic))
    if not isinstance(extreme, OrderStatistic) or _lone_term(extreme) is None or extreme.at(quantity.index) != term:
        return None
    law = term.copies.law
    no_ties = (
        not law.discrete and isinstance(law, Family | Density) if term.copies.replacement else _has_no_repeats(law)
    )
    if (
        not no_ties
        or (extreme.low, extreme.high) != (1, quantity.index)
        or not (extreme.is_least or extreme.is_greatest)
    ):
        return None
    index, low, high = quantity.index, quantity.low, quantity.high
    value = sum_of_constants(1 / index, index, low, high, problem.ranges)
    series = Operator("sum", show(1 / index), show(index), show(low), show(high))
    return Derived(
        value, lambda: [step("sequences.records", chain(problem.head("E", quantity), series, value), index=index)]
    )


def _has_no_repeats(law: Any) -> bool:
    return isinstance(law, EquallyLikely) or (not law.free_symbols and all(count == 1 for count in law.weights))
