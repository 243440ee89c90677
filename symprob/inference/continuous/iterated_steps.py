"""The steps that evaluate a multiple integral: each case of the symbols, each cell, and one variable at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from symprob.derivation.formula import Formula, Logic, Name, abridged, function, quotient, relation, show, total
from symprob.derivation.steps import Line, Step, chain, step
from symprob.exact.constants import is_infinite, is_number, sort_key
from symprob.exact.logic import all_of
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.piecewise_sums import PieceOfSum, PiecewiseSum
from symprob.inference.integral_steps import integral_links, written_iterated
from symprob.thresholds.sums_and_integrals import MOST_LINES, MOST_WORKED

JACOBIAN = function("abs", Name("J"))


def iterated_integral_steps(
    found: PiecewiseSum, head: Formula, rule: str, *general: Formula, **words: Any
) -> Iterator[Step]:
    """The steps from `head = general` to the value, with the sentence `rule`, in each case of the symbols."""
    changes = dict.fromkeys(change for piece in found.pieces for term in piece.terms for change in term.changes)
    for change in changes:
        jacobian = relation(JACOBIAN, "=", change.jacobian)
        yield step("continuous.polar", Logic("comma", (*(relation(x, "=", new) for x, new in change.old), jacobian)))
    worked = [replace(p, terms=tuple(sorted(p.terms, key=_left_to_right))) for p in found.pieces if p.terms]
    if len(found.pieces) == 1 or not worked:
        piece = worked[0] if worked else PieceOfSum((), (), found.value)
        if len(piece.terms) > 1 and len(piece.terms[0].limits) > 1:
            regions = dict.fromkeys(_written_region(term) for term in piece.terms)
            if len(regions) > 1:
                yield step("continuous.split", *list(regions)[:MOST_LINES], count=len(regions), detail=True)
        last = piece.terms[0].last if len(piece.terms) == 1 else None
        if last and last.method == "substitution":
            yield step("continuous.substitute", relation(last.parts[0].x, "=", last.form))
        yield step(rule, chain(head, *general, *_successive_integrals(piece)), **words)
        return
    yield step(rule, *([chain(head, *general)] if general else []), **words)
    lines = [(piece, chain(head, *_successive_integrals(piece))) for piece in worked[:MOST_LINES]]
    yield from case_by_case(found, head, lines)


def case_by_case(found: PiecewiseSum, head: Formula, lines: Sequence[tuple[PieceOfSum, Line]]) -> Iterator[Step]:
    """A step for each case that is worked, and one that puts the cases together."""
    yield from (step("continuous.case", line, case=all_of(piece.conditions)) for piece, line in lines)
    rule = "continuous.zero_elsewhere" if len(lines) < len(found.pieces) else "continuous.together"
    unshown = len(lines) < sum(bool(piece.terms) for piece in found.pieces)
    yield step("continuous.likewise" if unshown else rule, chain(head, found.value))


def _left_to_right(term: CellIntegral) -> tuple[Any, ...]:
    """A sort key for cells, by the lower limit of the outermost variable where that is a number."""
    return tuple(sort_key(run.low if is_number(run.low) else 0) for run in term.limits[:-2:-1])


def _written_region(term: CellIntegral) -> Formula:
    bounds = []
    for x, low, high in reversed(term.limits):
        sign = "<=" if x.is_integer else "<"
        bounds.append(relation(low, sign, x, "<" if is_infinite(high) else sign, high))
    return Logic("comma", tuple(bounds))


def _successive_integrals(piece: PieceOfSum) -> list[Formula]:
    """The piece's integrals, with one variable fewer on each line."""
    terms = piece.terms
    depth = max((len(term.bodies) for term in terms), default=0)
    rows = [[_partly_integrated(term, left) for term in terms] for left in range(depth, 0, -1)]
    if len(terms) == 1 and terms[0].last and len(terms[0].bodies) == len(terms[0].limits):
        rows += [[link] for link in integral_links(terms[0].last)[1:]]
    divisor = terms[0].divisor if terms else 1
    if len(terms) > 1 or (terms and divisor != 1 and not is_infinite(terms[0].value)):
        rows.append([show(term.value) for term in terms])
    sums = [total(abridged(row, MOST_WORKED)) for row in rows]
    return [*(part if divisor == 1 else quotient(part, divisor) for part in sums), show(piece.value)]


def _partly_integrated(term: CellIntegral, left: int) -> Formula:
    """The term with at most `left` variables still to be integrated."""
    if not term.bodies:
        return show(term.value)
    stage = max(len(term.bodies) - left, 0)
    return written_iterated(term.bodies[stage], term.limits[stage:])
