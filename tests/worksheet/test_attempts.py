"""Marking attempts at answers. None stands for "cannot tell"."""

import pytest

from symprob import Invalid, Unsolved, solve

CASES = {
    "X ~ Die(6)\nP(X > 2)": {
        True: ["2/3", "4/6", "1 - 1/3", "0.67", "0.7", ".6667", "66.7%", "6.7e-1", "≈ 0.667", "２／３", "(0.67)"],
        False: ["0.666", "0.670", "1", "66%", "-0.67", "667/1000", "inf", "undefined", "1 - 0.5"],
        None: ["q", "1 - 0.333", "(1, 2)", "1 < 2"],
    },
    "X ~ B(3, 1/2)\nP(X = 0)": {True: ["0.12", "0.13", "0.12500", "2^-3", "0.5^3"], False: ["0.124", "0.1251", "0"]},
    "X ~ Exp(1)\nP(X > 100)": {True: ["e^-100", "3.72e-44"], False: ["0", "e^-100 + 10^-900"], None: ["0.000"]},
    "X ~ N(0, 1)\nP(|X| < 1)": {True: ["2Phi(1) - 1", "Φ(1) - Φ(-1)", "0.6827"], False: ["Phi(1)", "0.6826"]},
    "X ~ B(n, p)\nVar(X)": {True: ["np(1 - p)", "n*p - n*p^2", "n*|p|*(1 - p)"], False: ["np", "0.25"], None: ["npq"]},
    "X ~ N(mu, sigma^2)\nSD(X)": {True: ["σ", "sqrt(sigma^2)"], False: ["sigma^2"]},
    "X ~ N(mu, 1)\nE(X)": {True: ["μ"], False: ["|mu|"], None: ["min(mu, 1000)"]},
    "X ~ Exp(2)\ncdf(X, x)": {
        True: ["if x < 0 then 0 else 1 - exp(-2x)"],
        False: ["1 - exp(-x)", "if x < 0 then 0 else 1 - exp(-x)"],
        None: ["1 - exp(-2x)"],
    },
    "X ~ B(2, 1/2)\npmf(X)": {
        True: ["{0: 1/4, 1: 0.5, 2: 25%}", "{2: 1/4, 1: 1/2, 0: 1/4, 3: 0}"],
        False: ["{0: 1/2, 1: 1/2}", "{0: 1/4, 1: 1/2}"],
        None: ["1/4"],
    },
    "events A, B\nP(A) = 0.6\nP(B) = 0.7\nP(A and B)": {
        True: ["[0.3, 3/5]"],
        False: ["[0, 0.6]"],
        None: ["(0.3, 0.6)"],
    },
    "X[1..n] ~ Die(6)\nE(sum(X))": {True: ["3.5n"], False: ["3n"], None: ["7/2 * floor(n)"]},
    "X, Y ~ N(1, 2)\ndistribution(X + Y)": {
        True: ["N(2, 4)", "Normal(2, 2)"],
        False: ["N(2, 2)"],
        None: ["N(m, 4)", "t(3)", "2"],
    },
    "X ~ Exp(l)\nobserve X = sample(n)\nMLE(l)": {
        True: ["1/mean(x)", "n/sum(X)", "1/X̄"],
        False: ["mean(x)", "(n - 1)/sum(x)"],
        None: ["1/max(x)"],
    },
    "X ~ U(0, t)\nobserve X = sample(n)\nMLE(t)": {True: ["max(x)"], False: ["(n + 1)/n * max(x)"]},
    "X ~ N(mu, v)\nobserve X = sample(n)\nMLE(v)": {
        True: ["sum((x - mean(x))^2)/n", "mean(x^2) - mean(x)^2"],
        False: ["sum((x - x̄)^2)/(n - 1)"],
    },
    "assume integer n, k\nassume 0 <= k <= n\nknown n\nX ~ B(n, p)\nobserve X = k\nMLE(p)": {None: ["k/n"]},
    "X, Y ~ Die(6)\nindependent(X, Y)": {True: ["true", "是"], False: ["No"], None: ["perhaps"]},
    "X ~ N(mu, 1)\nobserve X = [3, 5]\ntest(mu = 0, 5%)": {True: ["reject", "拒绝"], False: ["accept"]},
    "X ~ N(mu, v)\nobserve X = [3, 5]\nMLE(mu, v)": {True: ["(4, 1)"], False: ["(1, 4)"], None: ["4"]},
    "X ~ Bernoulli(1/2)\nY ~ N(X, 1)\nE(Y | X)": {True: ["X"], None: ["X^2"]},
}


def mark(answer, attempt):
    try:
        return answer.matches(attempt)
    except Unsolved:
        return None


@pytest.mark.parametrize("worksheet", CASES)
def test_marks(worksheet):
    (result,) = solve(worksheet)
    expected = {attempt: verdict for verdict, attempts in CASES[worksheet].items() for attempt in attempts}
    assert {attempt: mark(result.answer, attempt) for attempt in expected} == expected


@pytest.mark.parametrize("attempt", ["", "1 +", "x = 3", "1\n2", "3,5", "__import__('os')."])
def test_an_attempt_that_cannot_be_read_is_invalid(attempt):
    with pytest.raises(Invalid):
        solve("X ~ Die(6)\nE(X)")[0].answer.matches(attempt)
