"""The steps that evaluate a total of integrals: its cases, its cells, and each cell one variable at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from symprob.derivation.formula import (
    Formula,
    Logic,
    Name,
    Operator,
    abridged,
    function,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Line, Step, chain, step
from symprob.exact.constants import is_infinite, is_number, sort_key
from symprob.exact.logic import all_of
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.pieces import Piece, Total
from symprob.inference.integration import links

_MOST_SHOWN = 4
JACOBIAN = function("abs", Name("J"))


def total_steps(found: Total, head: Formula, rule: str, *general: Formula, **words: Any) -> Iterator[Step]:
    """The integral in each case of the symbols."""
    changes = dict.fromkeys(change for piece in found.pieces for term in piece.terms for change in term.changes)
    for change in changes:
        jacobian = relation(JACOBIAN, "=", change.jacobian)
        yield step("continuous.polar", Logic("comma", (*(relation(x, "=", new) for x, new in change.old), jacobian)))
    worked = [replace(p, terms=tuple(sorted(p.terms, key=_place))) for p in found.pieces if p.terms]
    if len(found.pieces) == 1 or not worked:
        piece = worked[0] if worked else Piece((), (), found.value)
        if len(piece.terms) > 1 and len(piece.terms[0].limits) > 1:
            regions = dict.fromkeys(_region(term) for term in piece.terms)
            if len(regions) > 1:
                yield step("continuous.split", *list(regions)[: 2 * _MOST_SHOWN], count=len(regions), detail=True)
        last = piece.terms[0].last if len(piece.terms) == 1 else None
        if last and last.method == "substitution":
            yield step("continuous.substitute", relation(last.parts[0].x, "=", last.form))
        yield step(rule, chain(head, *general, *_stages(piece)), **words)
        return
    yield step(rule, *([chain(head, *general)] if general else []), **words)
    lines = [(piece, chain(head, *_stages(piece))) for piece in worked[: 2 * _MOST_SHOWN]]
    yield from case_by_case(found, head, lines)


def case_by_case(found: Total, head: Formula, lines: Sequence[tuple[Piece, Line]]) -> Iterator[Step]:
    yield from (step("continuous.case", line, case=all_of(piece.conditions)) for piece, line in lines)
    rule = "continuous.zero_elsewhere" if len(lines) < len(found.pieces) else "continuous.together"
    unshown = len(lines) < sum(bool(piece.terms) for piece in found.pieces)
    yield step("continuous.likewise" if unshown else rule, chain(head, found.value))


def _place(term: Term) -> tuple[Any, ...]:
    """Cells are listed from left to right, where their outer limits are numbers."""
    return tuple(sort_key(run.low if is_number(run.low) else 0) for run in term.limits[:-2:-1])


def _region(term: Term) -> Formula:
    signs = {True: "<=", False: "<"}
    runs = (
        (low, signs[bool(x.is_integer)], x, signs[bool(x.is_integer) and not is_infinite(high)], high)
        for x, low, high in term.limits[::-1]
    )
    return Logic("comma", tuple(relation(*run) for run in runs))


def _stages(piece: Piece) -> list[Formula]:
    """The piece's integrals, with one variable fewer on each line."""
    terms = piece.terms
    depth = max((len(term.bodies) for term in terms), default=0)
    rows = [[_at_stage(term, left) for term in terms] for left in range(depth, 0, -1)]
    if len(terms) == 1 and terms[0].last and len(terms[0].bodies) == len(terms[0].limits):
        rows += [[link] for link in links(terms[0].last)[1:]]
    divisor = terms[0].divisor if terms else 1
    if len(terms) > 1 or (terms and divisor != 1 and not is_infinite(terms[0].value)):
        rows.append([show(term.value) for term in terms])
    sums = [total(abridged(row, _MOST_SHOWN)) for row in rows]
    return [*(part if divisor == 1 else quotient(part, divisor) for part in sums), show(piece.value)]


def _at_stage(term: Term, left: int) -> Formula:
    """The term with at most `left` variables still to be integrated."""
    if not term.bodies:
        return show(term.value)
    stage = max(len(term.bodies) - left, 0)
    formula = show(term.bodies[stage])
    for x, low, high in term.limits[stage:]:
        formula = Operator("sum" if x.is_integer else "integral", formula, show(x), show(low), show(high))
    return formula
