"""The mean and the variance of a sum of a random number of independent terms."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.infinities import NOT_FINITE
from symprob.exact.logic import compare
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, sequences_in
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.model.written_out import as_variables


def moment_of_random_sum(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """E(S) = E(N)E(Y) and Var(S) = E(N)Var(Y) + Var(N)E(Y)², where N is independent of the terms."""
    (total,) = question.targets
    if problem.has_evidence or not isinstance(total, SumOfTerms) or not _is_random_sum(problem, total):
        return None
    first = SequenceTerm(total.body.sequence, 1)
    count, term = total.high, as_variables({first})[0][first]
    asked: list[Question[sp.Expr]] = [MeanOf(count), MeanOf(term)]
    asked += [VarianceOf(count), VarianceOf(term)] if isinstance(question, VarianceOf) else []
    found = [problem.solve(moment) for moment in asked]
    if sp.Tuple(*(moment.value for moment in found)).has(sp.Piecewise, *NOT_FINITE):
        return None
    value = sp.factor(_combined(*(moment.value for moment in found)))

    def working() -> Iterator[Step | Derived[Any]]:
        heads = [moment.head(problem) for moment in asked]
        mean, variance = (applied(name, problem.show(total), given=count) for name in ("E", "Var"))
        yield from found
        yield step("sequences.given_count", relation(mean, "=", show(count) * heads[1]), count=count)
        if isinstance(question, VarianceOf):
            yield step("sequences.variance_given_count", relation(variance, "=", show(count) * heads[3]), count=count)
            key, by_law = "rules.total_variance", applied("E", variance) + applied("Var", mean)
        else:
            key, by_law = "rules.total_expectation", applied("E", mean)
        numbers = _combined(*(show(moment.value) for moment in found))
        yield step(key, chain(question.head(problem), by_law, _combined(*heads), numbers, value))

    return Derived(value, working)


def _is_random_sum(problem: Problem, total: SumOfTerms) -> bool:
    count = total.high
    if total.lone_term is None or total.low != 1 or not (isinstance(count, Variable) and count.is_integer):
        return False
    copies = total.body.copies
    if not copies.replacement or variables_in(*copies.law.parameters) or sequences_in(*ancestry([count])):
        return False
    is_count = ranges_with_supports(problem, count).holds(compare(count, ">=", 0))
    return bool(is_count) and copies.length in (count, sp.oo)


def _combined(count: Any, term: Any, *variances: Any) -> Any:
    """The mean of the sum from two means or, with the two variances, its variance."""
    return count * variances[1] + variances[0] * term**2 if variances else count * term
