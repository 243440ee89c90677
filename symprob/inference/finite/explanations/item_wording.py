"""Values and hands as a sentence names them."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import pairwise

import sympy as sp

from symprob.derivation.formula import Dots, Formula, abridged, listed, phrase
from symprob.thresholds.finite import MOST_FACTORS_WRITTEN


def can_be_listed(values: Sequence[sp.Basic], most: int) -> bool:
    """Whether the values are few, or so evenly spaced that dots leave no doubt which they are."""
    are_whole = all(value.is_Integer for value in values)
    return len(values) <= most or (are_whole and len({b - a for a, b in pairwise(values)}) == 1)


def _in_words(items: Sequence[Formula], joint: str) -> Formula:
    """The items between commas, with the catalogue's word `joint` before the last."""
    if not items[1:]:
        return items[0]
    others = reduce(lambda others, last: phrase("render.urn_kinds", others=others, last=last), items[:-1])
    return phrase(joint, others=others, last=items[-1])


def _any_of_values(values: Iterable[sp.Basic]) -> Formula:
    """Alternatives for a sentence: "red or blue", or a list with dots if they are many."""
    written = abridged(values, MOST_FACTORS_WRITTEN)
    return listed(written) if Dots() in written else _in_words(written, "finite.either")


def kind_in_words(values: Collection[sp.Basic]) -> Formula:
    """What the items of a kind have in common: numbers are marked on things, but a label may be that of people."""
    are_numbers = all(value.is_number for value in values)
    return phrase("finite.marked" if are_numbers else "finite.of_type", values=_any_of_values(values))


def trials_in_words(kinds: Iterable[tuple[int, Sequence[sp.Basic]]]) -> Formula:
    """How many trials give each kind of value."""
    results = [
        phrase("finite.times" if n > 1 else "finite.once", values=_any_of_values(values), n=n)
        for n, values in kinds
        if n
    ]
    return _in_words(results, "finite.and_last")


def hand_in_words(kinds: Iterable[tuple[object, sp.Expr, Sequence[sp.Basic]]]) -> Formula:
    """How many draws are of each kind, given with its size and its values. A last kind of several is "the other"."""
    every, taken = list(kinds), []
    for place, (count, held, values) in enumerate(every, 1):
        if values[1:] and 1 < place == len(every) and all(kind[0] != 0 for kind in every):
            taken.append(phrase("finite.of_other_kinds", count=count, held=held))
        else:
            taken.append(phrase("finite.of_kind", count=count, held=held, kind=kind_in_words(values)))
    return _in_words([words for words, kind in zip(taken, every, strict=True) if kind[0] != 0], "finite.and_last")
