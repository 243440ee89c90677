"""Variables that are known only through facts, and symbols for the moments that the facts leave open."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, applied, listed
from symprob.errors import Unsolved
from symprob.families.distribution import Distribution
from symprob.families.without_formula import UnnamedLaw
from symprob.model.parameter_ranges import branch_laws
from symprob.model.variables import Variable, ancestry, variables_in


class DependentLaw(UnnamedLaw, public=False):
    """The law of a variable that is not taken to be independent of those in its `group`, or of any if it has none.

    `margin` is the law that it was declared with, if there is one.
    """

    implicit = True

    def __init__(self, identity: str | None = None, margin: Distribution | None = None, group: object = None) -> None:
        super().__init__(identity)
        self.margin, self.group = margin, group
        self.parameters = margin.parameters if margin else ()
        self.written = margin.written if margin else applied("Any")

    @property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return self.margin.free_symbols if self.margin else frozenset()

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        if self.margin is None or self.free_symbols.isdisjoint(values):
            return self
        return DependentLaw(self.identity, self.margin.substituted(values), self.group)

    def is_integer(self, position: int = 0) -> bool:
        return self.margin is not None and self.margin.is_integer()


def own_law(variable: Variable) -> Distribution:
    """The variable's law by itself, whatever it may depend on."""
    return (variable.law.margin if isinstance(variable.law, DependentLaw) else None) or variable.law


def have_unnamed_law(variables: Iterable[Variable]) -> bool:
    return any(isinstance(law, UnnamedLaw) for law in branch_laws(variables))


def is_about_moments(*expressions: sp.Basic) -> bool:
    """Whether the expressions depend on a variable of which only moments are known."""
    return have_unnamed_law(ancestry(variables_in(*expressions)))


class OpenMoment(sp.Symbol):
    """E, Var or Cov of products of variables, as an unknown. Copies of one unnamed law share theirs.

    A variance is taken to be positive, so that a correlation has a value.
    """

    __slots__ = ("key", "operator", "targets")
    key: str
    operator: str
    targets: tuple[sp.Expr, ...]

    @classmethod
    def of(cls, operator: str, *targets: sp.Expr) -> "OpenMoment":
        name = f"{operator}({', '.join(map(str, targets))})"
        moment: OpenMoment = sp.Symbol.__xnew__(cls, name, **{"positive" if operator == "Var" else "real": True})
        variables, powers = variables_in(*targets), sp.Mul(*targets).as_powers_dict()
        # Each question makes its own copies of variables with symbols, so these are known by their names and laws.
        laws = ((getattr(v.law, "identity", None), v.law.parameters) for v in variables)
        factors = (f"{v.name if variables[1:] else ''}{law}{powers[v]}" for v, law in zip(variables, laws, strict=True))
        moment.operator, moment.targets, moment.key = operator, targets, " ".join([operator, *sorted(factors)])
        return moment

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.key,)

    @property
    def written(self) -> Formula:
        return applied(self.operator, *self.targets)

    @property
    def order(self) -> int:
        """The degree of the product whose mean it needs."""
        return 2 if self.operator == "Var" else int(sum(sp.Mul(*self.targets).as_powers_dict().values()))


def open_moments(*expressions: sp.Basic) -> list[OpenMoment]:
    """The open moments in the expressions, from the lowest order up."""
    return sorted(sp.Tuple(*expressions).atoms(OpenMoment), key=lambda m: (m.order, m.operator == "Cov", m.name))


class MomentsLeftOpen(Unsolved):
    """The facts do not fix some moments. The `answer`, if there is one, is a formula in them."""

    def __init__(self, moments: Sequence[OpenMoment], answer: Any = None) -> None:
        super().__init__("moment_facts.open", moments=listed(moments))
        self.answer = answer
