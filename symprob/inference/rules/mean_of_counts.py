"""An event about the mean of some counts, as one about their total, which is whole and may have a named law."""

from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import abridged, relation, show, total
from symprob.derivation.steps import step
from symprob.exact.logic import compare, substituted
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def compare_total(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Needs no evidence, and an event that only compares the named mean of whole-valued variables with numbers."""
    (event,), counts = parts, variables_in(*parts)
    if problem.has_evidence or len(counts) < 3 or not all(x.is_integer and not x.parents for x in counts):
        return None
    size, comparisons = len(counts), event.atoms(Relational)
    mean = (whole := sp.Add(*counts)) / size
    sides = {part: part if part.lhs == mean else part.reversed for part in comparisons if mean in part.args}
    if mean not in problem.names or set(sides) != comparisons or not all(x.rhs.is_Rational for x in sides.values()):
        return None
    scaled = {old: compare(whole, part.rel_op, size * part.rhs) for old, part in sides.items()}
    name = total(abridged(map(problem.show, counts), 4))
    said = step("rules.mean_as_total", relation(show(size) * problem.show(mean), "=", name))
    named = replace(problem, names={whole: show(size) * problem.show(mean), **problem.names})
    return Reduction(named, (substituted(event, scaled),), fixed_steps(said))
