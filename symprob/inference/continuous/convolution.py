"""Sums and products of independent terms that occur nowhere else, replaced by one variable with their density."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import sympy as sp

from symprob.derivation.formula import Name, abridged, applied
from symprob.derivation.formula import total as added
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.families.distribution import Distribution
from symprob.inference.continuous.joint.fresh_names import (
    names_for_parts,
    unused_integration_variable,
    written_definition,
)
from symprob.inference.continuous.law_from_density import law_with_density
from symprob.inference.continuous.splines import Spline, SplineDensity, spline_of
from symprob.inference.continuous.transformed_densities import density_if_it_exists
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.model_structure import independent_groups
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps, substitute_if_isolated
from symprob.model.law_questions import DensityOf, DistributionOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.sums_and_integrals import (
    FEWEST_REWRITTEN_VARIABLES,
    FEWEST_SPLINE_TERMS,
    MOST_EXAMPLES,
    MOST_PAIRS_TRIED,
)


def _independent_terms(whole: sp.Basic) -> Iterator[tuple[type, Sequence[sp.Expr]]]:
    """Independent terms of one sum or product: a long sum whole, and otherwise two at a time, innermost first."""
    for node in dict.fromkeys(sp.postorder_traversal(whole)):
        if node.is_Relational and isinstance(node.lhs, sp.Expr):
            node = node.lhs - node.rhs
        if node.is_Add or node.is_Mul:
            alone = [group[0] for group in independent_groups(node.args) if len(group) == 1]
            terms = [term for term in alone if _count_continuous(variables_in(term))]
            terms.sort(key=lambda term: variables_in(term)[-1].serial)
            if node.is_Add and len(terms) >= FEWEST_SPLINE_TERMS:
                yield from ((sp.Add, part) for part in (terms, terms[:-1], terms[1:]) if len(part) > 2)
            yield from ((node.func, pair) for pair in islice(combinations(terms, 2), MOST_PAIRS_TRIED))


def convolve_independent_terms(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A sum or product of independent terms becomes one variable, with their convolved density.

    It needs several continuous variables and no sample; the terms must occur nowhere else, and give a closed form.
    """
    size = _count_continuous(problem.variables(*targets))
    if problem.samples or size < FEWEST_REWRITTEN_VARIABLES:
        return None
    for operation, terms in _independent_terms(sp.Tuple(problem.condition, *targets)):
        part, mark = operation(*terms), sp.Dummy(real=True)
        # A pair that holds every variable is no simpler than the question.
        if len(terms) == 2 and _count_continuous(problem.unconditioned.variables(part)) == size:
            continue
        # The first term is written through the whole, so that the others cancel if they occur only with it.
        scale, core = terms[0].as_coeff_Mul()
        values = {core: (mark - (part - terms[0])) / scale if operation is sp.Add else mark / (part / core)}
        if (restated := substitute_if_isolated(problem, targets, values, part)) is None:
            continue
        (name,) = names_for_parts(problem, targets, [part], "STWVZUQ")
        x = unused_integration_variable(problem, targets, name[0])
        if found := _law_of_combination(problem.unconditioned, part, terms, x, name[0]):
            (variable,) = draw(found.value, [name])
            reason = step("continuous.combined", quantity=written_definition(problem, variable, part))
            return by_substitution(*restated, {mark: variable}, fixed_steps(reason, found))
    return None


def _count_continuous(variables: list[Variable]) -> int:
    return sum(not variable.law.discrete for variable in variables)


def replace_by_one_variable(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """An expression becomes one variable with its law. It must hold all the targets' variables, two or more."""
    whole, mark = sp.Tuple(*targets), sp.Dummy(real=True)
    nodes = (node for node in sp.postorder_traversal(whole) if isinstance(node, sp.Expr) and variables_in(node)[1:])
    part = next((node for node in nodes if not variables_in(whole.xreplace({node: mark}))), None)
    if part is None:
        return None
    found = problem.solve(DistributionOf(part))
    (variable,) = draw(found.value, names_for_parts(problem, targets, [part], "STWVZUQ"))
    reason = step("continuous.combined", quantity=written_definition(problem, variable, part))
    return Reduction(problem.unconditioned, tuple(whole.xreplace({part: variable})), fixed_steps(reason, found))


def _law_of_combination(
    problem: Problem, part: sp.Expr, terms: Sequence[sp.Expr], x: sp.Symbol, stem: str
) -> Derived[Distribution] | None:
    """The law of the sum or product, if it has a density in closed form; more than two terms must be splines."""
    if len(terms) == 2:
        found = density_if_it_exists(problem, [part], [x])
        if found is None or found.value.has(sp.Integral, sp.Sum):
            return None
        return Derived(law_with_density(found.value, [x], problem.ranges), lambda: [found])
    try:
        counts = Counter(ask_once_per_copy(problem, lambda term: DensityOf(term, at=[x]), terms))
    except Undefined:
        return None
    whole = Spline.unit()
    for density, count in counts.items():
        if (spline := spline_of(density.value, x)) is None:
            return None
        whole *= spline**count

    def working() -> Iterator[Step | Derived[object]]:
        yield from list(counts)[:MOST_EXAMPLES]
        density = chain(applied(Name("f", Name(stem)), x), added(abridged(whole.terms(x))))
        cdf = chain(applied(Name("F", Name(stem)), x), added(abridged(whole.integral().terms(x))))
        yield step("continuous.splines", density, cdf, count=len(terms))

    return Derived(SplineDensity(x, whole), working)
