"""Bare variables: those that are given with nothing said of their values, as X is in E(Y | X)."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name
from symprob.exact.logic import is_condition
from symprob.families.copies import Copies
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.open_moments import DependentLaw
from symprob.model.quantities import Quantity
from symprob.model.sequence_terms import SequenceTerm, loop_index
from symprob.model.sequences.series import INDEX, Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import Variable, ancestry, variables_in

Bare = Quantity | Series


def is_bare(value: Any) -> bool:
    """Whether a value is a random quantity or a sequence of them, and not an event."""
    if not isinstance(value, Bare):
        return False
    first = value.some_terms[0] if isinstance(value, Series) else value
    return isinstance(first.expression, sp.Expr) and not is_condition(first.expression) and first.is_random


def split_given(given: Any) -> tuple[Evidence, list[Bare]]:
    """The evidence, which declares the bare variables too, and those of them of which no sample was observed."""
    parts = _flattened(given)
    bare = [part for part in parts if is_bare(part)]
    declared = Evidence(declared=tuple(variables_in(*map(bare_expression, bare))))
    stated = as_evidence([part for part in parts if not is_bare(part)]) & declared
    sampled = {part for data in stated.samples for part in data.variable.siblings}
    return stated, [part for part in bare if not sampled.issuperset(variables_in(bare_expression(part)))]


def _flattened(given: Any) -> list[Any]:
    return [item for part in given for item in _flattened(part)] if isinstance(given, list | tuple) else [given]


def bare_expression(bare: Bare) -> sp.Basic:
    return sp.Tuple(*(term.expression for term in bare.some_terms)) if isinstance(bare, Series) else bare.expression


def bears_on(bare: Sequence[Bare], targets: Sequence[Quantity], stated: Evidence) -> bool:
    """Whether the variables may depend on the question's, so that giving them does more than declare them."""
    if not bare:
        return False
    # Data and facts may tie variables together, and those with no stated law need not be independent.
    mentioned = [*(part.expression for part in (*targets, *stated.events)), *(fact.relation for fact in stated.facts)]
    involved = ancestry([*variables_in(*mentioned), *(data.variable for data in stated.samples)])
    given, draws = ancestry(variables_in(*map(bare_expression, bare))), {variable.siblings for variable in involved}
    unstated = all(any(variable.law.implicit for variable in some) for some in (involved, given))
    unstated |= any(isinstance(variable.law, DependentLaw) for variable in (*involved, *given))
    is_random = any(part.is_random for part in targets)
    return is_random and (unstated or any(variable.siblings in draws for variable in given))


def declared_sequences(variables: Sequence[Variable]) -> list[Series]:
    """The sequences among the variables, whether of any length or listed term by term."""
    sequences: list[Series] = []
    listed: dict[str, list[Quantity]] = {}
    for variable in dict.fromkeys(variables):
        if isinstance(variable.law, Copies):
            index = loop_index(INDEX.name)
            term = Quantity(SequenceTerm(variable, index), Name(variable.stem, INDEX))
            sequences.append(SymbolicSeries(term, index, sp.S.One, variable.law.length))
        elif variable.index is not None:
            listed.setdefault(variable.stem, []).append(Quantity(variable, variable.written))
    return [*sequences, *(Series(terms, general=Name(stem, INDEX)) for stem, terms in listed.items())]
