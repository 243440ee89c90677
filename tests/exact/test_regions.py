"""Cells and pieces are compared, point by point, with the inequalities that they came from."""

import operator
import random

import pytest
import sympy as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, substituted
from symprob.exact.regions.decomposition import region_cells
from symprob.exact.regions.inequalities import solve_inequalities
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_sums import piecewise_sum

x, y, a = sp.symbols("x y a", real=True)
k = sp.Symbol("k", integer=True)
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CURVES = [
    x + y,
    x - 2 * y,
    x * y,
    x / y,
    x**2 + y,
    x**2 + y**2,
    x**2 - y**2,
    a * x + y,
    x - a,
    x * (1 - x),
    sp.exp(x) - y,
]
SQUARE = (x > -2, x < 2, y > -2, y < 2)
HALVES = st.integers(-3, 3).map(lambda n: sp.Rational(n, 2))
edges = st.builds(compare, st.sampled_from(CURVES), st.sampled_from(list(SIGNS)), HALVES)
few = settings(derandomize=True, max_examples=15, deadline=None)


def holds(relations, point):
    """Whether the relations hold; one that has no real value there does not."""
    for relation in relations:
        gap = (relation.lhs - relation.rhs).xreplace(point)
        if not gap.is_real or substituted(relation, point) is not sp.true:
            return False
    return True


def covering(found, point):
    def inside(cell):
        runs = (relation for run in cell.limits[::-1] for relation in run.relations)
        return holds([*cell.conditions, *runs], point)

    return sum(map(inside, found))


def scattered(chance):
    return sp.Rational(chance.randint(-2200, 2200), 1009)


@few
@given(st.lists(edges, min_size=1, max_size=2))
def test_each_point_of_a_region_is_in_exactly_one_cell(relations):
    region = [*SQUARE, *relations]
    try:
        found = list(region_cells(region, [y, x], Assumptions()))
    except Unsolved:
        return
    chance = random.Random(0)
    for _ in range(25):
        point = {x: scattered(chance), y: scattered(chance), a: sp.Rational(chance.randint(-4, 4), 2)}
        assert covering(found, point) == holds(region, point), point


def test_a_divisor_that_can_be_zero_is_not_counted_twice():
    region = [x > 0, x < 1, y > 0, y < 1, compare(x / y, ">=", 2 * k), compare(x / y, "<", 2 * k + 1)]
    found = list(region_cells(region, [y, x, k], Assumptions()))
    assert covering(found, {x: sp.Rational(1, 5), y: sp.Rational(2, 3), k: sp.S.Zero}) == 1


@pytest.mark.parametrize("sign", [*SIGNS, "=="])
@pytest.mark.parametrize(
    "side", [a * x, x**2, 1 / x, x**3, x**-2, a * x**2 + x, (x - 1) * (x + a) * x, sp.sqrt(x + 2) - x, sp.floor(x)]
)
def test_a_solved_relation_is_exact_on_its_boundary(side, sign):
    relation = compare(side, sign, y)
    try:
        solved = list(solve_inequalities([relation], x, Assumptions()))
    except Unsolved:
        assert sp.degree(side, x) > 2
        return
    for values in [
        (-2, 4, 1),
        (2, 4, 2),
        (0, 0, 0),
        (1, 0, -1),
        (-1, 1, 0),
        (2, 0, 0),
        (1, 1, 0),
        (-1, -1, 1),
        (2, 1, 1),
    ]:
        point = dict(zip((x, y, a), map(sp.Integer, values), strict=True))
        assert sum(holds(case, point) for case in solved) == holds([relation], point), point


@pytest.mark.parametrize("wave", [sp.sin(x), sp.cos(2 * x), sp.tan(x), sp.sin(x) - 2 * sp.cos(x)])
def test_a_wave_is_undone_on_every_half_turn(wave):
    found = list(region_cells([x > -4, x < 7, compare(wave, ">", sp.Rational(1, 3))], [x], Assumptions()))
    for step in range(-38, 70, 3):
        height = float(wave.xreplace({x: sp.Rational(step, 10)}))
        assert covering(found, {x: sp.Rational(step, 10)}) == (height > 1 / 3)


bounds = st.builds(compare, st.just(x), st.sampled_from(list(SIGNS)), st.sampled_from([0, 1, a, 1 - a, 2 * a]))


@few
@given(st.lists(st.tuples(st.lists(bounds, min_size=1, max_size=2), st.sampled_from([1, x, a, x**2])), max_size=3))
@example([([compare(x, "<=", 1 - a)], 1), ([compare(x, ">=", 0)], 1)])
def test_pieces_add_up_to_their_terms_even_where_they_meet(rows):
    terms = [CellIntegral(tuple(case), sp.S(value)) for case, value in rows]
    function = piecewise_sum(terms, Assumptions(), [x]).value
    for values in [(i, j) for i in (-2, 0, 1, 2, 4) for j in (-1, 0, 1, 2)]:
        point = dict(zip((x, a), (sp.Rational(value, 2) for value in values), strict=True))
        expected = sum(term.value.xreplace(point) for term in terms if holds(term.conditions, point))
        assert function.xreplace(point) == expected, point
