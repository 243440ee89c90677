"""Wording a number that has no closed form as "the root of this equation in that interval"."""

from collections.abc import Callable, Iterable
from itertools import count

import sympy as sp

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.exact.constants import floor
from symprob.exact.digits import decimal
from symprob.exact.roots import ImplicitRoot
from symprob.render.layout.term_order import structural_key

ToFormula = Callable[[sp.Basic], Formula]


def describe_roots(value: sp.Basic, roots: Iterable[sp.Expr], write: ToFormula, *, whole: bool) -> Formula:
    """A root by its equation or, for anything made of roots, a formula in letters and then what they stand for."""
    if value.is_Mul and isinstance(value.as_coeff_Mul()[1], sp.CRootOf):
        return _description(_with_isolating_interval(value), write, whole)
    known = {
        root: root if isinstance(root, ImplicitRoot) else _with_isolating_interval(root)
        for root in sorted(roots, key=structural_key)
    }
    if value in known and len(known[value].variables) == 1:
        return _description(known[value], write, whole)
    taken, letters, clauses = {symbol.name for symbol in value.atoms(sp.Symbol)}, {}, []
    for system, root in {root.args[:3]: root for root in known.values()}.items():
        letters[system] = [_unused_symbol(variable.name, taken) for variable in root.variables]
        names = f.listed(letters[system], "()" if root.variables[1:] else "")
        clauses.append(f.phrase("render.is", name=names, meaning=_description(root, write, whole)))
    named = value.xreplace({old: letters[root.args[:3]][root.coordinate] for old, root in known.items()})
    return f.WithClauses.of("render.where", formula=write(named), clauses=f.listed(clauses))


def _unused_symbol(stem: str, taken: set[str]) -> sp.Symbol:
    name = next(name for place in count() if (name := f"{stem if stem.isalpha() else 'r'}{place}") not in taken)
    taken.add(name)
    return sp.Symbol(name)


def _description(root: ImplicitRoot, write: ToFormula, whole: bool) -> Formula:
    equations = f.listed(
        f.relation(write(left), "=", write(right)) for left, right in map(_equation_sides, root.equations)
    )
    if len(root.variables) == 1:
        return f.phrase("render.root", equation=equations, interval=write(root.box[0]))
    if whole:
        return f.phrase("render.solution_in", equations=equations, box=write(sp.ProductSet(*root.box)))
    centre = (
        f.Numeral(decimal(ImplicitRoot(root.equations, root.variables, root.box, place), 4))
        for place in range(len(root.variables))
    )
    return f.phrase("render.solution_near", equations=equations, point=f.listed(centre, "()"))


def _equation_sides(vanishing: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The sides of an equation; a single function is set equal to its value."""
    constant, rest = vanishing.as_coeff_Add()
    coefficient, term = rest.as_coeff_Mul()
    return (term, -constant / coefficient) if term.is_Function else (vanishing, sp.S.Zero)


def _with_isolating_interval(root: sp.Expr) -> ImplicitRoot:
    """A multiple of a polynomial's real root, between the roundest numbers that leave out those of its other roots."""
    scale, unscaled = root.as_coeff_Mul()
    variable = sp.Symbol(getattr(unscaled, "name", "x"))
    coefficients = [coefficient * scale**place for place, coefficient in enumerate(unscaled.poly.all_coeffs())]
    polynomial = sp.Poly(coefficients, variable).clear_denoms(convert=True)[1].primitive()[1]
    for places in count():
        unit = sp.Rational(1, 10**places)
        low = floor(sp.Rational(decimal(root, 30 + 2 * places)) / unit) * unit
        if polynomial.count_roots(low, low + unit) == 1:
            break
    return ImplicitRoot([polynomial.as_expr()], [variable], [sp.Interval.open(low, low + unit)])
