"""The search for a point in simple fractions that meets some conditions. Each point is tested exactly."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice, tee

import sympy as sp
from flint import fmpq
from sympy.utilities.iterables import uniq

from symprob.exact.constants import floor
from symprob.exact.equations import Solution
from symprob.exact.numbers import from_flint
from symprob.exact.simplex import AffineForm, maximise_linear
from symprob.inference.facts.bounds import rational_row
from symprob.thresholds.facts import COUNTEREXAMPLE_CORNERS, FIRST_COUNTEREXAMPLE_TRIES

_DENOMINATORS = (1, 2, 4, 10, 8, 20, 100, 1000)


def find_point(
    box: Mapping[sp.Symbol, tuple[int, int]], amounts: Sequence[sp.Expr], fits: Callable[[Solution], bool], tries: int
) -> Solution | None:
    """A point of the box that `fits`. It is sought where those of the amounts that are linear are not negative."""
    candidates, again = tee(_candidates(box, amounts))
    if (found := next(filter(fits, islice(candidates, tries)), None)) is None:
        return None
    near = [found, *islice(again, FIRST_COUNTEREXAMPLE_TRIES)]
    rounded = (tuple(_rounded(point, denominator).items()) for denominator in _DENOMINATORS for point in near)
    return next(filter(fits, map(dict, uniq(rounded))), found)


def _rounded(point: Solution, denominator: int) -> Solution:
    return {symbol: floor(value * denominator + sp.S.Half) / denominator for symbol, value in point.items()}


def _candidates(box: Mapping[sp.Symbol, tuple[int, int]], amounts: Sequence[sp.Expr]) -> Iterator[Solution]:
    """Weighted averages of corners of the region: its centre first, and then points nearer to its edges."""
    symbols, generator = list(box), random.Random(0)
    shifted = {symbol: symbol + low for symbol, (low, _) in box.items()}
    sides = [*amounts, *(high - symbol for symbol, (_, high) in box.items())]
    rows = [row for side in sides if (row := rational_row(sp.expand(side.xreplace(shifted)), symbols))]
    corners: list[AffineForm] = []
    for _ in range(COUNTEREXAMPLE_CORNERS if symbols else 0):
        best = maximise_linear([fmpq(0), *(fmpq(generator.randint(-9, 9)) for _ in symbols)], rows)
        if best is None:
            return
        corners += [best.point] if best.point not in corners else []
    for weights in _weights(len(corners), generator):
        place = (sum(w * corner[k] for w, corner in zip(weights, corners, strict=True)) for k in range(len(symbols)))
        values = (from_flint(total / sum(weights)) + low for total, (low, _) in zip(place, box.values(), strict=True))
        yield {x: floor(value) if x.is_integer else value for x, value in zip(symbols, values, strict=True)}


def _weights(corners: int, generator: random.Random) -> Iterator[list[int]]:
    yield [1] * corners
    for attempt in count() if corners > 1 else ():
        yield [generator.randint(1, 9) ** (1 + attempt % 12) for _ in range(corners)]
        # A claim may fail only on the boundary.
        face = generator.sample(range(corners), 1 + attempt % min(corners, 3))
        yield [generator.randint(1, 4) if place in face else 0 for place in range(corners)]
