"""`worst_errors`: each method of a floating-point distribution beside its exact twin, out to the far tails."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from symprob.errors import Invalid, Unsolved
from symprob.testing.floats import error_in_ulps
from symprob.testing.scipy_bridge import twin
from symprob.testing.twins import Twin

# Not a power of two, so that the points are no round numbers, at which fewer operations would be rounded.
_STRIDE = 1.9
_STRIDES = (1, 2, 3, 4, 5, 6, 8, 11, 16, 32)
_LEVELS = (1e-100, 1e-20, 1e-8, 0.01, 0.3, 0.9, 1 - 1e-12)
_ORDERS = (1, 2, 3, 4, 5)


@dataclass(frozen=True)
class WorstError:
    """The call of one method with the largest error, of those `tried`; the twin could not answer the `skipped` ones.

    >>> from scipy import stats
    >>> worst = worst_errors(stats.lognorm(3), methods=["moment"])["moment"]
    >>> worst.arguments, worst.ulps > 1e15
    ((5,), True)
    """

    ulps: float
    arguments: tuple[float, ...]
    theirs: float
    exact: Decimal
    tried: int
    skipped: int


@dataclass(frozen=True, repr=False, eq=False)
class ErrorReport(Mapping[str, WorstError]):
    """The worst error of each method, by its name and the worst first. It prints as a table.

    >>> from scipy import stats
    >>> list(worst_errors(stats.gamma(2), methods=["mean", "logsf"]))
    ['logsf', 'mean']
    """

    errors: Mapping[str, WorstError]

    def __getitem__(self, method: str) -> WorstError:
        return self.errors[method]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.errors, key=lambda method: -self[method].ulps))

    def __len__(self) -> int:
        return len(self.errors)

    def __repr__(self) -> str:
        rows = [("call", "ulps", "theirs", "exact", "points")]
        for method, worst in self.items():
            call = f"{method}({', '.join(map(repr, worst.arguments))})"
            points = f"{worst.tried - worst.skipped}/{worst.tried}"
            rows.append((call, f"{worst.ulps:.3g}", repr(worst.theirs), f"{worst.exact:.17g}", points))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def worst_errors(theirs: Any, exact: Any = None, *, methods: list[str] | None = None) -> ErrorReport:
    """The largest error, in ulps, of each method that `theirs` shares with its twin, or of the named `methods`.

    `theirs` is a frozen `scipy.stats` distribution, or any object with some of its methods; then `exact` is what it
    should equal: a twin, or anything that has one. The points are fixed, and run from the centre to the far tails.

    >>> from scipy import stats
    >>> worst_errors(stats.gamma(2), methods=["logsf"])["logsf"].ulps
    inf
    """
    exact = exact if isinstance(exact, Twin) else twin(theirs if exact is None else exact)
    height = "pmf" if exact.law.discrete else "pdf"
    calls: dict[str, list[tuple[float, ...]]] = {
        **dict.fromkeys((height, f"log{height}", "cdf", "logcdf", "sf", "logsf"), _each(spread_points(exact))),
        **dict.fromkeys(("ppf", "isf"), _each(_LEVELS)),
        **{name: [()] for name in ("mean", "var", "std")},
        "moment": _each(_ORDERS),
    }
    shared = [method for method in calls if hasattr(theirs, method)]
    if not shared or not set(methods or ()) <= set(shared):
        raise Invalid("testing.no_methods", methods=", ".join(calls))
    return ErrorReport({name: _worst_error(theirs, exact, name, calls[name]) for name in methods or shared})


def _each(values: Any) -> list[tuple[float, ...]]:
    return [(value,) for value in values]


def _worst_error(theirs: Any, exact: Twin, method: str, calls: list[tuple[float, ...]]) -> WorstError:
    found = []
    for arguments in calls:
        try:
            truth = getattr(exact, method)(*arguments)
        except Unsolved:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            number = getattr(theirs, method)(*arguments)
        found.append((error_in_ulps(number, truth), arguments, float(number), truth))
    untested = math.nan, (), math.nan, Decimal("NaN")
    ulps, arguments, number, truth = max(found, key=lambda error: error[0], default=untested)
    return WorstError(ulps, arguments, number, truth, tried=len(calls), skipped=len(calls) - len(found))


def spread_points(exact: Twin) -> list[float]:
    """Possible values, the central ones first: ever farther from the median, and ever nearer to each finite end."""
    low, high = map(float, exact.support())
    lower, median, upper = (float(exact.ppf(level)) for level in (0.25, 0.5, 0.75))
    spread = max(upper - lower, int(exact.law.discrete)) / _STRIDE**2
    points = [median]
    for growth in (_STRIDE**count for count in _STRIDES):
        points += [median - spread * growth, median + spread * growth]
        points += [end + (median - end) / growth for end in (low, high)]
    finite = [point for point in points if math.isfinite(point)]
    if exact.law.discrete:
        nearest = (median + round(point - median) for point in finite)
        return list(dict.fromkeys(point for point in nearest if low <= point <= high))
    return list(dict.fromkeys(point for point in finite if low < point < high))
