"""Random variables as sympy symbols that know their law, and the graph of their dependence on parents."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Listed, Name, applied, show
from symprob.exact.constants import is_infinite
from symprob.exact.logic import compare
from symprob.exact.numbers import Label
from symprob.exact.pickling import Immutable, new_serial
from symprob.families.by_formula import Mass
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution, as_point
from symprob.families.listed_laws import Draw, ListedDistribution, Switch
from symprob.families.vectors import Multinomial
from symprob.families.without_formula import Any as AnyLaw

Place = tuple[str, Any]
"""A variable's name, as a stem and perhaps an index: `("X", 3)` is X[3]."""


class Variable(Immutable, sp.Symbol):
    """Component `position` of one draw from `law`; `siblings` are all its components.

    Different draws are independent given their parameters. `serial` is the order of declaration, so parents come first.
    """

    __slots__ = ("index", "labels", "law", "position", "serial", "siblings", "spelling", "stem", "subscript")
    law: Distribution
    siblings: tuple["Variable", ...]
    labels: frozenset[Label]
    position: int
    serial: int
    stem: str
    index: int | None
    subscript: Any
    """The index as it is written, which may be a formula such as n, or a tuple of arguments as in N(s, t)."""
    spelling: Formula | None
    """The expression that it is written as, if it only stands in for one."""

    def _hashable_content(self) -> tuple[int, str]:
        return (self.serial, self.name)

    def sort_key(self, order: object = None) -> tuple[object, ...]:
        return self.class_key(), (1, (f"{self.stem}\0{self.serial:040}",)), sp.S.One.sort_key(), sp.S.One

    @property
    def written(self) -> Formula:
        if self.spelling is not None:
            return self.spelling
        if isinstance(self.law, Copies):
            if self.law.length is sp.oo:
                return Listed((Name(self.stem, show(1)), Name(self.stem, show(2)), Dots()))
            return Listed((Name(self.stem, show(1)), Dots(), Name(self.stem, show(self.law.length))))
        if isinstance(self.subscript, sp.Tuple):
            return applied(self.stem, *self.subscript)
        return Name(self.stem, None if self.subscript is None else show(self.subscript))

    def in_plain_sympy(self, plain: object) -> sp.Expr:
        """The symbol of its name, or a term of the `IndexedBase` of its stem."""
        return sp.Symbol(self.stem) if self.index is None else sp.IndexedBase(self.stem, real=True)[self.index]

    @property
    def parents(self) -> list["Variable"]:
        """The random variables in its law's parameters."""
        return _in_declared_order(self.law.free_symbols)

    @property
    def point(self) -> sp.Basic:
        """The whole draw, as its law's `density` and `support` take it."""
        return as_point(self.siblings)

    @property
    def support(self) -> sp.Basic:
        """The condition that the whole draw is possible, given its parents."""
        return self.law.support(self.point)


def coordinates(symbols: Sequence[sp.Symbol], point: sp.Basic) -> dict[sp.Basic, sp.Basic]:
    """The value of each symbol at a point."""
    return dict(zip(symbols, point if len(symbols) > 1 else [point], strict=True))


def draw(law: Distribution, names: Sequence[Place], spelling: Formula | None = None) -> tuple[Variable, ...]:
    """New variables, with these stems and indices, whose joint law is `law`."""
    variables = []
    for position, (stem, index) in enumerate(names):
        labels, integer = _labels_and_integrality(law, 0 if isinstance(law, Draw) else position)
        kind = {"integer" if integer else "real": True}
        variable = sp.Symbol.__xnew__(Variable, stem if index is None else f"{stem}[{index}]", **kind)
        variable.law, variable.position, variable.serial = law, position, new_serial()
        variable.stem, variable.subscript, variable.labels, variable.spelling = stem, index, labels, spelling
        variable.index = None if isinstance(index, sp.Basic) and not index.is_Integer else index
        variables.append(variable)
    siblings = tuple(variables)
    for variable in siblings:
        variable.siblings = siblings
    return siblings


def new_copies(variables: Sequence[Variable], law: Distribution) -> dict[sp.Basic, sp.Basic]:
    """A new variable of the same name for each of these; together they have the `law`."""
    copies = draw(law, [(old.stem, old.subscript) for old in variables], variables[0].spelling)
    return dict(zip(variables, copies, strict=True))


@lru_cache(maxsize=64)
def _labels_and_integrality(law: Distribution, position: int) -> tuple[frozenset[Label], bool]:
    return law.labels(position), law.is_integer(position)


def variables_in(*expressions: sp.Basic) -> list[Variable]:
    """The random variables that the expressions mention, in order of declaration."""
    return _in_declared_order(symbols_in(*expressions))


def _in_declared_order(symbols: Iterable[sp.Symbol]) -> list[Variable]:
    return sorted((s for s in symbols if isinstance(s, Variable)), key=lambda variable: variable.serial)


def symbols_in(*expressions: sp.Basic) -> set[sp.Symbol]:
    """`free_symbols` that visits a shared subexpression once; a chain of definitions doubles in size at each step."""
    found: set[sp.Symbol] = set()
    seen: set[int] = set()
    pending = list(expressions)
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if node.is_symbol or hasattr(node, "bound_symbols") or node.is_number:
            found |= node.free_symbols
        else:
            pending.extend(node.args)
    return found


def ancestry(variables: Iterable[Variable]) -> list[Variable]:
    """The variables and all that their laws depend on, parents first. Siblings are not added."""
    found: set[Variable] = set()
    pending = list(variables)
    while pending:
        variable = pending.pop()
        if variable not in found:
            found.add(variable)
            pending.extend(symbol for symbol in variable.law.free_symbols if isinstance(symbol, Variable))
    return _in_declared_order(found)


def descendants(roots: Iterable[Variable], among: Iterable[Variable]) -> set[Variable]:
    """The roots, and the variables that depend on them; `among` lists parents first."""
    found = set(roots)
    for variable in among:
        if not found.isdisjoint(variable.law.free_symbols):
            found.add(variable)
    return found


def redraw_affected(
    variables: Iterable[Variable],
    values: Mapping[sp.Basic, sp.Basic],
    laws: Mapping[Variable, Distribution] | None = None,
) -> dict[sp.Basic, sp.Basic]:
    """`values`, extended by a new variable for each one in the ancestry whose law they, or `laws`, change."""
    replaced = dict(values)
    for variable in ancestry(variables):
        if variable in replaced:
            continue
        chosen = next((laws[v] for v in variable.siblings if v in laws), variable.law) if laws else variable.law
        law = chosen.substituted(replaced)
        if law is not variable.law:
            for old, new in new_copies(variable.siblings, law).items():
                replaced.setdefault(old, new)
    return replaced


def has_finite_support(law: Distribution) -> bool:
    """Whether the law's values can be listed once its random parameters have values."""
    if isinstance(law, Switch):
        return has_finite_support(law.then) and has_finite_support(law.otherwise)
    if not law.discrete or isinstance(law, Mass):
        return False
    if isinstance(law, ListedDistribution) or law.implicit:
        return True
    ends = (law.n,) if isinstance(law, Multinomial) else law.bounds()
    only_random = all(isinstance(symbol, Variable) for end in ends for symbol in end.free_symbols)
    return only_random and not any(map(is_infinite, ends))


def is_said_by_its_use(condition: sp.Basic) -> bool:
    """Whether a condition only needs a variable with an unnamed law not to be negative, and its mean allows that.

    Using such a variable as a count or a rate says so of it, since it has no support of its own.
    """
    if not (condition.is_Relational and condition.rel_op not in ("==", "!=") and condition.lts == 0):
        return False
    law = condition.gts.law if isinstance(condition.gts, Variable) else None
    return isinstance(law, AnyLaw) and (mean := law.mean()) is not None and compare(mean, ">", 0) is not sp.false


def are_discrete(variables: Iterable[Variable]) -> bool:
    return all(variable.law.discrete for variable in variables)
