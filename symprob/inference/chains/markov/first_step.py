"""The rule that answers a probability or a mean about paths, in pieces where the symbols make a difference."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided, flat_piecewise, joined_cases
from symprob.exact.logic import compare, indicator, negation
from symprob.exact.zeros import equations_of, most_general_values, symbol_zeros
from symprob.families.copies import Copies
from symprob.families.processes import DependentTerms, Recursion
from symprob.inference.chains.equations.analysis import analyse, has_symbolic_time, recurrence_in_time, stretches_of
from symprob.inference.chains.equations.walks import Collection
from symprob.inference.chains.states.transitions import Transitions
from symprob.inference.chains.states.unsettled import FAR, PathQuestion
from symprob.inference.chains.working.equation_steps import analysis_steps
from symprob.inference.chains.working.formula_steps import formula_steps, general_time_steps
from symprob.inference.chains.working.matrix_steps import SmallChain, fixed_time_steps
from symprob.inference.chains.working.state_names import StateNames
from symprob.inference.chains.working.walk_steps import collection_variance_steps
from symprob.inference.sequences.lengths import ShortLength, with_pieces_for_short_lengths
from symprob.inference.special_values import with_special_cases
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.question import Question
from symprob.model.sequence_terms import DistinctCount
from symprob.model.variables import Variable


def random_starts(problem: Problem, target: sp.Basic) -> set[Variable]:
    """The variables that are first terms of a recursion, and occur nowhere else."""
    laws = [variable.law for variable in problem.variables(target)]
    uses = Counter(node for law in laws for part in law.parameters for node in sp.preorder_traversal(part))
    starts = {term for law in laws if isinstance(law, Recursion) for term in law.initial if isinstance(term, Variable)}
    alone = (x for x in starts if uses[x] == 1 and not target.has(x) and not x.parents and x.law.dimension == 1)
    return {variable for variable in alone if variable.law.outcomes() is not None}


def transitions_of(problem: Problem, question: Question[Any]) -> Transitions | None:
    """The states of a probability or a mean with no evidence, and nothing random but sequences and their starts."""
    (target,) = question.targets
    variables = set(problem.variables(target)) - random_starts(problem, target)
    if problem.has_evidence or not all(isinstance(variable.law, Copies | DependentTerms) for variable in variables):
        return None
    quantity = indicator(target) if isinstance(question, ProbabilityOf) else target
    return Transitions(PathQuestion(quantity, problem.ranges))


def by_first_step(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    if (transitions := transitions_of(problem, question)) is None:
        return None
    words = partial(StateNames, problem, question, transitions)
    try:
        if has_symbolic_time(transitions):
            n, in_time = transitions.question.symbol, recurrence_in_time(transitions)
            least = in_time.first + in_time.recurrence.exceptions
            if not problem.ranges.holds(compare(n, ">=", least)):
                found = _with_early_times(problem, question, transitions.question, ShortLength(n, least))
                return _by_matrix_if_small(problem, question, found)
            value, analysis = in_time.recurrence.formula(n, in_time.first), in_time.sample
            found = Derived(value, lambda: formula_steps(words(), in_time, value))
        else:
            analysis = analyse(transitions, transitions.start(), stretches_of(transitions))
            found = Derived(analysis.solution.value, lambda: analysis_steps(words(), analysis))
    except Undecided as undecided:
        return _in_cases(problem, question, undecided)
    if analysis.rows or analysis.passages:
        return with_impossible_moves(problem, question, found, transitions.chances)
    return _by_matrix_if_small(problem, question, found)


def _by_matrix_if_small(problem: Problem, question: Question[sp.Expr], found: Derived[sp.Expr]) -> Derived[sp.Expr]:
    """The same answer, explained by the powers of the transition matrix where the model displays one."""

    def working() -> list[Step] | list[Derived[sp.Expr]]:
        (target,), head = question.targets, question.head(problem)
        if (small := SmallChain.of(problem, target) or SmallChain.of_recursion(problem, target)) is None:
            return [found]
        at_fixed_times = list(fixed_time_steps(small, target, head, found.value))
        return at_fixed_times or list(general_time_steps(problem, small, target, head, found.value)) or [found]

    return Derived(found.value, working)


def collection_of(problem: Problem, time: sp.Basic) -> Collection | None:
    """The wait as a coupon collector's, if it is one."""
    if not isinstance(time, FirstIndex) or not time.has(DistinctCount):
        return None
    if (transitions := transitions_of(problem, MeanOf(time))) is None:
        return None
    wait = analyse(transitions, transitions.start(), stretches_of(transitions)).whole_wait()
    return wait if isinstance(wait, Collection) else None


def variance_of_collection(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The variances of a coupon collector's geometric waits add."""
    if (wait := collection_of(problem, question.targets[0])) is None:
        return None
    return Derived(wait.variance, lambda: collection_variance_steps(wait, question.head(problem)))


def with_impossible_moves(
    problem: Problem, question: Question[sp.Expr], general: Derived[sp.Expr], chances: set[sp.Expr]
) -> Derived[sp.Expr]:
    """The answer with a piece wherever a probability is 0, since a state that could be left may then be a trap."""
    zeros = [zero for chance in sp.ordered(chances) for zero in symbol_zeros(chance, problem.ranges)]
    if {} in zeros:
        raise Unsolved("chains.no_method")

    def solve(there: Problem, *parts: sp.Basic) -> Derived[sp.Expr]:
        return there.solve(question.with_parts(parts))

    return with_special_cases(general, most_general_values(zeros), problem, question.parts, solve)


def _in_cases(problem: Problem, question: Question[sp.Expr], undecided: Undecided) -> Derived[sp.Expr]:
    """The answer for each sign of a walk's drift."""
    answers = {}
    for case in undecided.cases:
        there = problem.assuming(case)
        if isinstance(case, sp.Eq):
            if len(zeros := list(symbol_zeros(undecided.gap, problem.ranges))) != 1:
                raise Unsolved("chains.undecided", condition=case)
            answers[equations_of(zeros[0])] = problem.solve_at(zeros[0], question)
        elif there.ranges.holds(case) and (isinstance(case, sp.Ne) or there.ranges.sign(undecided.gap) is not None):
            answers[negation(*answers) if isinstance(case, sp.Ne) and answers else case] = there.solve(question)
        else:
            raise Unsolved("chains.undecided", condition=case)
    return from_cases(answers, problem.ranges)


def from_cases(answers: dict[sp.Basic, Derived[sp.Expr]], ranges: Assumptions) -> Derived[sp.Expr]:
    """One formula from those of cases that cover every possibility."""

    def working() -> Iterator[Step | Derived[Any]]:
        for case, found in answers.items():
            yield from (step("chains.case", condition=case), found)

    return Derived(joined_cases(((found.value, case) for case, found in answers.items()), ranges), working)


def _with_early_times(
    problem: Problem, question: Question[sp.Expr], path: PathQuestion, short: ShortLength
) -> Derived[sp.Expr]:
    """The formula in n with pieces for small n. Before any term counts, n makes no difference."""
    n = short.symbol
    if problem.ranges.interval(n).inf is not -sp.oo:
        return with_pieces_for_short_lengths(problem, question, short)
    windows = [window for window in path.windows if FAR // 2 < window.end < math.inf]
    if any(window.start > FAR // 2 for window in windows) or path.formula.has(n):
        raise Unsolved("sequences.short", symbol=n, least=short.least)
    slopes = {window: round(window.end / FAR) for window in windows}
    idle = min((window.start - 1 - window.end + slope * FAR) // slope for window, slope in slopes.items())
    later = compare(n, ">=", idle + 1)
    early = problem.solve_at({n: sp.Integer(idle)}, question)
    general = problem.assuming(later).solve(question)
    value = flat_piecewise([(general.value, later), (early.value, sp.true)])
    return general.then(value, lambda: step("chains.before_start", condition=compare(n, "<=", idle), value=early.value))
