"""Binomial shares of a Poisson process's events: those before a time, and those of one of two processes."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, applied, function, quotient, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.families.discrete import Binomial
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction, answer_by_reduction, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import ArrivalTime, PoissonTerm
from symprob.model.variables import Variable, draw, variables_in


def binomial_given_total(count: PoissonTerm, given: sp.Eq, rate: sp.Expr, share: Variable) -> Iterator[Step]:
    """Why an earlier count, given N(t) = n, is distributed as the binomial `share`."""
    whole, n = given.args
    taken = {symbol.name for symbol in sp.Tuple(count, given, rate).free_symbols}
    k, p = Name(next(letter for letter in "jkmr" if letter not in taken)), count.place / whole.place
    rest = show(n) - k

    def chance(term: object, value: object, condition: object = None) -> Formula:
        return applied("P", relation(term, "=", value), given=condition)

    def mass(length: sp.Expr, events: Formula) -> Formula:
        return show(rate * length) ** events / function("factorial", events) * sp.exp(-rate * length)

    links = (
        chance(count, k) * chance(show(whole) - count, rest) / chance(whole, n),
        mass(count.place, k) * mass(whole.place - count.place, rest) / mass(whole.place, show(n)),
        function("binomial", n, k) * show(p) ** k * show(1 - p) ** rest,
    )
    yield step("chains.given_total", chain(chance(count, k, given), *links), values=relation(0, "<=", k, "<=", n))
    yield step("chains.binomial_share", relation(share, "~", share.law.written), given=given, count=count)


def race_of_arrivals(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """Event m of one process precedes event n of another iff it has at least m of the first m + n − 1 events."""
    event = question.event
    if not isinstance(event, Relational) or event.rel_op in ("==", "!=") or problem.has_evidence:
        return None
    first, second = event.lts, event.gts
    if not (isinstance(first, ArrivalTime) and isinstance(second, ArrivalTime)) or first.process == second.process:
        return None
    own, other = (time.process.law.rate for time in (first, second))
    if variables_in(own, other) or not (first.place.is_Integer and second.place.is_Integer):
        return None
    p, events = lowest_terms(own / (own + other)), first.place + second.place - 1
    names = {"first": Name(first.process.stem), "second": Name(second.process.stem)}
    share = quotient(own, show(own) + other)
    if events == 1:
        return Derived(p, fixed_steps(step("chains.first_of_two", chain(question.head(problem), share, p), **names)))
    (count,) = draw(Binomial.of(events, p), [(unused_letter(problem, question.parts, "KUR"), None)])
    merged = step("chains.merged", relation(share, "=", p), **names)
    law = relation(count, "~", count.law.written)
    stated = step("chains.race_of_arrivals", law, count=count, events=events, needed=first.place, **names)
    reduction = Reduction(problem, (compare(count, ">=", first.place),), fixed_steps(merged, stated))
    return answer_by_reduction(problem, question, reduction)
