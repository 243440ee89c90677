"""The total of a model's cells with its working, and its division by the probability of the condition."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Value, abridged, function, show, total
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, step, therefore
from symprob.errors import ImpossibleEvidence
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Choice, Ranked, all_of, conjuncts
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.inference.conditioning_ratio import ratio_line
from symprob.inference.countable.lattice_cells import LatticeCell, lattice_cells_of
from symprob.inference.countable.lattice_sums import LatticeSummer
from symprob.inference.countable.piecewise_sums import Terms, piecewise_total
from symprob.inference.integral_steps import written_iterated
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_TERMS_IN_FULL, MOST_WORKED


@dataclass(frozen=True)
class CellTotal:
    """A sum over a discrete model: its cells `before` and `after` their indices were summed."""

    before: list[LatticeCell]
    after: list[LatticeCell]
    ranges: Assumptions

    @property
    def terms(self) -> Terms:
        return [term for cell in self.after for term in nonzero_pieces(cell.weight, self.ranges, cell.condition)]

    def as_derived(
        self, head: Formula, points: Sequence[sp.Basic] = (), *, rule: str | None = None
    ) -> Derived[sp.Expr]:
        """The total as one formula with its steps. `rule` says what was summed, if that is not a probability."""
        value = piecewise_total(
            [self.terms], lambda sums, ranges: tidy_with_factorials(sums[0], ranges), self.ranges, points
        )
        return self.with_working(head, value, rule)

    def with_working(
        self, head: Formula, value: sp.Expr, rule: str | None, series: Sequence[Formula] = ()
    ) -> Derived[sp.Expr]:
        """The value with its steps. A single `series` may be given as a book writes it, which then needs no remark."""
        return Derived(value, lambda: self._working(head, rule, value, series))

    def _working(
        self, head: Formula, rule: str | None, value: sp.Expr, series: Sequence[Formula]
    ) -> Iterator[Step | Derived[Any]]:
        cells = self.after
        if len({cell.condition for cell in cells}) == 1 and cells[0].condition is not sp.true:
            condition = cells[0].condition
            unconditional = [replace(cell, condition=sp.true) for cell in cells]
            found = CellTotal(self.before, unconditional, self.ranges.assuming(condition)).as_derived(head, rule=rule)
            if found.value == value:
                yield found
            elif len(cells) == 1 and not cells[0].done and not cells[0].remarks and rule is None:
                yield step("countable.mass", chain(head, value), role=Role.MASS_FORMULA)
            else:
                yield step("countable.only_where", condition=condition)
                yield found
                yield step("countable.everywhere", chain(head, value))
            return
        yield from (remark for cell in cells for remark in cell.remarks if not series)
        single_mass, rule = rule is None and len(cells) == 1, rule or "countable.probability"
        if not cells:
            yield step("countable.nothing", chain(head, value))
        elif not any(cell.done for cell in cells):
            terms = (_under_condition(cell, self._with_values_in_place(cell)) for cell in cells)
            yield step("countable.mass" if single_mass else rule, chain(head, *_written_total(list(terms)), value))
        elif len(cells) == len(cells[0].working) == 1 and cells[0].condition is sp.true:
            # One series is the whole answer, so its line is the last.
            told, *remarks = cells[0].working[0].steps
            (line,) = told.lines
            assert isinstance(line, Chain)
            if told.role is Role.TERM_BY_TERM:
                yield step(rule, chain(head, line.head, *line.links, value))
            elif isinstance(value, sp.Sum):
                yield from (step(rule, chain(head, *series[:1], line.head)), replace(told, lines=()))
            else:
                # A remark after the series says where it has the value that its line ends in.
                ending = [] if remarks and isinstance(value, sp.Piecewise) else [value]
                yield step(rule, chain(head, *(series or [line.head])))
                yield replace(told, lines=(chain(head, *line.links, *ending),))
                yield from remarks
        else:
            sums_done = (written_iterated(cell.summand if cell.done else cell.weight, cell.done) for cell in cells)
            yield step(rule, chain(head, *series, total(abridged(map(_under_condition, cells, sums_done)))))
            yield from (part for cell in cells[:MOST_WORKED] for part in cell.working)
            if len(cells) > MOST_WORKED:
                yield step("countable.other_sums")
            plain = len(cells) > 1 and is_finite_throughout(value) and all(cell.condition is sp.true for cell in cells)
            sums = [total(abridged(cell.weight for cell in cells))] if plain else []
            last = chain(head, *sums, value)
            yield step("countable.together", last) if len(cells) > 1 else therefore(last)

    def _with_values_in_place(self, cell: LatticeCell) -> Formula:
        """A single term, as the general one with its values in the places of the indices."""
        general = self.before[0] if len(self.before) == 1 else None
        if general is None or general.weight.has(Choice, Ranked) or len(cell.point) != len(general.indices):
            return show(cell.weight)
        return Value(general.weight, dict(zip(general.indices, map(show, cell.point), strict=True)))


def _written_total(terms: Sequence[Formula]) -> list[Formula]:
    """The sum in full, or with dots if it is long; nothing if those would hide that terms are repeated."""
    is_misleading = len(terms) > MOST_TERMS_IN_FULL and len(set(terms)) < len(terms)
    return [] if is_misleading else [total(terms if len(terms) <= MOST_TERMS_IN_FULL else abridged(terms))]


def _under_condition(cell: LatticeCell, formula: Formula) -> Formula:
    return formula if cell.condition is sp.true else function("indicator", cell.condition) * formula


def nonzero_pieces(value: sp.Expr, ranges: Assumptions, condition: sp.Basic = sp.true) -> Terms:
    """The pieces of a value that are not zero, each with the relations under which it holds."""
    pieces = resolve_branches(value, ranges.assuming(condition))
    return [(all_of([condition, *relations]), piece) for relations, piece in pieces if piece != 0]


def sum_over_model(
    problem: Problem, event: sp.Basic, quantity: sp.Expr = sp.S.One, key: tuple[sp.Basic, ...] = ()
) -> CellTotal:
    """The quantity times the joint mass, summed over the points where the event and the evidence hold."""
    cells = lattice_cells_of(problem, all_of([event, problem.condition]), quantity, key)
    return CellTotal(cells, LatticeSummer(problem.ranges).sum_cells(cells), problem.ranges)


def weigh_condition(problem: Problem) -> tuple[Derived[sp.Expr], Terms, Problem]:
    """The probability of the evidence, its terms, and the problem with the symbols kept to where it is possible."""
    chance = problem.unconditioned.solve(ProbabilityOf(problem.condition))
    terms = nonzero_pieces(chance.value, problem.ranges)
    if not terms:
        raise ImpossibleEvidence(problem.show(problem.condition))
    shared = [part for part in conjuncts(terms[0][0]) if all(part in conjuncts(condition) for condition, _ in terms)]
    return chance, terms, problem.assuming(*shared)


def conditional_sum(
    problem: Problem,
    head: Formula,
    joint: Callable[[Problem], tuple[Formula, Derived[sp.Expr]]],
    rule: str,
    points: Sequence[sp.Basic] = (),
    **words: Any,
) -> Derived[sp.Expr]:
    """The conditioning ratio: a sum over the condition, which `joint` names and finds, divided by its probability."""
    chance, terms, possible = weigh_condition(problem)
    name, numerator = joint(possible)
    value = piecewise_total(
        [nonzero_pieces(numerator.value, possible.ranges), terms], ratio_of_totals, possible.ranges, points
    )

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (chance, numerator)
        divisor = possible.ranges.refined(chance.value)
        yield step(rule, ratio_line(problem, head, name, numerator.value, divisor, value), **words)

    return Derived(value, working)


def ratio_of_totals(sums: list[sp.Expr], ranges: Assumptions) -> sp.Expr | None:
    """The first total divided by the second, a probability; None where that is 0."""
    part, whole = sums
    if whole == 0:
        return None
    return tidy_with_factorials(part / whole, ranges) if is_finite_throughout(part) else part
