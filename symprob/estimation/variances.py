"""Working that takes a variance σ² as the unknown, as books do, where the model has σ."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value
from symprob.derivation.steps import Chain, Derived, Grid, Step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.invariance import are_equal
from symprob.exact.logic import compare
from symprob.exact.roots import ImplicitRoot
from symprob.families.by_formula import Density
from symprob.families.copies import Copies
from symprob.families.differing_terms import KnownTerms, law_of_term
from symprob.families.distribution import Distribution
from symprob.families.half_line import LogNormal
from symprob.families.whole_line import Normal
from symprob.model.parameter_ranges import nonrandom_symbols
from symprob.model.problem import Claim
from symprob.model.sequences.known_sequences import in_users_sequences


def in_variances(claim: Claim, method: Callable[[Claim], Derived[Any]], *, only_asked: bool = False) -> Derived[Any]:
    """What `method` finds, explained in terms of each σ² asked about and, unless `only_asked`, any normal one."""
    found = method(claim)

    def working() -> Iterator[Derived[Any]]:
        chosen, shown = _standard_deviations(claim, only_asked), found
        deviations = {sp.Symbol(f"{x.name}^2", positive=True): x for x in chosen}
        # Two roots that have no formula cannot be shown to be equal.
        if deviations and not found.value.has(ImplicitRoot):
            changed = claim.substituted({x: sp.sqrt(v) for v, x in deviations.items()})
            positive = changed.problem.assuming(*(compare(v, ">", 0) for v in deviations))
            with suppress(Unsolved, Undefined):
                other = _with_squares(method(replace(changed, problem=positive)), deviations)
                if are_equal(*(in_users_sequences(each.value, claim.points) for each in (other, found))):
                    shown = other
        yield shown

    return Derived(found.value, working)


def _standard_deviations(claim: Claim, only_asked: bool) -> Iterator[sp.Symbol]:
    """The positive unknowns that only scale normal laws, or that occur and are asked about only as squares."""
    problem = claim.problem
    laws = [v.law for v in problem.variables(*claim.points) if not isinstance(v.law, KnownTerms)]
    laws = [law_of_term(law, getattr(law, "index", sp.S.One)) if isinstance(law, Copies) else law for law in laws]
    given = problem.known.union(problem.condition.free_symbols, *(sample.free_symbols for sample in problem.samples))
    for x in sp.ordered({x for law in laws for x in nonrandom_symbols(law) if not x.is_integer} - given):
        own = [law for law in laws if x in law.free_symbols]
        is_normal = all(isinstance(law, Normal | LogNormal) and not (law.sigma / x + law.mu).has(x) for law in own)
        is_even = all(_is_in_square(law, x) for law in own)
        is_wanted = (is_normal or is_even) if x**2 in claim.targets else (is_normal and not only_asked)
        if is_wanted and problem.ranges.sign(x) == 1:
            yield x


def _is_in_square(law: Distribution, x: sp.Symbol) -> bool:
    """Whether the law has x only squared, but for a density's factor 1/x, which is what is left of 1/√(x²)."""
    parts = (law.formula**2, law.region) if isinstance(law, Density) else law.parameters
    return all(part.xreplace({x: -x}) == part for part in parts)


def _with_squares(part: Any, deviations: Mapping[sp.Symbol, sp.Symbol]) -> Any:
    """A part of a derivation, with each variance's own symbol written as the square of its standard deviation."""
    match part:
        case sp.Basic():
            return part.xreplace({v: x**2 for v, x in deviations.items()})
        case Derived():
            return Derived(_with_squares(part.value, deviations), lambda: _with_squares(part.parts, deviations))
        case Value(value, names):
            hats = {x: Name(x.name, accent="hat") for v, x in deviations.items() if v in names}
            return Value(_with_squares(value, deviations), _with_squares(dict(names), deviations) | hats)
        case Name(name) if letter := next((x.name for v, x in deviations.items() if v.name == name), None):
            return replace(part, name=letter) ** 2
        case tuple():
            return tuple(_with_squares(each, deviations) for each in part)
        case dict():
            return {key: _with_squares(each, deviations) for key, each in part.items()}
        case Step() | Chain() | Grid() | Formula():
            own = (each.name for each in fields(part) if each.compare)
            return replace(part, **{name: _with_squares(getattr(part, name), deviations) for name in own})
    return part
