"""Probabilities of χ², t and F variables, from their upper tails as a table gives them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Numeral, as_decimal, relation, show, total
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.exact.constants import is_below
from symprob.exact.digits import decimal
from symprob.exact.logic import INEQUALITIES, compare, substituted
from symprob.exact.regions.decomposition import Limits, region_cells
from symprob.exact.tails import Quantile
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, FRatio, Gamma
from symprob.families.whole_line import StudentT
from symprob.inference.continuous.interval_steps import merged_intervals, written_intervals
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw
from symprob.thresholds.sums_and_integrals import LARGEST_SHAPE_INTEGRATED, MOST_DEGREES_INTEGRATED, NORMAL_TABLE_DIGITS


def _is_tabulated(law: Distribution) -> bool:
    """Whether it is a χ², t or F law with whole degrees of freedom, and no short distribution function."""
    if not isinstance(law, ChiSquared | StudentT | FRatio) or not all(k.is_Integer for k in law.parameters):
        return False
    if isinstance(law, ChiSquared):
        return bool(law.k > MOST_DEGREES_INTEGRATED)
    return bool(law.k > 2) if isinstance(law, StudentT) else 2 not in law.parameters


def _upper_tail(law: Distribution, point: sp.Expr) -> sp.Expr:
    return sp.S.One - law.named_cdf(point)


def probability_by_table(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """Differences of upper tails. It needs an event in one such variable and in numbers, and no evidence."""
    variable, *others = event.free_symbols or [None]
    if others or problem.has_evidence or not isinstance(variable, Variable):
        return None
    if isinstance(variable.law, Gamma):
        return _gamma_by_chi_squared(problem, event, variable, variable.law)
    if not _is_tabulated(variable.law) or event.has(Quantile, sp.floor, sp.ceiling, sp.Mod):
        return None
    law, x = variable.law, sp.Dummy(real=True)
    whole = WeightedRegion(sp.S.One, Limits(x, *law.bounds()).relations, (x,), sp.Tuple())
    parts = whole.where(substituted(event, {variable: x}), problem.ranges)
    intervals = merged_intervals([cell for part in parts for cell in region_cells(part.region, [x], problem.ranges)])
    # A tail counts towards the probability at an interval's lower end, and against it at the upper end.
    ends = [(end, sign) for _, low, high in intervals for end, sign in ((low, 1), (high, -1)) if end is not sp.oo]
    if all(end in law.bounds() for end, _ in ends):
        return None
    value = sp.Add(*(sign * _upper_tail(law, end) for end, sign in ends))
    return Derived(value, lambda: _table_steps(problem, event, variable, intervals, ends))


def _gamma_by_chi_squared(problem: Problem, event: sp.Basic, variable: Variable, law: Gamma) -> Derived[sp.Expr] | None:
    """Twice the rate times a gamma variable is χ², whose table spares a long integration by parts."""
    tabulated = law.as_chi_squared()
    if not (tabulated and law.shape.is_Integer and law.shape > LARGEST_SHAPE_INTEGRATED and law.rate.is_Rational):
        return None
    if not all(bound.lhs == variable and bound.rhs.is_Rational for bound in event.atoms(Relational)):
        return None
    (scaled,) = draw(tabulated, [("χ²", None)])
    restated = event.xreplace({x: compare(scaled, x.rel_op, 2 * law.rate * x.rhs) for x in event.atoms(Relational)})
    if (found := probability_by_table(problem, restated)) is None:
        return None

    def working() -> list[Step | Derived[sp.Expr]]:
        defined = relation(scaled, "=", 2 * law.rate * variable, "~", scaled.law.written)
        line = chain(problem.head("P", event), problem.head("P", restated))
        return [step("tails.gamma_is_chi_squared", defined, line), found]

    return Derived(found.value, working)


def _table_steps(
    problem: Problem,
    event: sp.Basic,
    variable: Variable,
    intervals: Sequence[Limits],
    ends: Sequence[tuple[sp.Expr, int]],
) -> Iterator[Step]:
    law, head = variable.law, problem.head("P", event)
    multiples = _multiples_of_tails(law, ends)
    strict = all(comparison.rel_op in ("<", ">") for comparison in event.atoms(Relational))

    def tail(point: sp.Expr) -> Formula:
        return problem.head("P", relation(variable, ">", as_decimal(point)))

    solved = problem.head("P", written_intervals(variable, intervals, law.bounds(), is_open=lambda _: strict))
    is_solved = all(variable in comparison.args for comparison in event.atoms(Relational))
    is_one_tail = len(ends) == 1 and multiples == dict(ends)
    is_two_sided = event.has(sp.Abs) and not is_one_tail
    if not (is_solved or is_two_sided):
        scaled = [problem.head("P", form) for form in _with_both_sides_scaled(event, variable)]
        last = _combination(multiples, tail) if is_one_tail else solved
        yield step("tails.in_terms_of", chain(head, *scaled, last), variable=variable)
    if not is_one_tail:
        line = chain(head, *([solved] if is_two_sided else []), _combination(multiples, tail))
        is_reflected = any(not is_below(0, end) for end, _ in ends if end not in law.bounds())
        yield step("tails.by_symmetry" if is_reflected else "tails.by_upper_tails", line)
    table = {point: decimal(_upper_tail(law, point), NORMAL_TABLE_DIGITS) for point in multiples if point is not None}
    entries = [chain(tail(point), Numeral(digits, rounded=True)) for point, digits in table.items()]
    if not table:
        return
    if list(multiples.values()) != [1]:
        result = sum(Decimal(float(multiple)) * Decimal(table.get(point, 1)) for point, multiple in multiples.items())
        numbers = _combination(multiples, lambda point: Numeral(table[point], rounded=True))
        entries.append(chain(head, numbers, Numeral(f"{result:.{NORMAL_TABLE_DIGITS}g}", rounded=True)))
    yield step("tails.table", *entries, law=law, role=Role.TABLE_VALUE)


def _with_both_sides_scaled(event: sp.Basic, variable: Variable) -> list[Formula]:
    """V > b/c for the event cV > b, where c is a positive fraction; nothing for any other event."""
    if not isinstance(event, INEQUALITIES) or not event.rhs.is_number:
        return []
    scale, rest = event.lhs.as_coeff_Mul()
    if rest != variable or not (scale.is_Rational and scale.p > 0):
        return []
    given, divisor = as_decimal(event.rhs), as_decimal(scale)
    if scale.p == 1:
        return [relation(variable, event.rel_op, show(scale.q) * given)]
    bound = given / divisor if scale.is_Integer or isinstance(divisor, Numeral) else show(scale.q) * given / scale.p
    return [relation(variable, event.rel_op, bound)]


def _multiples_of_tails(law: Distribution, ends: Sequence[tuple[sp.Expr, int]]) -> dict[sp.Expr | None, int]:
    """How often each upper tail at a positive point counts, and under None how often 1 does."""
    found: Counter[sp.Expr | None] = Counter({None: 0})
    for end, sign in ends:
        if end in (law.bounds()[0], 0):
            found[None] += sign * _upper_tail(law, end)
        elif is_below(end, 0):
            found[None] += sign
            found[-end] -= sign
        else:
            found[end] += sign
    return {point: multiple for point, multiple in found.items() if multiple}


def _combination(multiples: dict[sp.Expr | None, int], tail: Callable[[sp.Expr], Formula]) -> Formula:
    terms = []
    for point, multiple in sorted(multiples.items(), key=lambda item: bool(item[1] < 0)):
        size = show(abs(multiple))
        term = size if point is None else tail(point) if abs(multiple) == 1 else size * tail(point)
        terms.append(term if multiple > 0 else -term)
    return total(terms)
