"""A mass function or a table of frequencies as a grid of cells, for a premise or an answer."""

from collections.abc import Iterable, Sequence

import sympy as sp

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.book_numbers import in_one_form
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Chain, Grid, Step, chain, grid, step
from symprob.families.processes import MarkovChain
from symprob.model.problem import Claim
from symprob.render.layout.numerals import has_too_many_digits, in_decimals
from symprob.render.layout.term_order import sorted_for_print
from symprob.thresholds.chains import MOST_STATES_SHOWN
from symprob.thresholds.render import MOST_TABLE_ROWS


def _corner(quantities: Sequence[Formula]) -> Formula:
    return f.relation(quantities[0], "∖", quantities[1])


def stated_grid(quantities: Formula, law: Formula, measure: Formula) -> Grid | None:
    """What is written `{value: measure, ...}` as a table, in the order given; None for anything else."""
    names = quantities.items if isinstance(quantities, f.Listed) and quantities.brackets else (quantities,)
    if not (pairs := _values_and_measures(law)):
        return None
    table = {key.items if isinstance(key, f.Listed) else (key,): chance for key, chance in pairs}
    if len(names) == 2 and all(len(key) == 2 for key in table):
        firsts, seconds = (list(dict.fromkeys(side)) for side in zip(*table, strict=True))
        rows = ([first, *(table.get((first, second), 0) for second in seconds)] for first in firsts)
        return grid([_corner(names), *seconds], rows)
    values = (f.listed(key, "()" if key[1:] else "") for key in table)
    return grid([quantities, measure], zip(values, table.values(), strict=True))


def stationary_vector(answer: Answer, digits: int) -> Chain | None:
    """π = (π₁, π₂, …) = its entries, in the order of a short list of states."""
    table = answer.derived.value
    law = answer.claim.targets[0].law if isinstance(answer.claim, Claim) else None
    states = law.states if isinstance(law, MarkovChain) else sorted_for_print(table)
    if len(states) > MOST_STATES_SHOWN:
        return None
    names, entries = (f.Name("pi", f.show(state)) for state in states), sp.Tuple(*(table.get(s, 0) for s in states))
    is_hard_to_read = any(entry.is_Rational and entry.q > 100 for entry in entries)
    decimals = in_decimals(entries, digits) if is_hard_to_read else []
    return chain(f.Name("pi"), f.listed(names, "()"), f.listed(in_one_form(entries), "()"), *decimals)


def _values_and_measures(law: Formula) -> list[tuple[Formula, Formula]]:
    """The entries of what is written `{value: measure, ...}`; none for anything else."""
    entries = law.items if isinstance(law, f.Listed) else ()
    pairs = [(e.sides[0], e.sides[1]) for e in entries if isinstance(e, f.Relation) and e.signs == (":",)]
    return pairs if len(pairs) == len(entries) else []


def conditional_grid(law: Formula) -> Grid | None:
    """A choice between tables as one table, with a row for each case; None for any other law."""
    rows: list[tuple[Formula, Formula]] = []
    while isinstance(law, f.CaseList):
        *cases, (law, last) = law.cases
        if last is not None:
            return None
        rows += [(f.phrase("render.if", condition=condition), table) for table, condition in cases]
    rows.append((f.phrase("render.otherwise"), law))
    tables = [dict(_values_and_measures(table)) for _, table in rows]
    if len(rows) < 2 or not all(tables):
        return None
    values = list(dict.fromkeys(value for table in tables for value in table))
    lines = ([case, *(table.get(v, 0) for v in values)] for (case, _), table in zip(rows, tables, strict=True))
    return grid([f.phrase("render.value"), *values], lines)


def recursion_table(premise: f.Listed) -> Step | None:
    """The rule of a recursion that chooses between tables, with its range of indices; None for anything else."""
    match premise.items:
        case (f.Relation((term, law), ("~",)), span) if table := conditional_grid(law):
            return step("chains.rule_table", table, term=term, span=span)
    return None


def answer_grid(value: sp.Dict, quantities: tuple[Formula, ...], digits: int) -> Grid:
    """A mass function as a table, with margins if it is joint."""
    table = dict(value.items())
    keys = sorted_for_print(table)
    if all(isinstance(key, sp.Tuple) and len(key) == 2 for key in keys) and len(quantities) == 2:
        firsts, seconds = (sorted_for_print(set(side)) for side in zip(*keys, strict=True))
        if len(firsts) * len(seconds) <= 4 * MOST_TABLE_ROWS:
            return _joint_grid(table, firsts, seconds, _corner(quantities))
    ends = MOST_TABLE_ROWS // 4
    kept = keys if len(keys) <= MOST_TABLE_ROWS else [*keys[:ends], None, *keys[-ends:]]
    rows = [(f.Dots(), f.Dots()) if key is None else (key, _with_decimal(table[key], digits)) for key in kept]
    return grid([f.listed(quantities, "()" if quantities[1:] else ""), f.Name("P")], rows)


def _with_decimal(chance: sp.Expr, digits: int) -> Formula:
    """A probability, followed by its decimal if it is irrational."""
    decimals = [] if chance.is_Rational else in_decimals(chance, digits)
    if decimals and any(map(has_too_many_digits, chance.atoms(sp.Rational))):
        # The formula would be cut short, and so say no more than the decimal.
        return decimals[0]
    return f.relation(chance, "approx", *decimals) if decimals else f.show(chance)


def _joint_grid(
    table: dict[sp.Basic, sp.Expr], firsts: list[sp.Basic], seconds: list[sp.Basic], corner: Formula
) -> Grid:
    total = f.phrase("render.total")
    cells = [[table.get(sp.Tuple(first, second), sp.S.Zero) for second in seconds] for first in firsts]
    cells.append([_margin(column) for column in zip(*cells, strict=True)])
    rows = [(label, *line, _margin(line)) for label, line in zip([*firsts, total], cells, strict=True)]
    return grid([corner, *seconds, total], rows, margins=True)


def _margin(chances: Iterable[sp.Expr]) -> sp.Expr:
    total = sp.Add(*chances)
    return total if total.is_number else min(total, sp.factor(total), key=sp.count_ops)
