"""Sign charts: where in an interval an expression is zero, and its sign between those points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cmp_to_key

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.roots.deciding import sign_of


@dataclass(frozen=True)
class SignChart:
    """The zeros and poles inside an interval, in increasing order, and the sign before, between and after them."""

    points: tuple[sp.Expr, ...] = ()
    signs: tuple[int, ...] = (1,)
    poles: frozenset[sp.Expr] = frozenset()

    def sign_after(self, passed: Iterable[sp.Expr]) -> int:
        """The sign just past those of its points that are among `passed`."""
        return self.signs[len(set(passed).intersection(self.points))]


def sorted_groups(points: Iterable[sp.Expr], ranges: Assumptions) -> list[list[sp.Expr]]:
    """The points in increasing order, with equal ones together."""

    def order(first: sp.Expr, second: sp.Expr) -> int:
        return sign_of(first - second, ranges)

    groups: list[list[sp.Expr]] = []
    for point in sorted(dict.fromkeys(points), key=cmp_to_key(order)):
        if groups and sign_of(point - groups[-1][0], ranges) == 0:
            groups[-1].append(point)
        else:
            groups.append([point])
    return groups


def product_chart(sign: int, charts: list[tuple[SignChart, int]], ranges: Assumptions) -> SignChart:
    """The chart of a product of powers."""
    varying = [chart.points for chart, _ in charts if chart.points]
    every = [point for points in varying for point in points]
    groups = sorted_groups(every, ranges) if len(varying) > 1 else [[point] for point in every]
    signs, passed = [], set()
    for group in ([], *groups):
        passed.update(group)
        signs.append(sign)
        for chart, power in charts:
            signs[-1] *= chart.sign_after(passed) ** abs(power)
    poles = {point for chart, power in charts for point in (chart.points if power < 0 else chart.poles)}
    return SignChart(
        tuple(g[0] for g in groups), tuple(signs), frozenset(g[0] for g in groups if poles.intersection(g))
    )
