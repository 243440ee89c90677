"""A quick slice of the random worksheets."""

from collections import Counter

from tests.sweeps.random_worksheets import FAULTS, run


def test_no_generated_answer_is_refuted():
    outcomes = list(run(range(1000, 1050), seconds=5))
    assert [outcome for outcome in outcomes if outcome[2] in FAULTS] == []
    tally = Counter(status for _, _, status, _ in outcomes)
    assert tally["proved"] + tally["agrees numerically"] >= 35
