"""The one maximiser. Each method proves that its maximum is global; if none can, the question is unsolved."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.estimation.branching import Case, own_range, pinned
from symprob.estimation.maxima.concave import concave_maximum
from symprob.estimation.maxima.line import along_line
from symprob.estimation.maxima.median import median_maximum
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, impossible
from symprob.estimation.maxima.profile import Method, inner_cases, profiled
from symprob.estimation.maxima.quadratic import quadratic_block, quadratic_maximum
from symprob.estimation.maxima.shares import shares_maximum
from symprob.estimation.maxima.unbounded import unbounded_path
from symprob.estimation.maxima.vertices import vertex_maximum
from symprob.estimation.maxima.whole import over_integers
from symprob.exact.factors import cancelled
from symprob.exact.logic import Choice
from symprob.exact.roots.deciding import Undecided


def maximum(objective: Objective) -> Maximum:
    """Every global maximiser. `Undecided` names the cases of the other symbols on which they depend."""
    if sp.false in objective.domain:
        return impossible(objective.notation)
    if len(objective.unknowns) == 1:
        return _in_one(objective)
    if (found := _on_constraint(objective) or shares_maximum(objective) or vertex_maximum(objective)) is not None:
        return found
    # Many exponentials of linear forms, as in logistic regression, leave no formula for any one unknown.
    exponentials = [node for node in objective.log.atoms(sp.exp, sp.erf) if node.has(*objective.unknowns)]
    hopeless = len(exponentials) > len(objective.unknowns)
    if hopeless and (found := concave_maximum(objective) or unbounded_path(objective)) is not None:
        return found
    block = quadratic_block(objective)
    if len(block) == len(objective.unknowns) and (found := quadratic_maximum(objective)) is not None:
        return found
    failure = None
    for unknowns, cases in _stages(objective, block):
        try:
            return profiled(objective, unknowns, cases, maximum)
        except Undecided as undecided:
            if not undecided.cases[0].has(*objective.unknowns):
                raise
        except Unsolved as error:
            failure = failure or error
    if not hopeless and (found := concave_maximum(objective) or unbounded_path(objective)) is not None:
        return found
    raise failure or Unsolved("maximum.no_method", function=objective.notation.function)


def _in_one(objective: Objective, *, search: bool = True) -> Maximum:
    if objective.unknowns[0].is_integer:
        return over_integers(objective, search=search)
    return median_maximum(objective) or along_line(objective, search=search)


def _stages(objective: Objective, block: list[sp.Symbol]) -> Iterator[tuple[list[sp.Symbol], list[Case[Maximum]]]]:
    """Unknowns that a formula maximises over, with its cases; those that need no cases come first."""
    methods = (vertex_maximum, quadratic_maximum) if 1 < len(block) < len(objective.unknowns) else ()
    attempts: list[tuple[list[sp.Symbol], Method]] = [(block, method) for method in methods]
    # A location is easier to find with the scale fixed than the other way round.
    locating = [*objective.log.atoms(sp.Abs), *(c for c in objective.domain if 0 not in c.args)]
    order = sorted(
        objective.unknowns, key=lambda x: (bool(x.is_integer), x not in block, not any(c.has(x) for c in locating))
    )
    attempts += [([x], partial(_in_one, search=False)) for x in order]
    later = []
    for unknowns, method in attempts:
        try:
            cases = inner_cases(objective, unknowns, method)
        except Undecided:
            raise
        except Unsolved:
            continue
        if len(cases) == 1 or objective.log.has(sp.Abs, Choice) or unknowns[0] in block:
            yield unknowns, cases
        elif cases:
            later.append((unknowns, cases))
    yield from later


def _on_constraint(objective: Objective) -> Maximum | None:
    """The maximum with one unknown eliminated, if an equation in the domain gives it."""
    real = [x for x in objective.unknowns if not x.is_integer]
    equations = ((c, pinned(c, real)) for c in objective.domain if isinstance(c, sp.Eq))
    equation, fixed = next(((c, fixed) for c, fixed in equations if fixed), (None, None))
    if not fixed:
        return None
    ((x, value),) = fixed.items()
    domain = (*(c for c in objective.domain if c is not equation), *own_range(x))
    notation = replace(objective.notation, arguments=tuple(a for a in objective.notation.arguments if a != x))
    smaller = replace(
        objective, unknowns=tuple(y for y in objective.unknowns if y != x), domain=domain, notation=notation
    )
    smaller = smaller.within(objective.ranges, fixed)
    found = maximum(smaller)
    peaks = tuple(Peak({**peak.values, x: cancelled(value.xreplace(peak.values))}, peak.free) for peak in found.peaks)
    return replace(
        found,
        peaks=peaks,
        working=lambda: [
            step(
                "maximum.constraint",
                chain(notation.head, notation.sum(smaller.terms)),
                equation=relation(x, "=", value),
            ),
            Derived(None, found.working),
            step("maximum.back", *(notation.estimates({x: peak.values[x]}) for peak in peaks)),
        ],
    )
