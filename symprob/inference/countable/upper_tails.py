"""Tails of counts, restated as events that have few outcomes."""

import sympy as sp

from symprob.derivation.formula import relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import ceiling, floor
from symprob.exact.logic import INEQUALITIES, all_of, compare, conjuncts, negation
from symprob.exact.tidy import tidy
from symprob.families.discrete import Binomial, NegativeBinomial, Pascal
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw
from symprob.thresholds.sums_and_integrals import MOST_LINES


def _is_endless_count(term: sp.Basic) -> bool:
    return isinstance(term, Variable) and term.is_integer and not term.parents and term.law.bounds() == (0, sp.oo)


def _is_upper_tail(event: sp.Basic) -> bool:
    if not isinstance(event, sp.Ge | sp.Gt) or event.rhs not in range(MOST_LINES):
        return False
    return event.lhs.is_Add and all(map(_is_endless_count, event.lhs.args))


def by_complement_of_total(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """P(A, B) = P(B) − P(not A, B), where A is a small lower bound on a total, and more is asked or given."""
    events = conjuncts(question.event)
    tail = next(filter(_is_upper_tail, events), None)
    if tail is None or problem.samples or not (events[1:] or problem.has_evidence):
        return None
    if not all(map(_is_endless_count, problem.symbols_used(question.targets))):
        return None
    rest = all_of(event for event in events if event != tail)
    whole, outside = ProbabilityOf(rest), ProbabilityOf(all_of([rest, negation(tail)]))
    first, second = problem.solve(whole) if events[1:] else Derived(sp.S.One), problem.solve(outside)
    value = tidy(first.value - second.value, problem.ranges)

    def last() -> Step:
        formula = (whole.head(problem) if events[1:] else show(1)) - outside.head(problem)
        line = chain(question.head(problem), formula, show(first.value) - second.value, value)
        return step("countable.without_complement", line, event=negation(tail))

    return Derived(value, lambda: [first, second, last()])


def wait_as_successes(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Success r comes within n trials exactly when those have r successes or more, which may leave fewer terms."""
    (event,) = targets
    if problem.has_evidence or not isinstance(event, INEQUALITIES) or not isinstance(wait := event.lhs, Variable):
        return None
    if not isinstance(law := wait.law, Pascal | NegativeBinomial) or wait.parents or not event.rhs.is_Rational:
        return None
    last = ceiling(event.rhs) - 1 if event.rel_op in ("<", ">=") else floor(event.rhs)
    trials = last + law.r - law.bounds()[0]
    if not (trials.is_Integer and law.r.is_Integer and trials >= 2 * law.r):
        return None
    (count,) = draw(Binomial.of(trials, law.p), [(unused_letter(problem, targets, "SKW"), None)])
    words = {"trials": trials, "count": count, "successes": law.r}
    said = step("chains.successes_by", relation(count, "~", count.law.written), **words)
    return Reduction(problem, (compare(count, ">=" if "<" in event.rel_op else "<", law.r),), fixed_steps(said))
