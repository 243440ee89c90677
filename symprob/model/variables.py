"""Random variables as sympy symbols that know their law."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count

import sympy as sp

from symprob.derivation.formula import Formula, Name, show
from symprob.exact.constants import is_infinite
from symprob.exact.numbers import Label
from symprob.families.custom import Mass
from symprob.families.distribution import Distribution
from symprob.families.tables import Draw, Listing, Switch
from symprob.families.vectors import Multinomial

_SERIALS = count()


class Variable(sp.Symbol):
    """Component `position` of one draw from `law`; `siblings` are all its components.

    Different draws are independent given their parameters. `serial` is the order of declaration, so parents come first.
    """

    __slots__ = ("index", "labels", "law", "position", "serial", "siblings", "stem")
    law: Distribution
    siblings: tuple["Variable", ...]
    labels: frozenset[Label]
    position: int
    serial: int
    stem: str
    index: int | None

    def _hashable_content(self) -> tuple[int, str]:
        return (self.serial, self.name)

    def sort_key(self, order: object = None) -> tuple[object, ...]:
        return self.class_key(), (1, (f"{self.stem}\0{self.serial:020}",)), sp.S.One.sort_key(), sp.S.One

    @property
    def written(self) -> Formula:
        return Name(self.stem, None if self.index is None else show(self.index))

    @property
    def parents(self) -> list["Variable"]:
        """The random variables in its law's parameters."""
        return sorted((s for s in self.law.free_symbols if isinstance(s, Variable)), key=lambda v: v.serial)

    @property
    def point(self) -> sp.Basic:
        """The whole draw, as its law's `density` and `support` take it."""
        return self if len(self.siblings) == 1 else sp.Tuple(*self.siblings)


def draw(law: Distribution, names: Sequence[tuple[str, int | None]]) -> tuple[Variable, ...]:
    """New variables, with these stems and indices, whose joint law is `law`."""
    variables = []
    for position, (stem, index) in enumerate(names):
        labels, integer = _kind(law, 0 if isinstance(law, Draw) else position)
        kind = {"integer" if integer else "real": True}
        variable = sp.Symbol.__xnew__(Variable, stem if index is None else f"{stem}[{index}]", **kind)
        variable.law, variable.position, variable.serial = law, position, next(_SERIALS)
        variable.stem, variable.index, variable.labels = stem, index, labels
        variables.append(variable)
    siblings = tuple(variables)
    for variable in siblings:
        variable.siblings = siblings
    return siblings


@lru_cache(maxsize=64)
def _kind(law: Distribution, position: int) -> tuple[frozenset[Label], bool]:
    return law.labels(position), law.is_integer(position)


def variables_in(*expressions: sp.Basic) -> list[Variable]:
    """The random variables that the expressions mention, in order of declaration."""
    return sorted((s for s in symbols_in(*expressions) if isinstance(s, Variable)), key=lambda v: v.serial)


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
    return sorted(found, key=lambda variable: variable.serial)


def descendants(roots: Iterable[Variable], among: Iterable[Variable]) -> set[Variable]:
    """The roots, and the variables that depend on them; `among` lists parents first."""
    found = set(roots)
    for variable in among:
        if not found.isdisjoint(variable.law.free_symbols):
            found.add(variable)
    return found


def redrawn(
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
            fresh = draw(law, [(sibling.stem, sibling.index) for sibling in variable.siblings])
            for old, new in zip(variable.siblings, fresh, strict=True):
                replaced.setdefault(old, new)
    return replaced


def is_finite(law: Distribution) -> bool:
    """Whether the law's values can be listed once its random parameters have values."""
    if isinstance(law, Switch):
        return is_finite(law.then) and is_finite(law.otherwise)
    if not law.discrete or isinstance(law, Mass):
        return False
    if isinstance(law, Listing) or law.solver:
        return True
    ends = (law.n,) if isinstance(law, Multinomial) else law.bounds()
    return all(end.is_Integer or (not is_infinite(end) and _only_random(end)) for end in ends)


def _only_random(expression: sp.Expr) -> bool:
    return all(isinstance(symbol, Variable) for symbol in expression.free_symbols)
