"""The joint law of a question's variables, as parts on which it has one plain density."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.cases import cases
from symprob.exact.logic import all_of, closure, compare, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.regions.jumps import stretches
from symprob.families.custom import CDF
from symprob.families.distribution import Distribution
from symprob.families.tables import Draw, Listing, Switch
from symprob.families.vectors import Dirichlet, Vector
from symprob.inference.continuous.naming import letter
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.periods import Periods, in_periods, periods_of, sawtooths
from symprob.inference.continuous.rounding import without_rounding
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in

_MOST_PARTS = 2000
_MOST_LISTED = 4


@dataclass(frozen=True)
class Joint:
    """The parts of a joint law; `letters` are the variables of integration that stand for the random ones."""

    parts: list[Part]
    letters: dict[Variable, sp.Symbol]
    draws: list[tuple[Distribution, list[Variable]]]
    rounded: bool
    periods: list[Periods]
    zigzags: dict[sp.Expr, sp.Expr]


def joint(problem: Problem, *expressions: sp.Basic, by_periods: bool = False) -> Joint:
    """The law before any evidence, of all that the expressions depend on; `by_periods` of their waves, if asked."""
    needed = problem.unconditioned.variables(*expressions)
    draws = list(dict.fromkeys(variable.siblings for variable in needed))
    taken = symbols_in(*expressions, *problem.ranges.conditions).union(*(v.law.free_symbols for v in needed))
    names = {symbol.name for symbol in taken if not isinstance(symbol, Variable)}
    letters: dict[Variable, sp.Symbol] = {}
    laws = []
    for siblings in draws:
        law, used = siblings[0].law, [variable for variable in siblings if variable in needed]
        if isinstance(law, Vector) and len(used) == 1:
            law = law.marginal(used[0].position)
        else:
            law, used = (law.drawn(len(used)), used) if isinstance(law, Draw) else (law, list(siblings))
        letters |= {
            variable: letter(variable.stem, variable.index, names, bool(variable.is_integer)) for variable in used
        }
        laws.append((law, used))
    every = sp.Tuple(*letters.values())
    parts = [Part(sp.S.One, (), (), sp.Tuple(every, substituted(sp.Tuple(*expressions), letters)))]
    for law, used in laws:
        point = [letters[variable] for variable in used]
        grown: list[Part] = []
        for part in parts:
            known = dict(zip(letters, part.values[0], strict=True))
            grown += drawn(part, law.substituted(known), point, problem.ranges)
        if len(parts := grown) > _MOST_PARTS:
            raise Unsolved("continuous.too_many_cells", limit=_MOST_PARTS)
    parts = [replace(part, values=part.values[1]) for part in parts]
    zigzags = sawtooths(parts)
    parts = [replace(part, values=substituted(part.values, zigzags)) for part in parts]
    periods = periods_of(parts, names, problem.ranges) if by_periods else []
    for split in periods:
        parts = [inner for part in parts for inner in in_periods(part, split, problem.ranges)]
    plain = [whole for part in parts for whole in without_rounding(part, names, problem.ranges)]
    rounded = plain != [part for part in parts if sp.false not in part.region]
    return Joint(plain, letters, laws, rounded, periods, zigzags)


def drawn(part: Part, law: Distribution, point: Sequence[sp.Symbol], ranges: Ranges) -> Iterator[Part]:
    """The part extended by one more draw."""
    x = point[0] if len(point) == 1 else sp.Tuple(*point)
    if isinstance(law, Switch):
        for condition, branch in law.branches():
            for inner in part.within(condition, ranges):
                yield from drawn(inner, branch, point, ranges)
    elif isinstance(law, CDF):
        for stretch in stretches(law.cdf(x), x, ranges.assuming(*part.region)):
            inner = replace(part, region=(*part.region, *stretch.conditions))
            if stretch.jump != 0:
                yield replace(inner, weight=part.weight * stretch.jump).at({x: stretch.low})
            ends = all_of([compare(x, ">=", stretch.low), compare(x, "<", stretch.high)])
            yield from _weighted(inner, stretch.formula.diff(x), ends, point, ranges)
    elif (outcomes := _listed(law)) is not None:
        for value, chance in outcomes:
            fixed = part.at(dict(zip(point, value if len(point) > 1 else [value], strict=True)))
            yield from _weighted(fixed, chance, sp.true, (), ranges)
    elif law.discrete and not x.is_integer:
        # In a choice between laws, a branch that counts is summed even where another is integrated.
        whole = sp.Dummy(x.name, integer=True)
        yield from drawn(part.at({x: whole}), law, [whole], ranges)
    elif isinstance(law, Dirichlet):
        last = 1 - sp.Add(*point[:-1])
        shares = sp.Tuple(*point[:-1], last)
        simplex = all_of(compare(share, ">=", 0) for share in shares)
        yield from _weighted(part.at({point[-1]: last}), law.density(shares), simplex, point[:-1], ranges)
    else:
        support = law.support(x) if law.discrete else closure(law.support(x), list(point))
        yield from _weighted(part, law.density(x), support, point, ranges)


def _listed(law: Distribution) -> list[tuple[sp.Basic, sp.Expr]] | None:
    """The outcomes of a law that has no formula for its mass, or very few values."""
    if isinstance(law, Draw) and law.draws > 1:
        points = [sp.Tuple(*values) for values in product(law.values, repeat=law.draws)]
        return [(point, law.density(point)) for point in points]
    if isinstance(law, Listing) or (isinstance(law, Vector) and law.discrete):
        return law.outcomes()
    low, high = law.bounds()
    return law.outcomes() if law.discrete and (high - low).is_Integer and high - low < _MOST_LISTED else None


def _weighted(
    part: Part, density: sp.Expr, support: sp.Basic, variables: Iterable[sp.Symbol], ranges: Ranges
) -> Iterator[Part]:
    grown = replace(part, variables=(*part.variables, *variables))
    plain = all(
        r.is_Relational and not r.atoms(sp.Function, sp.Min, sp.Max) and _is_flat(r) for r in conjuncts(support)
    )
    parts = [replace(grown, region=(*part.region, *conjuncts(support)))] if plain else grown.within(support, ranges)
    for inner in parts:
        for case, value in cases(density, ranges.assuming(*inner.region)):
            if value != 0:
                yield replace(inner, weight=part.weight * value, region=(*inner.region, *case))


def _is_flat(relation: sp.Basic) -> bool:
    return all(side.is_Atom or side.is_number for side in relation.args)
