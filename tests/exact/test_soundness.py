"""What the exact layer claims of symbols must hold at every point of their ranges, the ends included."""

import operator
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import product

import mpmath
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.digits import decimal
from symprob.exact.fourier_motzkin import are_contradictory, linear_inequality
from symprob.exact.logic import Choice, Ranked, compare, substituted
from symprob.exact.numbers import exact, read_decimal, read_float

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

x, y, n = sp.Symbol("x", real=True), sp.Symbol("y", real=True), sp.Symbol("n", integer=True)
REALS = [sp.Rational(text) for text in ("-2", "-1", "-1/2", "0", "1/3", "1/2", "1", "2", "7/2")]
GRID = {x: REALS, y: REALS, n: [sp.Integer(k) for k in (-2, -1, 0, 1, 2, 3)]}
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
RELATIONS |= {"==": operator.eq, "!=": operator.ne}
UNARY = [sp.exp, sp.log, sp.sqrt, sp.Abs, sp.floor, sp.ceiling, sp.erf, sp.atan, sp.sin, sp.cos, sp.gamma, sp.sign]
UNARY += [lambda a: a**2, lambda a: 1 / a, lambda a: 1 - a, lambda a: a**n, lambda a: a**y, lambda a: a - 1]
BINARY = [operator.add, operator.sub, operator.sub, operator.mul, operator.truediv]

constants = st.sampled_from([sp.Integer(k) for k in (0, 1, -1, 2)] + [sp.S.Half])
leaves = st.sampled_from([x, x, y, n]) | constants
expressions = st.recursive(
    leaves,
    lambda inner: (
        st.builds(lambda f, a: f(a), st.sampled_from(UNARY), inner)
        | st.builds(lambda f, a, b: f(a, b), st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=6,
).filter(lambda e: not e.has(sp.nan, sp.zoo, sp.I, sp.oo, -sp.oo, sp.re, sp.im))
sides = st.sampled_from([x, x, y, n, x + y, x - n, 2 * n, x * y, x**2])
conditions = st.builds(compare, sides, st.sampled_from(list(RELATIONS)), leaves)
condition_lists = st.lists(conditions, max_size=4)


def points_where(given_conditions, *others):
    symbols = sorted(sp.Tuple(*given_conditions, *others).free_symbols, key=str)
    for values in product(*(GRID[symbol] for symbol in symbols)):
        point = dict(zip(symbols, values, strict=True))
        if all(RELATIONS[c.rel_op](c.lhs.xreplace(point), c.rhs.xreplace(point)) for c in given_conditions):
            yield point


def value_at(expression, point):
    """The value, or None where any part of the expression is not a real number of moderate size."""
    parts = [value_at(part, point) for part in expression.args]
    if None in parts:
        return None
    value = expression.func(*parts) if parts else point.get(expression, expression)
    approximate = value.evalf(20)
    return value if approximate.is_Number and approximate.is_finite and abs(approximate) < 1000 else None


@quick
@given(expressions, condition_lists)
def test_a_sign_that_is_ruled_out_never_occurs(expression, known):
    possible = Assumptions().assuming(*known).signs(expression)
    for point in points_where(known, expression) if len(possible) < 3 else ():
        if (value := value_at(expression, point)) is not None and (value == 0 or abs(value.evalf(30)) > 1e-25):
            assert int(sp.sign(value.evalf(30))) in possible, point


@quick
@given(condition_lists, conditions)
def test_a_decided_relation_is_so_throughout(known, relation):
    ranges = Assumptions().assuming(*known)
    decided = ranges.holds(relation)
    for point in points_where(known, relation, x):
        assert not ranges.empty
        assert point[x] in ranges.interval(x)
        assert decided in (None, bool(substituted(relation, point))), point


@quick
@given(condition_lists)
def test_sampled_points_lie_in_the_ranges(known):
    for point in Assumptions().assuming(*known).points([x, y, n]):
        assert point[n].is_Integer
        assert all(RELATIONS[c.rel_op](c.lhs.xreplace(point), c.rhs.xreplace(point)) for c in known)


@quick
@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 3, st.integers(0, 1)), max_size=6), st.data())
def test_inequalities_that_a_point_satisfies_are_not_contradictory(coefficients, data):
    point = {symbol: data.draw(st.sampled_from(values)) for symbol, values in GRID.items()}
    forms = [(a * x + b * y + c * n, slack) for a, b, c, slack in coefficients]
    assert not are_contradictory(
        linear_inequality(f - f.xreplace(point) + sp.Rational(slack, 3), bool(slack)) for f, slack in forms
    )


def test_contradictions_are_found():
    assert are_contradictory([linear_inequality(x - y, True), linear_inequality(y - x, False)])
    assert are_contradictory([linear_inequality(n, True), linear_inequality(1 - n, True)])
    assert not are_contradictory([linear_inequality(x, True), linear_inequality(1 - x, True)])


branching = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(lambda f, a, b: f(a - b), st.sampled_from([sp.Abs, sp.sign]), inner, leaves),
        st.builds(lambda f, a, b: f(a, b), st.sampled_from([sp.Min, sp.Max]), leaves, leaves),
        st.builds(lambda a, b, c, k: Ranked([a, b, c], k, k), leaves, leaves, leaves, st.integers(1, 3)),
        st.builds(Choice, conditions, inner, inner),
        st.builds(operator.add, inner, inner),
    ),
    max_leaves=3,
)


@settings(quick, max_examples=25)
@given(branching, condition_lists)
def test_exactly_one_case_holds_and_it_has_the_value(expression, known):
    ranges = Assumptions().assuming(*known)
    found, refined = list(resolve_branches(expression, ranges)), ranges.refined(expression)
    for point in list(points_where(known, expression))[::5]:
        values = [value for relations, value in found if all(substituted(r, point) for r in relations)]
        assert [substituted(value, point) for value in values] == [substituted(expression, point)], point
        assert substituted(refined, point) == substituted(expression, point), point


@quick
@given(st.decimals(-(10**6), 10**6, places=6), st.integers(-30, 30))
def test_a_decimal_is_read_exactly(number, exponent):
    assert read_decimal(f"{number:f}e{exponent}") == Fraction(number) * Fraction(10) ** exponent
    assert read_decimal(f"{number:f}%") == Fraction(number) / 100
    assert exact(float(number)) == exact(number) == sp.Rational(str(number))


@quick
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_in_data_rounds_back_to_itself(number):
    assert float(read_float(number, data=True)) == number


@quick
@given(st.fractions(max_denominator=10**6).filter(bool), st.integers(-40, 40), st.integers(1, 30))
def test_the_digits_of_a_fraction_are_its_rounding(fraction, exponent, digits):
    fraction *= Fraction(10) ** exponent
    expected = Context(digits, ROUND_HALF_UP).divide(fraction.numerator, fraction.denominator)
    assert Decimal(decimal(sp.Rational(fraction), digits)) == expected


@quick
@given(st.sampled_from(["exp", "log", "erf", "atan", "gamma", "sqrt"]), st.integers(1, 400), st.integers(1, 40))
def test_the_digits_of_a_function_are_mpmaths(name, numerator, digits):
    with mpmath.workdps(120):
        expected = Decimal(str(getattr(mpmath, name)(mpmath.mpf(numerator) / 37)))
    found = decimal(getattr(sp, name)(sp.Rational(numerator, 37)), digits)
    assert Decimal(found) == Context(digits, ROUND_HALF_UP).plus(expected)
