"""The geometric law's lack of memory."""

import sympy as sp

from symprob.derivation.steps import step
from symprob.exact.logic import compare, substituted
from symprob.families.discrete import Geometric
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.problem import Problem


def wait_afresh(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Given that the first k trials fail, the wait for a success is k plus a wait with the same law."""
    given = problem.condition
    if problem.samples or not isinstance(given, sp.Gt | sp.Ge) or problem.variables(*parts) != [given.lhs]:
        return None
    wait, failures = given.lhs, given.rhs - int(isinstance(given, sp.Ge))
    if not isinstance(wait.law, Geometric) or not (failures.is_Integer and failures > 0):
        return None
    if wait.law.bounds()[0] != 1 or not problem.ranges.holds(compare(wait.law.p, "<", 1)):
        return None
    said = step("chains.no_memory", given=problem.show(given), wait=wait, later=wait + failures, failures=failures)
    later = tuple(substituted(part, {wait: wait + failures}) for part in parts)
    return Reduction(problem.unconditioned, later, fixed_steps(said))
