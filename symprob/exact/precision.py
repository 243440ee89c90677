"""flint's working precision, which is one number for the whole process, and so is lent to one thread at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from flint import ctx

_LOCK = RLock()

if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock, or a raised precision, from a thread that it does not have.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute balls with so many bits, and leave the precision as it was found."""
    with _LOCK, ctx.workprec(bits):
        yield
