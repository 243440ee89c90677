"""The probability of given counts of a Poisson process at several times, as a product over its increments."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import sympy as sp

from symprob.derivation.formula import Formula, applied, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import INEQUALITIES, all_of, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.inference.chains.poisson.merging import links_given_total, written_mass
from symprob.inference.chains.poisson.pieces import replace_poisson_process
from symprob.inference.rules.moment_identities import mean_of_product
from symprob.inference.rules.reductions import answer_by_reduction, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.process_terms import ArrivalTime, CountBy
from symprob.model.question import Question
from symprob.model.variables import variables_in


def by_increments(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """Counts at several times, or one count given a later one. The value is that of the independent pieces."""
    asked, given = conjuncts(question.event), conjuncts(problem.condition) if problem.has_evidence else []
    events = [*asked, *given]
    if problem.samples or not all(isinstance(x, sp.Eq) and isinstance(x.lhs, CountBy) for x in events):
        return None
    process, *others = {event.lhs.process for event in events}
    constants = [part for event in events for part in (event.lhs.place, event.rhs)]
    if others or variables_in(process.law.rate, *constants) or len(events) < 2 or (given and events[2:]):
        return None
    if not given and all(event.lhs.place.is_Rational for event in events):
        events.sort(key=lambda event: event.lhs.place)
    times = pairwise([sp.S.Zero, *(event.lhs.place for event in events)])
    if not all(problem.ranges.holds(compare(earlier, "<", later)) for earlier, later in times):
        return None
    counts = pairwise([sp.S.Zero, *(event.rhs for event in events)])
    is_possible = all(high.is_integer and problem.ranges.holds(compare(low, "<=", high)) for low, high in counts)
    if not (is_possible or (given and events[0].rhs.is_Symbol)):
        return None
    if (reduction := replace_poisson_process(problem, question.parts)) is None:
        return None
    value, head = answer_by_reduction(problem, question, reduction).value, question.head(problem)

    def working() -> Iterator[Step]:
        if not given:
            yield step("chains.by_increments", chain(head, *_links_of_increments(events), value))
            return
        (count, k), (whole, n) = (event.args for event in events)
        links = links_given_total(count, show(k), events[1], process.law.rate)
        if is_possible:
            yield step("chains.count_given_total", chain(head, *links, value))
        else:
            yield step("chains.given_total", chain(head, *links), values=relation(0, "<=", k, "<=", n))
            law = applied("Binomial", n, count.place / whole.place)
            yield step("chains.binomial_count", chain(head, value), law=law)

    return Derived(value, working)


def moment_of_counts(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The mean and the variance of N(t) are λt, and the covariance of two counts is the variance of the earlier."""
    counts = [count for count in question.targets if isinstance(count, CountBy) and not variables_in(count.place)]
    if problem.has_evidence or len(counts) < len(question.targets) or counts[0].process != counts[-1].process:
        return None
    first, last = counts[0], counts[-1]
    earlier, later = (first, last) if problem.ranges.holds(compare(first.place, "<=", last.place)) else (last, first)
    rate, head = earlier.process.law.rate, question.head(problem)
    if variables_in(rate) or not problem.ranges.holds(
        all_of([compare(0, "<=", earlier.place), compare(earlier.place, "<=", later.place)])
    ):
        return None
    value = rate * earlier.place
    if earlier == later:
        worked = [show(rate) * earlier.place] if value.is_number else []
        return Derived(value, fixed_steps(step("chains.count_moments", chain(head, *worked, value))))
    increment, own = show(later) - earlier, VarianceOf(earlier)
    line = chain(head, applied("Cov", earlier, earlier) + applied("Cov", earlier, increment), own.head(problem), value)
    said = step("chains.count_covariance", line, increment=increment, count=earlier)
    return Derived(value, fixed_steps(problem.solve(own), said))


def mean_of_two_counts(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """E(N(s)N(t)) or E(N(t)²), from the covariance and the means."""
    (target,) = question.targets
    counts = (target.base,) * 2 if target.is_Pow and target.exp == 2 else sp.Mul.make_args(target)
    if len(counts) != 2:
        return None
    return mean_of_product(problem, counts[0], counts[1], partial(tidy, ranges=problem.ranges), moment_of_counts)


def last_arrival_by(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The chance that the last of a given number of events has come by an earlier time, as that of a count."""
    whole = _as_whole_count(problem, question.event)
    if whole is None or (found := by_increments(problem, ProbabilityOf(whole))) is None:
        return None
    line = chain(question.head(problem), problem.head("P", whole))
    said = step("chains.all_arrived", line, given=problem.show(problem.condition), time=whole.lhs.place)
    return Derived(found.value, fixed_steps(said, found))


def _as_whole_count(problem: Problem, event: sp.Basic) -> sp.Eq | None:
    """N(s) = n, for the event that arrival n has come by a time s, given N(t) = n at a later time."""
    given = problem.condition
    if not (isinstance(given, sp.Eq) and isinstance(given.lhs, CountBy) and isinstance(event, INEQUALITIES)):
        return None
    if not isinstance(last := event.lts, ArrivalTime) or (last.process, last.place) != (given.lhs.process, given.rhs):
        return None
    if variables_in(event.gts):
        return None
    is_earlier = problem.ranges.holds(all_of([compare(event.gts, ">", 0), compare(event.gts, "<", given.lhs.place)]))
    return compare(CountBy(given.lhs.process, event.gts), "==", given.rhs) if is_earlier else None


def _links_of_increments(events: list[sp.Eq]) -> tuple[Formula, Formula]:
    """The probabilities of the increments that the counts fix, by name and by formula."""
    first, rate = events[0], events[0].lhs.process.law.rate
    increments = [(show(first.lhs), first.lhs.place, first.rhs)]
    increments += [(show(b.lhs) - a.lhs, b.lhs.place - a.lhs.place, b.rhs - a.rhs) for a, b in pairwise(events)]
    named = product(applied("P", relation(increment, "=", k)) for increment, _, k in increments)
    return named, product(written_mass(rate * length, k) for _, length, k in increments)
