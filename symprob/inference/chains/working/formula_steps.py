"""The working for a formula in the number of steps: by a fixed point, by eigenvalues, or by a recurrence."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import (
    ClosedForm,
    Formula,
    Name,
    Weighted,
    applied,
    listed,
    product,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Role, Step, chain, step, therefore
from symprob.errors import Unsolved
from symprob.exact.cases import pieces_in
from symprob.exact.constants import signum
from symprob.exact.logic import substituted
from symprob.inference.chains.equations.analysis import RecurrenceInTime
from symprob.inference.chains.equations.powers import Recurrence, in_polar_form
from symprob.inference.chains.working.matrix_steps import SmallChain, values_at_states
from symprob.inference.chains.working.state_names import StateNames, linear_sum
from symprob.inference.chains.working.sweep_steps import one_step_matrix
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.problem import Problem
from symprob.model.sequence_terms import outermost

_LAMBDA = sp.Dummy("lambda")


def general_time_steps(
    problem: Problem, small: SmallChain, target: sp.Basic, head: Formula, value: sp.Expr
) -> Iterator[Step]:
    """The mean of a function of X[n], for a symbol n; otherwise no steps."""
    n, heights = outermost(target)[0].index, values_at_states(small.law, target)
    if not n.is_Symbol or heights is None:
        return
    steps = []
    if [height for height in heights.values() if height != 0] == [1] and not value.has(sp.Piecewise):
        (state,) = (state for state, height in heights.items() if height)
        steps = list(_two_state_steps(small, state, n, unused_letter(problem, (target,), "auxy"), head, value))
    yield from steps if steps or not small.is_displayed else _eigenvalue_steps(small, heights, n, head, value)


def _two_state_steps(
    small: SmallChain, state: sp.Basic, n: sp.Symbol, letter: str, head: Formula, value: sp.Expr
) -> Iterator[Step]:
    """A recurrence of the first order, and its fixed point, if all other states are as likely to lead to this one."""
    law = small.law
    enter, *others = {row.get(state, sp.S.Zero) for other, row in law.rows.items() if other != state} or {sp.S.Zero}
    stay, first = (row.get(state, sp.S.Zero) for row in (law.rows[state], law.start))
    if others or (ratio := lowest_terms(stay - enter)) in (0, 1) or enter == 0:
        return
    fixed = lowest_terms(enter / (1 - ratio))
    term, before, start = (Name(letter, show(time)) for time in (n, n - 1, law.first))
    by_cases = linear_sum({before: stay, show(1) - before: enter}, show)
    recurrence = chain(term, by_cases, linear_sum({before: ratio, show(1): enter}, show))
    yield from [step("chains.alike_states", state=state, chance=enter)] if law.states[2:] else ()
    yield step("chains.two_states", recurrence, term=term, quantity=head)
    factor = show(ratio)
    shifted = relation(term - fixed, "=", Weighted((factor, before - fixed)))
    equation = relation(Name("c"), "=", Weighted((factor, Name("c"))) + enter)
    yield step("chains.fixed_point", shifted, equation=equation, point=fixed)
    solved = show(fixed) + (show(first) - fixed) * factor ** (n - law.first)
    gap = lowest_terms(first - fixed)
    form = linear_sum({show(1): fixed, factor ** (n - law.first): gap}, show)
    end = ClosedForm(form, value) if gap.is_Rational and gap != 0 else value
    yield step("chains.geometric_gap", chain(head, solved, end), start=relation(start, "=", first))


def _eigenvalue_steps(
    small: SmallChain, heights: dict[sp.Basic, sp.Expr], n: sp.Symbol, head: Formula, value: sp.Expr
) -> Iterator[Step]:
    """Each entry of Pⁿ is a combination of powers of the eigenvalues, whose constants the first few powers fix."""
    law = small.law
    matrix = sp.Matrix([list(small.after({state: sp.S.One}, 1).values()) for state in law.states])
    _, *coefficients = matrix.charpoly(_LAMBDA).all_coeffs()
    times = range(law.first, law.first + len(law.states))
    terms = [lowest_terms(sp.Add(*(heights[s] * p for s, p in small.at(time).items()))) for time in times]
    recurrence = Recurrence(terms, [-c for c in coefficients])
    try:
        roots = recurrence.roots()
    except Unsolved:
        return
    characteristic = recurrence.characteristic(_LAMBDA)
    factors = ((sp.Poly(f, _LAMBDA).monic().as_expr(), k) for f, k in sp.factor_list(characteristic, _LAMBDA)[1])
    shortest_first = sorted(factors, key=lambda power: len(power[0].args))
    factored = product(show(factor) if k == 1 else show(factor) ** k for factor, k in shortest_first)
    every = [*(root for root, k in roots.items() for _ in range(k)), *[sp.S.Zero] * recurrence.exceptions]
    eigenvalues = listed(relation(Name("lambda", show(k)), "=", root) for k, root in enumerate(every, 1))
    yield step("chains.eigenvalues", chain(_determinant("P"), _in_powers(recurrence), factored), eigenvalues)
    yield step("chains.first_laws", *map(small.law_line, times), law=applied("pi", n))
    *_, (general, _) = pieces_in(value)
    yield from _fitting_steps(recurrence, law.first, n, head, general)
    if recurrence.exceptions:
        early = [(k, term) for k, term in zip(times, terms[: recurrence.exceptions], strict=False)]
        lines = [relation(n, "=", k, ":", head, "=", term) for k, term in early]
        yield step("chains.early_times", *lines)


def _determinant(matrix: str) -> Formula:
    return applied("det", show(_LAMBDA) * Name("I") - Name(matrix))


def _in_powers(recurrence: Recurrence) -> Formula:
    """The characteristic polynomial, from its highest power down."""
    factors = [sp.S.One, *(-factor for factor in recurrence.factors)]
    return linear_sum({len(factors) - k: x for k, x in enumerate(factors, 1)}, lambda power: show(_LAMBDA**power))


def _solutions(roots: dict[sp.Expr, int], n: sp.Symbol) -> Iterator[list[sp.Expr]]:
    """The factors of each solution of the recurrence. A pair of complex roots gives a cosine and a sine."""
    for root, times in roots.items():
        if not root.has(sp.I):
            bases = [[] if root == 1 else [sp.Pow(root, n, evaluate=False)]]
        elif signum(root.as_real_imag()[1]) > 0:
            size, angle = in_polar_form(root)
            decay = [] if size == 1 else [sp.Pow(size, n, evaluate=False)]
            bases = [[*decay, wave(angle * n)] for wave in (sp.cos, sp.sin)]
        else:
            continue
        yield from ([*([n**k] if k else []), *base] for k in range(times) for base in bases)


def _fitting_steps(recurrence: Recurrence, first: int, n: sp.Symbol, head: Formula, value: sp.Expr) -> Iterator[Step]:
    """The general solution, and its constants from the first terms."""
    roots = recurrence.roots()
    solutions = list(_solutions(roots, n))
    constants = [Name("c", show(k)) for k in range(1, len(solutions) + 1)]
    general = total(product([c, *factors]) for c, factors in zip(constants, solutions, strict=True))
    key = "chains.form_with_waves" if any(root.has(sp.I) for root in roots) else "chains.form"
    yield step(key, relation(head, "=", general), times=relation(n, ">=", first + recurrence.exceptions))
    firsts = dict(list(enumerate(recurrence.terms, first))[recurrence.exceptions :])
    rows = [[_at_time(sp.Mul(*factors), n, k) for factors in solutions] for k in firsts]
    sums = (linear_sum(dict(enumerate(row)), constants.__getitem__) for row in rows)
    equations = (relation(left, "=", term) for left, term in zip(sums, firsts.values(), strict=True))
    yield step("chains.fitted", *equations, times=relation(n, "=", listed(firsts)), role=Role.TO_BE_SOLVED)
    found = [sp.radsimp(sp.simplify(c)) for c in sp.Matrix(rows).solve(sp.Matrix([*firsts.values()]))]
    values = listed(relation(name, "=", c) for name, c in zip(constants, found, strict=True))
    formula = linear_sum(dict(enumerate(found)), lambda k: product(solutions[k]))
    yield step("chains.constants_found", values, chain(head, formula, value))


def _at_time(solution: sp.Expr, n: sp.Symbol, time: int) -> sp.Expr:
    found = substituted(solution, {n: sp.Integer(time)})
    return sp.expand(sp.expand_trig(found)) if found.is_number else found


def recurrence_steps(words: StateNames, found: RecurrenceInTime) -> Iterator[Step]:
    """The recurrence of the answers, with their first values."""
    n, recurrence = words.transitions.question.symbol, found.recurrence
    assert n is not None
    rows, stated = one_step_matrix(words, found.start, found.time)
    yield from stated
    term, earlier = Name(words.sequence_letter, show(n)), {k: c for k, c in enumerate(recurrence.factors, 1) if c != 0}
    rule = relation(term, "=", linear_sum(earlier, lambda k: Name(term.name, show(n - k))))
    firsts = [relation(Name(term.name, show(k)), "=", a) for k, a in enumerate(recurrence.terms, found.first)]
    general = listed([rule, relation(n, ">=", found.first + len(recurrence.factors))])
    lines = [general, listed(firsts)] if firsts else [general]
    matrix = sp.Matrix([[row.get(after, 0) for after in rows] for row in rows.values()])
    if rows and sp.expand(matrix.charpoly(_LAMBDA).as_expr(_LAMBDA) - recurrence.characteristic(_LAMBDA)) == 0:
        yield step("chains.polynomial", chain(_determinant("Q"), _in_powers(recurrence)), matrix=Name("Q"))
        yield step("chains.recurrence_of_polynomial", *lines, term=term, quantity=words.head)
    else:
        yield step("chains.recurrence", *lines, term=term, quantity=words.head)


def formula_steps(words: StateNames, found: RecurrenceInTime, value: sp.Expr) -> Iterator[Step]:
    """The recurrence, solved by its characteristic roots."""
    n, roots = words.transitions.question.symbol, found.recurrence.roots()
    assert n is not None
    yield from recurrence_steps(words, found)
    if roots in ({}, {1: 1}):
        yield therefore(chain(words.head, value))
        return
    listing = listed(relation(_LAMBDA, "=", root) for root in roots)
    yield step("chains.roots", relation(_in_powers(found.recurrence), "=", 0), listing)
    yield from _fitting_steps(found.recurrence, found.first, n, words.head, value)
