"""Every problem in tests/problems gets its stated answer, by the steps that tests/solutions keeps, free of lint."""

import pytest

from tests import snapshots, solution_lint
from tests.answers import all_exercises, assert_answers


@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.name)
def test_problem(exercise):
    blocks = exercise.blocks()
    assert_answers(exercise, blocks)
    solution, kept = snapshots.solution(exercise, blocks), snapshots.stored(exercise.stem).get(exercise.title)
    known = [kind for kind, names in solution_lint.KNOWN_FAULTS.items() if exercise.name in names]
    assert [(kind, text) for kind, text in solution_lint.faults(solution) if kind not in known] == []
    assert solution == kept, f"if meant, run `python -m tests.snapshots {exercise.stem}`"
