"""Terms of a recursion that need no states: those of a walk are sums, and the first few of any are variables."""

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import step
from symprob.families.copies import Copies
from symprob.families.listed_laws import Determined
from symprob.families.processes import NOW, Recursion
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.problem import Problem
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, outermost
from symprob.model.unrolled import Replacer, unrolled
from symprob.model.variables import variables_in


def walk_as_sum(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A term of X[i] = X[i − 1] + step(i), at a fixed time, is the start plus a sum of independent steps."""
    sums = {}
    for node in outermost(sp.Tuple(problem.condition, *parts)):
        if not isinstance(node, SequenceTerm) or variables_in(node.index) or (found := _as_sum(node)) is None:
            return None
        sums[node] = found
    if not sums or any(
        variable.parents
        for variable in variables_in(*parts, problem.condition)
        if not isinstance(variable.law, Recursion)
    ):
        return None
    lines = (relation(term, "=", found) for term, found in sums.items())
    return Reduction(*Replacer(sums.__getitem__).in_problem(problem, parts), fixed_steps(step("chains.as_sum", *lines)))


def _as_sum(term: SequenceTerm) -> sp.Expr | None:
    law = term.copies
    if not isinstance(law, Recursion) or not isinstance(law.rule, Determined) or len(law.initial) != 1 or term.labels:
        return None
    increment = law.rule.values[0] - SequenceTerm(law.itself, NOW - 1)
    used = variables_in(increment, law.initial)
    if not used or not all(isinstance(x.law, Copies) and not x.parents for x in used):
        return None
    if term.index == law.first:
        return law.initial[0]
    return law.initial[0] + SumOfTerms(increment, NOW, law.first + 1, term.index)


def write_out_path(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    found = unrolled(problem, parts)
    return Reduction(*found) if found else None
