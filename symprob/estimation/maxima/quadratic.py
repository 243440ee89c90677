"""The maximum of a concave quadratic, perhaps with moduli and linear bounds: least squares and the lasso."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, phrase, relation
from symprob.derivation.steps import Step, grid, step
from symprob.estimation.maxima.objective import Maximum, Objective, Peak
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.thresholds.estimation import DESCENT_SWEEPS


@dataclass(frozen=True)
class _Corner:
    """A kink or a bound, as a linear form and the range of its multiplier: ∓c for -c|form|, 0 to ∞ for form ≥ 0."""

    form: sp.Expr
    least: sp.Expr
    greatest: sp.Expr


def quadratic_block(objective: Objective) -> list[sp.Symbol]:
    """Unknowns in which the function is a quadratic, but for moduli of linear forms."""
    block: list[sp.Symbol] = []
    plain = objective.log.replace(sp.Abs, lambda form: form**2) if objective.log.has(sp.Abs) else objective.log
    for x in objective.unknowns:
        if not x.is_integer and plain.has(x) and degree_bound(plain, *block, x) in (1, 2):
            block.append(x)
    return block


def _solve_if_definite(rows: list[list[sp.Expr]], ranges: Assumptions) -> list[sp.Expr] | None:
    """The solution of an augmented system by Gauss-Jordan elimination, if its matrix is proved negative definite."""
    for place in range(len(rows)):
        if ranges.sign(pivot := rows[place][place]) != -1:
            return None
        rows[place] = [factored_fraction(entry / pivot) for entry in rows[place]]
        for other, row in enumerate(rows):
            if other != place:
                rows[other] = [factored_fraction(a - row[place] * b) for a, b in zip(row, rows[place], strict=True)]
    return [-row[-1] for row in rows]


def affine_coefficients(form: sp.Expr, unknowns: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """The coefficients of a linear form, and then its constant."""
    constant = form.xreplace(dict.fromkeys(unknowns, sp.S.Zero))
    return [factored_fraction(part) for part in (*(derivative(form, x) for x in unknowns), constant)]


def _corners(objective: Objective) -> tuple[sp.Expr, list[_Corner]] | None:
    """The smooth part of the function, and its corners; None if any is not of the kinds known."""
    smooth, corners, unknowns = [], [], objective.unknowns
    for term in sp.Add.make_args(objective.log):
        scale, function = term.as_independent(*unknowns, as_Add=False)
        if isinstance(function, sp.Abs) and scale.is_Rational and scale < 0:
            corners.append(_Corner(function.args[0], scale, -scale))
        elif function.has(sp.Abs):
            return None
        else:
            smooth.append(term)
    for condition in objective.domain:
        if not isinstance(condition, sp.Le | sp.Ge):
            return None
        corners.append(_Corner(condition.gts - condition.lts, sp.S.Zero, sp.oo))
    return (sp.Add(*smooth), corners) if all(degree_bound(c.form, *unknowns) == 1 for c in corners) else None


def quadratic_maximum(objective: Objective) -> Maximum | None:
    unknowns = objective.unknowns
    if (split := _corners(objective)) is None:
        return None
    smooth, corners = split
    rows = [affine_coefficients(derivative(smooth, x), unknowns) for x in unknowns]
    if (solution := _solve_if_definite([list(row) for row in rows], objective.ranges)) is None:
        return None
    multipliers: list[sp.Expr] = []
    if corners:
        forms = [affine_coefficients(corner.form, unknowns) for corner in corners]
        if not all(entry.is_Rational for row in (*rows, *forms) for entry in row):
            return None
        if (found := _solve_kkt(sp.Matrix(rows), sp.Matrix(forms), corners)) is None:
            return None
        solution, multipliers = found
    values = dict(zip(unknowns, solution, strict=True))
    working = partial(_steps, objective, rows, corners, multipliers, values)
    return Maximum((Peak(values),), lambda: objective.log.xreplace(values), working)


def _solve_kkt(
    rows: sp.Matrix, forms: sp.Matrix, corners: Sequence[_Corner]
) -> tuple[list[sp.Expr], list[sp.Expr]] | None:
    """The point and multipliers that meet the Karush-Kuhn-Tucker conditions. Floats only guess the active corners."""
    inverse, normals = -rows[:, :-1].inv(), forms[:, :-1]
    free, pull = inverse * rows[:, -1], inverse * normals.T
    coupling, offsets = normals * pull, normals * free + forms[:, -1]
    guess = _guess_multipliers(coupling, offsets, corners)
    touched = [j for j, corner in enumerate(corners) if float(corner.least) < guess[j] < float(corner.greatest)]
    multipliers = sp.Matrix([c.least if guess[j] <= float(c.least) else c.greatest for j, c in enumerate(corners)])
    for j in touched:
        multipliers[j] = 0
    if touched:
        block = coupling.extract(touched, touched)
        if block.det() == 0:
            return None
        residuals = (coupling * multipliers + offsets).extract(touched, [0])
        for j, value in zip(touched, -block.solve(residuals), strict=True):
            multipliers[j] = value
    for corner, multiplier, level in zip(corners, multipliers, coupling * multipliers + offsets, strict=True):
        complementary = level == 0 or multiplier == (corner.least if level > 0 else corner.greatest)
        if not complementary or not corner.least <= multiplier <= corner.greatest:
            return None
    return list(free + pull * multipliers), list(multipliers)


def _guess_multipliers(coupling: sp.Matrix, offsets: sp.Matrix, corners: Sequence[_Corner]) -> list[float]:
    """The multipliers, roughly, by coordinate descent on the dual problem."""
    matrix, shifts = [[float(entry) for entry in row] for row in coupling.tolist()], [float(entry) for entry in offsets]
    bounds, guess = [(float(c.least), float(c.greatest)) for c in corners], [0.0] * len(corners)
    for _ in range(DESCENT_SWEEPS):
        before = list(guess)
        for j, row in enumerate(matrix):
            level = sum(a * u for a, u in zip(row, guess, strict=True)) + shifts[j]
            guess[j] = min(max(guess[j] - level / row[j], bounds[j][0]), bounds[j][1])
        if all(abs(a - b) <= 1e-13 * abs(a) for a, b in zip(guess, before, strict=True)):
            break
    return guess


def _steps(
    objective: Objective,
    rows: Sequence[Sequence[sp.Expr]],
    corners: Sequence[_Corner],
    multipliers: Sequence[sp.Expr],
    values: dict[sp.Symbol, sp.Expr],
) -> Iterator[Step]:
    notation, unknowns = objective.notation, objective.unknowns
    words: dict[str, Any] = {"function": notation.head, "unknowns": listed(unknowns)}
    letters = [sp.Symbol(f"u{j}") for j in range(1, len(corners) + 1)]
    equations = []
    for place, (x, row) in enumerate(zip(unknowns, rows, strict=True)):
        # Dividing out the variance leaves the normal equations as books write them.
        common = row[place].as_coeff_Mul()[1]
        scale = -common if common.is_Pow or common.is_Symbol else -1
        left = notation.sum(factored_fraction(a / scale) * y for a, y in zip(row, unknowns, strict=False) if a != 0)
        pulls = sp.Add(*(u * derivative(c.form, x) for u, c in zip(letters, corners, strict=True)))
        equations.append(relation(left, "=", notation.show(factored_fraction(-row[-1] / scale) + pulls)))
    if not corners:
        yield step("maximum.normal_equations", *equations, **words)
        yield step("maximum.definite", notation.estimates(values), **words)
        return
    yield step("maximum.multipliers", *equations, **words)
    limits = []
    for u, corner in zip(letters, corners, strict=True):
        upper = () if is_infinite(corner.greatest) else ("<=", corner.greatest)
        limits.append([relation(corner.least, "<=", u, *upper), notation.show(corner.form)])
    yield step("maximum.multiplier_rules", grid((phrase("maximum.multiplier"), phrase("maximum.form")), limits))
    found = listed(relation(u, "=", value) for u, value in zip(letters, multipliers, strict=True))
    yield step("maximum.multipliers_found", notation.estimates(values), found, **words)
