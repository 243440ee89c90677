"""How worksheets are read, and what comes of bad ones."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob import solve
from symprob.render.document import Heading, Prose
from symprob.worksheet import blocks

MODEL = "X, Y ~ Die(3)\nD[1..3] ~ Bernoulli(p)\nC ~ {red: 1/2, blue: 1/2}\nw = [1, 2, 3]\nevents A, B\n"
STATEMENTS = [
    "P(X + Y >= 4 | C = red, not X = 1)",
    "E(sum(highest(D, 2)) + count(D[i] = 1 for i in 1..2))",
    "Z ~ if C = red then Die(X) else {1: 0.5, 2: 50%}",
    "(U, V) ~ Multinomial(2, [1/2, 1/2])",
    "Z[1..2] ~ Draw({a: 2, b: 1})",
    "Z ~ Density(z, 2z, 0 < z < 1)",
    "Z ~ Normal(mu, variance = 2)",
    "Z[i] = w[i] * D[i] mod 2 for i in 1..3",
    "observe X = [1, 2, > 1]",
    "observe X = {1: 2, 3: 1}",
    "observe D = [1, 0, 1]",
    "assume integer n, m",
    "assume independent(A, B)",
    "P(A | B) = 2 * P(A)",
    "cdf(max(X, Y), t)",
    "entropy(C, base = 2) / Var(X)",
    "independent(X, Y in {1, 2})",
    "quantile(X, 0.5)",
    "MLE(p | D[1] = 1)",
    'learn NaiveBayes("none.csv", target = y)',
]
TOKENS = [re.findall(r'\w+|"[^"]*"|\.\.|[<>!]=|\S', statement) for statement in STATEMENTS]


@st.composite
def damaged_statements(draw):
    tokens = list(draw(st.sampled_from(TOKENS)))
    for _ in range(draw(st.integers(1, 2))):
        other = draw(st.sampled_from(TOKENS))
        start, source = draw(st.integers(0, len(tokens))), draw(st.integers(0, len(other) - 1))
        tokens[start : start + draw(st.integers(0, 3))] = other[source : source + draw(st.integers(0, 4))]
    return " ".join(tokens)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(damaged_statements() | st.text(max_size=30))
def test_any_statement_gets_an_answer_or_a_message(statement):
    for result in solve(MODEL + statement):
        assert result.answer is not None or result.error.key != "worksheet.internal", result.message
        assert result.answer is not None or result.error.message("zh")


@pytest.mark.parametrize(
    ("statement", "place", "fix"),
    [
        ("E(|X|Y|X|)", "|X|Y|X|)", "abs(X)"),
        ("E(1/2X)", "/2X)", "brackets"),
        ("P(X = 1 & Y = 2)", "& Y = 2)", "and"),
        ("Z ~ Normol(0, 1)", "Normol(0, 1)", "Normal"),
        ("Z ~ Binomial(10, 30)", "Binomial(10, 30)", "30%"),
        ("P(X = 1", "(X = 1", ")"),
        ("P(X = 1]", "]", ")"),
        ("obsrve X = 1", "obsrve X = 1", "observe"),
        ("E(D[4])", "D[4])", "1 to 3"),
        ("Z ~ {1: a, 2: 2a}", "1: a, 2: 2a}", "unknown a"),
    ],
)
def test_an_error_has_its_place_and_its_fix(statement, place, fix):
    (result,) = solve(MODEL + statement)
    assert (result.status, result.line) == ("invalid", 6)
    assert result.source_line[result.column - 1 :] == place
    assert fix in result.message


def test_a_fault_in_a_continued_line_is_placed_on_that_line():
    (result,) = solve("X ~ {1: 1/2,   # first\n  2: 1/2 +}")
    assert (result.line, result.error_line, result.source_line[result.column - 1]) == (1, 2, "}")


def test_a_failed_premise_ends_its_problem_and_a_failed_question_does_not():
    found = solve("X ~ Die(6)\nE(Y)\nE(X)\nobserve Y = 1\nE(X)\n---\nX ~ Die(2)\nE(X)")
    assert [(result.line, result.status) for result in found] == [(2, "invalid"), (3, "ok"), (4, "invalid"), (8, "ok")]


def test_deep_brackets_are_refused():
    (result,) = solve("(" * 10_000 + "1" + ")" * 10_000)
    assert result.status == "invalid"


def test_titles_and_prose_are_kept_as_typed():
    found = list(blocks("--- 50% (of #1\n> One,\n> two # three\n>\n> Four"))
    assert found == [Heading("50% (of #1"), Prose("One, two # three"), Prose("Four")]


def test_a_hash_in_quotes_is_not_a_comment():
    (result,) = solve('X ~ {"#1": 1/4, "(2": 3/4}  # a comment\nP(X = "#1")')
    assert result.answer == 0.25
