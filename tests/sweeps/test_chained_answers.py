"""A seeded slice of the worksheets that feed one answer into another."""

from tests.sweeps.chained_answers import run


def test_a_slice_of_the_chained_answers():
    # With no time limit, the outcome is the same on a slow machine.
    outcomes = run(range(50), seconds=0)
    assert [(text, wanted, said) for _, text, wanted, status, said in outcomes if status != "right"] == []
