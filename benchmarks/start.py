"""The command from a cold start, against importing sympy and nothing else."""

import compileall
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import symprob
from benchmarks.timing import Comparison, seconds

COIN = "X ~ Bernoulli(theta)\nobserve X = [1, 1, 1, 0, 0, 1, 1, 1, 0, 1]\nMLE(theta)"
SHEET = Path(__file__).parents[1] / "derivations" / "coin.prob"


def _time(*arguments: str) -> float:
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats=9)


def comparisons() -> Iterator[Comparison]:
    compileall.compile_dir(Path(symprob.__file__).parent, quiet=1)
    peer, bare = '`python -c "import sympy"`', _time("-c", "import sympy")
    yield Comparison("`symprob --help`", peer, _time("-m", "symprob", "--help"), bare)
    yield Comparison(
        "Cold start: the coin's MLE, with steps", peer, _time("-m", "symprob", "solve", "-e", COIN), bare, 1 / 3
    )
    yield Comparison(
        "Cold start: `derivations/coin.prob`", peer, _time("-m", "symprob", "solve", str(SHEET)), bare, 1 / 3
    )
