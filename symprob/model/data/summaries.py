"""Samples that are known only by summaries, such as their size, mean and standard deviation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from itertools import pairwise
from typing import Any, NoReturn

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, phrase, relation
from symprob.errors import Invalid
from symprob.exact.constants import is_infinite
from symprob.exact.logic import compare, substituted
from symprob.families.distribution import expression_of, is_real_term

SUMMARIES = ("mean", "sum", "sd", "variance", "sum_squares", "min", "max")


class NotInSummary(Invalid):
    """A question needs more of a sample than its summary gives."""

    def __init__(self, needed: Formula) -> None:
        super().__init__("summaries.missing", needed=needed)


class Unrecorded(sp.Symbol):
    """What a summary leaves out. It may stand in a likelihood, but an answer that holds it is refused."""

    def error(self) -> NotInSummary:
        return NotInSummary(phrase("summaries.values"))


class UnrecordedSpread(Unrecorded):
    """The sum of squared deviations, where a summary has no standard deviation."""

    def error(self) -> NotInSummary:
        return NotInSummary(phrase("summaries.spread"))


def require_recorded(value: sp.Basic) -> None:
    """Raise `NotInSummary` if the value depends on what a summary leaves out."""
    if missing := sorted(value.atoms(Unrecorded), key=str):
        raise missing[0].error()


@dataclass(frozen=True)
class Summary(Sequence[tuple[sp.Basic, sp.Expr]]):
    """What is known of `size` values: their total, the sum of their squares, their spread Σ(x - x̄)², and extremes.

    It stands where a sample's values would, so that a method which asks for those says that they are missing.
    """

    size: sp.Expr
    total: sp.Expr | None = None
    squares: sp.Expr | None = None
    spread: sp.Expr | None = None
    least: sp.Expr | None = None
    greatest: sp.Expr | None = None
    stated: tuple[str, ...] = field(default=(), compare=False)
    """Which of the `SUMMARIES` were given."""

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> NoReturn:
        raise NotInSummary(phrase("summaries.values"))

    @property
    def parts(self) -> dict[str, sp.Expr]:
        return {part.name: value for part in fields(self) if isinstance(value := getattr(self, part.name), sp.Expr)}

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Summary":
        return replace(self, **{name: substituted(part, values) for name, part in self.parts.items()})


def summary_of(size: sp.Expr, stated: Mapping[str, Any], ends: Sequence[sp.Expr] = (-sp.oo, sp.oo)) -> Summary:
    """The summary that these of the `SUMMARIES` give of values between the `ends`, with what follows from them."""
    given = {name: expression_of(value) for name, value in stated.items()}
    for name, value in given.items():
        may_be_negative = name not in ("sd", "variance", "sum_squares")
        if not is_real_term(value) or not (may_be_negative or compare(value, ">=", 0) is not sp.false):
            raise Invalid("summaries.value", name=name, value=value)
    total = _agreed(given.get("sum"), size * given["mean"] if "mean" in given else None)
    variance = _agreed(given.get("variance"), given["sd"] ** 2 if "sd" in given else None)
    spread = _agreed(None if variance is None else (size - 1) * variance, sp.S.Zero if size == 1 else None)
    squares = given.get("sum_squares")
    if total is not None:
        spread = _agreed(spread, None if squares is None else squares - total**2 / size)
        squares = None if spread is None else spread + total**2 / size
    summary = Summary(size, total, squares, spread, given.get("min"), given.get("max"), tuple(given))
    if not _is_possible(summary, *ends):
        raise Invalid("summaries.inconsistent")
    return summary


def _agreed(first: sp.Expr | None, second: sp.Expr | None) -> sp.Expr | None:
    if first is not None and second is not None and compare(first, "==", second) is not sp.true:
        raise Invalid("summaries.inconsistent")
    return second if first is None else first


def _is_possible(summary: Summary, lowest: sp.Expr, highest: sp.Expr) -> bool:
    """Whether the summaries meet the inequalities that hold of any values between these ends."""
    size = summary.size
    least = summary.least
    greatest = summary.greatest
    spread = summary.spread
    mean = None if summary.total is None else summary.total / size
    pairs = [*pairwise(place for place in (least, mean, greatest) if place is not None), (0, spread or 0)]
    if mean is not None:
        below = mean - (lowest if least is None else least)
        above = (highest if greatest is None else greatest) - mean
        # The other values must balance an extreme, which also adds to the spread (Samuelson's inequality).
        for extreme, gap, room in ((least, below, above), (greatest, above, below)):
            if extreme is not None and not is_infinite(room):
                pairs.append((gap, (size - 1) * room))
            if extreme is not None and spread is not None:
                pairs.append((size * gap**2, (size - 1) * spread))
            if spread is not None and not is_infinite(gap):
                pairs.append((spread, size * (size - 1) * gap**2))
        if None not in (least, greatest, spread):
            pairs.append((spread, size * below * above))
    return all(compare(low, "<=", high) is not sp.false for low, high in pairs)


def written_summary(letter: str, size: sp.Expr, stated: Mapping[str, Any]) -> Formula:
    """The summaries as books give them. The size and the spread are in words, since n and s may serve two samples."""
    term, index = Name(letter, Name("i")), Name("i")
    names = {
        "mean": Name(letter, accent="bar"),
        "sum": Operator("sum", term, index),
        "sum_squares": Operator("sum", term**2, index),
        "min": Operator("min", term, index),
        "max": Operator("max", term, index),
    }
    words = {"sd": "summaries.sd", "variance": "summaries.variance"}
    parts = (
        phrase(words[name], value=value) if name in words else relation(names[name], "=", value)
        for name, value in stated.items()
    )
    joined = reduce(lambda first, second: phrase("summaries.both", first=first, second=second), parts)
    return phrase("summaries.stated", size=size, summaries=joined)
