"""Every problem in tests/problems gets its stated answer, by the steps that tests/solutions keeps, free of lint."""

import pytest
import sympy

from tests import snapshots, solution_lint
from tests.answers import all_exercises, assert_answers


@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.name)
def test_problem(exercise):
    blocks = exercise.blocks()
    assert_answers(exercise, blocks)
    solution = snapshots.solution(exercise, blocks)
    assert solution_lint.faults(solution) == []
    # Another sympy may order terms otherwise, which changes the steps and not the answers.
    if sympy.__version__.startswith(snapshots.SYMPY):
        assert snapshots.is_kept(exercise, solution), (
            f"run `python -m tests.snapshots {exercise.stem}` and read the diff"
        )
