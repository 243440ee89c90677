"""What a question and its evidence contain, for the rules that test for a subexpression and replace it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.steps import Derived, Step
from symprob.errors import Unsolved
from symprob.exact.logic import substituted
from symprob.inference.rules.model_structure import Reduction
from symprob.model.facts import BareEventLaw
from symprob.model.problem import Problem
from symprob.model.variables import symbols_in


def has_evidence(problem: Problem) -> bool:
    return problem.condition is not sp.true or bool(problem.samples)


def require_joint_law(problem: Problem, *targets: sp.Basic) -> None:
    """Raise `Unsolved` unless the declared laws give the joint law: there is no bare event, and no sample."""
    if problem.samples or any(isinstance(variable.law, BareEventLaw) for variable in problem.variables(*targets)):
        raise Unsolved("inference.no_method")


def symbols_used(problem: Problem, targets: Sequence[sp.Basic]) -> set[sp.Symbol]:
    """The symbols and variables of the question, and of the laws behind it."""
    return symbols_in(problem.condition, *targets).union(*(v.law.free_symbols for v in problem.variables(*targets)))


def replaceable(problem: Problem, targets: Sequence[sp.Basic], *kinds: type) -> list[sp.Expr]:
    """The subexpressions of these kinds, in a fixed order. There are none with samples, which would lose their tie."""
    whole = sp.Tuple(problem.condition, *targets)
    return [] if problem.samples else sorted(whole.atoms(*kinds), key=sp.default_sort_key)


def by_substitution(
    problem: Problem,
    targets: Sequence[sp.Basic],
    values: Mapping[sp.Basic, sp.Basic],
    working: Callable[[], Iterable[Step | Derived[object]]],
) -> Reduction:
    """The question with values in place of some subexpressions of its targets and its condition."""
    simpler = replace(problem, condition=substituted(problem.condition, values))
    return Reduction(simpler, tuple(substituted(target, values) for target in targets), working)
