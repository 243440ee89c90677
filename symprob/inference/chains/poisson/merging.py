"""Splitting the events of a Poisson process at a time, and merging those of several processes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, Value, applied, function, product, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import Ranked
from symprob.families.discrete import NegativeBinomial
from symprob.families.half_line import Exponential
from symprob.inference.chains.waits.several_successes import by_binomial_count
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import new_variable
from symprob.inference.rules.reductions import Reduction, fixed_steps, substitute_if_isolated
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.process_terms import ArrivalTime, CountBy, PoissonTerm
from symprob.model.variables import Variable, variables_in


def written_mass(mean: sp.Expr, events: Formula | sp.Expr) -> Formula:
    """The Poisson probability of so many events, as its formula."""
    return product([quotient(show(mean) ** events, function("factorial", events)), sp.exp(-mean)])


def links_given_total(count: PoissonTerm, k: Formula, given: sp.Eq, rate: sp.Expr) -> tuple[Formula, ...]:
    """P(N(s) = k | N(t) = n) as a ratio, by the Poisson formula, and as a binomial probability."""
    whole, n = given.args
    p = count.place / whole.place
    rest = show(n - k.value) if isinstance(k, Value) else show(n) - k

    def chance(term: object, value: object) -> Formula:
        return applied("P", relation(term, "=", value))

    ratio = chance(count, k) * chance(show(whole) - count, rest) / chance(whole, n)
    if k == show(n) == show(1):
        earlier, later, both = (rate * length for length in (count.place, whole.place - count.place, whole.place))
        return ratio, show(earlier) * sp.exp(-earlier) * sp.exp(-later) / (show(both) * sp.exp(-both))
    return (
        ratio,
        written_mass(rate * count.place, k)
        * written_mass(rate * (whole.place - count.place), rest)
        * quotient(function("factorial", n), show(rate * whole.place) ** n * sp.exp(-rate * whole.place)),
        function("binomial", n, k) * show(p) ** k * show(1 - p) ** rest,
    )


def binomial_given_total(count: PoissonTerm, given: sp.Eq, rate: sp.Expr, share: Variable) -> Iterator[Step]:
    """Why an earlier count, given N(t) = n, is distributed as the binomial `share`."""
    taken = {symbol.name for symbol in sp.Tuple(count, given, rate).free_symbols}
    k = Name(next(letter for letter in "kjmr" if letter not in taken))
    line = chain(applied("P", relation(count, "=", k), given=given), *links_given_total(count, k, given, rate))
    yield step("chains.given_total", line, values=relation(0, "<=", k, "<=", given.rhs))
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
    names: dict[str, Any] = {"first": Name(first.process.stem), "second": Name(second.process.stem)}
    share = quotient(own, show(own) + other)
    if events == 1:
        return Derived(p, fixed_steps(step("chains.first_of_two", chain(question.head(problem), share, p), **names)))
    chance = Derived(p, fixed_steps(step("chains.merged", relation(share, "=", p), **names)))
    names |= {"event": problem.show(event), "needed": first.place, "rival": second.place}
    added = relation(show(first.place) + second.place - 1, "=", events)
    stated = partial(step, "chains.race_of_arrivals", events=added, **names)
    return by_binomial_count(problem, question, events, chance, stated, ">=", first.place)


def count_at_other_arrival(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The events of one process before event k of another are the failures before success k of the merged one."""
    count, *others = sp.Tuple(*parts).atoms(CountBy) or {None}
    if count is None or others or not isinstance(time := count.place, ArrivalTime) or time.process == count.process:
        return None
    own, other = time.process.law.rate, count.process.law.rate
    if variables_in(own, other, time.place) or problem.samples:
        return None
    p, name = lowest_terms(own / (own + other)), Name(time.process.stem)
    failures = new_variable(problem, parts, NegativeBinomial.of(time.place, p), "KFU")
    if (isolated := substitute_if_isolated(problem, parts, {count: failures}, count)) is None:
        return None
    share = relation(quotient(own, show(own) + other), "=", p)
    merged = step("chains.merged", share, first=name, second=Name(count.process.stem))
    law = relation(failures, "=", problem.show(count), "~", failures.law.written)
    stated = step("chains.count_at_arrival", law, count=problem.show(count), number=time.place, first=name)
    return Reduction(*isolated, fixed_steps(merged, stated))


def first_of_merged(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The earliest first arrival of several processes is exponential, with the sum of their rates."""
    earliest, *others = sp.Tuple(*parts).atoms(Ranked) or {None}
    if earliest is None or others or (earliest.low, earliest.high) != (1, 1) or problem.samples:
        return None
    if not all(isinstance(time, ArrivalTime) and time.place == 1 for time in earliest.terms):
        return None
    rates = [process.law.rate for process in dict.fromkeys(time.process for time in earliest.terms)]
    wait = new_variable(problem, parts, Exponential.of(sp.Add(*rates)), "TWV")
    isolated = substitute_if_isolated(problem, parts, {earliest: wait}, earliest)
    if isolated is None or variables_in(*rates):
        return None
    law = relation(wait, "=", problem.show(earliest), "~", applied("Exponential", total(rates)), "=", wait.law.written)
    return Reduction(*isolated, fixed_steps(step("chains.first_of_merged", law)))
