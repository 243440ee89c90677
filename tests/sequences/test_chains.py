"""Chains and waiting times against the same models written out, against numpy, and under the checker."""

import random
from dataclasses import replace
from fractions import Fraction
from math import inf

import numpy as np
import pytest
import sympy as sp

from symprob import Bernoulli, Die, E, MarkovChain, P, PoissonProcess, Series, arrival, first, rv, solve, stationary
from symprob.checking import QUICK, check
from symprob.derivation.steps import Derived


def random_matrix(seed, size):
    generator = random.Random(seed)
    rows = [[generator.choice([0, 1, 2, 5]) + int(to == (row + 1) % size) for to in range(size)] for row in range(size)]
    return [[Fraction(weight, sum(row)) for weight in row] for row in rows]


def values(worksheet):
    return [result.value if result.status == "ok" else result.status for result in solve(worksheet)]


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_agrees_with_the_same_model_written_out(seed):
    rows = [[str(chance) for chance in row] for row in random_matrix(seed, 3)]
    one, two, three = (f"{{1: {a}, 2: {b}, 3: {c}}}" for a, b, c in rows)
    rule = f"X[i] ~ (if X[i-1] = 1 then {one} else if X[i-1] = 2 then {two} else {three}) for i in 1.."
    questions = "\nP(X[4] = 2)\nE(sum(X[1..4]) | X[3] > 1)\nP(X[1] = X[4] | X[2] != 1)\nP(max(X[1..4]) < 3)"
    matrix = str(rows).replace("'", "")
    written_out = values(f"X[0] = 1\n{rule}4{questions}")
    assert values(f"X[0..inf] ~ MarkovChain({matrix}, start = 1){questions}") == written_out
    assert values(f"X[0] = 1\n{rule}inf{questions}") == written_out


@pytest.mark.parametrize(("seed", "size"), [(0, 2), (1, 4), (2, 7), (3, 20)])
def test_the_stationary_law_is_unchanged_by_a_step(seed, size):
    matrix = random_matrix(seed, size)
    table = stationary(rv("X", MarkovChain(matrix))).value
    law = sp.Matrix([[table[state] for state in range(1, size + 1)]])
    assert law * sp.Matrix(matrix) == law
    assert sum(law) == 1


@pytest.mark.parametrize("seed", range(4))
def test_many_steps_and_the_formula_in_n_agree_with_powers_of_the_matrix(seed):
    matrix, n = random_matrix(seed, 3), sp.Symbol("n")
    X = rv("X", MarkovChain(matrix, start=1))
    assert P(X[70] == 2).value == (sp.Matrix(matrix) ** 70)[0, 1]
    formula = P(X[n] == 2).value
    for steps in range(6):
        expected = np.linalg.matrix_power(np.array(matrix, float), steps)[0, 1]
        assert float(formula.subs(n, steps)) == pytest.approx(expected, abs=1e-12)


EVENTS = {
    "pair": (2, lambda D, i: (D[i - 1] == 3) & (D[i] == 3)),
    "rise": (3, lambda D, i: (D[i - 2] < D[i - 1]) & (D[i - 1] <= D[i])),
    "total": (1, lambda D, i: D.part(1, i).sum() > 7),
    "all seen": (1, lambda D, i: D.part(1, i).distinct() == 3),
    "two ones": (1, lambda D, i: (D.part(1, i) == 1).count() == 2),
    "as the first": (2, lambda D, i: D[i] == D[1]),
    "remainder": (1, lambda D, i: D.part(1, i).sum() % 4 == 0),
}


@pytest.mark.parametrize(("start", "event"), EVENTS.values(), ids=EVENTS)
def test_the_law_of_a_wait_is_that_of_the_event_written_by_hand(start, event):
    endless, five = rv("D", Die(3), inf), rv("D", Die(3), 5)
    T = first(lambda i: event(endless, i), start)
    for k in (4, 5):
        by_hand = Series([*(~event(five, i) for i in range(start, k)), event(five, k)]).all()
        assert P(k == T).value == P(by_hand).value


def test_a_long_loop_gives_the_answers_of_one_read_term_by_term():
    model = (
        "S[1..160] ~ {-1, 1}\nF[0] = 2\nF[i] = (if F[i-1] in {0, 5} then F[i-1] else F[i-1] + S[i]) for i in 1..%s\n"
    )
    questions = "P(F[160] = 0)\nE(F[160])\nE(sorted(F[1..3])[2])\nP(F[161] = 0)"
    as_chain = values(model % "160" + questions)
    assert as_chain == values(model % "(80 + 80)" + questions)
    assert as_chain[1::2] == [2, "invalid"]


@pytest.mark.parametrize(
    ("worksheet", "status"),
    [
        ("X[0..inf] ~ MarkovChain([[0.7, 0.4], [0.4, 0.6]])", "invalid"),
        ("X[0..inf] ~ MarkovChain([[0.7, 0.3], [0.4, 0.6]], start = 3)", "invalid"),
        ("X[0..inf] ~ MarkovChain([0.7, 0.3])", "invalid"),
        ("X[i] = X[i-1] + 1 for i in 1..inf", "invalid"),
        ("D[1..inf] ~ Die(6)\nE(first(D[i-1] = D[i] for i in 1..inf))", "invalid"),
        ("N ~ PoissonProcess(2)\nE(N)", "invalid"),
        ("D[1..inf] ~ Die(6)\nE(D[first(D = 7)])", "unsolved"),
        ("D[1..inf] ~ Die(6)\nE(mean(D))", "unsolved"),
        ("X[0..inf] ~ MarkovChain([[0.7, 0.3], [0.4, 0.6]])\nE(X[2])", "invalid"),
        ("Z[1..inf] ~ Normal(0, 1)\nE(sum(Z))", "unsolved"),
        ("S[1..inf] ~ {-1, 1}\nE(sum(S))", "unsolved"),
    ],
)
def test_what_has_no_answer_gets_none(worksheet, status):
    assert values(worksheet) == [status]


def claims():
    C, N = rv("C", Bernoulli(0.5), inf), rv("N", PoissonProcess(2))
    X = rv("X", MarkovChain([[0.9, 0.1], [0.5, 0.5]], start=1))
    half = sp.S.Half
    yield P(first(C == 1) < first(lambda i: (C[i - 1] == 0) & (C[i] == 0), 2)), half
    yield E(first(X == 2)), sp.Integer(5)
    yield P(arrival(N, 2) > 1), sp.Rational(1, 5)
    yield stationary(X), sp.Dict({1: half, 2: half})


def test_the_checker_accepts_right_answers_and_refutes_wrong_ones():
    for answer, wrong in claims():
        assert check(answer, QUICK)
        assert check(replace(answer, derived=Derived(wrong)), QUICK).status == "refuted"


DIE = "D[1..inf] ~ Die(6)\nT = first(D = 6)\n"
RUIN = "S[1..inf] ~ {1: 0.4, -1: 0.6}\nX[0] = 2\nX[i] = X[i-1] + S[i] for i in 1..inf\nT = first(X = 0 or X = 5)\n"
WEATHER = "X[0..inf] ~ MarkovChain([[0.9, 0.1], [0.5, 0.5]], states = [sun, rain], start = sun)\n"


@pytest.mark.parametrize(
    "worksheet",
    [
        DIE + "Var(T)",
        DIE + "E(sum(D[1..T]))",
        DIE + "P(T < first(D < 3) | T > 2)",
        DIE + "E(first(distinct(D[1..i]) = 6 for i in 1..inf))",
        DIE + "E(first(D[i-1] > 3 and D[i] > 3 for i in 2..inf))",
        RUIN + "P(X[T] = 5)",
        RUIN + "E(max(X[0..T]))",
        WEATHER + "E(count(X[1..50] = rain) | X[60] = rain)",
        "N ~ PoissonProcess(2)\nP(N(1) = 1 | N(3) = 4)",
        "N ~ PoissonProcess(2)\npdf(arrival(N, 3), t)",
        "N ~ PoissonProcess(2)\nK ~ Binomial(N(2), 1/3)\npdf(arrival(N, 3), t)",
        "N ~ PoissonProcess(2)\nP(arrival(N, 1) < 1/2 | N(2) = 1)",
        RUIN.replace("X = 5", "X = 20") + "E(T)",
        "N, M ~ PoissonProcess(2)\nCov(N(1) + M(2), N(3))",
    ],
)
def test_the_checker_notices_an_error_in_the_fifth_digit(worksheet):
    answer = solve(worksheet)[-1].answer
    assert check(answer, QUICK).margin < 1e-5
    assert (
        check(replace(answer, derived=Derived(answer.value * sp.Rational(100_001, 100_000))), QUICK).status == "refuted"
    )


def test_the_checker_confirms_only_the_right_limit():
    answer = solve(WEATHER + "limit(P(X[n] = rain), n)")[-1].answer
    assert check(answer, QUICK)
    assert not check(replace(answer, derived=Derived(answer.value * sp.Rational(1001, 1000))), QUICK)


def test_a_long_hidden_chain_agrees_with_the_forward_and_backward_recursions():
    seen = random.Random(0).choices([0, 1], k=160)
    move, signal = (np.array(rows) * Fraction(1, 10) for rows in ([[7, 3], [4, 6]], [[8, 2], [1, 9]]))
    forward, backward = [signal[:, seen[0]] / 2], [np.array([1, 1])]
    for early, late in zip(seen[1:], seen[:0:-1], strict=True):
        forward.append(forward[-1] @ move * signal[:, early])
        backward.insert(0, move @ (signal[:, late] * backward[0]))
    chances = [(alpha * beta)[1] / sum(forward[-1]) for alpha, beta in zip(forward, backward, strict=True)]
    results = solve(f"""
        S[1] ~ Bernoulli(1/2)
        S[i] ~ Bernoulli(if S[i-1] = 1 then 0.6 else 0.3) for i in 2..160
        O[i] ~ Bernoulli(if S[i] = 1 then 0.9 else 0.2) for i in 1..160
        observe O = {seen}
        P(S[160] = 1)
        P(S[70] != 0)
        E(sum(S))
        P(O[5] = {1 - seen[4]})
        P(O[160] = {1 - seen[-1]})
    """)
    assert [result.value for result in results] == [chances[-1], chances[69], sum(chances), 0, 0]
    assert "forward algorithm" in results[0].answer.render("text")


@pytest.mark.parametrize("format", ["text", "latex"])
def test_a_small_chain_gets_its_transition_diagram(format):
    shown = stationary(rv("X", MarkovChain([[0.9, 0.1], [0.5, 0.5]]))).render(format)
    assert ("2 → 1 (1/2), 2 (1/2)" if format == "text" else "tikzpicture") in shown
