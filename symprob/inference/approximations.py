"""The normal approximation, with or without the continuity correction, and the Poisson approximation."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import abridged, applied, relation, rounded_decimal, total
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import SymprobError, Undefined, Unsolved
from symprob.exact.constants import ceiling, floor, is_number
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, any_of, compare, conjuncts, substituted
from symprob.exact.tails import Tail
from symprob.families.copies import Copies
from symprob.families.discrete import Binomial, Poisson
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import ListedDistribution
from symprob.families.whole_line import Normal
from symprob.inference.central_limit_steps import bounds_of_intervals, standardising_steps, written_bounds
from symprob.inference.finite.explanations.aggregates import with_letter
from symprob.inference.one_quantity import EventOfQuantity, event_of_quantity
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.inference.tail_bounds import is_never_negative
from symprob.model.law_questions import DistributionOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf, finite_mean, fixed_moment, square_root
from symprob.model.open_moments import MomentsLeftOpen, is_about_moments, open_moments
from symprob.model.problem import Problem, support_interior
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import Aggregate, SequenceTerm, SumOfTerms
from symprob.model.variables import Variable, draw, has_finite_support, variables_in
from symprob.thresholds.rules import MOST_TERMS_FOR_TRUE_VALUE
from symprob.thresholds.statistics import LARGEST_NUMERATOR_RESTATED, SMALLEST_LARGE_SAMPLE


@dataclass(frozen=True)
class _Lattice:
    """The values `origin` plus a whole multiple of `span`."""

    origin: sp.Expr
    span: sp.Expr


def normal_approximation(problem: Problem, event: sp.Basic, *, corrected: bool) -> Derived[sp.Expr]:
    """The probability under the normal law with the mean and the variance of the event's quantity."""
    prior, read, condition = _read(problem, event)
    read, condition = _about_a_sum(prior, read, condition)
    prior, naming = with_letter(prior, read.quantity)
    quantity = prior.show(read.quantity)
    mean, variance = finite_mean(prior, read.quantity), fixed_moment(prior, VarianceOf(read.quantity))
    if variance.value in (0, sp.oo):
        raise Undefined("approximations.no_normal", quantity=quantity, variance=variance.value)
    if not is_finite_throughout(variance.value):
        raise Unsolved("sequences.infinite_moment")
    ranges = prior.ranges.assuming(compare(variance.value, ">", 0))
    law = Normal.of(mean.value, square_root(variance.value, ranges))
    events, reason = (read.event, condition), step("approximations.so")
    # Once the quantity has a letter, the event is written with it.
    lettered = replace(problem, names={part: name for part, name in prior.names.items() if part != event})
    head = (lettered if naming else problem).head("P", event)
    if corrected:
        lattice = _lattice(read.quantity)
        if lattice is None:
            raise Unsolved("approximations.no_lattice", quantity=quantity)
        events = (_corrected(read.event, lattice), _corrected(condition, lattice))
        reason = step("approximations.corrected", quantity=quantity, span=lattice.span)
    stand_in = _stand_in(prior, event, law)
    written_law, counts = Normal(mean.value, variance=variance.value), _poisson_terms(prior, read.quantity)
    rule = "approximations.large_poisson" if counts else _why_normal(read.quantity)
    theorem = step(rule, quantity=quantity, law=written_law)
    moments: list[Step | Derived[Any]] = [mean, variance]
    if counts[1:]:
        means = total(abridged(count.law.mean() for count in counts))
        line = relation(quantity, "~", applied("Poisson", means), "=", Poisson.of(mean.value))
        moments = [step("approximations.poisson_total", line)]
    asked, given = (substituted(part, {read.value: stand_in}) for part in events)
    nearby = Problem(problem.solver, given, ranges=ranges)
    found = nearby.solve(ProbabilityOf(asked))

    def standardised() -> list[Step] | None:
        if given is not sp.true or (intervals := bounds_of_intervals(events[0])) is None:
            return None
        bounded = problem.head("P", written_bounds(quantity, intervals))
        # A distance from an unknown mean is standardised as it stands. With a known one, the ends are worked out.
        sides = {read.quantity} if naming or mean.value.is_number else {read.quantity, abs(read.quantity - mean.value)}
        is_solved = all(sides.intersection(part.args) for part in event.atoms(Relational))
        is_logged = read.quantity.has(sp.log) and not event.has(sp.log)
        solving = "approximations.in_logarithms" if is_logged else "approximations.restated"
        why = reason if corrected else step(solving, quantity=quantity)
        restated = [replace(why, lines=(chain(head, bounded),))] if corrected or not is_solved else []
        start = bounded if naming and restated else head
        steps = standardising_steps(replace(problem, ranges=ranges), start, quantity, law, intervals, found.value)
        return steps and [*restated, theorem, *steps]

    def through_stand_in() -> Iterator[Step | Derived[Any]]:
        yield theorem
        yield step("approximations.stand_in", relation(stand_in, "~", written_law))
        yield from (replace(reason, lines=(relation(head, "approx", nearby.head("P", asked)),)), found)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (*naming, *moments, *(standardised() or through_stand_in()))
        yield from _true_value(problem, event, read)

    return Derived(found.value, working)


def _about_a_sum(problem: Problem, read: EventOfQuantity, condition: sp.Basic) -> tuple[EventOfQuantity, sp.Basic]:
    """The event and the condition, in logarithms for a product. No other function of many terms is taken as normal."""
    terms = weighted_terms(read.quantity).keys() - {1}
    others = [x for x in terms if not isinstance(x, SumOfTerms | FirstIndex)]
    if len(terms) > 2 or not any(x.has(Aggregate) or len(variables_in(x)) > 2 for x in others):
        return read, condition
    factors, bounds = sp.Mul.make_args(read.quantity), sp.Tuple(read.event, condition).atoms(Relational)
    is_product = all(len(variables_in(x)) < 2 and not x.has(Aggregate) for x in factors)
    signs = (problem.ranges.assuming(*map(support_interior, variables_in(x))).sign(x) for x in factors)
    if not is_product or {*signs, *(problem.ranges.sign(bound.rhs) for bound in bounds)} != {1}:
        raise Unsolved("approximations.not_a_sum", quantity=problem.show(read.quantity))
    logarithms = {bound: compare(bound.lhs, bound.rel_op, sp.log(bound.rhs)) for bound in bounds}
    logged = replace(read, quantity=sp.Add(*map(sp.log, factors)), event=substituted(read.event, logarithms))
    return logged, substituted(condition, logarithms)


def _why_normal(quantity: sp.Expr) -> str:
    term, *others = weighted_terms(quantity).keys() - {1}
    if not others and isinstance(term, Variable) and isinstance(term.law, Binomial):
        return "approximations.de_moivre"
    is_sum = len(variables_in(quantity)) > 2 or quantity.has(SumOfTerms)
    return "approximations.central_limit" if is_sum else "approximations.normal"


def _poisson_terms(problem: Problem, quantity: sp.Expr) -> list[Variable]:
    """The independent Poisson counts that the quantity adds, if they are too few for the central limit theorem."""
    terms = problem.variables(quantity)
    if problem.has_evidence or problem.facts or len(terms) >= SMALLEST_LARGE_SAMPLE or quantity != sp.Add(*terms):
        return []
    return terms if all(isinstance(term.law, Poisson) and not term.parents for term in terms) else []


def poisson_approximation(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    """The probability under the Poisson law with the mean of the event's count, or of its failures if they are rare."""
    prior, read, condition = _read(problem, event)
    weight, *others = {weight for term, weight in weighted_terms(read.quantity).items()}
    scale = sp.S.One if others else weight
    count = sp.expand_mul(read.quantity / scale, deep=False)
    if not (count.is_integer or is_about_moments(count)) or not is_never_negative(prior, count):
        raise Unsolved("approximations.not_a_count", quantity=prior.show(read.quantity))
    trials = _trials_if_mostly_successes(prior, count)
    count = count if trials is None else trials - count
    mean = finite_mean(prior, count)
    ranges = prior.ranges.assuming(compare(mean.value, ">", 0))
    stand_in = _stand_in(prior, event, law := Poisson.of(mean.value))
    successes = stand_in if trials is None else trials - stand_in
    asked, given = (substituted(part, {read.value: scale * successes}) for part in (read.event, condition))
    nearby = Problem(problem.solver, given, ranges=ranges)
    found = nearby.solve(ProbabilityOf(asked))

    def working() -> Iterator[Step | Derived[Any]]:
        line = relation(problem.head("P", event), "approx", nearby.head("P", asked))
        theorem = step("approximations.poisson", relation(stand_in, "~", law), quantity=prior.show(count))
        yield from (mean, theorem, step("approximations.poisson_event", line), found)
        is_short = all(abs(part.p) <= LARGEST_NUMERATOR_RESTATED for part in found.value.atoms(sp.Rational))
        if is_short and is_number(found.value) and found.value.has(sp.exp) and not found.value.has(Tail):
            digits = relation(problem.head("P", event), "approx", found.value, "approx", rounded_decimal(found.value))
            yield step("approximations.so", digits, role=Role.ASIDE)
        yield from _true_value(problem, event, read)

    return Derived(found.value, working)


def _trials_if_mostly_successes(problem: Problem, count: sp.Expr) -> sp.Expr | None:
    with suppress(Unsolved):
        if problem.ranges.sign(problem.solve(MeanOf(count)).value - 2 * problem.solve(VarianceOf(count)).value) == 1:
            law = problem.solve(DistributionOf(count)).value
            return law.n if isinstance(law, Binomial) else None
    return None


def _read(problem: Problem, event: sp.Basic) -> tuple[Problem, EventOfQuantity, sp.Basic]:
    """The problem that gives the moments, the event, and the part of the condition that bounds the same quantity."""
    read = event_of_quantity(event, problem.ranges)
    bounds = {}
    for part in conjuncts(problem.condition):
        with suppress(Unsolved):
            bound = read.of_same_quantity(part, problem.ranges)
            if not _is_end_of_support(problem, part):
                bounds[part] = bound
    rest = all_of(part for part in conjuncts(problem.condition) if part not in bounds)
    return replace(problem, condition=rest) if bounds else problem, read, all_of(bounds.values())


def _is_end_of_support(problem: Problem, event: sp.Basic) -> bool:
    """Whether the event only says where the quantity's values end, so that it must not cut the simpler law."""
    if not event.is_Relational or event.rel_op in ("==", "!="):
        return False
    gap = event.gts - event.lts
    return ("=" in event.rel_op or _lattice(gap) is None) and is_never_negative(problem, gap)


def _stand_in(problem: Problem, event: sp.Basic, law: Distribution) -> Variable:
    if loose := open_moments(*law.parameters):
        raise MomentsLeftOpen(loose)
    return draw(law, [(unused_letter(problem, (event,), "YWVTU"), None)])[0]


def _true_value(problem: Problem, event: sp.Basic, read: EventOfQuantity) -> Iterator[Step]:
    """The probability itself, for comparison, if that is cheap to find."""
    if _has_plain_law(problem, read.quantity) and not event.free_symbols - set(variables_in(event)):
        with suppress(SymprobError):
            true = rounded_decimal(problem.solve(ProbabilityOf(event)).value, 4)
            yield step("approximations.true_value", value=true, role=Role.ASIDE)


def _has_plain_law(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the quantity adds up copies of one law in numbers, whose sum is in a family or is short and finite."""
    terms, variables = weighted_terms(quantity), problem.variables(quantity)
    law = variables[0].law
    if len(set(terms.values())) > 1 or [*terms] != variables or any(v.law != law for v in variables):
        return False
    if law.free_symbols or law.dimension > 1 or not isinstance(law, Family | ListedDistribution):
        return False
    is_short = law.discrete and len(variables) <= MOST_TERMS_FOR_TRUE_VALUE and has_finite_support(law)
    return len(variables) == 1 or law.plus(law) is not None or is_short


def _lattice(quantity: sp.Expr) -> _Lattice | None:
    """The coarsest lattice that the quantity is seen to lie on. A variable with an unnamed law is taken as whole."""
    origin = sp.S.Zero
    spans: list[sp.Expr] = []
    for term, weight in weighted_terms(quantity).items():
        own = _Lattice(term, sp.S.Zero) if term == 1 else _lattice_of_term(term)
        if own is None:
            return None
        origin += weight * own.origin
        if own.span and abs(weight) * own.span not in spans:
            spans.append(abs(weight) * own.span)
    ratios = [sp.cancel(span / spans[0]) for span in spans]
    if not ratios or not all(ratio.is_Rational for ratio in ratios):
        return None
    return _Lattice(origin, spans[0] * reduce(sp.gcd, ratios))


def _lattice_of_term(term: sp.Expr) -> _Lattice | None:
    if isinstance(term, SumOfTerms):
        each = _lattice(term.body)
        is_alike = each is not None and not sp.Tuple(each.origin, each.span).has(term.index)
        return _Lattice(term.size * each.origin, each.span) if each and is_alike else None
    variable = term.sequence if isinstance(term, SequenceTerm) else term
    law = getattr(variable, "law", None)
    law = law.law if isinstance(law, Copies) else law
    if isinstance(law, ListedDistribution) and all(value.is_Rational for value in law.values):
        first = law.values[0]
        return _Lattice(first, reduce(sp.gcd, (abs(value - first) for value in law.values)))
    return _Lattice(sp.S.Zero, sp.S.One) if term.is_integer or (law and is_about_moments(variable)) else None


def _corrected(event: sp.Basic, lattice: _Lattice) -> sp.Basic:
    """The event with each end halfway between the last value inside it and the first outside."""
    if not event.is_Relational:
        parts = (_corrected(part, lattice) for part in event.args)
        return any_of(parts) if isinstance(event, sp.Or) else all_of(parts)
    steps = sp.cancel((event.rhs - lattice.origin) / lattice.span)
    below = lattice.origin + lattice.span * (ceiling(steps) - sp.S.Half)
    above = lattice.origin + lattice.span * (floor(steps) + sp.S.Half)
    match event.rel_op:
        case "==":
            return all_of([compare(event.lhs, ">", below), compare(event.lhs, "<", above)])
        case "!=":
            return any_of([compare(event.lhs, "<", below), compare(event.lhs, ">", above)])
        case sign:
            return compare(event.lhs, sign, above if sign in ("<=", ">") else below)
