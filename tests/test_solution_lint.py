"""The lint finds each kind of fault in a solution, and passes what only resembles one."""

import pytest

from tests.solution_lint import faults

REARRANGED = "a link that only rearranges the last"


def kinds(sentence, *displays):
    lines = ["Let X ~ Poisson(λ).", "Question 1. Find E(X).", f"  1. {sentence}"]
    return [kind for kind, _ in faults("\n".join([*lines, *(" " * 8 + line for line in displays), "  Answer. λ"]))]


def cases(first, second):
    return f"F(k) = ⎧ 0   if {first}", f"       ⎨ λ   if {second}", "       ⎩ 1   otherwise"


@pytest.mark.parametrize(
    ("kind", "faulty", "sound"),
    [
        ("a repeated line", ["E(X) = λ", "E(X) = λ"], ["E(X) = λ", "Var(X) = λ"]),
        (REARRANGED, ["E(X) = λ + λ² = λ² + λ"], ["E(X) = λ + λ² = λ(1 + λ)"]),
        (REARRANGED, ["E(X) = 1 · (λ + 2) = λ + 2"], ["E(X) = 1 − (1 − λ) = λ"]),
        (REARRANGED, ["E(X) = 1/2 · λ = λ/2"], ["E(X) = 1/2 × 3 = 3/2"]),
        ("an empty step", [], ["E(X) = λ"]),
        ("an impossible case", cases("k < 0", "1 ≤ k < 1"), cases("k < 0", "0 ≤ k < 1")),
        ("an impossible case", cases("k < 0", "0 ≤ k ≤ 0"), cases("k < 0", "k = 0")),
        ("an impossible case", cases("k ≤ 0 and k < 0", "k < 1"), cases("k ≤ 0 and λ < 1", "k < 1")),
        ("an unreachable case", cases("k < 2", "0 ≤ k < 1"), cases("k < 2", "2 ≤ k < 3")),
        ("a symbol never introduced", ["E(X) = E(T)"], ["T = X", "E(X) = E(T)"]),
        ("an index bound twice", ["∑_{i=1}^9 (X_i − ∑_{i=1}^9 X_i)"], ["∑_{i=1}^9 X_i − ∑_{i=1}^9 X_i"]),
        ("a factor 0 or 1 run into the next", ["E(X) = 0λ"], ["E(X) = 10λ + 0 · λ"]),
        ("a factor 0 or 1 run into the next", ["E(X) = −1p"], ["E(X) = −0.1p"]),
        ("a factor 0 or 1 run into the next", ["E(X) = 1√(2π)"], ["E(X) = 1/√(2π)"]),
        ("terms that cancel", ["E(X) = 2Φ(1) − 1 + 1"], ["E(X) = 2Φ(1) − 1 + 1/2"]),
        ("a zero numerator as a term", ["E(X) = 0/2 + 1/2"], ["E(X) = (0 + 1)/2"]),
        ("the logarithm of 1", ["E(X) = 2 − ln 1"], ["E(X) = 2 − ln 10"]),
        ("one number in two forms", ["E(X) = 3/2 × 1.5"], ["E(X) = 3/2 = 1.5"]),
        ("one number in two forms", ["E(X) = 0.2λ + 1/5"], ["E(X) = 0.2λ^(1/5) + 2/10"]),
        ("a split root", ["E(X) = 1/(√(6π) √(λ − 2))"], ["E(X) = 1/√(6π(λ − 2))"]),
        ("an exponent multiplied out", ["E(X) = e^(5λ − 5)"], ["E(X) = e^(5(λ − 1))"]),
    ],
)
def test_each_kind_of_fault_is_found(kind, faulty, sound):
    assert kinds("Therefore,", *faulty) == [kind]
    assert kinds("Therefore,", *sound) == []


def test_a_list_is_whole_or_has_an_ellipsis():
    parts = ["0 < x < 1", "1 < x < 2"]
    assert kinds("It is split into 3 parts:", *parts) == ["a list cut short"]
    assert kinds("It is split into 3 parts:", *parts, "2 < x < 3") == []
    assert kinds("It is split into 9 parts:", *parts, "…") == []
