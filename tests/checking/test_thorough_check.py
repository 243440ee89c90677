"""The checker accepts right answers, and objects to wrong values, steps and inputs."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
import sympy as sp

import symprob
from symprob import Die, E, Exponential, P, Undefined, rv
from symprob.checking import check
from symprob.derivation.formula import Operator, applied, quotient, show
from symprob.derivation.steps import Derived, chain, grid, step
from symprob.worksheet import run_worksheet
from tests.answers import FOLDER
from tests.checking.corruption import corrupted

PROVED = [
    "X, Y ~ Draw({red: 2, white: 1}); P(Y = red | X = red)",
    "X, Y ~ Die(4); Corr(X, X + Y)",
    "X, Y ~ Die(4); pmf(max(X, Y) | X != Y)",
    "X, Y ~ Die(4); quantile(X + Y, 3/8)",
    "X, Y ~ Die(4); independent(X, (X + Y) mod 4)",
    "X, Y ~ Die(4); independent(X, X + Y)",
    "X, Y ~ Die(4); entropy(X + Y, base = 2)",
    "N ~ {4, 6, 8}; X ~ Die(N); observe X = [5, 2]; MAP(N)",
    "X ~ Die(6); E(X^2) - E(X)^2",
    "X, Y ~ Binomial(2, p); Var(X*Y | X + Y > 1)",
    "X, Y ~ Draw({r: a, b: c}); P(Y = r | X = b)",
    "D[1..12] ~ Die(6); P(sum(D) >= 50)",
    "X ~ Die(3); A, B ~ Draw([X, 2, 5]); P(A = B)",
    "N ~ Die(6); X ~ Binomial(N/2, 1/2); E(N)",
    "X ~ Die(6); P(X > 1 and 1/(X - 1) > 1/3)",
    'learn NaiveBayes("data/li-hang.csv", target = Y, smoothing = 1); P(Y = 1 | X1 = 2, X2 = S)',
    *(
        f'learn NaiveBayes("../checking/messages.csv", target = spam, {kind} = [text], smoothing = 1);'
        'P(spam = yes | text = "money for money")'
        for kind in ("words", "presence")
    ),
]
AGREEING = [
    "X ~ Binomial(n, p); Var(X)",
    "D[1..60] ~ Die(6); P(sum(D) >= 280)",
    "H[1..5] ~ Draw(1..30); P(distinct(H mod 10) = 5)",
    "N ~ Poisson(4); X ~ Binomial(N, 1/3); E(N | X = 2)",
    "X ~ Mass(k, 4/(k*(k + 1)*(k + 2)), k >= 1); E(X)",
    "(A, B, C) ~ Multinomial(60, [1/4, 1/2, 1/4]); Cov(A, C)",
    "Z ~ Normal(0, 1); P(Z > 8)",
    "X, Y ~ Exponential(2); E(X^2 | X + Y = 3)",
    "(X, Y) ~ Density((x, y), 8*x*y, 0 < x < y < 1); Cov(X, Y)",
    "(X, Y) ~ MultivariateNormal([1, 2], [[4, 1], [1, 9]]); E(Y | X = 3)",
    "X ~ CDF(x, if x < 0 then 0 else if x < 1 then x/2 else 1); P(X = 1)",
    "X ~ Uniform(-1, 2); pdf(X^2, z)",
    "X ~ Normal(0, 1); cdf(X^2, y)",
    "X, Y ~ Normal(0, 1); distribution(X/Y)",
    "X ~ Normal(1, 1); E(X | X^2 = 4)",
    "X, Y ~ Exponential(1); E(X | max(X, Y) = 1)",
    "X ~ Exponential(1); E(X | min(X, 2) = 2)",
    "M ~ Uniform(0, 3); V ~ if M > 1 then Exponential(1) else {0: 1/2, 1: 1/2}; E(M | V = 1)",
    "N ~ Die(2); X ~ CDF(x, if x < 0 then 0 else 1 - exp(-x)/N); E(N | X = 0)",
    "X ~ Die(3); assume integer k; P(X mod k = 0)",
    "S[1] ~ Bernoulli(0.4); S[i] ~ Bernoulli(if S[i-1] = 1 then 0.7 else 0.2) for i in 2..12; MAP(S | S[12] = 1)",
    "N ~ Poisson(r); X ~ Binomial(N, 1/4); observe X = 3; MLE(r)",
    "assume p in {1/4, 1/2, 3/4}; X ~ Binomial(3, p); observe X = 2; MLE(p)",
    "X ~ Uniform(t, t^2); observe X = [3, 4, 5]; MOM(t)",
    "unknown c; X ~ Mass(k, c/k^s, k >= 1); c",
    "X ~ Beta(2, 3); median(X)",
    "X ~ Exponential(1/5); entropy(X)",
    "X ~ Normal(0, 1); independent(X, X^2)",
    "X ~ NegativeBinomial(2, 0.7); independent(2^X, X*(1 - X))",
    "U[1..12] ~ Uniform(0, 1); P(sum(U) > 7)",
    "t ~ Beta(2, 2); X ~ Bernoulli(t); observe X = {1: 7, 0: 3}; posterior(t)",
    "r ~ Gamma(3, rate = 2); T ~ Exponential(r); observe T = [1.5, 0.5, > 4]; P(T > 5)",
    "t ~ Normal(0.5, 0.1); X ~ Bernoulli(t); observe X = {1: 7, 0: 3}; MAP(t)",
    "X ~ Normal(m, s); observe X = sample(n); MLE(m, s)",
    "X ~ Poisson(r); observe X = [2, 0, 5]; MLE(exp(-r))",
    "X ~ Cauchy(t, 1); observe X = [1, 7]; MLE(t)",
    "X ~ Uniform(-t, t); observe X = [-2.4, 1.1]; MOM(t)",
    "X ~ Exponential(r); observe X = [2, 1, > 3]; loglikelihood(r)",
    "X ~ Normal(m, s); fisher(m, s)",
    "events A, B; P(A) = 0.6; P(B) = 0.7; P(A | B)",
    "events A, B; assume independent(A, B); P(A) = 2*P(B); P(A or B) = 5/8; P(B)",
    "unknown c; X ~ Density(x, c*x^2, 0 < x < 2); c",
    "(X, Y) ~ Uniform((x, y), 0 < x < y < 1); E(X)",
    "X, Y ~ Geometric(p); P(X = k | X + Y = n)",
    "N ~ Poisson(3); X[1..N] ~ Density(x, 2x, 0 < x < 1); P(max(X) < 0.9 | N > 0)",
    "N ~ Geometric(1/4); X[1..N] ~ Exponential(2); distribution(sum(X))",
    "N ~ PoissonProcess(2); distribution(arrival(N, 3))",
]


@cache
def result_of(text):
    *_, (_, result) = run_worksheet(text.replace("; ", "\n").replace(";", "\n"), "test", FOLDER)
    return result


def answered(text):
    result = result_of(text)
    assert result.answer is not None, result.message
    return result.answer


def with_steps(answer, *steps):
    return replace(answer, derived=Derived(answer.derived.value, lambda: steps))


@pytest.mark.parametrize("text", PROVED + AGREEING)
def test_a_right_answer_is_accepted(text):
    verdict = answered(text).check()
    assert verdict.status == ("proved" if text in PROVED else "agrees numerically"), verdict
    assert verdict.message("zh") != verdict.message("en")


@pytest.mark.parametrize("text", PROVED + AGREEING)
def test_a_wrong_value_is_refuted(text):
    verdict = corrupted(answered(text)).check()
    assert (verdict.status, bool(verdict)) == ("refuted", False), verdict


@pytest.mark.parametrize(
    ("text", "was", "now"),
    [
        ("X, Y ~ Draw({a: 2, b: 1}); P(Y = a | X = a)", "Draw({a: 2, b: 1})", "{a: 2/3, b: 1/3}"),
        ("X ~ Exponential(2); P(X > 1)", "(2)", "(mean = 2)"),
        ("X ~ Normal(0, variance = v); E(X^4)", "variance = v", "v"),
        ("X ~ Poisson(r); observe X = [2, 0, 5]; MLE(r)", "5]", "5, 1]"),
        ("events A, B; P(A) = 0.6; P(B) = 0.7; P(A and B)", "0.7", "0.8"),
        ("unknown c; X ~ Density(x, c*x^2, 0 < x < 2); c", "< 2", "< 3"),
    ],
)
def test_a_sound_derivation_from_other_inputs_is_refuted(text, was, now):
    assert replace(answered(text), derived=answered(text.replace(was, now)).derived).check().status == "refuted"


def test_constants_that_make_no_distribution_are_refuted():
    answer = answered("unknown c; X ~ Density(x, c*x^2, 0 < x < 2); c")
    (variable,) = answer.claim.checked
    doubled = variable.law.with_parameters((variable.law.variables, 2 * variable.law.formula, variable.law.region))
    assert (
        replace(answer, claim=replace(answer.claim, checked=(rv("X", doubled).expression,))).check().status == "refuted"
    )


X = sp.Symbol("x", real=True)
HEAD = applied("P", "A")


@pytest.mark.parametrize(
    "line",
    [
        chain(HEAD, quotient(2, 3) * quotient(1, 2), sp.Rational(1, 2)),
        chain(HEAD, (show(X) + 1) ** 2, X**2 + 1),
        chain(HEAD, Operator("integral", show(sp.exp(-X)), show(X), show(1), show(sp.oo)), sp.exp(-2)),
        chain(HEAD, Operator("evaluated", show(X**2), show(X), show(1), show(2)), 4),
        chain(HEAD, Operator("sum", show(2**-X), show(X), show(1), show(sp.oo)), 2),
        chain(HEAD, Operator("derivative", show(sp.log(X)), show(X)), -1 / X),
        grid(["", 0, 1, ""], [[0, 0.1, 0.2, 0.3], [1, 0.3, 0.4, 0.7], ["", 0.4, 0.5, 1]], margins=True),
    ],
)
def test_a_false_line_is_refuted_with_its_step(line):
    answer, false = P(rv("X", Die(6)) == 6), step("answer.combine", line)
    verdict = with_steps(answer, false, *answer.derived.steps).check()
    assert (verdict.status, verdict.step) == ("refuted", false)
    assert repr(verdict).startswith("refuted: A step says")


def test_a_derivation_must_end_in_the_answer():
    answer = P(rv("X", Die(6)) == 6)
    assert "ends in 1/5" in with_steps(answer, step("answer.combine", chain(HEAD, quotient(1, 5)))).check().message()


def test_a_formula_that_fails_only_at_an_end_of_its_range_is_refuted():
    answer = answered("X ~ Binomial(n, 1/2); P(X mod 2 = 0)")
    assert "n = 0" in replace(answer, derived=Derived(sp.S.Half)).check().message()


@pytest.mark.parametrize(
    ("text", "formula", "point"),
    [
        ("X ~ Geometric(p); P(X mod 2 = 0 | X < 3)", "Piecewise(((1 - p)/(2 - p), p < 1), (1, True))", "p = 1"),
        ("assume real t; X ~ Die(2); P(X = t)", "0", "t = 1"),
        (
            "assume t >= 0; X ~ Die(2); cdf(t*X, z)",
            "Piecewise((0, z < t), (1/2, (z < 2*t) | Eq(t, 0)), (1, True))",
            "t = 0",
        ),
    ],
)
def test_a_formula_that_fails_only_at_a_special_point_is_refuted(text, formula, point):
    verdict = replace(answered(text), derived=Derived(sp.nsimplify(sp.S(formula)))).check()
    assert (verdict.status, point in verdict.message()) == ("refuted", True), verdict


@pytest.mark.parametrize(
    ("text", "margin"),
    [("X ~ Poisson(3); E(X^2)", 1e-9), ("X ~ Normal(0, 1); P(X > 1)", 1e-5), ("X, Y ~ Beta(2, 2); P(X > 2Y)", 1e-2)],
)
def test_the_verdict_gives_its_margin_and_misses_no_larger_error(text, margin):
    answer = answered(text)
    verdict = answer.check()
    assert 0 < verdict.margin <= margin
    assert "margin is" in verdict.message()
    assert not replace(answer, derived=Derived(answer.value * (1 + 30 * sp.Rational(margin)))).check()


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X ~ Die(6); E(X | X > 6)", "proved"),
        ("X ~ Die(6); E(1/(X - 1))", "proved"),
        ("X ~ Die(6); Y ~ Die(1); Corr(X, Y)", "proved"),
        ("X, Y ~ Uniform(0, 1); E(X | X + Y = 3)", "agrees numerically"),
        ("X ~ Cauchy(0, 1); E(X)", "agrees numerically"),
        ("X ~ Pareto(1, 1); Var(X)", "agrees numerically"),
        ("X ~ Normal(0, 1); E(sqrt(X))", "agrees numerically"),
        ("X ~ Normal(0, 1); pdf(max(X, 0), z)", "agrees numerically"),
        ("X ~ Normal(m, s); observe X = [1]; MLE(m, s)", "agrees numerically"),
        ("X ~ Uniform(0, t); fisher(t)", "agrees numerically"),
        ("events A, B; P(A) = 0; P(B | A)", "agrees numerically"),
    ],
)
def test_a_question_without_an_answer_gets_a_verdict(text, status):
    assert check(result_of(text).error).status == status


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Die(6); E(X | X > 5)",
        "X ~ Pareto(1, 3); Var(X)",
        "assume real y; X, Y ~ Die(3); E(X | Y = y)",
        "assume real s; X, Y ~ Uniform(0, 1); E(X | X + Y = s)",
        "X ~ Poisson(r); observe X = [2, 0, 5]; MLE(r)",
    ],
)
def test_calling_a_sound_question_undefined_is_refuted(text):
    error = Undefined("inference.no_value")
    error.claim = answered(text).claim
    assert check(error).status == "refuted"


def test_an_interval_of_estimates_must_be_whole():
    answer = answered("X ~ Laplace(t, 1); observe X = [-1.8, 0, 0.9, 3.9]; MLE(t)")
    assert answer.check()
    assert not corrupted(answer).check()


def test_infinite_means():
    infinite, finite = answered("X ~ Pareto(1, 1); E(X)"), E(rv("X", Exponential(1)))
    assert infinite.check()
    assert not corrupted(infinite).check()
    assert replace(finite, derived=Derived(sp.oo)).check().status == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Pareto(1, 1.001); E(X)",
        "H[1..13] ~ Draw(1..52); P(max(H) <= 13)",
        "X ~ Normal(40, 1); E(1/X^2)",
        "D[1..100] ~ Die(6); E(product(D))",
        "U[1..6] ~ Uniform(0, 1); pdf(product(U), 1/80000)",
        "L ~ Any(mean = 1, variance = 4); X ~ Exponential(mean = L); Var(X)",
    ],
)
def test_what_numbers_cannot_show_is_undecided_and_not_refuted(text):
    assert answered(text).check().status == "undecided"


def test_a_figure_has_nothing_to_check():
    assert symprob.plot(rv("X", Die(6))).check().status == "undecided"


def test_the_core_problems_all_pass():
    results = symprob.solve(FOLDER / "core.prob")
    statuses = Counter(result.answer.check().status for result in results if result.answer is not None)
    assert set(statuses) == {"proved", "agrees numerically"}


def test_rounding_refutes_nothing():
    corner = result_of("(X, Y, Z) ~ Dirichlet([1, 1, 1]); E(X*Z | Z = 1)").error
    cancelling = answered("X ~ Pareto(1, 3); Y ~ Normal(0, variance = X); pdf(Y, z)")
    spiked = answered("X ~ Cauchy(2, 2); distribution(exp(-X))")
    assert "refuted" not in [check(claim).status for claim in (corner, cancelling, spiked)]
