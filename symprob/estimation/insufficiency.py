"""A statistic is not sufficient if it is the same at two samples whose likelihood ratio depends on the parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod

import sympy as sp

from symprob.derivation.formula import Dots, Formula, Name, applied, listed, relation, show
from symprob.derivation.steps import Derived, grid, step
from symprob.errors import NoMethod
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import number_sign
from symprob.exact.logic import conjuncts, strictly, substituted
from symprob.families.listed_laws import Table
from symprob.model.estimators.random_samples import RandomSample
from symprob.model.likelihood.factors import density_on_support
from symprob.model.problem import Problem
from symprob.model.sequence_terms import OrderStatistic, ProductOfTerms, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import has_finite_support, symbols_in
from symprob.thresholds.estimation import MOST_SAMPLES_LISTED, MOST_TERMS_VARIED, TRIAL_VALUES

Point = dict[sp.Symbol, sp.Expr]
Row = tuple[sp.Expr, ...]
_SIMPLE_VALUES = [sp.Rational(quarters, 4) for quarters in (4, 2, 8, 1, 12, -4)]
_STEPS = [sp.Rational(1, parts) for parts in (2, 4, 16, 1)]


def by_listing(
    problem: Problem, statistics: Sequence[sp.Expr], parameters: Sequence[sp.Symbol], samples: Sequence[RandomSample]
) -> Derived[sp.Basic] | None:
    """True, if a finite sample has no such two outcomes: its probabilities given the statistics hold no parameter."""
    terms = [member for sample in samples for member in sample.members]
    if not all(sample.is_listed and sample.law.dimension == 1 and has_finite_support(sample.law) for sample in samples):
        return None
    outcomes = [term.law.outcomes() or [] for term in terms]
    if not 0 < prod(map(len, outcomes)) <= MOST_SAMPLES_LISTED or any(x.free_symbols for o in outcomes for x, _ in o):
        return None
    groups: dict[sp.Basic, list[tuple[Row, sp.Expr]]] = {}
    for outcome in product(*outcomes):
        row, chances = zip(*outcome, strict=True)
        value = substituted(sp.Tuple(*statistics), dict(zip(terms, row, strict=True)))
        groups.setdefault(value, []).append((row, sp.Mul(*chances)))
    if not all(part.is_Rational for value in groups for part in value):
        return None
    lines = []
    for value, members in groups.items():
        whole = sp.Add(*(chance for _, chance in members))
        lines += [(listed(row, "()"), listed(value), chance, sp.cancel(chance / whole)) for row, chance in members]
    if any(share.has(sp.nan, *parameters) for *_, share in lines):
        return None
    x, t = listed(terms, "()"), listed(map(problem.show, statistics))
    table = grid([x, t, applied("P", Name("x")), applied("P", Name("x"), given=t)], lines)
    return Derived(sp.true, lambda: [step("estimators.listed", table, parameters=listed(parameters))])


def counterexample(
    problem: Problem, statistics: Sequence[sp.Expr], parameters: Sequence[sp.Symbol], samples: Sequence[RandomSample]
) -> tuple[Derived[None], list[tuple[sp.Symbol, sp.Integer]]]:
    """Two such samples, which differ only in a few terms, and the lengths that are too short to have those terms."""
    if any(sample.law.dimension > 1 or sample.law.labels() for sample in samples):
        raise NoMethod()
    symbols = set().union(*(sample.law.free_symbols for sample in samples))
    first = _simple_point(problem.ranges, symbols)
    for count, sample in product(range(1, MOST_TERMS_VARIED + 1), samples):
        if sample.size.is_Integer and sample.size < count:
            continue
        if not sample.size.is_Symbol and not sample.size.is_Integer:
            raise NoMethod()
        for second in _neighbours(first, parameters, problem.ranges):
            trial = _Trial(samples, sample, first, second, problem.ranges)
            if (rows := trial.search(statistics, count)) is not None:
                short = [(sample.size, sp.Integer(k)) for k in range(1, count)] if sample.size.is_Symbol else []
                return trial.explained(problem, statistics, parameters, *rows), short
    raise NoMethod()


def _fits(point: Point, ranges: Assumptions) -> bool:
    whole = all(value.is_Integer for symbol, value in point.items() if symbol.is_integer)
    inner = (strictly(c) if any(c.has(x) and not x.is_integer for x in point) else c for c in ranges.conditions)
    return whole and not Assumptions(tuple(inner)).at(point).empty


def _simple_point(ranges: Assumptions, symbols: set[sp.Symbol]) -> Point:
    """Values for the symbols inside their ranges, which are simple numbers if they can be."""
    point: Point = {}
    for symbol in sp.ordered(symbols):
        candidates = [*_SIMPLE_VALUES, *(at[symbol] for at in ranges.points([symbol]))]
        if (value := next((v for v in candidates if _fits(point | {symbol: v}, ranges)), None)) is None:
            raise NoMethod()
        point[symbol] = value
    return point


def _neighbours(point: Point, parameters: Sequence[sp.Symbol], ranges: Assumptions) -> Iterator[Point]:
    for symbol, sign in product(parameters, (1, -1)):
        moves = (point | {symbol: point[symbol] + sign * size} for size in _STEPS)
        yield from islice((moved for moved in moves if symbol in point and _fits(moved, ranges)), 1)


@dataclass(frozen=True)
class _Trial:
    """Samples that differ in the first terms of the `varied` one, weighed at two values of the parameters."""

    samples: Sequence[RandomSample]
    varied: RandomSample
    first: Point
    second: Point
    ranges: Assumptions

    def _density(self, sample: RandomSample, point: Point, x: sp.Expr) -> sp.Expr | None:
        """The density, or None on the edge of its support, where one point proves nothing."""
        law = sample.law.substituted(point)
        if isinstance(law, Table):
            return dict(law.outcomes()).get(x, sp.S.Zero)
        support = law.support(sample.typical)
        edges = [] if law.discrete else [part.lhs - part.rhs for part in conjuncts(support) if part.is_Relational]
        if any(substituted(edge, {sample.typical: x}) == 0 for edge in edges):
            return None
        density, inside = density_on_support(law, x, Assumptions())
        return density if inside is sp.true else sp.S.Zero

    def _values(self, sample: RandomSample) -> dict[sp.Expr, tuple[sp.Expr, sp.Expr]]:
        """A few values that are possible at the first point, with their densities at both."""
        law = sample.law.substituted(self.first)
        found: dict[sp.Expr, tuple[sp.Expr, sp.Expr]] = {}
        for width in (1,) if law.discrete else (1, 5, 40):
            grid = (sp.Rational(k, width) for k in (*range(int(not law.discrete), 4 * width + 4), -1, -2, -3, -4))
            found = {}
            for x in law.values if isinstance(law, Table) else grid:
                height, other = (self._density(sample, point, x) for point in (self.first, self.second))
                if height not in (None, 0) and other is not None:
                    found[x] = height, other
                if len(found) == TRIAL_VALUES:
                    break
            if len(found) >= TRIAL_VALUES - 1:
                break
        return found

    def search(self, statistics: Sequence[sp.Expr], count: int) -> tuple[Row, Row, dict[RandomSample, sp.Expr]] | None:
        """Two rows of first terms, and the value of all the other terms of each sample."""
        values = {sample: self._values(sample) for sample in self.samples}
        common = {sample: [x for x, pair in own.items() if pair[1] != 0] for sample, own in values.items()}
        if not all(common.values()):
            return None
        rest, heights = {sample: own[len(own) // 2] for sample, own in common.items()}, values[self.varied]
        seen: dict[Row, tuple[Row, sp.Expr]] = {}
        for row in product(heights, repeat=count):
            key = tuple(self._value(part, row, rest, alone) for part in statistics for alone in (False, True))
            ratio = sp.Mul(*(heights[x][1] / heights[x][0] for x in row))
            earlier, other = seen.setdefault(key, (row, ratio))
            if not sp.Tuple(*key).has(sp.nan, sp.zoo) and ratio != other and number_sign(ratio - other):
                return earlier, row, rest
        return None

    def _value(self, statistic: sp.Expr, row: Row, rest: dict[RandomSample, sp.Expr], alone: bool) -> sp.Expr:
        """The statistic at a sample. An extreme is taken with the other terms, or `alone` if there may be none."""
        owners = {sample.members[0]: sample for sample in self.samples}
        listed_terms = {
            member: row[place] if sample is self.varied and place < len(row) else rest[sample]
            for sample in self.samples
            for place, member in enumerate(sample.members)
            if sample.is_listed
        }

        def value(node: sp.Expr) -> sp.Expr:
            if isinstance(node, SequenceTerm):
                if not node.index.is_Integer:
                    raise NoMethod()
                sample = owners[node.sequence]
                return row[node.index - 1] if sample is self.varied and node.index <= len(row) else rest[sample]
            terms = [term for term in node.body.atoms(SequenceTerm) if term.index == node.index]
            if len(terms) != 1 or (node.low, node.size) != (1, owners[terms[0].sequence].size):
                raise NoMethod()
            sample = owners[terms[0].sequence]
            own = row if sample is self.varied else ()
            *firsts, later = (evaluated(substituted(node.body, {terms[0]: x})) for x in (*own, rest[sample]))
            if node.index in later.free_symbols:
                raise NoMethod()
            if isinstance(node, SumOfTerms):
                return sp.Add(*firsts, (node.size - len(own)) * later)
            if isinstance(node, ProductOfTerms):
                return sp.Mul(*firsts, later ** (node.size - len(own)))
            if not (isinstance(node, OrderStatistic) and (node.is_least or node.is_greatest) and later.is_Rational):
                raise NoMethod()
            extreme: sp.Expr = (min if node.is_least else max)(firsts if alone and firsts else [*firsts, later])
            return extreme

        def evaluated(expression: sp.Expr) -> sp.Expr:
            return substituted(expression, {node: value(node) for node in outermost(expression)} | listed_terms)

        return sp.cancel(found) if symbols_in(found := evaluated(statistic)) else found

    def explained(
        self,
        problem: Problem,
        statistics: Sequence[sp.Expr],
        parameters: Sequence[sp.Symbol],
        one: Row,
        other: Row,
        rest: dict[RandomSample, sp.Expr],
    ) -> Derived[None]:
        heights, size = self._values(self.varied), self.varied.size
        x, y = Name("u"), Name("v")
        tail: list[Formula] = [show(rest[self.varied]), Dots(), show(rest[self.varied])]
        tail = tail[:1] * int(size - len(one)) if size.is_Integer and size < len(one) + 3 else tail
        rows = [relation(name, "=", listed([*row, *tail], "()")) for name, row in ((x, one), (y, other))]
        others = [relation(Name(s.typical.stem, Name("i")), "=", rest[s]) for s in self.samples if s is not self.varied]
        values = (relation(problem.show(part), "=", self._value(part, one, rest, alone=False)) for part in statistics)
        likelihoods = [[sp.Mul(*(heights[value][k] for value in row)) for row in (one, other)] for k in (0, 1)]
        # The ratio is taken the way up in which it is finite.
        top, bottom = (0, 1) if likelihoods[1][1] != 0 else (1, 0)
        head = applied("f", (x, y)[top]) / applied("f", (x, y)[bottom])
        ratios = (
            listed(
                [
                    *(relation(s, "=", point[s]) for s in sp.ordered(point)),
                    relation(head, "=", pair[top] / pair[bottom]),
                ]
            )
            for point, pair in zip((self.first, self.second), likelihoods, strict=True)
        )
        steps = [
            step("estimators.two_samples", *rows, *others, variable=Name(self.varied.typical.stem)),
            step("estimators.same_value", *values),
            step("estimators.ratio_varies", *ratios, parameters=listed(parameters)),
        ]
        return Derived(None, lambda: steps)
