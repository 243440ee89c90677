"""A problem's variables and data as the sources of a circuit."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from itertools import compress

import sympy as sp

from symprob.errors import NoMethod
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, substituted
from symprob.families.distribution import Distribution, components_of
from symprob.families.listed_laws import Determined, Draw, ListedDistribution, Switch, Table
from symprob.families.vectors import Multinomial
from symprob.inference.finite.engine.compiler import ExpressionCompiler
from symprob.inference.finite.engine.conditional_tables import (
    EVERYTHING,
    Window,
    fill_template,
    law_template,
    parameter_conditions,
    rows_of_law,
)
from symprob.inference.finite.engine.native_values import RATIONAL, Value, ValueComparer, to_native, to_sympy
from symprob.inference.finite.engine.nodes import FixedLaw, Node, ValueKind, kind_of_values, source_node, widest_kind
from symprob.inference.finite.engine.pools import DrawPool
from symprob.inference.finite.engine.urns import counts_with_replacement
from symprob.inference.finite.engine.weights import WeightedValues, WeightRing
from symprob.model.data.samples import Sample
from symprob.model.parameter_ranges import nonrandom_symbols
from symprob.model.variables import Variable, variables_in

_GUESSED_BITS = 2.0
"""The guess at the logarithm of how many values a variable with random parameters has."""


def _rank(variable: Variable) -> tuple[float, ...]:
    return (variable.index or 0, variable.serial)


def _value_at(place: int, *values: Value) -> Value:
    return values[place]


class Circuit(ExpressionCompiler):
    """The nodes of some variables, parents first. A variable with a window has no values outside it.

    Where its parameters are not valid a variable is 0; the problem's condition has to rule those cases out.
    """

    def __init__(
        self,
        ranges: Assumptions,
        variables: Iterable[Variable] = (),
        ring: WeightRing | None = None,
        windows: Mapping[sp.Basic, Window] | None = None,
    ) -> None:
        super().__init__(ValueComparer(ranges))
        self.ring, windows = ring or WeightRing(64), windows or {}
        self.pools: dict[object, DrawPool] = {}
        self._kernels: dict[object, Callable[..., WeightedValues]] = {}
        for variable in variables:
            law = variable.law
            if variable in self.known:
                continue
            if isinstance(law, Determined):
                self.known[variable] = self.node(law.values[0])
            elif isinstance(law, Draw):
                self._add_draw(variable, law)
            elif isinstance(law, Multinomial) and not variables_in(law.chances):
                self._add_multinomial(variable, law)
            elif law.dimension == 1:
                self.known[variable] = self._source(variable, windows.get(variable, EVERYTHING))
            else:
                point = self._source(variable, EVERYTHING)
                for place, part in enumerate(variable.siblings):
                    self.known[part] = self.map(operator.getitem, self._law_kind(law, place), point, self.value(place))

    def _law_kind(self, law: Distribution, place: int = 0) -> ValueKind:
        if isinstance(law, Switch):
            return widest_kind(self._law_kind(law.then, place), self._law_kind(law.otherwise, place))
        values = (
            [v[place] if isinstance(v, sp.Tuple) else v for v in law.values]
            if isinstance(law, ListedDistribution)
            else []
        )
        return widest_kind("whole", *(self.node(value).kind for value in values))

    def _source(self, variable: Variable, window: Window) -> Node:
        law = variable.law
        shape, parameters = law_template(law)
        if (kernel := self._kernels.get((shape, window))) is None:
            rows_given = partial(self._rows_given, law, window)
            kernel = cache(rows_given) if parameters else FixedLaw(rows_of_law(law, self.ring, window))
            self._kernels[shape, window] = kernel
        kind = self._law_kind(law) if law.dimension == 1 else "any"
        if not isinstance(kernel, FixedLaw):
            return Node("source", kernel, tuple(map(self.node, parameters)), kind, _GUESSED_BITS, _rank(variable))
        node = source_node(kernel, kind, _rank(variable))
        if law.dimension == 1 and window is EVERYTHING:
            if kernel not in self.pools:
                self.pools[kernel] = DrawPool(kernel.rows.values, kernel.rows.weights)
            self.pools[kernel].members.append(node)
        return node

    def valid_law(self, law: Distribution, *values: Value) -> Distribution | None:
        """The law at these values of its random parameters, if it is a distribution there."""
        found = fill_template(law, values)
        return found if found is not None and all(map(self.holds, parameter_conditions(found))) else None

    def _rows_given(self, law: Distribution, window: Window, *values: Value) -> WeightedValues:
        found = self.valid_law(law, *values)
        if found is None:
            return WeightedValues([0 if law.dimension == 1 else (0,) * law.dimension], [1])
        return rows_of_law(found, self.ring, window)

    def _add_draw(self, variable: Variable, law: Draw) -> None:
        # Where the values are random, it is their places that are drawn.
        options = tuple(map(self.node, law.values)) if variable.parents and variables_in(law.values) else ()
        if (pool := self.pools.get(first := variable.siblings[0])) is None:
            parameters = [self.node(part) for part in law_template(law).parameters]

            def counts(*values: Value) -> tuple[Value, ...]:
                found = self.valid_law(law, *values) if values else law
                return to_native(found.parameters[1]) if found else (law.draws,) * len(law.values)

            urn = self.map(cache(counts), "any", *parameters)
            pool = self.pools[first] = DrawPool(
                range(len(options)) or to_native(law.values), (), urn, bool(nonrandom_symbols(law))
            )
        kind, bits = widest_kind("whole", kind_of_values(pool.values)), math.log2(len(pool.values))
        node = Node("source", None, (pool.urn,) if pool.urn else (), kind, bits, _rank(variable))
        pool.members.append(node)
        self.known[variable] = self.map(_value_at, self._law_kind(law), node, *options) if options else node

    def _add_multinomial(self, variable: Variable, law: Multinomial) -> None:
        trials = self.map(lambda n: max(int(n), 0) if type(n) in RATIONAL else 0, "whole", self.node(law.n))
        shares = self.ring.rows(range(law.dimension), law.chances)
        counts = dict(zip(shares.values, counts_with_replacement(trials, shares.weights, _rank(variable)), strict=True))
        for place, part in enumerate(variable.siblings):
            self.known[part] = counts.get(place) or self.value(0)

    def likelihood(self, sample: Sample) -> Node:
        """A source whose one value, true, has the sample's probability as its weight."""
        if sample.size is not None:
            raise NoMethod()
        law = sample.variable.law

        def kernel(*values: Value) -> WeightedValues:
            found = self.valid_law(law, *values)
            factors = self.likelihood_factors(sample, found) if found else []
            return self.ring.rows([True], [sp.Mul(*(p**count for p, count in factors))])

        inputs = tuple(map(self.node, law_template(law).parameters))
        return Node("source", cache(kernel), inputs, "truth", 0, _rank(sample.variable))

    def likelihood_factors(self, sample: Sample, law: Distribution) -> list[tuple[sp.Expr, sp.Expr]]:
        """The probability and the count of each observation, under a law with no random parameters."""
        found = [(self.mass(law, value), count) for value, count in sample.counts]
        for event, count in sample.censored:
            rows = rows_of_law(law, self.ring)
            fits = (self.holds(substituted(event, {sample.variable: to_sympy(value)})) for value in rows.values)
            weight = sum(compress(rows.weights, fits))
            found.append((self.ring.ratio(weight, rows.denominator), count))
        return found

    def _are_equal(self, first: sp.Basic, second: sp.Basic) -> bool:
        return self.holds(compare(first, "==", second))

    def mass(self, law: Distribution, value: sp.Basic) -> sp.Expr:
        """The probability of one value under a law with no random parameters."""
        parts = components_of(value)
        if isinstance(law, Table):
            return sp.Add(*(p for key, p in law.outcomes() if all(map(self._are_equal, components_of(key), parts))))
        if any(part.is_integer is None for part in parts if part.free_symbols):
            raise NoMethod()
        possible = all(part.is_integer for part in parts) and self.holds(law.support(value))
        return law.density(value) if possible else sp.S.Zero
