"""The limit of a formula as a symbol grows, from its asymptotic expansion."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import TypeVar

import sympy as sp

from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.constants import ceiling, floor, is_infinite, number_sign, with_arguments
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.asymptotics import leading_term, limit_at_end
from symprob.exact.integrals.span import Span
from symprob.exact.logic import FLIPPED, SIGNS, Choice, compare, substituted
from symprob.exact.roots.deciding import holds, sign_of
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.series import summation
from symprob.exact.tidy import tidy
from symprob.thresholds.estimation import LONGEST_PERIOD

T = TypeVar("T")


class NoExpansion(Unsolved):
    """A formula has no asymptotic expansion that could be found."""

    def __init__(self, formula: object) -> None:
        super().__init__("convergence.no_expansion", formula=formula)


@dataclass(frozen=True)
class GrowingSymbol:
    """The symbol n as it tends to infinity, with the `ranges` of the other symbols.

    Where a result depends on those symbols, its method raises `Undecided` with the cases.
    """

    n: sp.Symbol
    ranges: Assumptions

    @classmethod
    def within(cls, n: sp.Symbol, ranges: Assumptions) -> "GrowingSymbol":
        """The growth of n in ranges that may tie it to other symbols, as λ/n ≥ 0 does, which leaves λ ≥ 0."""
        plain, kept = cls(n, ranges.without(n)), []
        for condition in ranges.about(n):
            if not condition.is_Relational:
                continue
            constant, moving = factored_fraction(condition.lhs - condition.rhs).as_independent(n, as_Add=False)
            try:
                gap = constant * plain.sign(moving)
            except (Undecided, Unsolved):
                continue
            turned = gap.could_extract_minus_sign()
            kept.append(compare(-gap, FLIPPED[condition.rel_op], 0) if turned else compare(gap, condition.rel_op, 0))
            if kept[-1] is sp.false:
                raise Invalid("convergence.out_of_range", condition=condition, symbol=n)
        return cls(n, plain.ranges.assuming(*kept))

    @cached_property
    def _x(self) -> sp.Symbol:
        return sp.Dummy(self.n.name, positive=True)

    @cached_property
    def _span(self) -> Span:
        return Span(self._x, sp.S.One, sp.oo, self.ranges)

    def _read(self, reader: Callable[[sp.Expr, Span], T], formula: sp.Expr) -> T:
        """The result of `reader`, which finds a leading term or a limit, on the formula as it is for large n."""
        plain = self.eventually(formula)
        bases = (power.base for power in plain.atoms(sp.Pow) if power.exp.has(self.n))
        if is_singular(plain) or plain.has(sp.I) or any(self.sign(base) != 1 for base in bases):
            raise NoExpansion(formula)
        try:
            return reader(plain.xreplace({self.n: self._x}), self._span)
        except Unsolved:
            raise NoExpansion(formula) from None

    def leading(self, formula: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The coefficient and the order, such as 1/√n, of the leading term."""
        weight, order = self._read(leading_term, formula)
        return weight, order.xreplace({self._x: self.n})

    def sign(self, formula: sp.Expr) -> int:
        """The sign for all large n."""
        return sign_of(self.leading(formula)[0] if formula.has(self.n) else formula, self.ranges)

    def holds(self, condition: sp.Basic) -> bool:
        """Whether a condition holds for all large n; if not, it fails for all of them."""
        if not condition.has(self.n):
            return holds(condition, self.ranges)
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self.holds, condition.args))
        return self.sign(condition.lhs - condition.rhs) in SIGNS[condition.rel_op]

    def limit(self, formula: sp.Expr) -> sp.Expr:
        """The limit, which may be infinite. `Undefined` if it differs between the residues of an integer n."""
        limits = self.limits_by_residue(formula)
        for other in limits[1:]:
            if self.differ(limits[0], other):
                raise Undefined("convergence.oscillates", symbol=self.n, first=limits[0], second=other)
        return limits[0]

    def differ(self, first: sp.Expr, second: sp.Expr) -> bool:
        """Whether two limits, which may be infinite, are not the same."""
        return first != second and (is_infinite(first) or is_infinite(second) or self.sign(first - second) != 0)

    def limits_by_residue(self, formula: sp.Expr) -> list[sp.Expr]:
        """The limits along the classes of n on which no sign alternates."""
        plain = self._bounding_decays(self.piece(formula))
        period = self._period(plain) if self.n.is_integer else 1
        classes = (self._on_class(plain, period * self.n + residue) for residue in range(period))
        try:
            return [self._plain_limit(formula) for formula in (classes if period > 1 else [plain])]
        except NoExpansion:
            raise NoExpansion(formula) from None
        except Undecided as undecided:
            # Cases of a base are plainer than those of its logarithm.
            for logarithm in sp.ordered(undecided.gap.atoms(sp.log)):
                if undecided.gap in (logarithm, -logarithm):
                    sign_of(logarithm.args[0] - 1, self.ranges)
            raise

    def _plain_limit(self, formula: sp.Expr) -> sp.Expr:
        formula = self.eventually(formula)
        if formula is sp.nan:
            raise Undefined("convergence.no_value", symbol=self.n)
        if not formula.has(self.n):
            return formula
        if formula.has(sp.Sum) and (whole := self._with_whole_series(formula)) is not None:
            return whole
        found = self._read(partial(limit_at_end, upper=True), formula)
        if found.has(sp.nan, sp.zoo, sp.I) or found.atoms(sp.Dummy) - formula.atoms(sp.Dummy):
            raise NoExpansion(formula)
        return found if is_infinite(found) else tidy(found, self.ranges)

    def _with_whole_series(self, formula: sp.Expr) -> sp.Expr | None:
        """The limit of a polynomial in partial sums, if n is only in their upper ends and their series converge."""
        totals = {}
        for node in (node for node in formula.atoms(sp.Sum) if node.has(self.n) and len(node.limits) == 1):
            ((k, low, high),) = node.limits
            if not sp.Tuple(node.function, low).has(self.n) and self.limit(high) is sp.oo:
                totals[node] = summation(node.function, k, low, sp.oo, self.ranges).value
        letters = {node: sp.Dummy() for node in totals}
        outline = formula.xreplace(letters)
        if outline.has(self.n) or not outline.is_polynomial(*letters.values()):
            return None
        found = formula.xreplace(totals)
        return (
            None if any(total.has(sp.nan, sp.Piecewise) or is_infinite(total) for total in totals.values()) else found
        )

    def piece(self, formula: sp.Expr) -> sp.Expr:
        """The piece of a formula that applies to large n, unless the pieces take turns."""
        while isinstance(formula, sp.Piecewise) and not any(c.has(sp.Mod) for _, c in formula.args):
            formula = next((value for value, condition in formula.args if self.holds(condition)), sp.nan)
        return formula

    def eventually(self, node: sp.Expr) -> sp.Expr:
        """The formula for large n, without pieces. A floor or ceiling that diverges is its argument plus O(1)."""
        if isinstance(node, sp.Piecewise):
            return self.eventually(next((value for value, test in node.args if self.holds(test)), sp.nan))
        if isinstance(node, Choice):
            return self.eventually(node.args[1 if self.holds(node.condition) else 2])
        if node.is_Atom or not node.has(self.n) or isinstance(node, sp.Integral | sp.Sum | sp.Product):
            return node
        if node.is_Mul and (joined := self.with_powers_joined(node)) != node:
            return self.eventually(joined)
        parts = [self.eventually(part) for part in node.args]
        if isinstance(node, sp.Min | sp.Max):
            side = 1 if isinstance(node, sp.Max) else -1
            return reduce(lambda a, b: b if self.sign(b - a) == side else a, parts)
        if isinstance(node, sp.floor | sp.ceiling):
            return self._whole_part(node, *parts)
        return sp.Integer(self.sign(*parts)) if isinstance(node, sp.sign) else with_arguments(node, parts)

    def with_powers_joined(self, product: sp.Expr) -> sp.Expr:
        """A product with its powers of one exponent in n as one, as (1 − x/n)^n for (n − x)^n/n^n."""
        bases: dict[sp.Expr, list[sp.Expr]] = {}
        rest = []
        for factor in sp.Mul.make_args(product):
            if not (factor.is_Pow and factor.exp.has(self.n) and self._is_positive(factor.base)):
                rest.append(factor)
            elif factor.exp.could_extract_minus_sign():
                bases.setdefault(-factor.exp, []).append(1 / factor.base)
            else:
                bases.setdefault(factor.exp, []).append(factor.base)
        if all(len(same) == 1 for same in bases.values()):
            return product
        return sp.Mul(*rest, *(sp.expand(sp.Mul(*same)) ** exponent for exponent, same in bases.items()))

    def _is_positive(self, formula: sp.Expr) -> bool:
        try:
            return self.sign(formula) == 1
        except (Undecided, Unsolved):
            return False

    def _bounded(self) -> sp.Expr:
        """A term of which an expansion knows only that it is bounded, and which cancels no other."""
        return sp.sin(self.n + sp.Dummy(real=True))

    def _whole_part(self, node: sp.Expr, argument: sp.Expr) -> sp.Expr:
        end = self.limit(argument)
        if is_infinite(end):
            return argument + self._bounded()
        if not end.is_number:
            raise NoExpansion(node)
        # An argument that nears an integer from one side never reaches it.
        side = self.sign(argument - end) if end == floor(end) else 0
        return (floor if isinstance(node, sp.floor) else ceiling)(end + sp.Rational(side, 2))

    def _geometric(self, formula: sp.Expr) -> list[sp.Expr]:
        """The powers of constants with n in the exponent."""
        powers = sp.ordered(formula.atoms(sp.Pow))
        return [power for power in powers if power.exp.has(self.n) and not power.base.has(self.n)]

    def _bounding_decays(self, formula: sp.Expr) -> sp.Expr:
        """The formula with a bound for each power of a constant inside the unit circle that has no logarithm."""
        bounds = {}
        for power in self._geometric(formula):
            base, slope = power.base, power.exp.diff(self.n)
            if base.has(sp.I):
                inside = base.is_number and number_sign(sp.expand(1 - base * sp.conjugate(base))) == 1
            elif base.is_number or self.ranges.sign(base):
                continue
            elif (above := sign_of(base - 1, self.ranges)) == 0:
                bounds[power] = sp.S.One
                continue
            else:
                inside = above < 0 and sign_of(base + 1, self.ranges) > 0
            if inside and self.n.is_integer and slope.is_Integer and slope > 0:
                bounds[power] = self._bounded() * sp.exp(-sp.Dummy(positive=True) * self.n)
        return formula.xreplace(bounds)

    def _period(self, formula: sp.Expr) -> int:
        periods = [2 for power in self._geometric(formula) if self.ranges.sign(power.base) != 1]
        periods += [node.args[1] for node in formula.atoms(sp.Mod) if node.has(self.n)]
        turns = [node.args[0].diff(self.n) / (2 * sp.pi) for node in formula.atoms(sp.sin, sp.cos)]
        turns += [node.args[0].diff(self.n) for node in formula.atoms(sp.floor, sp.ceiling)]
        periods += [turn.q for turn in turns if turn.is_Rational]
        period = math.lcm(*(int(each) for each in periods if sp.S(each).is_Integer))
        return period if period <= LONGEST_PERIOD else 1

    def _on_class(self, formula: sp.Expr, member: sp.Expr) -> sp.Expr:
        """The formula with n as `member`, such as 2n + 1, which fixes its alternating signs and periodic terms."""
        moved = substituted(formula, {self.n: member})
        waves = {node: node.func(sp.expand(node.args[0])) for node in moved.atoms(sp.sin, sp.cos, sp.floor, sp.ceiling)}
        for power in self._geometric(moved):
            if power.exp.is_integer and not power.base.has(sp.I) and sign_of(power.base, self.ranges) < 0:
                waves[power] = (-1) ** power.exp.xreplace({self.n: 0}) * (-power.base) ** power.exp
                if not (sp.expand(power.exp).coeff(self.n) / 2).is_Integer or not power.exp.diff(self.n).is_Integer:
                    raise NoExpansion(formula)
        return substituted(moved, waves)
