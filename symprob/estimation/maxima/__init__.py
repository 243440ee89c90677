"""The global maximiser behind MLE and MAP. Each method proves that its maximum is global, or it is unsolved."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.estimation.case_analysis import SolvedCase, Values, isolate_symbol
from symprob.estimation.maxima.absolute_deviations import vertex_maximum
from symprob.estimation.maxima.concave import concave_maximum
from symprob.estimation.maxima.ellipsoid import ellipsoid_maximum
from symprob.estimation.maxima.integer import integer_maximum
from symprob.estimation.maxima.median import median_maximum
from symprob.estimation.maxima.multinomial import multinomial_maximum
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, impossible_data, no_method
from symprob.estimation.maxima.one_variable import real_maximum
from symprob.estimation.maxima.profile import Maximiser, inner_cases, profile_maximum
from symprob.estimation.maxima.quadratic import quadratic_block, quadratic_maximum
from symprob.estimation.maxima.unbounded import unbounded_path
from symprob.exact.cases import declared_signs
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import Choice
from symprob.exact.roots.deciding import UndecidedSign

Unknowns = list[sp.Symbol]


def global_maximum(objective: Objective) -> Maximum:
    """Every global maximiser. `UndecidedSign` names the cases of the other symbols on which they depend."""
    if sp.false in objective.domain:
        return impossible_data(objective.notation)
    if len(objective.unknowns) == 1:
        return _maximum_in_one_unknown(objective)
    if found := _maximum_on_constraint(objective) or multinomial_maximum(objective) or vertex_maximum(objective):
        return found
    # Many exponentials of linear forms, as in logistic regression, leave no formula for any one unknown.
    exponentials = [node for node in objective.log.atoms(sp.exp, sp.erf) if node.has(*objective.unknowns)]
    no_formulas = len(exponentials) > len(objective.unknowns)
    if no_formulas and (found := concave_maximum(objective) or unbounded_path(objective)):
        return found
    block = quadratic_block(objective)
    if len(block) == len(objective.unknowns) and (found := quadratic_maximum(objective)):
        return found
    failure = None
    for unknowns, cases in _inner_stages(objective, block):
        try:
            return profile_maximum(objective, unknowns, cases, global_maximum)
        except UndecidedSign as undecided:
            if not undecided.cases[0].has(*objective.unknowns):
                raise
        except Unsolved as error:
            failure = failure or error
    if not no_formulas and (found := concave_maximum(objective) or unbounded_path(objective)):
        return found
    raise failure or no_method(objective.notation)


def _maximum_in_one_unknown(objective: Objective, *, search: bool = True) -> Maximum:
    if objective.unknowns[0].is_integer:
        return integer_maximum(objective, search=search)
    return median_maximum(objective) or real_maximum(objective, search=search)


def _inner_stages(objective: Objective, block: Unknowns) -> Iterator[tuple[Unknowns, list[SolvedCase[Maximum]]]]:
    """Unknowns to profile out, with their maximum in each case of the others; those with one case come first."""
    methods = (vertex_maximum, quadratic_maximum) if 1 < len(block) < len(objective.unknowns) else ()
    attempts: list[tuple[Unknowns, Maximiser]] = [(block, method) for method in methods]
    # A location is easier to find with the scale fixed than the other way round.
    locating = [*objective.log.atoms(sp.Abs), *(c for c in objective.domain if 0 not in c.args)]
    locations = [x for x in objective.unknowns if any(part.has(x) for part in locating)]
    order = sorted(objective.unknowns, key=lambda x: (bool(x.is_integer), x not in block, x not in locations))
    attempts += [([x], partial(_maximum_in_one_unknown, search=False)) for x in order]
    later = []
    for unknowns, method in attempts:
        try:
            cases = inner_cases(objective, unknowns, method)
        except UndecidedSign:
            raise
        except Unsolved:
            continue
        if len(cases) == 1 or objective.log.has(sp.Abs, Choice) or unknowns[0] in block:
            yield unknowns, cases
        elif cases:
            later.append((unknowns, cases))
    yield from later


def without_constraint(objective: Objective) -> tuple[Values, Objective] | None:
    """The value of one unknown, if an equation in the domain gives it, and the objective in the others."""
    real = [x for x in objective.unknowns if not x.is_integer]
    equations = ((c, isolate_symbol(c, real)) for c in objective.domain if isinstance(c, sp.Eq))
    equation, fixed = next(((c, fixed) for c, fixed in equations if fixed), (None, None))
    if not fixed:
        return None
    (x,) = fixed
    domain = (*(c for c in objective.domain if c is not equation), *declared_signs(x))
    notation = replace(objective.notation, arguments=tuple(a for a in objective.notation.arguments if a != x))
    others = tuple(y for y in objective.unknowns if y != x)
    return fixed, replace(objective, unknowns=others, domain=domain, notation=notation, targets=()).within(
        objective.ranges, fixed
    )


def _maximum_on_constraint(objective: Objective) -> Maximum | None:
    """The maximum with one unknown eliminated, or on an ellipsoid."""
    if (reduced := without_constraint(objective)) is None:
        return ellipsoid_maximum(objective)
    ((x, value),), smaller = reduced[0].items(), reduced[1]
    notation = smaller.notation
    found = global_maximum(smaller)
    peaks = tuple(
        Peak({**peak.values, x: factored_fraction(value.xreplace(peak.values))}, peak.free) for peak in found.peaks
    )

    def working() -> Iterator[Step | Derived[None]]:
        line = chain(notation.head, notation.sum(smaller.terms))
        yield step("maximum.constraint", line, equation=relation(x, "=", value))
        yield Derived(None, found.working)
        yield step("maximum.back", *(notation.estimates({x: peak.values[x]}) for peak in peaks))

    return replace(found, peaks=peaks, working=working)
