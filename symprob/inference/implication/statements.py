"""What a claim and its facts mention: the queries, the ranges of the symbols, and their values in an example."""

from collections.abc import Callable, Iterator

import sympy as sp

from symprob.derivation.formula import Formula, listed, relation
from symprob.derivation.steps import Step, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.equations import Solution
from symprob.exact.logic import all_of
from symprob.model.facts import Query
from symprob.model.open_moments import OpenMoment
from symprob.model.variables import Variable, symbols_in


def queries_in(*statements: sp.Basic) -> list[Query]:
    """The queries, ordered by what they ask, since sympy orders the parts of a conjunction by their hashes."""
    queries = sp.Tuple(*statements).atoms(Query)
    return sorted(queries, key=lambda query: (str(query.condition), str(query.targets), query.kind.__name__))


def symbol_ranges(ranges: Assumptions, *parts: sp.Basic) -> sp.Basic:
    """All the conditions on symbols, or true if the expressions have no symbol but variables and open moments."""
    has_symbols = any(not isinstance(symbol, Variable | OpenMoment) for symbol in symbols_in(*parts))
    return all_of(ranges.conditions) if has_symbols else sp.true


def example_values(
    facts: sp.Basic, claim: sp.Basic, values: Solution, shown: Callable[[sp.Basic], Formula]
) -> Iterator[Step]:
    """The steps that give, in an example, the values of the symbols and of the queries in the facts and the claim."""
    symbols = [relation(x, "=", value) for x, value in values.items() if not isinstance(x, Query)]
    if symbols:
        yield step("implication.symbols", listed(symbols))
    for rule, statement in (("implication.facts_hold", facts), ("implication.claim_there", claim)):
        if lines := [relation(shown(query), "=", values[query]) for query in queries_in(statement) if query in values]:
            yield step(rule, *lines)
