"""Reductions: a question is answered through a simpler one that has the same answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import Applied, Formula, Name, Numeral, Relation, show
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, step, therefore
from symprob.errors import Unsolved
from symprob.exact.logic import substituted
from symprob.families.distribution import Distribution
from symprob.inference.rule import Kind, Rule
from symprob.inference.rules.model_structure import underlying_draws
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import variables_in
from symprob.thresholds.rules import MOST_VARIABLES_RESTATED

T = TypeVar("T")


@dataclass(frozen=True)
class Reduction:
    """A simpler question with the same answer, and why. `back` turns its symbols into the original ones.

    The original question has no answer unless the symbols satisfy the `proviso`.
    """

    problem: Problem
    targets: tuple[sp.Basic, ...]
    working: Callable[[], Iterable[Step | Derived[object]]] = tuple
    back: dict[sp.Basic, sp.Basic] = field(default_factory=dict)
    proviso: sp.Basic = sp.true


Rewrite = Callable[[Problem, tuple[sp.Basic, ...]], Reduction | None]


def fixed_steps(*parts: Step | Derived[object]) -> Callable[[], Iterable[Step | Derived[object]]]:
    """The working that consists of these steps, for those that cost nothing to make."""
    return lambda: parts


def by_substitution(
    problem: Problem,
    targets: Sequence[sp.Basic],
    values: Mapping[sp.Basic, sp.Basic],
    working: Callable[[], Iterable[Step | Derived[object]]],
) -> Reduction:
    """The question with values in place of some subexpressions of its targets and its condition."""
    simpler = replace(problem, condition=substituted(problem.condition, values))
    return Reduction(simpler, tuple(substituted(target, values) for target in targets), working)


def substitute_if_isolated(
    problem: Problem, targets: Sequence[sp.Basic], values: Mapping[sp.Basic, sp.Basic], *parts: sp.Basic
) -> tuple[Problem, tuple[sp.Basic, ...]] | None:
    """The question with the values put in, if nothing that the parts depend on is left in it."""
    condition, *asked = (substituted(expression, values) for expression in (problem.condition, *targets))
    if underlying_draws(condition, *asked) & underlying_draws(*parts):
        return None
    return replace(problem, condition=condition), tuple(asked)


def rewrite(
    kinds: Sequence[Kind],
    *rewrites: Rewrite,
    when: Callable[[Problem, Any], bool] | None = None,
    optional: bool = False,
) -> Rule:
    """The rule that answers a question as the first of these rewrites that applies restates it."""
    return Rule(kinds, partial(_by_first_rewrite, rewrites), when, optional)


def _by_first_rewrite(rewrites: Sequence[Rewrite], problem: Problem, question: Question[T]) -> Derived[T] | None:
    reduction = next(filter(None, (restate(problem, question.parts) for restate in rewrites)), None)
    return answer_by_reduction(problem, question, reduction) if reduction else None


def answer_by_reduction(
    problem: Problem,
    question: Question[T],
    reduction: Reduction,
    solve: Callable[[Problem, Question[T]], Derived[T]] = Problem.solve,
) -> Derived[T]:
    """The answer to the simpler question, ending in a line that is led by the question asked."""
    simpler = question.with_parts(reduction.targets)
    if not question.numeric or isinstance(question, DensityOf):
        # A law, a table or a density is headed by its subject, which therefore keeps its name.
        changed = (pair for pair in zip(question.targets, simpler.targets, strict=True) if pair[0] != pair[1])
        names = {new: problem.show(old) for old, new in changed if new.args and old in problem.names}
        reduction = replace(reduction, problem=replace(reduction.problem, names={**reduction.problem.names, **names}))
    found = solve(reduction.problem, simpler)

    def working() -> Iterator[Step | Derived[Any]]:
        before = Derived(None, reduction.working)
        yield before
        if question.numeric and not reduction.back and question.head(problem) != simpler.head(reduction.problem):
            is_long = len(variables_in(*question.parts)) > MOST_VARIABLES_RESTATED
            yield from _steps_ending_in(question.head(problem), found, is_long)
        elif not _only_restates_law(found, before):
            yield found

    value = _substitute_back(found.value, reduction.back) if reduction.back else found.value
    return Derived(value if reduction.proviso is sp.true else _only_if(value, reduction.proviso), working)


def _only_restates_law(found: Derived[Any], before: Derived[Any]) -> bool:
    """Whether the answer is a law that is read off the new model, and that the rewrite has just stated."""
    if not isinstance(found.value, Distribution) or any(said.role is not Role.SUMMARY for said in found.steps):
        return False
    lines = (line for said in before.steps[-1:] for line in said.lines)
    return any(isinstance(line, Relation) and line.sides[-1] == show(found.value) for line in lines)


def solve_restricted(problem: Problem, valid: sp.Basic, solve: Callable[[Problem], Derived[T]]) -> Derived[T]:
    """`solve` given the event that random parameters lie in their ranges."""
    if valid is sp.true:
        return solve(problem)
    derived = solve(problem.given(valid))
    return Derived(
        derived.value, lambda: [step("inference.restricted", condition=valid, role=Role.RESTRICTED_PRIOR), derived]
    )


def _substitute_back(value: Any, back: dict[sp.Basic, sp.Basic]) -> Any:
    if isinstance(value, dict):
        return {_substitute_back(key, back): _substitute_back(chance, back) for key, chance in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_substitute_back(part, back) for part in value)
    if isinstance(value, Distribution):
        return value.with_parameters(_substitute_back(value.parameters, back))
    return value.xreplace(back)


def _only_if(value: Any, proviso: sp.Basic) -> Any:
    """A formula that has no value unless a condition holds."""
    if not isinstance(value, sp.Expr) or value.is_Matrix:
        raise Unsolved("bayes.proviso", condition=proviso)
    return sp.Piecewise((value, proviso), (sp.nan, True))


def _steps_ending_in(head: Formula, found: Derived[Any], is_long: bool) -> Iterator[Step | Derived[Any]]:
    """The steps, with the last line, which gives the value or its decimal, led by the question that it answers."""
    earlier: Sequence[Step | Derived[Any]]
    *earlier, last = found.steps or [therefore(chain(head, found.value))]
    if found.parts and found.parts[-1] is last:
        # Premises that are kept whole can be recalled.
        earlier = found.parts[:-1]
    line = last.lines[-1] if last.lines else None
    if isinstance(line, Chain) and (line.links[-1] == show(found.value) or isinstance(line.links[-1], Numeral)):
        # A question about many variables is restated once, and not after each substitution.
        is_halfway = is_long and isinstance(line.links[0], Applied) and line.links[0].name == Name("P")
        links = line.links if line.head == head or is_halfway else (line.head, *line.links)
        yield from (*earlier, replace(last, lines=(*last.lines[:-1], chain(head, *links))))
    else:
        yield from (*earlier, last, therefore(chain(head, found.value)))
