"""The English solution of every test problem, kept in tests/solutions so that a change to any step shows as a diff.

`python -m tests.snapshots [STEM...]` writes the solutions of those files of tests/problems again, or of all of them.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from symprob.render import render_blocks
from symprob.render.document import Prose, RenderOptions
from tests.answers import all_exercises

FOLDER = Path(__file__).parent / "solutions"


def solution(exercise, blocks):
    """The text of an exercise's solution, under its title. Its prose is in the worksheet already."""
    text = "".join(
        render_blocks([block for block in blocks[1:] if not isinstance(block, Prose)], "text", RenderOptions())
    )
    lines = [line for line in text.replace(str(exercise.folder), "").splitlines() if line.strip()]
    return "\n".join([f"--- {exercise.title}", *lines, "", ""])


@cache
def stored(stem):
    """The kept solutions of one file of problems, by title."""
    file = FOLDER / f"{stem}.txt"
    parts = re.split(r"(?m)^(?=--- )", file.read_text("utf-8") if file.exists() else "")
    return {part.splitlines()[0].removeprefix("--- "): part for part in parts if part}


def _solved(exercise):
    return solution(exercise, exercise.blocks())


def main(stems):
    exercises = [exercise for exercise in all_exercises() if exercise.stem in stems or not stems]
    texts = {}
    with ProcessPoolExecutor() as pool:
        for exercise, text in zip(exercises, pool.map(_solved, exercises, chunksize=8), strict=True):
            texts.setdefault(exercise.stem, []).append(text)
    for stem, parts in texts.items():
        (FOLDER / f"{stem}.txt").write_text("".join(parts), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
