"""Every problem in tests/problems gets its stated answer, by the steps that tests/solutions keeps."""

import pytest

from tests import snapshots
from tests.answers import all_exercises, assert_answers


@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.name)
def test_problem(exercise):
    blocks = exercise.blocks()
    assert_answers(exercise, blocks)
    kept = snapshots.stored(exercise.stem).get(exercise.title)
    assert snapshots.solution(exercise, blocks) == kept, f"if meant, run `python -m tests.snapshots {exercise.stem}`"
