"""Inequalities and equations solved for one symbol, in disjoint cases that are exact on their boundaries too."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, reduce
from itertools import pairwise

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact import roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import absolute, is_negative, number_sign
from symprob.exact.degrees import degree_bound
from symprob.exact.logic import FLIPPED, SIGNS, compare, strictly
from symprob.exact.regions.inverses import Conjunction, invert_outer_function, parabola_cases
from symprob.exact.signs import fraction_between
from symprob.thresholds.exact import DEEPEST_REWRITING


def solve_inequalities(
    relations: Iterable[sp.Basic], x: sp.Symbol, ranges: Assumptions, continuous: Collection[sp.Symbol] = ()
) -> Iterator[Conjunction]:
    """The relations as disjoint cases, in which `x` stands alone on the left of each relation that has it.

    Sets that are null for the `continuous` variables are ignored.

    >>> x = sp.Symbol("x", real=True)
    >>> list(solve_inequalities([x**2 < 4], x, Assumptions()))
    [(x > -2, x < 2)]
    """
    # Plain bounds go first: they decide the signs and the branches that the others need.
    ordered = sorted(relations, key=lambda relation: _nesting(relation, x))
    return _isolate_pending([(relation, 0) for relation in ordered], (), x, ranges, frozenset(continuous))


def _nesting(node: sp.Basic, x: sp.Symbol) -> int:
    """How deeply `x` is buried, where a function counts for more than arithmetic; 0 if it is absent."""
    inner = max((_nesting(part, x) for part in node.args), default=int(node == x))
    return inner and inner + (10 if node.is_Function or node.is_Pow else 1)


def _isolate_pending(
    pending: list[tuple[sp.Basic, int]],
    done: Conjunction,
    x: sp.Symbol,
    ranges: Assumptions,
    continuous: frozenset[sp.Symbol],
) -> Iterator[Conjunction]:
    """Rewrite the `pending` relations, each with its count of rewritings, until all are `done`."""
    for place, (given, depth) in enumerate(pending):
        relation = without_null_boundary(given, continuous, ranges)
        # An equation that can be solved is quicker solved than refuted, and nothing decides a variable's first bound.
        solvable = isinstance(relation, sp.Eq) and not depth and degree_bound(relation.lhs - relation.rhs, x) == 2
        if not solvable and not (x.is_Dummy and _is_bound(relation, x) and not ranges.about(x)):
            relation = ranges.reduced(relation)
        if relation is sp.false:
            return
        if relation is sp.true:
            if needed := nonzero_divisors(given, continuous, ranges):
                rest = [*((part, depth) for part in needed), *pending[place + 1 :]]
                yield from _isolate_pending(rest, done, x, ranges, continuous)
                return
            continue
        if not relation.has(x) or _is_bound(relation, x):
            done, ranges = (*done, relation), ranges.assuming(relation)
            continue
        alternatives = _simpler_cases(relation, x, ranges) if depth < DEEPEST_REWRITING else None
        if alternatives is None:
            raise Unsolved("continuous.boundary", relation=relation, variable=x)
        for case in alternatives:
            rest = [*((part, depth + 1) for part in case), *pending[place + 1 :]]
            yield from _isolate_pending(rest, done, x, ranges, continuous)
        return
    yield done


def nonzero_divisors(relation: sp.Basic, continuous: Collection[sp.Symbol], ranges: Assumptions) -> Conjunction:
    """The conditions under which a relation is defined: that none of its divisors is zero."""
    divisors = (power.base for power in sp.ordered(relation.atoms(sp.Pow)) if is_negative(power.exp))
    plain = (divisor for divisor in divisors if divisor.free_symbols.isdisjoint(continuous))
    return tuple(compare(divisor, "!=", 0) for divisor in plain if 0 in ranges.signs(divisor))


def _is_bound(relation: sp.Basic, x: sp.Symbol) -> bool:
    return bool(relation.is_Relational and relation.lhs == x and relation.rel_op != "!=" and not relation.rhs.has(x))


def without_null_boundary(relation: sp.Basic, continuous: frozenset[sp.Symbol], ranges: Assumptions) -> sp.Basic:
    """The relation without its boundary, if that is a null set for the continuous variables."""
    if not relation.is_Relational or relation.rel_op in ("<", ">") or continuous.isdisjoint(relation.free_symbols):
        return relation
    coefficients = _nonconstant_coefficients(relation.lhs - relation.rhs, continuous)
    if all(0 in ranges.signs(coefficient) for coefficient in coefficients):
        return relation
    return sp.S(relation.rel_op == "!=") if relation.rel_op in ("==", "!=") else strictly(relation)


@lru_cache(maxsize=4096)
def _nonconstant_coefficients(gap: sp.Expr, continuous: frozenset[sp.Symbol]) -> tuple[sp.Expr, ...]:
    """Coefficients such that, if one is not zero, the expression vanishes only on a null set."""
    variables = sorted(gap.free_symbols & continuous, key=sp.default_sort_key)
    slopes = [slope for x in variables if (slope := gap.coeff(x)).is_Rational and not (gap - slope * x).has(x)]
    if slopes or not variables:
        return tuple(slopes)
    polynomial = sp.fraction(sp.together(gap))[0].as_poly(*variables)
    return () if polynomial is None else tuple(polynomial.coeffs())


def _simpler_cases(relation: sp.Basic, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """Disjoint cases of the relation, each a step nearer to bounds on `x`."""
    left, sign, right = relation.lhs, relation.rel_op, relation.rhs
    if sign == "!=":
        return [(compare(left, "<", right),), (compare(left, ">", right),)]
    if right == x and not left.has(x):
        return [(compare(x, FLIPPED[sign], left),)]
    gap = left - right
    if not gap.has(x):
        return [(compare(gap, sign, 0),)]
    # A power of a negative number changes sign between whole exponents without having a root there.
    if any(p.exp.has(x) and p.exp.is_integer and -1 in ranges.signs(p.base) for p in gap.atoms(sp.Pow)):
        return None
    if gap.has(sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise):
        split = list(resolve_branches(gap, ranges, [x]))
        if [part for _, part in split] != [gap]:
            return [(*conditions, compare(part, sign, 0)) for conditions, part in split]
    for method in (_as_linear, _as_one_power, _by_factors, _as_quadratic, _by_one_radical, _as_sinusoid, _by_roots):
        if (found := method(gap, sign, x, ranges)) is not None:
            return found
    return None


def _linear_cases(
    function: sp.Expr, slope: sp.Expr, rest: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions
) -> list[Conjunction] | None:
    """The cases of `slope * function + rest sign 0`, for a function of x that is then inverted."""
    found: list[Conjunction] = []
    bound = sp.expand_mul(-rest / slope) if slope.is_number else sp.factor_terms(-rest / slope)
    possible = ranges.signs(slope)
    for side, direction, turned in ((1, ">", sign), (-1, "<", FLIPPED[sign])):
        if side in possible:
            if function == x or function.is_Add or function.is_Mul:
                inner: list[Conjunction] | None = [(compare(function, turned, bound),)]
            else:
                inner = invert_outer_function(function, turned, bound, x, ranges)
            if inner is None:
                return None
            found += [(compare(slope, direction, 0), *case) for case in inner]
    return [*found, (compare(slope, "==", 0), compare(rest, sign, 0))] if 0 in possible else found


def _as_linear(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of an expression that is linear in x, or in one function of it."""
    rest, varying = gap.as_independent(x, as_Add=True)
    terms = [term.as_independent(x, as_Add=False) for term in sp.Add.make_args(varying)]
    function = terms[0][1]
    if all(other == function for _, other in terms) and not (function.is_Add or function.is_Mul):
        return _linear_cases(function, sp.Add(*(slope for slope, _ in terms)), rest, sign, x, ranges)
    if (polynomial := gap.as_poly(x)) is not None and polynomial.degree() <= 1:
        slope, rest = polynomial.nth(1), polynomial.nth(0)
        return _linear_cases(x, slope, rest, sign, x, ranges) if slope != 0 else [(compare(rest, sign, 0),)]
    return None


def _as_one_power(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of a product of powers whose exponents have a common factor, as those of one power."""
    rest, varying = gap.as_independent(x, as_Add=True)
    slope, function = varying.as_independent(x, as_Add=False)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(function)]
    sizes = [exponent.as_coeff_Mul()[0] if base is sp.E else exponent for base, exponent in powers]
    if rest == 0 or len(powers) < 2 or not all(size.is_Integer for size in sizes) or (common := sp.igcd(*sizes)) < 2:
        return None
    root = sp.expand(sp.Mul(*(base ** (exponent / common) for base, exponent in powers)))
    return _linear_cases(sp.Pow(root, common, evaluate=False), slope, rest, sign, x, ranges)


def _by_factors(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of a product, by the sign of one factor."""
    if (polynomial := gap.as_poly(x)) is not None and polynomial.degree() == 2:
        return None
    factors = sorted(sp.Mul.make_args(gap if gap.is_Mul else sp.factor(gap)), key=lambda f: (f.has(x), sp.count_ops(f)))
    if len(factors) == 1 and not factors[0].is_Pow:
        return None
    if len(factors) == 1:
        return invert_outer_function(factors[0], sign, sp.S.Zero, x, ranges)
    first = next((factor for factor in factors if ranges.sign(factor)), factors[0])
    rest = sp.Mul(*(factor for factor in factors if factor is not first))
    found: list[Conjunction] = [
        (compare(first, ">", 0), compare(rest, sign, 0)),
        (compare(first, "<", 0), compare(rest, FLIPPED[sign], 0)),
    ]
    return [*found, (compare(first, "==", 0),)] if 0 in SIGNS[sign] else found


def _as_quadratic(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of a polynomial of degree at most 2 in `x`, or in a power of one function of it."""
    polynomial, functions = gap.as_poly(x), [x]
    if polynomial is None:
        functions = [function for function in sp.Poly(gap).gens if function.has(x)]
        root = functions[0]
        if set(functions) == {x, sp.sqrt(x)}:
            root = sp.Dummy(positive=True)
            functions, gap = [sp.sqrt(x)], gap.xreplace({x: root**2})
        if len(functions) != 1:
            return None
        polynomial = sp.Poly(gap, root)
    step = reduce(sp.igcd, (power for (power,) in polynomial.monoms()))
    if not step or polynomial.degree() > 2 * step:
        return None
    a, b, c = (polynomial.nth(power * step) for power in (2, 1, 0))
    function = functions[0] ** step
    if a == 0:
        return _linear_cases(function, b, c, sign, x, ranges)
    found: list[Conjunction] = []
    discriminant = sp.factor_terms(sp.expand(b**2 - 4 * a * c))
    width = ranges.refined(_square_root(discriminant))
    for side, direction, turned in ((1, ">", sign), (-1, "<", FLIPPED[sign])):
        ends = [sp.expand_mul((-b + way * side * width) / (2 * a)) for way in (-1, 1)]
        found += [(compare(a, direction, 0), *case) for case in parabola_cases(function, turned, discriminant, *ends)]
    return [*found, (compare(a, "==", 0), compare(b * function + c, sign, 0))]


def _square_root(value: sp.Expr) -> sp.Expr:
    """The square root, with square factors taken outside."""
    outside, inside = sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(sp.factor(value)):
        base, exponent = factor.as_base_exp()
        if exponent.is_even:
            outside *= absolute(base) ** (exponent / 2)
        else:
            inside *= factor
    content, rest = sp.expand(inside).as_content_primitive()
    return outside * sp.sqrt(content) * sp.sqrt(rest)


def _by_one_radical(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """Undo one root, logarithm or exponential although `x` is on the other side too, if that leaves fewer."""
    radicals = {sp.sqrt(p.base) for p in gap.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q == 2 and p.has(x)}
    for kind in (sp.log, sp.exp, sp.asin, sp.acos, sp.atan):
        alike = {node for node in gap.atoms(kind) if node.has(x)}
        alone = not gap.xreplace({node: sp.Dummy() for node in alike}).has(x)
        if alone and (kind is sp.log or len(sp.Add.make_args(gap)) == 2):
            radicals |= alike
    for radical in sorted(radicals, key=lambda r: (-sp.count_ops(r), sp.default_sort_key(r))):
        mark = sp.Dummy()
        marked = {radical: mark}
        if radical.is_Pow:
            halves = (p for p in gap.atoms(sp.Pow) if p.base == radical.base and p.exp.is_Rational and p.exp.q == 2)
            marked = {p: mark * p.base ** (p.exp - sp.S.Half) for p in halves}
        polynomial = gap.xreplace(marked).as_poly(mark)
        if polynomial is not None and polynomial.degree() == 1:
            return _linear_cases(radical, polynomial.nth(1), polynomial.nth(0), sign, x, ranges)
    return None


def _as_sinusoid(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of a combination of the sine and the cosine of one angle, as those of a single sinusoid."""
    angles = {node.args[0] for node in gap.atoms(sp.sin, sp.cos) if node.has(x)}
    if len(angles) != 1:
        return None
    (angle,) = angles
    polynomial = gap.as_poly(sp.cos(angle), sp.sin(angle))
    if polynomial is None or any(coefficient.has(x) for coefficient in polynomial.coeffs()):
        return None
    if polynomial.total_degree() == 2 and set(polynomial.monoms()) <= {(2, 0), (1, 1), (0, 2), (0, 0)}:
        a, b, c, d = (polynomial.nth(*powers) for powers in ((2, 0), (1, 1), (0, 2), (0, 0)))
        return [(compare((a - c) * sp.cos(2 * angle) + b * sp.sin(2 * angle) + a + c + 2 * d, sign, 0),)]
    a, b, c = (polynomial.nth(*powers) for powers in ((1, 0), (0, 1), (0, 0)))
    if polynomial.total_degree() != 1 or not (side := ranges.sign(a)):
        return None
    wave = sp.cos(angle - sp.atan(b / a), evaluate=False)
    return _linear_cases(wave, side * sp.sqrt(a**2 + b**2), c, sign, x, ranges)


def _by_roots(gap: sp.Expr, sign: str, x: sp.Symbol, ranges: Assumptions) -> list[Conjunction] | None:
    """The cases of a continuous function with no other symbol, which keeps its sign between its certified roots."""
    interval = ranges.interval(x)
    if gap.free_symbols != {x} or not isinstance(interval, sp.Interval) or gap.has(sp.tan, sp.floor, sp.ceiling):
        return None
    if any(is_negative(power.exp) and 0 in ranges.signs(power.base) for power in gap.atoms(sp.Pow)):
        return None
    zeros = list(roots.real_roots(gap, x, interval, ranges.without(x)))
    found: list[Conjunction] = [(compare(x, "==", zero),) for zero in zeros if 0 in SIGNS[sign]]
    for low, high in pairwise([interval.start, *zeros, interval.end]):
        if low != high:
            height = number_sign(gap.xreplace({x: fraction_between(low, high)}))
            if height is None:
                return None
            if height in SIGNS[sign]:
                above, below = ">" if low in zeros else ">=", "<" if high in zeros else "<="
                found.append((compare(x, above, low), compare(x, below, high)))
    return found
