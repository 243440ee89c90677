"""The steps that evaluate a multiple integral: each case of the symbols, each cell, and one variable at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Logic,
    Name,
    Operator,
    abridged,
    function,
    joined_by,
    product,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.links import Link, linked_steps, links_of_sum
from symprob.derivation.steps import Line, Role, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_infinite, signum
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.integrals import Integration
from symprob.exact.logic import all_of, any_of, closure, compare, negation, strictly
from symprob.exact.regions.decomposition import Limits
from symprob.exact.regions.iterated import CellIntegral, Stage, integrate_over_region
from symprob.exact.regions.piecewise_sums import PieceOfSum, PiecewiseSum
from symprob.exact.tidy import printed_size, tidy
from symprob.inference.continuous.interval_steps import place_on_line
from symprob.inference.continuous.joint.fresh_names import by_names
from symprob.inference.integral_steps import innermost_cases, integral_links, written_iterated
from symprob.inference.series_steps import series_links
from symprob.thresholds.sums_and_integrals import MOST_LINES, MOST_PARTS_WORKED, MOST_WORKED

JACOBIAN = function("abs", Name("J"))


def iterated_integral_steps(
    found: PiecewiseSum,
    head: Formula,
    rule: str,
    *general: Formula,
    opening: Callable[[PieceOfSum], Iterable[Formula]] = lambda piece: (),
    **words: Any,
) -> Iterator[Step]:
    """The steps from `head = general` to the value, with the sentence `rule`, in each case of the symbols.

    `opening` gives the forms that come before a case's integrals.
    """
    changes = dict.fromkeys(change for piece in found.pieces for term in piece.terms for change in term.changes)
    for change in changes:
        old = [relation(by_names(x), "=", by_names(new)) for x, new in change.old]
        yield step("continuous.polar", joined_by("comma", [*old, relation(JACOBIAN, "=", by_names(change.jacobian))]))
    worked = [replace(p, terms=_joined(p.terms)) for p in found.pieces if p.terms]
    if len(found.pieces) == 1 or not worked:
        piece = worked[0] if worked else PieceOfSum((), (), found.value)
        plain = all(term.limits and term.divisor == 1 and not is_infinite(term.value) for term in piece.terms)
        if MOST_WORKED < len(piece.terms) <= MOST_PARTS_WORKED and plain:
            if general:
                yield step(rule, chain(head, *general), **words)
            yield from _part_by_part(piece, head)
            return
        yield from _region_steps(piece.terms)
        first, *rest = [*map(Link, general), *_worked_whole(piece, opening(piece))]
        yield from linked_steps(head, [Link(first.form, rule, {k: show(word) for k, word in words.items()}), *rest])
        return
    yield step(rule, *([chain(head, *general)] if general else []), **words)
    yield from _first_case_of_zero(found, head)
    # Plain cases with the same lines, such as t < 0 and t > 0, are worked together.
    alike: dict[tuple[bool, object, tuple[Formula, ...]], tuple[list[Link], list[sp.Basic]]] = {}
    for piece in worked[:MOST_LINES]:
        first, *rest = _opened_by(opening(piece), _successive_integrals(piece))
        # One antiderivative would not serve at the end of a divergent case, where its denominator is 0.
        diverges = is_infinite(piece.value) and all(term.stages for term in piece.terms)
        rule = "continuous.divergent_case" if diverges else "continuous.case"
        links = [replace(first, rule=rule), *(rest[-1:] if diverges else rest)]
        stated = _stated_case(found, piece)
        kept_apart = None if diverges or stated.is_Relational else stated
        alike.setdefault((diverges, kept_apart, tuple(link.form for link in links)), (links, []))[1].append(stated)
    for _, (links, cases) in sorted(alike.items(), key=lambda item: item[0][0]):
        # Every line holds in this case only, which the checker learns from the words.
        case = {"case": show(_either(cases))}
        yield from linked_steps(head, [replace(link, words=link.words | case) for link in links])
    yield _cases_together(found, head, len(worked[:MOST_LINES]))


def _worked_whole(piece: PieceOfSum, opening: Iterable[Formula]) -> list[Link]:
    """The forms of the only case. Symmetry is a property of the whole integrand, so no split comes before it."""
    if symmetric := _by_symmetry(piece):
        return _opened_by((form for form in opening if _operators(form).count("integral") < 2), symmetric)
    return _opened_by(opening, _successive_integrals(piece))


def _operators(form: Formula) -> list[str]:
    return [node.kind for node in form.walk() if isinstance(node, Operator)]


def _opened_by(opening: Iterable[Formula], links: list[Link]) -> list[Link]:
    """The forms in turn. An integrand with its factors apart goes straight to its terms, if it is multiplied out."""
    before = list(map(Link, opening))
    in_a_row = [link.form for link in (*before[-1:], *links[:2]) if isinstance(link.form, Operator) and not link.rule]
    kinds = [kind for form in in_a_row for kind in _operators(form)]
    return [*before, *(links[1:] if len(in_a_row) == 3 and kinds == ["integral"] * 3 else links)]


def _joined(terms: Iterable[CellIntegral]) -> tuple[CellIntegral, ...]:
    """The terms from left to right, with neighbouring integrals of one function of one variable as one."""
    joined: list[CellIntegral] = []
    for term in sorted(terms, key=left_to_right):
        whole = _as_one_integral(joined[-1], term) if joined else None
        joined = [*joined[:-1], whole] if whole else [*joined, term]
    return tuple(joined)


def _as_one_integral(left: CellIntegral, right: CellIntegral) -> CellIntegral | None:
    if not all(len(term.limits) == len(term.stages) == 1 and term.value.is_Rational for term in (left, right)):
        return None
    (x, low, end), (other, start, high), body = left.limits[0], right.limits[0], left.stages[0].body
    if x.is_integer or (x, end, body, left.divisor) != (other, start, right.stages[0].body, right.divisor):
        return None
    if not body.is_polynomial(x) or not sp.Tuple(low, end, high, body).free_symbols <= {x}:
        return None
    (whole,) = integrate_over_region(body, Limits(x, low, high).relations, [x], Assumptions())
    return replace(whole, divisor=left.divisor)


def _either(cases: list[sp.Basic]) -> sp.Basic:
    match cases:
        case [sp.Lt() as below, sp.Gt() as above] if below.args == above.args:
            return compare(below.lhs, "!=", below.rhs)
    return any_of(cases)


def case_by_case(found: PiecewiseSum, head: Formula, lines: Sequence[tuple[PieceOfSum, Line]]) -> Iterator[Step]:
    """A step for each case that is worked, and one that puts the cases together."""
    yield from _first_case_of_zero(found, head)
    yield from (step("continuous.case", line, case=_stated_case(found, piece)) for piece, line in lines)
    yield _cases_together(found, head, len(lines))


def _successive_ranges(found: PiecewiseSum) -> list[sp.Basic]:
    """The range of each piece with its end points, if the value is in pieces that run along one symbol; else none."""
    rows = found.value.args if isinstance(found.value, sp.Piecewise) else ()
    bounds = [bound for _, bound in rows[:-1]]
    if len(rows) != len(found.pieces) or not all(
        bound.is_Relational and bound.rel_op in ("<", "<=") for bound in bounds
    ):
        return []
    if len({bound.lhs for bound in bounds}) != 1 or any(
        row[0] != p.value for row, p in zip(rows, found.pieces, strict=True)
    ):
        return []
    return [all_of(ends) for ends in zip([sp.true, *map(negation, bounds)], [*bounds, sp.true], strict=True)]


def _stated_case(found: PiecewiseSum, piece: PieceOfSum) -> sp.Basic:
    """The piece's condition, with the end points that the answer gives it."""
    if _fails_at_end(piece):
        return all_of(piece.conditions)
    ranges = dict(zip((each.conditions for each in found.pieces), _successive_ranges(found), strict=False))
    if piece.conditions in ranges:
        return ranges[piece.conditions]
    half_open = [closure(bound) if bound.rel_op == ">" else bound for bound in piece.conditions]
    # A region of the plane has no next case to leave its upper ends to.
    is_plane = len(sp.Tuple(*piece.conditions).free_symbols) > 1 and sum(bool(p.terms) for p in found.pieces) == 1
    cases = [list(map(closure, piece.conditions)), half_open] if is_plane else [half_open]
    reaching = (case for case in cases if Assumptions().assuming(*case).refined(found.value) == piece.value)
    return all_of(next(reaching, piece.conditions))


def _fails_at_end(piece: PieceOfSum) -> bool:
    """Whether an integrand has no value at an end of the piece's range, as 1/(b − a) has none at a = b."""
    ends = [{bound.lhs: bound.rhs} for bound in piece.conditions if bound.lhs.is_Symbol and bound.rhs.free_symbols]
    bodies = [stage.body for term in piece.terms for stage in term.stages[:1]]
    return any(body.xreplace(end).has(sp.nan, sp.zoo) for body in bodies for end in ends)


def _first_case_of_zero(found: PiecewiseSum, head: Formula) -> list[Step]:
    """The opening case of a function such as a cdf, which is 0 there and in no other case."""
    first, *rest = found.pieces
    if first.terms or not all(piece.terms for piece in rest) or not _successive_ranges(found):
        return []
    return [step("continuous.case", chain(head, 0), case=_stated_case(found, first))]


def _region_steps(terms: Sequence[CellIntegral]) -> Iterator[Step]:
    """The inequalities that give a multiple integral its limits, unless it is over a single box."""
    if not terms or len(terms[0].limits) < 2:
        return
    regions = dict.fromkeys(map(written_region, terms))
    variables = [run.variable for run in terms[0].limits]
    if len(regions) > 1:
        has_one_formula = len({term.stages[0].body for term in terms if term.stages}) <= 1
        rule = "continuous.split" if has_one_formula else "continuous.split_by_formula"
        yield step(rule, *abridged(regions, MOST_PARTS_WORKED), count=len(regions), detail=True)
    elif any(end.has(*variables) for _, *ends in terms[0].limits for end in ends):
        yield step("continuous.region", *regions, detail=True)


def written_sections(found: PiecewiseSum, points: Sequence[sp.Expr]) -> list[Formula]:
    """The support with the other variable's limits in terms of the point; nothing unless they depend on it."""
    terms = [(piece, term) for piece in found.pieces for term in piece.terms if len(term.limits) == 1]
    if len(terms) > MOST_PARTS_WORKED or not any(end.has(*points) for _, term in terms for end in term.limits[0][1:]):
        return []
    cases = ([all_of(map(strictly, piece.conditions))] if piece.conditions else [] for piece, _ in terms)
    return [joined_by("comma", [*case, written_region(term)]) for case, (_, term) in zip(cases, terms, strict=True)]


def _part_by_part(piece: PieceOfSum, head: Formula) -> Iterator[Step]:
    """Each of many integrals by itself, and then their total."""
    yield step("continuous.split_and_add", count=len(piece.terms))
    for number, term in enumerate(piece.terms, 1):
        first, *rest = _successive_integrals(PieceOfSum((), (term,), term.value))
        named = Link(first.form, "continuous.part", {"region": written_region(term)})
        yield from linked_steps(Name("I", show(number)), [named, *rest])
    yield step("continuous.parts_added", chain(head, total(term.value for term in piece.terms), piece.value))


def _cases_together(found: PiecewiseSum, head: Formula, worked: int) -> Step:
    line = chain(head, found.value)
    leaves_out_end = not found.value.has(sp.Piecewise) and any(map(_fails_at_end, found.pieces))
    if leaves_out_end or worked < sum(bool(piece.terms) for piece in found.pieces):
        return step("continuous.likewise", line)
    if worked + len(_first_case_of_zero(found, head)) < len(found.pieces):
        return step("continuous.zero_elsewhere", line)
    return step("continuous.together", line, role=Role.SUMMARY)


def left_to_right(term: CellIntegral) -> tuple[Any, ...]:
    """A sort key for cells, by the limits of the outermost variable."""
    return tuple(map(place_on_line, term.limits[:-2:-1]))


def written_region(term: CellIntegral) -> Formula:
    bounds = []
    for x, low, high in (map(by_names, run) for run in reversed(term.limits)):
        sign = "<=" if x.is_integer else "<"
        bounds.append(relation(low, sign, x, "<" if is_infinite(high) else sign, high))
    return Logic("comma", tuple(bounds))


def _by_symmetry(piece: PieceOfSum) -> list[Link]:
    """Two convergent integrals that mirror each other about a point, as one that is halved or is 0; else nothing."""
    terms = piece.terms
    halves = [term for term in terms if len(term.limits) == len(term.stages) == 1 and is_finite_throughout(term.value)]
    if not len(halves) == len(terms) == 2 or terms[0].divisor != 1:
        return []
    (x, low, centre), (_, start, high) = (term.limits[0] for term in terms)
    if x.is_integer or start != centre or (low != -high if is_infinite(high) else low + high != 2 * centre):
        return []
    mirrored, body = terms[0].stages[0].body.xreplace({x: 2 * centre - x}), terms[1].stages[0].body
    whole_range = [Limits(x, low, high)]
    if centre == 0 and mirrored == -body:
        return [Link(written_iterated(_odd_extension(body, x), whole_range)), Link(show(0), "integrals.odd")]
    if sp.expand(mirrored - body) != 0:
        return []
    whole = Link(written_iterated(_even_extension(body, x, centre), whole_range))
    half = _successive_integrals(PieceOfSum((), terms[1:], tidy(terms[1].value)))
    first, *rest = (link.within(lambda form: product([2, form])) for link in half)
    about = Link(first.form, "integrals.symmetric", {"centre": relation(x, "=", centre)})
    return [whole, replace(first, rule="integrals.even") if centre == 0 else about, *rest, Link(show(piece.value))]


def _even_extension(body: sp.Expr, x: sp.Symbol, centre: sp.Expr) -> sp.Expr:
    """The function that is symmetric about the centre and equals the body to the right of it."""
    reflected = {x: centre + absolute(x - centre)}
    factors = sp.Mul.make_args(body)
    return sp.Mul(
        *(f if sp.expand(f.xreplace({x: 2 * centre - x}) - f) == 0 else f.xreplace(reflected) for f in factors)
    )


def _odd_extension(body: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The odd function that equals the body for positive x."""
    factors = (x if f.is_Pow and f.base == x and f.exp.is_Integer and f.exp > 0 else f for f in sp.Mul.make_args(body))
    odd = next((f for f in factors if f.xreplace({x: -x}) == -f), sp.S.One)
    return (signum(x) if odd == 1 else odd) * _even_extension(body / odd, x, sp.S.Zero)


def _successive_integrals(piece: PieceOfSum) -> list[Link]:
    """The forms of the piece's integrals, as one variable after another is integrated out, and last its value."""
    terms, links = piece.terms, []
    for left in range(max((len(term.stages) for term in terms), default=0), 0, -1):
        # The last form of one stage is the first of the next.
        links += links_of_sum([stage_links(term, left) for term in terms])[:-1]
    divisor = terms[0].divisor if terms else 1
    if len(terms) > 1 or (terms and divisor != 1 and not is_infinite(terms[0].value)):
        links.append(Link(total(abridged((term.value for term in terms), MOST_WORKED))))
    if divisor != 1:
        links = [link.within(lambda form: quotient(form, divisor)) for link in links]
    return [*links, Link(show(piece.value))]


def stage_links(term: CellIntegral, left: int) -> list[Link]:
    """The term from where `left` stages remain to where one fewer does. It waits if it has fewer than that."""
    before, after = (Link(_partly_integrated(term, count)) for count in (left, left - 1))
    place = len(term.stages) - left
    if place < 0:
        return [before, after]
    stage = term.stages[place]

    def in_place(form: Formula) -> Formula:
        return written_iterated(form if stage.outer == 1 else product([stage.outer, form]), term.limits[place + 1 :])

    own = (link.within(in_place) for link in _own_links(stage, term))
    return [before, *(link for link in own if link.rule or link.form != before.form), after]


def _own_links(stage: Stage, term: CellIntegral) -> list[Link]:
    """The links of the stage's own sum or integral, in the case of the symbols in which the term counts."""
    if not isinstance(stage.found, Integration):
        return series_links(stage.found)
    ranges = stage.found.span.ranges.assuming(*term.conditions)
    parts = (part for case, part in innermost_cases(stage.found) if case is sp.true or ranges.holds(case))
    return next(map(integral_links, parts), [])


def _partly_integrated(term: CellIntegral, left: int) -> Formula:
    """The term with at most `left` variables still to be integrated."""
    if not (term.stages and left):
        return show(term.value)
    place = max(len(term.stages) - left, 0)
    body = term.stages[place].body
    # Putting limits into a polynomial leaves like terms to be collected.
    if place and body.is_Add and body.is_polynomial():
        body = min(body, sp.expand(body), key=printed_size)
    return written_iterated(body, term.limits[place:])
