"""The argument is the one that a teacher would give, and what is too large is refused with the reason."""

import pytest

import symprob
from symprob import limits

URN = "X, Y ~ Draw({red: 2, white: 1})"
TEST = "Ill ~ Bernoulli(0.01)\nSeen ~ Bernoulli(if Ill = 1 then 0.9 else 0.1)"
CHAIN = "S[1] ~ Bernoulli(1/2)\nS[i] ~ Bernoulli(if S[i-1] = 1 then 0.7 else 0.4) for i in 2..30"


def result_of(*lines):
    (result,) = symprob.solve("\n".join(lines))
    return result


@pytest.mark.parametrize(
    ("model", "question", "rules"),
    [
        (URN, "P(X = red, Y = red)", ["urn", "urn_after", "multiplication"]),
        (URN, "P(Y = red)", ["urn_after", "total_probability"]),
        (TEST, "P(Seen = 1)", ["tree", "total_probability"]),
        (URN, "independent(X, Y)", ["margins_product", "dependent"]),
        (TEST, "P(Ill = 1 | Seen = 1)", ["total_probability", "bayes"]),
        (TEST, "pmf(Ill | Seen = 1)", ["bayes_table", "evidence", "normalise"]),
        (TEST + "\nobserve Seen = [1, 1, 0]", "P(Seen = 1)", ["bayes_table", "normalise", "total_probability"]),
        ("X, Y ~ Die(6)", "P(X + Y = 7)", ["favourable", "classical"]),
        ("X, Y ~ Die(6)", "P(X = 1 or Y = 2)", ["addition"]),
        ("X, Y ~ Die(6)", "P(X = 2 | X + Y = 5)", ["favourable", "reduced_space"]),
        ("D[1..4] ~ Die(6)", "P(any(D = 6))", ["rules.independent_events", "complement"]),
        ("D[1..9] ~ Die(6)", "P(count(D = 6) >= 2)", ["binomial", "other_values"]),
        ("D[1..50] ~ Die(6)", "P(sum(D) = 170)", ["generating", "dice_coefficient", "at_value"]),
        ("C[1..8] ~ Draw(1..8)", "E(count(C[i] = i for i in 1..8))", ["indicator_mean", "linearity_alike"]),
        ("H[1..5] ~ Draw(1..52)", "P(distinct(ceil(H / 13)) = 1)", ["hand", "patterns_alike", "classical"]),
        ("C[1..8] ~ Draw(1..8)", "P(count(C[i] = i for i in 1..8) = 0)", ["matches", "exactly_k", "at_value"]),
        ("D[1..3] ~ Die(6)", "P(D[1] <= D[2] <= D[3])", ["space", "ranks", "classical"]),
        ("C[1..9] ~ Draw(1..9)", "P(C[1] < C[2], C[3] < C[4])", ["orders", "classical"]),
        ("H[1..5] ~ Draw({heart: 13, other: 39})", "Var(count(H = heart))", ["hypergeometric"]),
        ("X, Y ~ Die(6)", "Cov(X + Y, X - Y)", ["by_symmetry", "rules.bilinearity_independent"]),
        ("N ~ Die(3)\nD[1..3] ~ Die(6)", "P(sum(D[i] * (i <= N) for i in 1..3) = 4)", ["fix_value"]),
        ("X ~ Die(1000)", "P(X mod 3 = 0 or X mod 5 = 0 or X mod 7 = 0)", ["equally_likely", "inclusion_exclusion"]),
        (CHAIN, "P(S[30] = 1)", ["recurrence_event", "for_instance", "last_stage"]),
        (CHAIN, "MAP(S)", ["viterbi", "trace_back"]),
    ],
)
def test_the_argument_names_the_usual_rules(model, question, rules):
    used = [step.rule.removeprefix("finite.") for step in result_of(model, question).answer.steps]
    assert [rule for rule in dict.fromkeys(used) if rule in rules] == rules


def test_a_long_problem_has_a_short_derivation():
    answer = result_of("D[1..300] ~ Die(6)", "P(D[1] = 6 | sum(D) >= 1100)").answer
    assert len(answer.render().splitlines()) < 80


def test_a_restricted_prior_is_said_to_be():
    answer = result_of("N ~ Die(6)", "X ~ Bernoulli(N / 4)", "E(X)").answer
    assert "inference.restricted" in [step.rule for step in answer.steps]


def test_a_table_that_differs_at_one_value_of_a_symbol_is_refused():
    assert result_of("assume a >= 0\nX ~ Die(3)", "pmf(a*X)").error.key == "finite.depends_on_zero"


def test_too_many_cases_are_refused_with_their_number(monkeypatch):
    monkeypatch.setattr(limits, "FINITE_ROWS", 1000)
    result = result_of("X[1..30] ~ Die(9)", "P(sum(X[i] * 10^i for i in 1..30) mod 1000003 = 1)")
    assert (result.status, result.error.key) == ("unsolved", "finite.many_cases")


def test_an_answer_too_long_to_hold_is_refused():
    result = result_of("X ~ Binomial(10^7, 0.001)", "pmf(X^2)")
    assert result.status == "unsolved"
    assert "digits" in result.message


def test_the_limit_on_work_is_a_count(monkeypatch):
    monkeypatch.setattr("symprob.limits.FINITE_OPERATIONS", 1_000)
    assert (
        result_of("W[1] ~ Die(9)\nW[i] ~ Die(W[i-1] + 1) for i in 2..9", "P(W[9] = 1)").error.key == "finite.much_work"
    )
