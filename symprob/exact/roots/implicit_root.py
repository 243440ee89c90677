"""Implicit roots: those with no closed form, stated by their equations and enclosed to any precision."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import sympy as sp
from flint import arb, ctx

from symprob.exact.balls import NO_BALL, ball, ball_as_float
from symprob.exact.logic import all_of, compare
from symprob.exact.precision import working_precision
from symprob.exact.roots.newton import NewtonSystem, narrow_sign_change

_PRECISION_STEP = 128


class _Equations(sp.Atom):
    """Equations as one atom. They may be as long as the data, and sympy walks an argument at every operation."""

    __slots__ = ("sides",)
    sides: sp.Tuple

    def __new__(cls, sides: Iterable[sp.Expr]) -> "_Equations":
        equations: _Equations = super().__new__(cls)
        equations.sides = sp.Tuple(*sides)
        return equations

    def __getnewargs__(self) -> tuple[sp.Tuple]:
        return (self.sides,)

    def _hashable_content(self) -> tuple[sp.Tuple]:
        return (self.sides,)

    def _sympystr(self, printer: Any) -> str:
        return str(printer.doprint(self.sides))

    def sort_key(self, order: object = None) -> Any:
        return sp.Integer(sum(len(side.args) for side in self.sides)).sort_key()


class ImplicitRoot(sp.Expr):
    """One coordinate of the only solution of `equations = 0` for `variables` in a box of bounded intervals.

    Whoever makes one has proved that the solution exists and is the only one there. One equation changes sign in its
    interval; the box of a system is small enough for Newton's method to start from its centre.
    """

    is_commutative = True
    is_number = True
    is_real = True

    def __new__(cls, equations: Any, variables: sp.Tuple, box: sp.Tuple, coordinate: int = 0) -> "ImplicitRoot":
        whole = equations if isinstance(equations, _Equations) else _Equations(equations)
        root: ImplicitRoot = super().__new__(cls, whole, sp.Tuple(*variables), sp.Tuple(*box), sp.S(coordinate))
        return root

    equations = property(lambda self: self.args[0].sides)
    variables = property(lambda self: self.args[1])
    box = property(lambda self: self.args[2])
    coordinate = property(lambda self: int(self.args[3]))

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set()

    def enclosure(self) -> arb:
        """A ball around the root at the working precision, rounded up so that few are ever computed."""
        with working_precision(-(-ctx.prec // _PRECISION_STEP) * _PRECISION_STEP):
            return _enclosures(self.equations, self.variables, self.box, ctx.prec)[self.coordinate]

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return ball_as_float(self.enclosure, precision)


def implicit_roots(
    equations: Iterable[sp.Expr], variables: Iterable[sp.Symbol], box: Iterable[sp.Interval]
) -> list[ImplicitRoot]:
    """Each coordinate of the solution, in variables of its own so that no substitution reaches them."""
    own = {variable: _bound_variable(variable.name) for variable in variables}
    sides, intervals = [equation.xreplace(own) for equation in equations], list(box)
    return [ImplicitRoot(sides, own.values(), intervals, place) for place in range(len(own))]


@cache
def _bound_variable(name: str) -> sp.Dummy:
    return sp.Dummy(name, real=True)


class PolynomialRoot(sp.CRootOf):
    """A root of a polynomial that keeps the name of its variable, which sympy may discard."""

    name = "x"


def polynomial_root(coefficients: list[int], index: int, name: str) -> sp.Expr:
    """Real root `index`, from 0, of an irreducible polynomial whose constant comes first.

    Sympy may give it as a whole multiple of a root of a polynomial with smaller coefficients.
    """
    scaled = PolynomialRoot(sp.Poly(coefficients[::-1], sp.Symbol("x")), index)
    scaled.as_coeff_Mul()[1].name = name
    return scaled


@lru_cache(maxsize=256)
def _enclosures(equations: sp.Tuple, variables: sp.Tuple, box: sp.Tuple, precision: int) -> list[arb]:
    ends = [(ball(interval.start), ball(interval.end)) for interval in box]
    if len(variables) == 1:
        return [narrow_sign_change(lambda point: ball(equations[0], {variables[0]: point}), *ends[0])]
    found = NewtonSystem(tuple(equations), tuple(variables)).solution([((low + high) / 2).mid() for low, high in ends])
    if found and all(low < side < high for side, (low, high) in zip(found, ends, strict=True)):
        return found
    return [NO_BALL] * len(variables)


def _roots_in(value: sp.Basic) -> set[ImplicitRoot]:
    """Its roots, and those in their equations."""
    return {inner for root in value.atoms(ImplicitRoot) for inner in (root, *_roots_in(root.equations))}


def as_solution_set(value: sp.Expr) -> sp.Set:
    """An expression in roots as the one-point set that plain sympy can state."""
    roots = list(sp.ordered(_roots_in(value)))
    systems = {root.args[:3]: {v: sp.Dummy(v.name, real=True) for v in root.variables} for root in roots}
    variables = [variable for own in systems.values() for variable in own.values()]
    letters = {root: systems[root.args[:3]][root.variables[root.coordinate]] for root in roots}
    sides = [side.xreplace(own | letters) for system, own in systems.items() for side in system[0].sides]
    equations = all_of(compare(side, "==", 0) for side in sides)
    intervals = [interval for _, _, box in systems for interval in box]
    image = value.xreplace(letters)
    if len(variables) == 1:
        solutions = sp.ConditionSet(variables[0], equations, intervals[0])
        return solutions if image == variables[0] else sp.ImageSet(sp.Lambda(variables[0], image), solutions)
    solutions = sp.ConditionSet(sp.Tuple(*variables), equations, sp.ProductSet(*intervals))
    return sp.ImageSet(sp.Lambda((tuple(variables),), image), solutions)
