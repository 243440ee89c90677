"""Answers, variables, evidence and errors behave as Python's own values do."""

import copy
import inspect
import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import flint
import numpy as np
import pytest
import sympy as sp

from symprob import (
    MLE,
    Bernoulli,
    Beta,
    Binomial,
    Die,
    E,
    Exponential,
    Invalid,
    NaiveBayes,
    Normal,
    P,
    Poisson,
    Probability,
    Undefined,
    assume,
    assume_independent,
    events,
    observe,
    pmf,
    posterior,
    quantile,
    rv,
    sample,
    solve,
    sqrt,
)
from symprob.checking import check
from symprob.exact.precision import working_precision

X, Y = rv("X Y", Die(6))
Z = rv("Z", Normal(0, 1))
theta = sp.Symbol("theta")


def reloaded(value):
    return pickle.loads(pickle.dumps(value))


def answers():
    chance, (A, B) = rv("p", Beta(2, 3)), events("A B")
    return [
        P(X == 6, given=X + Y > 9),
        sqrt(P(Z > 1) + 1),
        quantile(rv("B", Beta(2.5, 3.5)), 0.3),
        MLE(theta, given=observe(rv("T", Exponential(theta)), sample(sp.Symbol("n")))),
        posterior(chance, given=observe(rv("C", Bernoulli(chance)), [1, 1, 0])),
        P(A & B, given=[Probability(A) == 0.6, Probability(B) == 0.7]),
    ]


def test_an_answer_keeps_its_value_and_working():
    for answer in answers():
        for again in (reloaded(answer), copy.deepcopy(answer)):
            assert (again.derived.value, again.render()) == (answer.derived.value, answer.render())
    assert reloaded(P(X + Y == 7)).check().status == "proved"


def test_a_reloaded_variable_is_the_same_variable():
    assert P(reloaded(X) == X) == P(copy.deepcopy(X) == X) == 1
    assert P(X == 6, given=reloaded(observe(X + Y == 11))) == Fraction(1, 2)
    assert E(reloaded(rv("D", Die(6), size=4)).sum()) == 14
    with pytest.raises(Undefined):
        E(reloaded((X - 1) / (X - 1)))


def test_a_long_chain_is_pickled():
    state = rv("S[0]", Bernoulli(0.5))
    for step in range(1, 300):
        state = rv(f"S[{step}]", Bernoulli((1 + state) / 3))
    assert reloaded(state).expression == state.expression


def test_learnt_variables_are_pickled():
    rows = [{"a": a, "b": b, "y": y} for a, b, y in ["upn", "uqn", "vpm", "uqm", "vqm"]]
    columns = reloaded(NaiveBayes(smoothing=0, prior_smoothing=0).fit(rows, target="y").variables())
    # 3/5 · 1/3 · 2/3 against 2/5 · 1 · 1/2.
    assert P(columns["y"] == "m", given=[columns["a"] == "u", columns["b"] == "q"]) == Fraction(2, 5)


def test_an_error_keeps_its_message_and_its_claim():
    with pytest.raises(Undefined) as failure:
        E(X, given=X > 6)
    for again in (reloaded(failure.value), copy.deepcopy(failure.value)):
        assert (type(again), again.message("zh")) == (type(failure.value), failure.value.message("zh"))
        assert check(again).status == "proved"


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="a new interpreter is slow to start")
def test_a_process_pool_answers_and_its_variables_are_new_ones():
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork")) as pool:
        theirs = pool.submit(rv, "N", Poisson(2)).result()
        ours = rv("N", Poisson(5))
        assert pool.submit(P, X + Y == 7).result() == Fraction(1, 6)
        assert isinstance(pool.submit(E, X, given=X > 6).exception(), Undefined)
    assert theirs.expression != ours.expression
    assert (E(theirs), E(ours), E(rv("K", Binomial(theirs, 0.5)))) == (2, 5, 1)


def test_threads_leave_the_precision_as_they_found_it():
    before, seen, entered = flint.ctx.prec, [], threading.Event()

    def compute():
        with working_precision(300):
            entered.set()
            seen.append(P(Z > 1).decimal(30))

    thread = threading.Thread(target=compute)
    with working_precision(200):
        thread.start()
        assert not entered.wait(0.05)
    thread.join()
    assert (flint.ctx.prec, seen) == (before, ["0.158655253931457051414767454368"])


def test_answers_are_formatted_and_rounded_from_their_exact_values():
    tail, eighth = P(Z > 1), P(rv("D", Die(8)) == 1)
    assert f"{tail:.3f} {tail:>8.1%} {tail:.2e} {tail:f}" == "0.159    15.9% 1.59e-1 0.158655"
    assert f"{tail:.25f}" == "0.1586552539314570514147675"
    assert f"{eighth:.2f} {eighth + sp.exp(-200):.2f} {-eighth * 10**6:,.1f}" == "0.12 0.13 -125,000.0"
    assert (round(tail, 3), round(eighth, 2), round(eighth + sp.exp(-200), 2), round(E(X))) == (0.159, 0.12, 0.13, 4)
    assert f"{eighth}" == str(eighth)
    with pytest.raises(Invalid):
        round(pmf(X))


def test_a_table_is_indexed_by_its_values():
    table, colours = pmf(X % 3 / 2), pmf(rv("C", {"red": 0.25, "blue": 0.75}))
    assert dict(table) == dict.fromkeys([0, Fraction(1, 2), 1], Fraction(1, 3))
    assert (table[0.5], table[7], pmf(X, Y)[1, 2]) == (Fraction(1, 3), 0, Fraction(1, 36))
    assert colours.decimal(2) == {"blue": "0.75", "red": "0.25"}
    with pytest.raises(KeyError):
        colours["bleu"]
    with pytest.raises(Invalid):
        E(X)[0]


def test_an_answer_is_still_one_number_to_other_libraries():
    assert np.array([E(X), E(Y)], dtype=float).tolist() == [3.5, 3.5]
    assert sp.Add(E(X), 1) == Fraction(9, 2)


def test_reprs_read_as_mathematics():
    A, B = events("A B")
    evidence = observe(X > 2) & observe(Y, [1, 2]) & assume(theta > 0)
    assert repr(evidence) == "Evidence(X > 2; θ > 0; Y: 1, 2)"
    assert repr(assume_independent(A, B)) == "A and B are independent"
    good, bad = solve("X ~ Die(6)\nE(X)\nE(X | X > 6)")
    assert repr(good) == "<line 2: E(X) = 7/2 = 3.5>"
    assert repr(bad).startswith("<line 3: E(X | X > 6) is undefined: ")
    assert repr(bad.error) == f"ImpossibleEvidence({bad.message!r})"


def test_a_family_has_a_signature():
    assert str(inspect.signature(Binomial)) == "(n, p)"
