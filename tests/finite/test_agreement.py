"""Every explanation computes its own result, and objects when the engine's is only nine tenths of that."""

from dataclasses import replace

import pytest
import sympy as sp

import symprob
from symprob.inference.finite import joint_tables, means_and_variances, probabilities
from symprob.inference.finite.engine import joint_weights
from symprob.inference.finite.explanations import (
    aggregates,
    bayes_rule,
    counting,
    counts_and_totals,
    event_rules,
    hidden_chains,
    joint_formulas,
    of_probabilities,
    of_tables,
    recurrences,
    sample_spaces,
    stated_laws,
    total_probability,
)

DICE = "X, Y ~ Die(6)\n"
COINS = "X, Y ~ Bernoulli(1/3)\n"
URN = "X, Y ~ Draw({red: 2, white: 3})\n"
TEST = "Ill ~ Bernoulli(0.01)\nSeen, Again ~ Bernoulli(if Ill = 1 then 0.9 else 0.1)\n"
MANY_CAUSES = "N ~ Die(20)\nX ~ Binomial(2, N/21)\n"
CHAIN = "S[1] ~ Bernoulli(1/2)\nS[i] ~ Bernoulli(if S[i-1] = 1 then 0.7 else 0.4) for i in 2..8\n"
SIGNALS = "O[i] ~ Bernoulli(if S[i] = 1 then 0.9 else 0.2) for i in 1..8\nobserve O = [1, 0, 1, 1, 0, 0, 1, 1]\n"
JOINT = "X, Y ~ {(0, 0): 1/2, (0, 1): 1/3, (1, 1): 1/6}\n"
FOUR_DICE = "D[1..4] ~ Die(6)\n"
BINOMIALS = "X ~ Binomial(4, 1/3)\nY ~ Binomial(5, 1/3)\n"
HAND = "C[1..3] ~ Draw(1..8)\n"
MATCHES = "C[1..6] ~ Draw(1..6)\nM = count(C[i] = i for i in 1..6)\n"

UNCONDITIONAL = {
    total_probability.by_first_draw: [URN + "P(Y = red)"],
    stated_laws.stated_by_model: [
        URN + "P(X = red)",
        DICE + "P(X > 2)",
        DICE + "P(X > 7)",
        "X ~ Die(5000)\nP(X > 7)",
        COINS + "P(X = 1)",
        JOINT + "P(X = Y)",
        "X ~ Binomial(5, 1/3)\nP(X = 2)",
        "X ~ Binomial(5, 1/3)\nP(X > 0)",
        "X ~ Binomial(30, 1/3)\nP(X > 14)",
        "assume 0 < p < 1\nX ~ Binomial(5, p)\nP(X < 2)",
        "X ~ Binomial(5, exp(-1))\nP(X < 2)",
    ],
    event_rules.by_independence: [
        DICE + "P(X > 2, Y > 3)",
        "D[i] ~ Die(i) for i in 2..9\nP(all(D = 1))",
    ],
    event_rules.by_one_term_and_the_rest: ["X[1..10] ~ Bernoulli(1/3)\nP(X[1] = 1, sum(X) = 4)"],
    event_rules.by_stated_factors: [URN + "P(X = red, Y = red)", CHAIN + "P(all(S = 1))"],
    counting.by_draws_of_one_kind: [HAND + "P(any(C < 3))", HAND + "P(max(C) < 7)"],
    counting.by_bound_on_each: [FOUR_DICE + "P(max(D) < 5)", FOUR_DICE + "P(min(D) < 3)"],
    aggregates.by_all_different: [FOUR_DICE + "P(distinct(D) = 4)", "B[1..23] ~ Die(365)\nP(distinct(B) < 23)"],
    aggregates.by_rank_among_draws: [HAND + "P(max(C) = 6)", HAND + "P(sorted(C)[2] = 4)"],
    stated_laws.by_binomial_law: [
        "N ~ Binomial(6, 1/3)\nK ~ Binomial(N, 1/2)\nP(K >= 2)",
        BINOMIALS + "P(X + Y = 3)",
    ],
    aggregates.by_last_match: [MATCHES + "P(M = 5)"],
    aggregates.by_law_of_extreme: [FOUR_DICE + "P(max(D) = 5)"],
    aggregates.by_law_of_count: [FOUR_DICE + "P(count(D = 6) = 2)", MATCHES + "P(M = 0)"],
    total_probability.by_shared_variable: [FOUR_DICE + "P(D[1] < D[2], D[1] < D[3], D[1] < D[4])"],
    event_rules.by_de_morgan: ["X ~ Die(100)\nP(X mod 4 != 0, X mod 6 != 0)"],
    event_rules.by_union_rules: [
        DICE + "P(X + Y = 2 or X = 6)",
        DICE + "P(X = 1 or Y = 2)",
        "X ~ Die(100)\nP(X mod 3 = 0 or X mod 5 = 0 or X mod 7 = 0)",
        FOUR_DICE + "P(any(D = 6))",
    ],
    total_probability.by_parents: [TEST + "P(Seen = 1)", MANY_CAUSES + "P(X = 1)"],
    counting.by_patterns_of_draws: ["H[1..5] ~ Draw(1..52)\nP(distinct(ceil(H / 13)) = 1)"],
    sample_spaces.by_sample_space: [DICE + "P(X + Y = 7)", DICE + "P(X + Y = 13)", COINS + "P(X = Y)"],
    counting.by_few_patterns: ["D[1..3] ~ Die(6)\nP(sum(D) = 10)"],
    aggregates.by_law_of_aggregate: [
        FOUR_DICE + "P(sum(D) = 10)",
        FOUR_DICE + "P(sorted(D)[2] = 3)",
        FOUR_DICE + "P(sum(highest(D, 3)) > 12)",
        FOUR_DICE + "P(distinct(D) = 2)",
    ],
    counting.by_rankings: [
        "D[1..3] ~ Die(7)\nP(D[1] <= D[2] <= D[3])",
        "C[1..4] ~ Draw(1..9)\nP(C[1] < C[2], C[3] < C[4])",
    ],
    total_probability.by_one_side: ["X ~ Die(20)\nY ~ Die(15)\nP(X > Y)"],
    counting.by_patterns: [FOUR_DICE + "P(max(D) - min(D) = max(D) mod 3)"],
    event_rules.by_explained_factors: ["X ~ Die(20)\nY ~ Die(15)\nP(X = 3, X + Y > 10)"],
    total_probability.by_any_variable: ["X ~ Die(7)\nY ~ Die(8)\nZ ~ Die(9)\nP(X*Y + Y*Z + X*Z = 47)"],
    counting.kind_by_kind: ["T[1..6] ~ Draw(1..100)\nP(sorted(2*T)[3] = 80)"],
    recurrences.by_forward_algorithm: [CHAIN + "P(S[8] = 1)"],
}
CONDITIONAL = {
    event_rules.by_dropping_condition: [DICE + "P(X = 1 | Y = 2)"],
    stated_laws.stated_by_model: [TEST + "P(Seen = 1 | Ill = 1)", URN + "P(Y = red | X = red)"],
    stated_laws.by_chosen_urn: [
        "U ~ Die(2)\nX, Y ~ Draw(if U = 1 then {red: 2, white: 3} else {red: 4, white: 1})\nP(X = red, Y = red | U = 1)"
    ],
    stated_laws.by_given_binomial_total: [BINOMIALS + "P(X = 1 | X + Y = 3)"],
    counts_and_totals.by_law_given_other_count: [FOUR_DICE + "P(count(D = 1) = 2 | count(D = 6) = 1)"],
    event_rules.by_conditional_independence: [TEST + "P(Seen = 1, Again = 1 | Ill = 1)"],
    event_rules.by_stated_factors: [CHAIN + "P(S[2] = 1, S[3] = 1 | S[1] = 1)"],
    bayes_rule.by_bayes_rule: [
        TEST + "P(Ill = 1 | Seen = 1)",
        TEST + "observe Seen = [1, 1, 0]\nP(Ill = 1)",
        MANY_CAUSES + "P(N = 15 | X = 1)",
        MANY_CAUSES + "P(N > 10 | X = 1)",
    ],
    bayes_rule.by_posterior_prediction: [TEST + "observe Seen = [1, 1, 0]\nP(Again = 1)"],
    hidden_chains.by_forward_backward: [CHAIN + SIGNALS + "P(S[4] = 1)"],
    total_probability.by_parents: [TEST + "P(Again = 1 | Seen = 1)"],
    sample_spaces.by_reduced_sample_space: [DICE + "P(X = 2 | X + Y = 5)"],
    event_rules.by_conditional_definition: ["X, Y ~ {1: 1/2, 2: 1/3, 3: 1/6}\nP(X = 2 | X + Y = 4)"],
    of_probabilities.explain_probability: [TEST + "observe Seen = [1]\nP(Again = 1 | Ill + Again < 2)"],
}
TABLES = {
    of_tables.from_declared_law: [
        COINS + "pmf(X)",
        JOINT + "pmf(Y, X)",
        JOINT + "pmf(Y)",
        "X ~ Binomial(3, 1/3)\npmf(X)",
    ],
    bayes_rule.posterior_table: [TEST + "pmf(Ill | Seen = 1)", MANY_CAUSES + "pmf(N | X = 1)"],
    aggregates.table_of_count: [FOUR_DICE + "pmf(count(D = 6))", MATCHES + "pmf(M)"],
    sample_spaces.table_from_outcomes: [DICE + "pmf(X + Y)", COINS + "pmf(X - Y, X)"],
    aggregates.table_of_aggregate: [FOUR_DICE + "pmf(max(D))", FOUR_DICE + "pmf(sum(highest(D, 3)))"],
    of_tables.table_by_recurrence: [CHAIN + "pmf(S[8])", CHAIN + "pmf(S[8] | S[3] = 1)"],
    of_tables.table_within_condition: [DICE + "pmf(X | X > 3)"],
    of_tables.table_through_count: [FOUR_DICE + "pmf(if count(D = 6) = 0 then -1 else 2*count(D = 6))"],
    joint_formulas.table_of_two_kinds: [
        "B[1..3] ~ Draw({red: 3, white: 2, blue: 2})\npmf(count(B = red), count(B = white))"
    ],
    joint_formulas.table_of_independent_pair: ["X, Y ~ {0: 1/4, 1: 1/4, 3: 1/2}\npmf(X, Y)"],
    joint_formulas.table_of_two_stages: ["X ~ DiscreteUniform(1, 3)\nY ~ Binomial(X, 1/2)\npmf(X, Y)"],
    of_tables.entry_by_entry: [URN + "pmf(X, Y)"],
}
MEANS = [COINS + "E(X*Y)", DICE + "E(max(X, Y))", DICE + "E(1/X)", FOUR_DICE + "E(distinct(D))"]


class NineTenths(joint_weights.JointWeights):
    """A table whose probabilities are all nine tenths of what they should be."""

    @property
    def total(self):
        return sum(self.weights.values()) * 10 // 9


def shrink_tables(monkeypatch, module, function):
    def shrunk(*arguments):
        found = function(*arguments)
        return NineTenths({key: 9 * weight for key, weight in found.weights.items()}, found.denominator, found.ring)

    monkeypatch.setattr(module, function.__name__, shrunk)


def with_worksheets(*tables):
    pairs = [(explanation, text) for table in tables for explanation, texts in table.items() for text in texts]
    return pytest.mark.parametrize(("explanation", "worksheet"), pairs)


def explain(worksheet):
    (result,) = symprob.solve(worksheet)
    return result.answer.render()


def objectors(worksheet):
    """The code that was running when the solution was refused."""
    with pytest.raises(symprob.Unsolved, match="does not lead to the value") as refusal:
        explain(worksheet)
    return [entry.frame.code.raw for entry in refusal.traceback]


def test_every_explanation_is_tried_here():
    assert set(of_probabilities.WITHOUT_EVIDENCE) <= set(UNCONDITIONAL)
    assert set(of_probabilities.GIVEN_EVIDENCE) <= set(CONDITIONAL)
    assert set(of_tables.TABLE_EXPLANATIONS) <= set(TABLES)


@with_worksheets(UNCONDITIONAL, CONDITIONAL)
def test_an_explanation_objects_to_a_wrong_probability(monkeypatch, explanation, worksheet):
    explain(worksheet)

    def wrong(problem, event):
        return joint_tables.event_probability(problem, event) * sp.Rational(9, 10) or sp.Rational(1, 10)

    monkeypatch.setattr(probabilities, joint_tables.event_probability.__name__, wrong)
    assert explanation.__code__ in objectors(worksheet)


@with_worksheets(TABLES)
def test_an_explanation_objects_to_a_wrong_table(monkeypatch, explanation, worksheet):
    explain(worksheet)
    shrink_tables(monkeypatch, of_tables, joint_tables.sorted_weights)
    assert explanation.__code__ in objectors(worksheet)


@pytest.mark.parametrize("worksheet", MEANS)
def test_an_explanation_objects_to_a_wrong_mean(monkeypatch, worksheet):
    explain(worksheet)
    shrink_tables(monkeypatch, means_and_variances, joint_tables.conditional_weights)
    assert objectors(worksheet)


@pytest.fixture
def leaking_engine(monkeypatch):
    """An engine that loses a tenth of the probability in every question, the premises included."""
    eliminate = joint_weights._eliminate_variables

    def leaking(*arguments):
        found = eliminate(*arguments)
        weights = {key: 9 * weight for key, weight in found.weights.items()}
        return replace(found, weights=weights, denominator=10 * found.denominator)

    monkeypatch.setattr(joint_weights, "_eliminate_variables", leaking)
    monkeypatch.setattr(joint_weights, "_recent_attempts", lambda *question: {})


# A probability of 0 loses nothing to the leak.
@pytest.mark.parametrize(
    "worksheet", [sheets[0] for by, sheets in UNCONDITIONAL.items() if by is not aggregates.by_last_match]
)
def test_premises_that_are_wrong_in_the_same_way_do_not_hide_the_fault(leaking_engine, worksheet):
    assert objectors(worksheet)


def test_two_forms_of_one_value_are_no_disagreement():
    assert "P   1/2    1/2" in explain("X, Y ~ {(log(4), 1): 1/4, (2*log(2), 2): 1/4, (3, 1): 1/2}\npmf(X)")


@pytest.mark.parametrize(("condition", "value"), [("X = red, Seen = 1", "2/15"), ("Seen = 1", "0.3125")])
def test_a_draw_is_not_explained_by_its_urn_alone_if_a_child_of_another_is_seen(condition, value):
    model = "X, Y, Z ~ Draw({red: 2, white: 3})\nSeen ~ Bernoulli(if Z = red then 0.9 else 0.2)\n"
    assert f"= {value}" in explain(f"{model}P(Y = red | {condition})").split("Answer")[-1]
