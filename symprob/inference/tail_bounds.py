"""Markov's and Chebyshev's inequalities: upper bounds for a tail, and so lower bounds for its complement."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, function, quotient, relation, show
from symprob.derivation.steps import Derived, Role, Step, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_negative, maximum, minimum
from symprob.exact.logic import INEQUALITIES, Choice, compare, negation, substituted
from symprob.exact.tidy import tidy
from symprob.inference.moment_facts.inequalities import support_of
from symprob.inference.one_quantity import event_of_quantity
from symprob.inference.rules.model_structure import exchangeability_key
from symprob.model.moment_questions import MeanOf, VarianceOf, finite_mean, fixed_moment
from symprob.model.open_moments import open_moments, own_law
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import Aggregate, SequenceTerm, outermost
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.model.written_out import as_variables


def markov_bound(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    """P(T ≥ c) ≤ E(T)/c, for a quantity that is never negative."""
    read = event_of_quantity(event, problem.ranges, open_moduli=False)
    if not read.event.is_Relational or read.event.rel_op in ("==", "!="):
        raise Unsolved("approximations.markov_form")
    quantity, level = problem.show(read.quantity), read.event.rhs
    if not is_never_negative(problem, read.quantity):
        raise Unsolved("approximations.may_be_negative", quantity=quantity)
    mean = fixed_moment(problem, MeanOf(read.quantity))
    links = problem.head("E", quantity) / level, quotient(mean.value, level)

    def said(line: Formula) -> Step:
        return step("approximations.markov", line, quantity=quantity)

    tail = _MomentInequality(relation(quantity, ">=", level), level, mean.value, level, links, said)
    is_the_tail = read.event.rel_op in (">=", "<")
    found = _bound(problem, event, tail, upper=">" in read.event.rel_op, is_the_tail=is_the_tail)
    return Derived(found.value, lambda: [mean, found])


def chebyshev_bound(problem: Problem, event: sp.Basic) -> Derived[sp.Expr]:
    """P(|T − E(T)| ≥ ε) ≤ Var(T)/ε², where ε is the distance from the mean to the nearest end of the event."""
    ranges, read = problem.ranges, event_of_quantity(event, problem.ranges)
    ends = read.event.args if isinstance(read.event, sp.And | sp.Or) else (read.event,)
    if not all(end.is_Relational and end.rel_op not in ("==", "!=") for end in ends):
        raise Unsolved("approximations.chebyshev_form")
    mean = finite_mean(problem, read.quantity)
    variance = fixed_moment(problem, VarianceOf(read.quantity))
    upper = isinstance(read.event, sp.Or)
    if len(ends) == 1:
        # Of a half-line and its complement, the tail is the one that leaves the mean out.
        if (side := ranges.sign(mean.value - ends[0].rhs)) is None:
            raise Unsolved("approximations.which_tail", end=ends[0].rhs, mean=mean.value)
        upper = side != (1 if ">" in ends[0].rel_op else -1)
    tails = ends if upper else map(negation, ends)
    distances = {tidy(sp.expand((end.lts - end.gts).xreplace({read.value: mean.value})), ranges) for end in tails}
    reach = ranges.refined(minimum(*distances))
    quantity = problem.show(read.quantity)
    centre = problem.head("E", quantity) if open_moments(mean.value) else show(mean.value)
    deviation = quantity + -mean.value if is_negative(mean.value) else quantity - centre
    written = relation(function("abs", quantity if mean.value == 0 else deviation), ">=", reach)
    links = problem.head("Var", quantity) / show(reach) ** 2, quotient(variance.value, show(reach) ** 2)
    reason = partial(
        step, "approximations.chebyshev_about", mean=relation(problem.head("E", quantity), "=", mean.value)
    )
    if open_moments(mean.value):
        reason = partial(step, "approximations.chebyshev")
    tail = _MomentInequality(written, reach, variance.value, reach**2, links, reason)
    signs = ["<=", ">="] if upper else ["<", ">"]
    is_the_tail = len(distances) == 1 and sorted(end.rel_op for end in ends) == signs
    found = _bound(problem, event, tail, upper=upper, is_the_tail=is_the_tail)
    return Derived(found.value, lambda: [mean, variance, found])


@dataclass(frozen=True)
class _MomentInequality:
    """That the probability of a tail, at a positive `distance`, is at most a `moment` over a `divisor`.

    `ratio` is that quotient in names and in numbers, and `reason` makes the step that states it.
    """

    written: Formula
    distance: sp.Expr
    moment: sp.Expr
    divisor: sp.Expr
    ratio: tuple[Formula, Formula]
    reason: Callable[[Formula], Step]


def _bound(
    problem: Problem, event: sp.Basic, tail: _MomentInequality, *, upper: bool, is_the_tail: bool
) -> Derived[sp.Expr]:
    """The upper bound for an event inside the tail, or the lower one for an event that holds all outside it.

    With `is_the_tail`, the event is just the tail, or just its complement.
    """
    head, sign = problem.head("P", event), "<=" if upper else ">="
    trivial, applies = sp.Integer(upper), problem.ranges.reduced(compare(tail.distance, ">", 0))
    if applies is sp.false:
        return Derived(trivial, lambda: [step("approximations.no_tail", relation(head, sign, trivial))])
    ranges = problem.ranges.assuming(applies)
    ratio = tidy(tail.moment / tail.divisor, ranges)
    raw = ratio if upper else 1 - ratio
    kept = ranges.refined(minimum(1, raw) if upper else maximum(0, raw))
    value = kept if applies is sp.true else sp.Piecewise((kept, applies), (trivial, True))

    def working() -> Iterator[Step]:
        of_tail, (names, numbers) = head if is_the_tail and upper else problem.head("P", tail.written), tail.ratio
        yield tail.reason(relation(of_tail, "<=", names, "=", numbers, "=", ratio))
        if not upper:
            rule, link = ("countable.complement", "=") if is_the_tail else ("approximations.outside_tail", ">=")
            yield step(rule, relation(head, link, show(1) - of_tail, ">=", show(1) - ratio, "=", raw))
        elif not is_the_tail:
            yield step("approximations.within_tail", relation(head, "<=", of_tail, "<=", raw))
        if value != raw:
            yield step("approximations.kept", relation(head, sign, value), role=Role.ASIDE)

    return Derived(value, working)


def without_trivial_bound(demand: Derived[sp.Basic]) -> Derived[sp.Basic]:
    """A demand on a bound such as max(0, 1 − 100/n) as one on its formula alone, if the 0 does not meet it."""
    if not isinstance(test := demand.value, INEQUALITIES) or not (test.lhs.is_number or test.rhs.is_number):
        return demand
    for side, kind in ((test.gts, sp.Max), (test.lts, sp.Min)):
        options = {substituted(test, {side: part}) for part in side.args} if isinstance(side, kind) else set()
        if len(options := options - {sp.false}) == 1:
            return Derived(options.pop(), lambda: [demand])
    return demand


def is_never_negative(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the supports of its variables, as declared or assumed, are seen to keep the quantity from below 0."""
    if isinstance(quantity, Choice) and all(is_never_negative(problem, part) for part in quantity.args[1:]):
        return True
    if quantity.is_Add:
        unlike = {exchangeability_key([term]): term for term in quantity.args}
        if all(is_never_negative(problem, term) for term in unlike.values()):
            return True
    # A sum, a product or an order statistic is not negative if no term is; a stopping time, if no index is.
    aggregates = {node for node in outermost(quantity) if isinstance(node, Aggregate)}
    least = (node.low if isinstance(node, FirstIndex) else node.body for node in aggregates)
    if not all(is_never_negative(problem, part) for part in least):
        return False
    supports = [event for fact in problem.facts if (event := support_of(fact)) is not None]
    whole = sp.Tuple(quantity.xreplace({node: sp.Dummy(nonnegative=True) for node in aggregates}), *supports)
    quantity, *supports = whole.xreplace(as_variables(whole.atoms(SequenceTerm))[0])
    variables = ancestry(variables_in(quantity))
    shared = [event for support in supports for event in _for_each_copy(support, variables)]
    ranges: Assumptions = problem.ranges.assuming(*shared, *(own_law(v).support(v.point) for v in variables))
    return -1 not in ranges.signs(quantity)


def _for_each_copy(support: sp.Basic, variables: list[Variable]) -> list[sp.Basic]:
    """What is assumed of one variable with an unnamed law holds for its copies."""
    subject, *others = variables_in(support)
    return [support] if others else [support.xreplace({subject: v}) for v in variables if v.law == subject.law]
