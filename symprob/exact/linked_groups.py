"""The connected components of items that are linked wherever they share a key."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def linked_groups(items: Iterable[T], keys_of: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The items in as many groups as possible such that no two groups share a key, all in their first order.

    >>> linked_groups(["ab", "x", "cd", "bc"], set)
    [['ab', 'cd', 'bc'], ['x']]
    """
    every = list(items)
    leaders = list(range(len(every)))

    def leader(place: int) -> int:
        while leaders[place] != place:
            place = leaders[place]
        return place

    first_use: dict[Hashable, int] = {}
    for place, item in enumerate(every):
        for key in keys_of(item):
            low, high = sorted((leader(first_use.setdefault(key, place)), leader(place)))
            leaders[high] = low
    groups: dict[int, list[T]] = {}
    for place, item in enumerate(every):
        groups.setdefault(leader(place), []).append(item)
    return list(groups.values())
