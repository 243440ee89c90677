"""Null hypotheses: relations between parameters, the fit of a law, and independence in a table of counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Formula,
    Matrix,
    Name,
    Relation,
    applied,
    listed,
    phrase,
    relation,
    show,
    show_each,
)
from symprob.derivation.steps import Grid, Step, grid, step
from symprob.errors import Invalid
from symprob.exact.logic import compare, conjuncts
from symprob.families.copies import Copies
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Family, expression_of, is_real_term
from symprob.families.half_line import Exponential
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.inquiry import FIT, TABLE, Inquiry
from symprob.model.quantities import Quantity, join_events, quantity
from symprob.model.question import read_point
from symprob.model.variables import Variable

_ALTERNATIVES = {"==": "!=", "<=": ">", ">=": "<"}


@dataclass(frozen=True)
class NullHypothesis:
    """A null hypothesis as it was `written`, and as the `targets` and `inquiry` of a claim.

    `null` and `alternative` state it and its rival, and `against` is the value under a simple rival.
    """

    written: Formula
    targets: tuple[Quantity, ...]
    inquiry: Inquiry
    null: Formula
    alternative: Formula
    against: Quantity | None = None
    counts: Grid | None = None

    def question(self, rule: str, **words: Any) -> Step:
        """The sentence that asks about it, with its table if it has one."""
        return step(rule, *filter(None, [self.counts]), **self.words, **words)

    @property
    def words(self) -> dict[str, Any]:
        return {"null": self.null, "alternative": self.alternative}


def fit(variable: Any) -> NullHypothesis:
    """The null hypothesis that the counts observed for a variable come from its declared law.

    >>> from symprob import Die, observe, rv, statistic
    >>> X = rv("X", Die(2))
    >>> statistic(fit(X), given=observe(X, {1: 60, 2: 40})).value
    4
    """
    subject = quantity(variable)
    if not isinstance(subject.expression, Variable):
        raise Invalid("statistics.no_cells", variable=subject.written)
    law = subject.expression.law
    if isinstance(law, EquallyLikely):
        null = phrase("statistics.fits_equally", variable=subject.written, chance=1 / law.size())
    elif isinstance(law, Exponential) and law.spelt:
        null = phrase("statistics.fits_exponential", variable=subject.written, mean=law.mean())
    else:
        rule = "statistics.fits" if isinstance(law, Family) else "statistics.fits_stated"
        null = phrase(rule, variable=subject.written, law=law.written)
    alternative = phrase("statistics.does_not_fit", variable=subject.written)
    return NullHypothesis(applied("fit", subject), (subject,), Inquiry(FIT), null, alternative)


def is_table(value: Any) -> bool:
    """Whether a value is given as rows of counts."""
    rows = value.tolist() if hasattr(value, "tolist") else value
    return isinstance(rows, list) and bool(rows) and all(isinstance(row, list) for row in rows)


def with_totals(letter: Name, counts: Sequence[Sequence[sp.Expr]]) -> Grid:
    """A table of counts with its margins."""
    rows = [[*row, sum(row)] for row in (*counts, [*map(sum, zip(*counts, strict=True))])]
    across, down = ([*range(1, len(side)), phrase("statistics.total")] for side in (rows[0], rows))
    return grid([letter, *across], ([label, *map(book_number, row)] for label, row in zip(down, rows, strict=True)))


def independence_in(table: Any) -> NullHypothesis:
    """The null hypothesis that the rows and the columns of a table of counts are independent."""
    rows: Sequence[Any] = table.tolist() if hasattr(table, "tolist") else table
    counts = expression_of(rows)
    if len(rows) < 2 or len(rows[0]) < 2 or len(set(map(len, rows))) > 1:
        raise Invalid("statistics.table_shape")
    for count in (count for row in counts for count in row):
        if not is_real_term(count) or count.is_integer is False or compare(count, "<", 0) is sp.true:
            raise Invalid("statistics.table_count", count=count)
    written = Matrix(tuple(map(show_each, rows)))
    null, alternative = phrase("statistics.table_independent"), phrase("statistics.table_dependent")
    return NullHypothesis(
        applied("independent", written),
        (Quantity(counts, written),),
        Inquiry(TABLE),
        null,
        alternative,
        counts=with_totals(Name("O"), counts),
    )


def read_hypothesis(value: Any, against: Any = None) -> NullHypothesis:
    """The null hypothesis that equations, or one inequality that allows equality, state of the parameters."""
    if isinstance(value, NullHypothesis):
        if against is not None:
            raise Invalid("statistics.not_simple")
        return value
    statement = join_events("comma", value) if isinstance(value, list | tuple) else quantity(value)
    parts = conjuncts(statement.expression)
    signs = [getattr(part, "rel_op", "") for part in parts]
    if not (len(signs) == 1 and signs[0] in _ALTERNATIVES) and set(signs) != {"=="}:
        raise Invalid("statistics.hypothesis", statement=statement.written)
    gaps = tuple(quantity(part.lhs - part.rhs) for part in parts)
    inquiry, written = Inquiry(alternative=_ALTERNATIVES[signs[0]]), statement.written
    spelt = getattr(written, "name", written)
    if parts[1:]:
        if against is not None:
            raise Invalid("statistics.not_simple")
        if isinstance(spelt, Relation):
            return NullHypothesis(
                written, gaps, inquiry, written, phrase("statistics.not_all_equal", sides=listed(spelt.sides))
            )
        return NullHypothesis(written, gaps, inquiry, written, phrase("statistics.not_all_hold"))
    left, right = spelt.sides if isinstance(spelt, Relation) and len(spelt.sides) == 2 else map(show, parts[0].args)
    if against is None:
        return NullHypothesis(written, gaps, inquiry, written, relation(left, inquiry.alternative, right))
    rival = read_point(against)
    if signs != ["=="] or rival.expression == parts[0].rhs:
        raise Invalid("statistics.not_simple")
    inquiry = Inquiry(against=rival.expression - parts[0].rhs)
    return NullHypothesis(written, gaps, inquiry, written, relation(left, "=", rival), rival)


def without_truth(given: Any, null: NullHypothesis) -> tuple[Evidence, tuple[tuple[sp.Symbol, sp.Expr], ...]]:
    """The evidence, less the equations that say where a power is wanted, and the values that they give.

    Those are the equations that stand by themselves, and any on a parameter of the hypothesis. Others are the model's.
    """
    stated = as_evidence(given)
    parts = given if isinstance(given, list | tuple) else [given]
    alone = {c for part in parts if not isinstance(part, Evidence) for c in as_evidence(part).assumptions}
    lengths = (variable.law.length for variable in stated.declared if isinstance(variable.law, Copies))
    settled = set(stated.known).union(*(part.free_symbols for part in (*stated.samples, *lengths)))
    tested = set().union(*(target.expression.free_symbols for target in null.targets))
    equations = [
        c
        for c in stated.assumptions
        if isinstance(c, sp.Eq) and not c.lhs.free_symbols <= settled and (c in alone or c.lhs in tested)
    ]
    rest = replace(stated, assumptions=tuple(c for c in stated.assumptions if c not in equations), suppositions=())
    return rest, tuple((equation.lhs, equation.rhs) for equation in equations)
