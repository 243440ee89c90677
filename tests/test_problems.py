"""Every problem in tests/problems gets its stated answer."""

import pytest

from tests.answers import all_exercises, assert_answers


@pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.name)
def test_problem(exercise):
    assert_answers(exercise)
