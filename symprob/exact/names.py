"""Names for new symbols, which must not be mistaken for any that are in use."""

from collections.abc import Container, Sequence
from itertools import chain, count


def unused_name(choices: Sequence[str], taken: Container[str]) -> str:
    """The first choice that is not taken or, if all are, the first with a number after it.

    >>> unused_name("kjm", {"k"}), unused_name("kj", {"k", "j", "k0"})
    ('j', 'k1')
    """
    numbered = (f"{choices[0]}{number}" for number in count())
    return next(name for name in chain(choices, numbered) if name not in taken)
