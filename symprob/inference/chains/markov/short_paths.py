"""Simpler forms of questions about paths: a walk as a sum, a few terms one by one, several waits as one."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import product, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import Ranked, any_of, compare, indicator, is_indicator, substituted
from symprob.families.copies import Copies
from symprob.families.discrete import Binomial
from symprob.families.listed_laws import Determined
from symprob.families.processes import NOW, Recursion
from symprob.inference.chains.working.matrix_steps import SmallChain
from symprob.inference.chains.working.state_names import linear_sum
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import ProductOfTerms, SequenceTerm, SumOfTerms, outermost
from symprob.model.unrolled import Replacer, unrolled
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.chains import MOST_POWERS_SHOWN


def walk_as_sum(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A term of X[i] = X[i − 1] + step(i), at a fixed time, is the start plus a sum of independent steps."""
    return _with_terms_solved(problem, parts, _as_sum, "chains.as_sum")


def solve_linear_recursion(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A term of an autoregression is a weighted sum of its steps, and one of X[i] = X[i − 1]·R[i] is a product."""
    return _with_terms_solved(problem, parts, _as_sum_or_product, "chains.iterated")


def _with_terms_solved(
    problem: Problem, parts: tuple[sp.Basic, ...], solved: Callable[[SequenceTerm], sp.Expr | None], reason: str
) -> Reduction | None:
    formulas = {}
    for node in outermost(sp.Tuple(problem.condition, *parts)):
        if not isinstance(node, SequenceTerm) or variables_in(node.index) or (found := solved(node)) is None:
            return None
        formulas[node] = found
    others = (x for x in variables_in(*parts, problem.condition) if not isinstance(x.law, Recursion))
    if not formulas or any(variable.parents for variable in others):
        return None
    lines = (relation(term, "=", found) for term, found in formulas.items())
    return Reduction(*Replacer(formulas.__getitem__).in_problem(problem, parts), fixed_steps(step(reason, *lines)))


def simple_walk_as_binomial(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Where the steps take two values, each stretch of a walk is fixed by the binomial number of the greater."""
    terms = {*outermost(sp.Tuple(problem.condition, *parts))}
    if not terms or not all(isinstance(term, SequenceTerm) and not variables_in(term.index) for term in terms):
        return None
    some = next(iter(terms))
    if any(term.sequence != some.sequence or not (term.index - some.index).is_Integer for term in terms):
        return None
    ordered = sorted(terms, key=lambda term: term.index - some.index)
    is_whole_path = len(ordered) > 2 and ordered[-1].index - ordered[0].index == len(ordered) - 1
    if is_whole_path or (moves := two_moves(problem, ordered[-1], parts)) is None:
        return None
    (down, up), letter = sorted(moves), unused_letter(problem, parts, "KUR")
    time, position, positions, steps = some.copies.first, some.copies.initial[0], {}, list[Step]()
    given, earliest = problem.condition, ordered[0]
    if isinstance(given, sp.Eq) and given.lhs == earliest and earliest.index.is_Integer and ordered[1:]:
        length = earliest.index - time
        is_possible = (given.rhs - position - down * length) / (up - down) in range(length + 1)
        if is_possible and all(chance.is_Rational and chance > 0 for chance in moves.values()):
            time, position = earliest.index, given.rhs
            steps.append(step("chains.walk_restarts", state=problem.show(given)))
    counts: list[Variable] = []
    is_numbered = sum(term.index != time for term in ordered) > 1
    for term in ordered:
        if (length := term.index - time) != 0:
            (ups,) = draw(Binomial.of(length, moves[up]), [(letter, len(counts) + 1 if is_numbered else None)])
            written = linear_sum({show(1): position, show(ups): up, show(length) - ups: down}, show)
            position = sp.expand(position + up * ups + down * (length - ups))
            lines = relation(ups, "~", ups.law.written), chain(term, written, position)
            key = "chains.later_steps_up" if counts else "chains.steps_up"
            counts.append(ups)
            steps.append(step(key, *lines, count=ups, steps=length, size=up))
        time, positions[term] = term.index, position
    return by_substitution(problem, parts, positions, fixed_steps(*steps))


def later_steps_as_binomial(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A walk's moments are those of a sum of steps, unless it has to start afresh from a given position."""
    return simple_walk_as_binomial(problem, parts) if isinstance(problem.condition, sp.Eq) else None


def two_moves(problem: Problem, term: SequenceTerm, parts: tuple[sp.Basic, ...]) -> dict[sp.Expr, sp.Expr] | None:
    """The two sizes of a walk's steps with their probabilities, if its start is fixed and nothing else is random."""
    trials, *others = problem.variables(*parts)
    if others != [term.sequence] or (found := _as_sum(term)) is None or variables_in(term.copies.initial):
        return None
    steps, law = found - term.copies.initial[0], trials.law
    if not isinstance(steps, SumOfTerms) or not (isinstance(law, Copies) and law.replacement and law.dimension == 1):
        return None
    outcomes = law.law.outcomes() or []
    moves = {substituted(steps.body, {SequenceTerm(trials, steps.index): x}): chance for x, chance in outcomes}
    return moves if len(moves) == len(outcomes) == 2 and all(move.is_Rational for move in moves) else None


def _factor_and_step(term: SequenceTerm) -> tuple[sp.Expr, sp.Expr] | None:
    """The a and b of the term's rule X[i] = a·X[i − 1] + b, if all that is random in them is independent copies."""
    law, last = term.copies, sp.Dummy()
    if not isinstance(law, Recursion) or not isinstance(law.rule, Determined) or len(law.initial) != 1 or term.labels:
        return None
    rule = law.rule.values[0].xreplace({SequenceTerm(law.itself, NOW - 1): last})
    increment, moved = rule.as_independent(last, as_Add=True)
    if (factor := sp.Add(*(part / last for part in sp.Add.make_args(moved)))).has(last):
        return None
    used = variables_in(factor, increment, law.initial)
    return (factor, increment) if used and all(isinstance(x.law, Copies) and not x.parents for x in used) else None


def _as_sum(term: SequenceTerm) -> sp.Expr | None:
    factor, _ = _factor_and_step(term) or (None, None)
    return _as_sum_or_product(term) if factor == 1 else None


def _as_sum_or_product(term: SequenceTerm) -> sp.Expr | None:
    if (rule := _factor_and_step(term)) is None:
        return None
    (factor, increment), (start,), first = rule, term.copies.initial, term.copies.first
    if term.index == first:
        return start
    span = NOW, first + 1, term.index
    if factor == 0:
        return None
    if not factor.has(NOW):
        return factor ** (term.index - first) * start + SumOfTerms(factor ** (term.index - NOW) * increment, *span)
    return start * ProductOfTerms(factor, *span) if increment == 0 and variables_in(factor) else None


def mean_given_later_term(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """Given where a walk ends, its steps share the distance equally on average."""
    (term,), given = question.targets, problem.condition
    if not (isinstance(given, sp.Eq) and isinstance(term, SequenceTerm) and isinstance(given.lhs, SequenceTerm)):
        return None
    if term.sequence != given.lhs.sequence or sp.Tuple(term.index, given.lhs.index, given.rhs).free_symbols:
        return None
    if term.index >= given.lhs.index or two_moves(problem, given.lhs, (term,)) is None:
        return None
    if not problem.ranges.holds(compare(problem.unconditioned.solve(ProbabilityOf(given)).value, ">", 0)):
        return None
    start, (some, every) = term.copies.initial[0], (x.index - term.copies.first for x in (term, given.lhs))
    each = (given.rhs - start) / every
    moved = product([some, each])
    line = chain(question.head(problem), moved if start == 0 else show(start) + moved, start + some * each)
    said = step("chains.equal_steps", line, steps=every, distance=given.rhs - start, mean=each)
    return Derived(start + some * each, fixed_steps(said))


def mean_of_few_terms(problem: Problem, question: MeanOf) -> Derived[sp.Expr] | None:
    """The mean of a chain's total over a few times is the sum of the means, or the probabilities, at those times."""
    (whole,) = question.targets
    if not (isinstance(whole, SumOfTerms) and whole.low.is_Integer and whole.size in range(2, MOST_POWERS_SHOWN + 2)):
        return None
    terms = [whole.at(whole.low + k) for k in range(whole.size)]
    if not all(SmallChain.of(problem, term) for term in terms):
        return None
    asked = [ProbabilityOf(term.condition) if is_indicator(term) else MeanOf(term) for term in terms]
    means = [problem.solve(each) for each in asked]
    if not all(mean.value.is_Rational for mean in means):
        return None
    value, names = sp.Add(*(mean.value for mean in means)), total(each.head(problem) for each in asked)
    line = chain(question.head(problem), names, total(mean.value for mean in means), value)
    return Derived(value, fixed_steps(*means, step("chains.term_by_term", line)))


def variance_of_term(problem: Problem, question: VarianceOf) -> Derived[sp.Expr] | None:
    """A small chain's means come from the powers of its matrix, so its variances need no paths."""
    return question.definition(problem) if SmallChain.of(problem, *question.targets) else None


def earliest_as_one_wait(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The least of several waits over the same indices is the wait for any of their events."""
    (earliest,) = parts
    is_least = isinstance(earliest, Ranked) and earliest.high == 1
    if not (is_least and all(isinstance(x, FirstIndex) for x in earliest.terms)):
        return None
    first = earliest.terms[0]
    if any((time.low, time.high) != (first.low, first.high) for time in earliest.terms):
        return None
    event = any_of(substituted(time.event, {time.index: first.index}) for time in earliest.terms)
    wait = FirstIndex(indicator(event), first.index, first.low, first.high)
    named = replace(problem, names={**problem.names, wait: problem.show(earliest)})
    said = step("chains.earliest_wait", relation(problem.show(earliest), "=", wait))
    return Reduction(named, (wait,), fixed_steps(said))


def write_out_path(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    found = unrolled(problem, parts)
    return Reduction(*found) if found else None
