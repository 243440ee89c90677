"""Laws with no name, of which only some moments are known."""

import typing
from itertools import count

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import compare
from symprob.families.distribution import Distribution, expression_of, is_real_term

__all__ = ["Any"]

_SERIALS = count()


class UnnamedLaw(Distribution, public=False):
    """A law with no formula. Two of them are the same only if they share their `identity`."""

    def __init__(self, identity: str | None = None) -> None:
        self.identity = identity or str(next(_SERIALS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnnamedLaw) and (self.identity, self.parameters) == (other.identity, other.parameters)

    def __hash__(self) -> int:
        return hash((self.identity, self.parameters))

    def density(self, x: sp.Basic) -> sp.Expr:
        raise Unsolved("moment_facts.no_law")


class Any(UnnamedLaw):
    """An unnamed law, perhaps with a given mean and variance. A fact about one copy holds for them all.

    >>> from symprob import E, rv
    >>> E(rv("X", Any(mean=2, variance=3), 4).sum() ** 2).value
    76
    """

    def __init__(self, *, mean: typing.Any = None, variance: typing.Any = None) -> None:
        stated = {name: value for name, value in (("mean", mean), ("variance", variance)) if value is not None}
        super().__init__()
        self.stated = tuple(stated)
        self.parameters = tuple(map(expression_of, stated.values()))
        self.written = _written(stated)
        for name, value in zip(self.stated, self.parameters, strict=True):
            if not is_real_term(value) or value in (sp.oo, -sp.oo):
                raise Invalid("families.not_a_number", family="Any", name=name, value=show(value))
        if self.requirement() is sp.false:
            condition = compare(sp.Symbol("variance"), ">=", 0)
            raise Invalid("families.out_of_range", family="Any", name="variance", value=variance, condition=condition)

    @property
    def _moments(self) -> dict[str, sp.Basic]:
        return dict(zip(self.stated, self.parameters, strict=True))

    def write(self) -> Formula:
        return _written(self._moments)

    def requirement(self) -> sp.Basic:
        return compare(self._moments.get("variance", 0), ">=", 0)

    def mean(self) -> sp.Expr | None:
        return self._moments.get("mean")

    def variance(self) -> sp.Expr | None:
        return self._moments.get("variance")


def _written(moments: dict[str, typing.Any]) -> Formula:
    return applied("Any", *(relation(Name(name), "=", value) for name, value in moments.items()))
