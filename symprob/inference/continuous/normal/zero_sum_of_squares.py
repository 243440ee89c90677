"""A condition that a sum of squares is 0, which says that each of them is."""

from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import listed
from symprob.derivation.steps import step
from symprob.exact.logic import all_of, compare, conjuncts
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.problem import Problem
from symprob.model.variables import variables_in


def split_zero_sum_of_squares(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A given equation that a sum of squares of linear forms is 0 becomes one equation for each form."""
    parts = conjuncts(problem.condition)
    for part in parts:
        terms = sp.Add.make_args(part.lhs - part.rhs) if isinstance(part, sp.Eq) else ()
        forms = [form for term in terms if (form := _linear_base(term, problem)) is not None]
        if len(forms) == len(terms) > 1:
            equations = [compare(form, "==", 0) for form in forms]
            condition = all_of([*(other for other in parts if other != part), *equations])
            said = step("continuous.vanishing_squares", listed(equations), condition=problem.show(part))
            return Reduction(replace(problem, condition=condition), targets, fixed_steps(said))
    return None


def _linear_base(term: sp.Expr, problem: Problem) -> sp.Expr | None:
    """The linear form of which the term is a positive multiple of an even power or the modulus."""
    variables = variables_in(term)
    scale, rest = term.as_independent(*variables, as_Add=False)
    if not variables or problem.ranges.sign(scale) != 1:
        return None
    if not (isinstance(rest, sp.Abs) or (rest.is_Pow and rest.exp.is_even and problem.ranges.sign(rest.exp) == 1)):
        return None
    form = rest.args[0]
    return form if form.is_polynomial(*variables) and sp.total_degree(form, *variables) == 1 else None
