"""Tests on counts: Pearson's χ² for the fit of a law or the independence of a table, and Fisher's exact test."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import sympy as sp
from flint import fmpz

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    function,
    joined_by,
    listed,
    phrase,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Derived, Line, Step, chain, grid, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.parameters import estimation_problem
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_below
from symprob.exact.logic import Choice, all_of, compare, negation, substituted
from symprob.families.discrete import Binomial, Geometric, Hypergeometric, Poisson
from symprob.families.half_line import ChiSquared
from symprob.families.whole_line import Normal
from symprob.inference.solver import without_evidence
from symprob.model.data.samples import Sample
from symprob.model.hypotheses import with_totals
from symprob.model.inquiry import EXACT, LIKELIHOOD, SCORE
from symprob.model.law_questions import ProbabilityOf
from symprob.model.likelihood.factors import class_probability
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.statistics.large_sample import ELL, Point, RegularModel, is_numerical, values_of
from symprob.statistics.matrices import is_zero
from symprob.statistics.sample_means import regular_model
from symprob.statistics.study import study_of
from symprob.statistics.tests import P_VALUE, Method, Region, Test, Working
from symprob.statistics.worked import Reading, Worked, constant, equation, formula_of, named
from symprob.thresholds.statistics import FEWEST_EXPECTED, MOST_TABLES_SHOWN, MOST_TABLES_SUMMED, MOST_VALUES_JOINED

_OBSERVED, _EXPECTED = Name("O"), Name("E")
_COUNT_LAWS = (Binomial, Poisson, Geometric)
_X = sp.Dummy("x", real=True)


def _pearson_test(
    observed: Sequence[sp.Expr],
    expected: Sequence[sp.Expr],
    freedom: int,
    method: str,
    reason: Formula,
    working: Working,
) -> Test:
    """The test by Σ(O - E)²/E or, for the likelihood ratio, by 2ΣO ln(O/E)."""
    if method not in ("", SCORE, LIKELIHOOD):
        raise Invalid("statistics.method_of_counts")
    if any(map(is_zero, expected)):
        raise Undefined("statistics.empty_cell")
    if freedom < 1:
        raise Undefined("statistics.too_few_cells")
    pairs = [(constant(o), constant(e)) for o, e in zip(observed, expected, strict=True)]
    if method == LIKELIHOOD:
        general = show(2) * _OBSERVED * function("log", _OBSERVED / _EXPECTED)
        terms = [constant(2) * o * (o / e).log() for o, e in pairs if o.value != 0]
        words = Method(LIKELIHOOD, phrase("statistics.likelihood_ratio"), is_approximate=True)
    else:
        general, terms = (_OBSERVED - _EXPECTED) ** 2 / _EXPECTED, [(o - e) ** 2 / e for o, e in pairs]
        words = Method(SCORE, phrase("statistics.pearson"), is_approximate=True)

    def write(way: Reading) -> Formula:
        return total(abridged(term.numbers for term in terms)) if way is Reading.NUMBERS else Operator("sum", general)

    def steps() -> Iterator[Step | Derived[Any]]:
        yield from working()
        if small := [e for e in expected if e.is_number and is_below(e, FEWEST_EXPECTED)]:
            yield step(
                "statistics.small_cells", counts=listed(abridged(map(book_number, small))), least=FEWEST_EXPECTED
            )

    statistic = Worked(sp.Add(*(term.value for term in terms)), write)
    return Test(words, Name("χ²"), statistic, ChiSquared.of(freedom), ">", reason, steps)


def goodness_of_fit(problem: Problem, variable: Variable, method: str) -> Test:
    """The test that a sample of the variable has its declared law, with any parameters estimated from the cells."""
    samples = [sample for sample in problem.samples if sample.variable == variable and sample.size is None]
    if not samples:
        raise Invalid("statistics.no_cells", variable=variable)
    if variable.parents or len(variable.siblings) > 1:
        raise Unsolved("statistics.not_independent")
    own = replace(problem, condition=sp.true, samples=tuple(samples))
    cells, unknowns = _cells(samples), estimation_problem(own, []).unknowns
    model = regular_model(study_of(own, unknowns, [])) if unknowns else None
    if is_joined := _leaves_out_counts(cells, variable):
        cells = _with_tails_joined(cells, variable, values_of(model.estimate.value) if model else {})
    chances = _cell_probabilities(without_evidence(problem.ranges), list(cells), variable)
    if len(cells) <= len(unknowns) + 1:
        raise Undefined("statistics.too_few_cells")
    estimate = model.estimate if model else Derived({})
    formulas = dict(zip(cells, chances, strict=True))
    size, chances = sp.Add(*cells.values()), [chance.xreplace(values_of(estimate.value)) for chance in chances]

    def working() -> Iterator[Step | Derived[Any]]:
        yield from _grouped_estimate(cells, model) if model and is_numerical(estimate.value) else [estimate]
        if is_joined:
            yield step("statistics.tails_joined", cells=listed(abridged(cells)), least=FEWEST_EXPECTED)
        if lines := list(_cell_lines(variable, formulas, estimate.value)):
            yield step("statistics.cell_masses", *lines)
        rows = (
            [cell, count, book_number(chance), book_number(size * chance)]
            for (cell, count), chance in zip(cells.items(), chances, strict=True)
        )
        table = grid([phrase("statistics.cell"), _OBSERVED, Name("P"), _EXPECTED], rows)
        yield step("statistics.expected_counts", table, size=size)

    count = constant(len(cells)) - 1 - len(unknowns) if unknowns else constant(len(cells)) - 1
    rule = "statistics.why_fit_estimated" if unknowns else "statistics.why_fit"
    reason = phrase(rule, freedom=relation(count.numbers, "=", count.value))
    expected = [size * chance for chance in chances]
    return _pearson_test(list(cells.values()), expected, count.value, method, reason, working)


def _leaves_out_counts(cells: dict[sp.Basic, sp.Expr], variable: Variable) -> bool:
    """Whether the cells are single values of a count, and not all that it can take."""
    law = variable.law
    if not isinstance(law, _COUNT_LAWS) or not all(isinstance(c, sp.Eq) and n.is_Integer for c, n in cells.items()):
        return False
    low, high = law.bounds()
    are_possible = all(c.rhs.is_Integer and law.support(c.rhs) is sp.true for c in cells)
    return are_possible and len(cells) != high - low + 1 and max(c.rhs for c in cells) <= MOST_VALUES_JOINED


def _with_tails_joined(
    cells: dict[sp.Basic, sp.Expr], variable: Variable, estimate: dict[sp.Basic, sp.Basic]
) -> dict[sp.Basic, sp.Expr]:
    """Cells that cover the support, the first and the last wide enough to expect a few observations."""
    law, size = variable.law.substituted(estimate), sp.Add(*cells.values())
    counts, (least, greatest) = {cell.rhs: count for cell, count in cells.items()}, law.bounds()
    values = list(map(sp.Integer, range(least, max(counts) + 1)))
    if not all(parameter.is_number for parameter in law.parameters):
        raise Unsolved("statistics.needs_numbers")
    up_to = zip(values, accumulate(size * law.density(k) for k in values), strict=True)
    # A cut after k must leave enough on both sides.
    cuts = [k for k, below in up_to if not any(is_below(side, FEWEST_EXPECTED) for side in (below, size - below))]
    if not (cuts := [k for k in cuts if k != values[-1]]):
        raise Undefined("statistics.too_few_cells")
    first, last = cuts[0], cuts[-1] + 1
    joined = {
        compare(variable, "==" if first == least else "<=", first): sum(n for k, n in counts.items() if k <= first)
    }
    joined |= {compare(variable, "==", k): counts.get(k, 0) for k in cuts[1:]}
    joined[compare(variable, "==" if last == greatest else ">=", last)] = sum(n for k, n in counts.items() if k >= last)
    return {cell: sp.Integer(count) for cell, count in joined.items()}


def _grouped_estimate(cells: dict[sp.Basic, sp.Expr], model: RegularModel) -> Iterator[Step]:
    terms = (show(count) * function("log", applied("P", cell)) for cell, count in cells.items() if count != 0)
    equations = model.likelihood_equations()
    in_parameters = ["=", show(model.log_likelihood) + phrase("statistics.constant")] if equations else []
    line = relation(applied(ELL, *model.unknowns), "=", total(abridged(terms)), *in_parameters)
    yield step("statistics.grouped_likelihood", line)
    yield step("statistics.numerical_estimate", *equations, *(part.line() for part in model.estimate.value.values()))


def _cell_lines(variable: Variable, formulas: dict[sp.Basic, sp.Expr], estimate: Point) -> Iterator[Line]:
    """Where the cells' probabilities come from: a mass function and what it leaves, or a distribution function."""
    law, k = variable.law, sp.Symbol("k", integer=True)
    chances = {cell: formula.xreplace(values_of(estimate)) for cell, formula in formulas.items()}
    if isinstance(law, _COUNT_LAWS):
        # The parameter goes in as it is written, since sympy would merge its powers.
        *trials, parameter = law.parameters
        mass = formula_of(
            type(law).of(*trials, _X).density(k),
            {_X: formula_of(parameter, estimate) if estimate else constant(parameter)},
        )
        yield relation(applied("P", relation(variable, "=", k)), "=", mass.letters)
        joined = [cell for cell in chances if not isinstance(cell, sp.Eq)]
        for cell in joined[:-1]:
            added = Operator("sum", applied("P", relation(variable, "=", k)), show(cell.xreplace({variable: k})))
            yield equation(applied("P", cell), added, book_number(chances[cell]))
        if joined:
            others = total(abridged(book_number(chances[cell]) for cell in chances if cell != joined[-1]))
            yield equation(applied("P", joined[-1]), show(1) - others, book_number(chances[joined[-1]]))
    elif isinstance(law, Normal):
        mean, deviation = (formula_of(part, estimate) for part in (law.mean(), sp.sqrt(law.variance())))

        def below(x: sp.Expr) -> Formula:
            return show(1) if x is sp.oo else function("Phi", ((constant(x) - mean) / deviation).numbers)

        for cell, chance in chances.items():
            if isinstance(span := _span(cell, variable), sp.Interval):
                difference = below(span.sup) if span.inf is -sp.oo else below(span.sup) - below(span.inf)
                yield equation(applied("P", cell), difference, book_number(chance))
    elif lines := _distribution_function_lines(variable, formulas, estimate):
        yield from lines
    elif estimate or not law.discrete:
        for cell, formula in formulas.items():
            yield equation(applied("P", cell), formula_of(formula, estimate).letters, book_number(chances[cell]))


def _distribution_function_lines(variable: Variable, formulas: dict[sp.Basic, sp.Expr], estimate: Point) -> list[Line]:
    """F₀, and its rise over each cell; nothing unless it has one formula and the cells are intervals."""
    law, x, name = variable.law, sp.Symbol(variable.name.lower(), real=True), Name("F", show(0))
    if law.discrete or x.name in map(str, law.free_symbols) or (below := law.cdf(x)) is None:
        return []
    spans = [_span(cell, variable) for cell in formulas]
    if below.has(sp.Piecewise, Choice) or not all(isinstance(span, sp.Interval) for span in spans):
        return []
    support = law.support(x).xreplace(values_of(estimate))
    stated = relation(applied(name, x), "=", formula_of(below, estimate).letters)
    lines: list[Line] = [stated if support is sp.true else joined_by("comma", [stated, show(support)])]
    heights = [applied(name, book_number(span.sup)) for span in spans[:-1]]
    rises = [heights[0], *(high - low for low, high in pairwise([*heights, show(1)]))]
    for (cell, formula), rise in zip(formulas.items(), rises, strict=True):
        chance = formula_of(formula, estimate)
        exact = [] if estimate or formula.is_Rational else [chance.letters]
        lines.append(equation(applied("P", cell), rise, *exact, book_number(chance.value)))
    return lines


def _span(cell: sp.Basic, variable: Variable) -> sp.Set:
    if isinstance(cell, sp.Eq):
        return sp.FiniteSet(cell.rhs)
    return Assumptions().assuming(cell.xreplace({variable: _X})).interval(_X)


def _cells(samples: Sequence[Sample]) -> dict[sp.Basic, sp.Expr]:
    """The count of each cell, by its event."""
    cells: dict[sp.Basic, sp.Expr] = {}
    for sample in samples:
        values = [*sample.counts, *((value, sp.S.Zero) for value in sample.unseen)]
        for event, count in [*((compare(sample.variable, "==", v), count) for v, count in values), *sample.censored]:
            cells[event] = cells.get(event, sp.S.Zero) + count
    if any(cell.free_symbols != {samples[0].variable} for cell in cells) or samples[0].variable.labels:
        return cells
    return {cell: cells[cell] for cell in sorted(cells, key=lambda cell: _span(cell, samples[0].variable).inf)}


def _cell_probability(model: Problem, cell: sp.Basic, variable: Variable) -> sp.Expr:
    """A count's cell has the probability that the likelihood gives it, which is much quicker than a general sum."""
    if isinstance(variable.law, _COUNT_LAWS):
        with suppress(Unsolved):
            chance, support = class_probability(variable.law, cell, model.ranges)
            if support is sp.true and not chance.has(Choice):
                return chance
    return model.solve(ProbabilityOf(cell)).value


def _cell_probabilities(model: Problem, cells: Sequence[sp.Basic], variable: Variable) -> list[sp.Expr]:
    """The probabilities of cells that cover the support and do not overlap."""
    chances = [_cell_probability(model, cell, variable) for cell in cells]
    # Cells whose probabilities total 1 cover the support if they do not overlap, and the other way round.
    values, joined = sp.sift(cells, lambda cell: isinstance(cell, sp.Eq), binary=True)
    shared = (substituted(cell, {variable: value.rhs}) for cell in joined for value in values)
    are_apart = not joined[1:] and all(overlap is sp.false for overlap in shared)
    left_out = sp.S.Zero if are_apart else model.solve(ProbabilityOf(all_of(map(negation, cells)))).value
    if not (is_zero(sp.expand(left_out)) and is_zero(sp.expand(1 - sp.Add(*chances)))):
        raise Invalid("statistics.cells_cover", variable=variable)
    return chances


def table_test(table: sp.Matrix, method: str) -> Test:
    """The test that the rows and columns of a table of counts are independent."""
    rows, columns = [sum(row) for row in table.tolist()], [sum(column) for column in table.T.tolist()]
    if method == EXACT:
        return _fisher_test(table, rows, columns)
    size = sum(rows)
    expected = [[row * column / (size or 1) for column in columns] for row in rows]

    def working() -> Iterator[Step]:
        first = (constant(rows[0]) * constant(columns[0]) / constant(size)).line(Name("E", show(11)))
        yield step("statistics.expected_table", first, with_totals(_EXPECTED, expected))

    count = (constant(table.rows) - 1) * (constant(table.cols) - 1)
    reason = phrase(
        "statistics.why_table", rows=table.rows, columns=table.cols, freedom=relation(count.numbers, "=", count.value)
    )
    return _pearson_test(list(table), [e for row in expected for e in row], count.value, method, reason, working)


@dataclass(frozen=True)
class FisherTest(Test):
    """Fisher's exact test, which adds the probabilities of the tables that are no more likely than the one observed."""

    ways: tuple[tuple[int, Any], ...] = ()
    """Each possible first count, with a whole number in proportion to its probability."""

    def _p_value_at(self, count: int) -> sp.Rational:
        own = dict(self.ways)[count]
        return sp.Rational(int(sum(w for _, w in self.ways if w <= own)), int(sum(w for _, w in self.ways)))

    def p_value(self) -> Derived[sp.Expr]:
        count = int(self.statistic.value)
        value, every = self._p_value_at(count), int(sum(w for _, w in self.ways))

        def working() -> Iterator[Step]:
            if len(self.ways) <= MOST_TABLES_SHOWN:
                rows = ([k, sp.Rational(int(w), every)] for k, w in self.ways)
                size, first, drawn = self.law.parameters
                k = Name("k")
                ways = function("binomial", first, k) * function("binomial", size - first, show(drawn) - k)
                mass = relation(self.probability("=", k), "=", ways / function("binomial", size, drawn))
                yield step("statistics.table_chances", mass, grid([k, Name("P")], rows))
            own = dict(self.ways)[count]
            events = total(abridged(self.probability("=", show(k)) for k, w in self.ways if w <= own))
            chances = total(abridged(show(sp.Rational(int(w), every)) for _, w in self.ways if w <= own))
            terms = [chances] if len(self.ways) <= MOST_TABLES_SHOWN else []
            yield step("statistics.no_more_likely", chain(P_VALUE, events, *terms, book_number(value)))

        return Derived(value, working)

    def comparison(self, points: Region, *, rejects: bool) -> Formula | None:
        return None

    def region(self, risk: sp.Expr) -> Derived[Region]:
        """No region is stated, since the p-value alone decides."""
        if not risk.is_number:
            raise Unsolved("statistics.needs_numbers")
        return Derived({})


def _fisher_test(table: sp.Matrix, rows: Sequence[Any], columns: Sequence[Any]) -> Test:
    if table.shape != (2, 2) or not all(count.is_Integer for count in table):
        raise Unsolved("statistics.fisher_shape")
    first, second, drawn = int(rows[0]), int(rows[1]), int(columns[0])
    low, high = max(0, drawn - second), min(first, drawn)
    if high - low > MOST_TABLES_SUMMED:
        raise Unsolved("statistics.fisher_shape")
    ways = [(low, fmpz.bin_uiui(first, low) * fmpz.bin_uiui(second, drawn - low))]
    for k in range(low, high):
        ways.append((k + 1, ways[-1][1] * (first - k) * (drawn - k) // ((k + 1) * (second - drawn + k + 1))))
    law = Hypergeometric.of(first + second, first, drawn)
    first_cell = Name("O", show(11))
    method = Method(EXACT, phrase("statistics.fisher"))
    return FisherTest(
        method, first_cell, named(first_cell, table[0, 0]), law, "!=", phrase("statistics.why_fisher"), ways=tuple(ways)
    )
