"""How much work a check may do. Work is counted and never timed, so a verdict is the same on every machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """Limits on the work of one check. What lies beyond them is left undecided."""

    steps: int
    """Steps of the derivation whose arithmetic is worked again."""


THOROUGH = Effort(steps=10**6)
QUICK = Effort(steps=0)
