"""The English solution of every test problem, kept in tests/solutions so that a change to any step shows as a diff.

`python -m tests.snapshots [STEM...]` writes the solutions of those files of tests/problems again, or of all of them.
"""

import gc
import os
import pkgutil
import re
import subprocess
import sys
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import symprob
from symprob.render import render_blocks
from symprob.render.document import Prose, RenderOptions
from tests.answers import ROOT, Exercise, all_exercises

FOLDER = Path(__file__).parent / "solutions"
SYMPY = "1.14."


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


def _in_fixed_state(exercises):
    """Each solution from a new copy of one process, since hashes and caches can change the order of a few lines."""
    for module in pkgutil.walk_packages(symprob.__path__, "symprob."):
        if module.name.split(".")[1] not in ("__main__", "sklearn", "testing", "web"):
            import_module(module.name)
    # One problem first, so that the copies need not each build the parser and read the catalogues.
    _solved(Exercise("", "--- Warm\nX ~ Die(6)\nY ~ Exponential(1)\nE(X^2 * Y | Y > 1)", ROOT))
    gc.freeze()
    with get_context("fork").Pool(maxtasksperchild=1) as pool:
        return pool.map(_solved, exercises, chunksize=1)


def _rerun(*arguments):
    """This program, with the hashes of strings and of sympy's dummy symbols fixed."""
    start = "import sympy; sympy.Dummy._base_dummy_index = 0; from tests.snapshots import main; main()"
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-c", start, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=subprocess.PIPE).stdout.decode()


def is_kept(exercise, text):
    """Whether the kept solution is this text or, failing that, the one that the fixed state gives."""
    kept = stored(exercise.stem).get(exercise.title)
    return text == kept or _rerun("--show", exercise.name) == kept


def main():
    every, stems = all_exercises(), sys.argv[1:]
    if stems[:1] == ["--show"]:
        sys.stdout.write(*_in_fixed_state([exercise for exercise in every if exercise.name == stems[1]]))
        return
    exercises = [exercise for exercise in every if exercise.stem in stems or not stems]
    texts = {}
    for exercise, text in zip(exercises, _in_fixed_state(exercises), strict=True):
        texts.setdefault(exercise.stem, []).append(text)
    for stem, parts in texts.items():
        (FOLDER / f"{stem}.txt").write_text("".join(parts), "utf-8")


if __name__ == "__main__":
    _rerun(*sys.argv[1:])
