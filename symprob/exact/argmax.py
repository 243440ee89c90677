"""The greatest items under a comparison that is given as a function, with all ties."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def argmax(items: Iterable[T], sign_of_difference: Callable[[T, T], int]) -> list[T]:
    """The items that no other is above, in their order."""
    best: list[T] = []
    for item in items:
        sign = sign_of_difference(item, best[0]) if best else 1
        if sign >= 0:
            best = [item] if sign else [*best, item]
    return best
