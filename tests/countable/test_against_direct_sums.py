"""Generated models against a direct sum of scipy's masses, and symbolic sizes against numeric ones."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import symprob
from symprob.exact.digits import decimal

SETTINGS = settings(max_examples=15, deadline=None, derandomize=True)
X, Y = np.meshgrid(np.arange(140), np.arange(140), indexing="ij")

FIRST = {
    "Poisson(3/2)": stats.poisson.pmf(X, 1.5),
    "Geometric(1/2)": stats.geom.pmf(X, 0.5),
    "NegativeBinomial(2, 2/3)": stats.nbinom.pmf(X, 2, 2 / 3),
    "Die(4)": stats.randint.pmf(X, 1, 5),
}
SECOND = {
    "Poisson(2)": stats.poisson.pmf(Y, 2),
    "Geometric(2/3)": stats.geom.pmf(Y, 2 / 3),
    "Binomial(X, 1/3)": stats.binom.pmf(Y, X, 1 / 3),
    "Poisson(X + 1)": stats.poisson.pmf(Y, X + 1),
    "Die(X + 1)": stats.randint.pmf(Y, 1, X + 2),
    "if X > 1 then Geometric(1/2) else Bernoulli(1/4)": np.where(
        X > 1, stats.geom.pmf(Y, 0.5), stats.bernoulli.pmf(Y, 0.25)
    ),
}
EVENTS = {
    "X >= 0": X >= 0,
    "X > Y": X > Y,
    "X = Y": X == Y,
    "X + Y = 4": X + Y == 4,
    "X + 2Y < 7": X + 2 * Y < 7,
    "2X != 3Y": 2 * X != 3 * Y,
    "X mod 2 = 1": X % 2 == 1,
    "(X + Y) mod 3 = 0": (X + Y) % 3 == 0,
    "abs(X - Y) <= 1": abs(X - Y) <= 1,
    "max(X, Y) > 2": np.maximum(X, Y) > 2,
    "(X = 2 or Y > 1)": (X == 2) | (Y > 1),
    "X * Y <= 3": X * Y <= 3,
    "floor(Y / 2) = 1": Y // 2 == 1,
    "X^2 > 5": X**2 > 5,
}
QUANTITIES = {
    "Y": Y,
    "X * Y": X * Y,
    "(X - Y)^2": (X - Y) ** 2,
    "min(X, Y)": np.minimum(X, Y),
    "max(X - 1, 2)": np.maximum(X - 1, 2),
    "1 / (X + 1)": 1 / (X + 1),
    "2^(-Y)": 0.5**Y,
    "(-1)^X * Y": (-1) ** X * Y,
    "floor(X / 2)": X // 2,
    "if X < Y then X else 1": np.where(X < Y, X, 1),
}


def answer(*lines):
    """The last result of a worksheet. Giving up is honest; a fault of symprob's own is not."""
    result = symprob.solve("\n".join(lines))[-1]
    assert result.status in ("ok", "undefined") or (
        result.status == "unsolved" and result.error.key != "worksheet.internal"
    )
    assume(result.status != "unsolved")
    return result


def one_of(table):
    return st.sampled_from(list(table))


@SETTINGS
@given(one_of(FIRST), one_of(SECOND), st.sampled_from([*EVENTS, *QUANTITIES]), one_of(EVENTS))
def test_an_answer_is_the_direct_sum(first, second, target, condition):
    question = f"{'P' if target in EVENTS else 'E'}({target} | {condition})".replace(" | X >= 0", "")
    result = answer(f"X ~ {first}", f"Y ~ {second}", question)
    weights = FIRST[first] * SECOND[second] * EVENTS[condition]
    if not weights.any():
        assert result.status == "undefined"
        return
    assume(not result.value.has(sp.Sum))
    wanted = (weights * (EVENTS | QUANTITIES)[target]).sum() / weights.sum()
    assert float(result.answer) == pytest.approx(wanted, rel=1e-9, abs=1e-12)
    assert result.answer.steps


@SETTINGS
@given(
    st.sampled_from(["Die(N)", "Binomial(N, 1/3)", "DiscreteUniform(0, 2N)", "Hypergeometric(N + 3, N, 2)"]),
    st.sampled_from(["Die(N)", "Binomial(N, 1/3)", "Binomial(X, 1/2)", "Die(X + 1)", "Bernoulli(1/4)"]),
    st.sampled_from([*EVENTS, *QUANTITIES]),
    st.sampled_from(["X >= 0", "X >= 0", "X > Y", "X + Y = 4", "X mod 2 = 1"]),
)
def test_a_symbolic_size_agrees_with_each_numeric_one(first, second, target, condition):
    question = f"{'P' if target in EVENTS else 'E'}({target} | {condition})".replace(" | X >= 0", "")
    model = f"X ~ {first}\nY ~ {second}"
    general = answer("assume integer n", "assume n >= 1", model.replace("N", "n"), question)
    for size in (1, 2, 3, 6):
        special = answer(model.replace("N", f"({size})"), question)
        if special.status == "ok":
            value = general.value.subs(dict.fromkeys(general.value.free_symbols, size))
            assert float(decimal(value + 1000, 20)) == pytest.approx(float(special.answer) + 1000, abs=1e-10)


@SETTINGS
@given(
    st.sampled_from(["Binomial(N, Q)", "Binomial(N, 1/2)", "Binomial(2N, 1/2)", "BetaBinomial(N, 1, 2)"]),
    st.sampled_from(["Binomial(N, Q)", "Binomial(N, 1/2)", "Binomial(X, Q)", "Bernoulli(Q)"]),
    st.sampled_from([*EVENTS, *QUANTITIES]),
)
def test_a_formula_holds_at_the_ends_of_its_ranges(first, second, target):
    model, question = f"X ~ {first}\nY ~ {second}", f"{'P' if target in EVENTS else 'E'}({target})"
    general = answer("assume integer n", model.replace("N", "n").replace("Q", "q"), question).value
    assume(not general.has(sp.Sum))
    n, q = (next((s for s in general.free_symbols if s.name == name), sp.Dummy()) for name in "nq")
    for size, chance in product((0, 1, 2), (0, sp.S.Half, 1)):
        special = answer(model.replace("N", f"({size})").replace("Q", str(chance)), question).value
        formula = general.subs(n, size)
        value = formula.subs(q, chance)
        # At a removable point a formula holds by its limit.
        assert sp.expand((sp.cancel(formula).subs(q, chance) if value.has(sp.nan, sp.zoo) else value) - special) == 0


def test_dependence_is_not_claimed_where_equal_rates_would_end_it():
    model = "X ~ Bernoulli(1/2)\nY ~ Poisson(if X = 1 then a else b)\n{}independent(X, Y)"
    assert symprob.solve(model.format(""))[0].status == "unsolved"
    assert symprob.solve(model.format("assume a < b\n"))[0].value is sp.false
