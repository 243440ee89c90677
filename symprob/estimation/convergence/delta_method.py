"""The large-sample expansion of a function of statistics, by the delta method and Slutsky's theorem."""

from collections.abc import Collection, Iterator
from functools import reduce
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value, applied, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.convergence.limit_theorems import Expansion, Statistics, in_probability
from symprob.exact.constants import absolute, is_infinite, is_negative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import SIGNS, Choice, Ranked, compare, map_operands, substituted
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.tidy import tidy
from symprob.families import Normal
from symprob.families.distribution import Distribution
from symprob.families.without_formula import Any as AnyLaw
from symprob.model.law_questions import ProbabilityOf
from symprob.model.variables import variables_in

_ZERO, _ONE = sp.S.Zero, sp.S.One
_SMOOTH_EVERYWHERE = (sp.exp, sp.sin, sp.cos, sp.atan, sp.erf, sp.erfc)


def is_degenerate(law: Distribution, growth: GrowingSymbol) -> bool:
    """Whether an unnamed law, or a normal one that was found for general symbols, has no variance in this case."""
    if isinstance(law, AnyLaw) and (variance := law.variance()) is not None:
        return growth.sign(variance) == 0
    factors = sp.Mul.make_args(factored_fraction(law.sigma**2)) if isinstance(law, Normal) else ()
    return any(growth.sign(base) == 0 for base, power in (f.as_base_exp() for f in factors) if not is_negative(power))


class Expander:
    """Expands functions of some statistics. Those that are `fine` have the laws of their errors, where known."""

    def __init__(self, statistics: Statistics, fine: Collection[sp.Symbol]) -> None:
        self.statistics, self.growth, self.failure = statistics, statistics.growth, statistics.failure
        self.theorems = {letter: statistics.expansion(letter, fine=letter in fine) for letter in statistics.kinds}
        self.slopes: dict[Formula, sp.Expr] = {}
        self._remarks: dict[sp.Expr, Step] = {}
        self._joined: dict[sp.Expr, Derived[Any]] = {}

    def working(self) -> Iterator[Step | Derived[Any]]:
        """The theorems on the statistics, and what was used of the functions and linear forms of them."""
        yield from self.theorems.values()
        outermost = (x for x in self._remarks if not any(y != x and y.has(x) for y in self._remarks))
        yield from (self._remarks[node] for node in outermost)
        yield from self._joined.values()

    def expand(self, node: sp.Expr) -> Expansion:
        if node in self.theorems:
            return self.theorems[node].value
        letters = node.free_symbols & self.theorems.keys()
        if not letters and not node.has(self.growth.n) and variables_in(node):
            return Expansion(_ZERO, _ONE, node)
        if not letters and not variables_in(node):
            return Expansion(node)
        found = self._by_operation(node)
        alone = len(letters) == 1 and not node.has(self.growth.n) and not variables_in(node)
        return self._with_derivatives(node, letters.pop(), found) if alone else found

    def _by_operation(self, node: sp.Expr) -> Expansion:
        if node.is_Add:
            return self._sum([self.expand(term) for term in node.args])
        if node.is_Mul:
            return reduce(self._product, map(self.expand, node.args))
        if node.is_Pow and (node.exp.has(self.growth.n, *self.theorems) or variables_in(node.exp)):
            exponent = self._product(self.expand(node.exp), self._logarithm(node.base))
            return self._smooth(sp.exp, exponent)
        if node.is_Pow:
            base = self.expand(node.base)
            self._remark_on_constant_limit(node, base)
            return self._power(base, node.exp)
        if isinstance(node, sp.log):
            return self._logarithm(node.args[0])
        if isinstance(node, sp.Abs):
            return self._modulus(self.expand(node.args[0]))
        if isinstance(node, (*_SMOOTH_EVERYWHERE, sp.asin, sp.acos, sp.gamma, sp.erfinv)):
            return self._smooth(node.func, self.expand(node.args[0]))
        if isinstance(node, sp.Piecewise):
            return self._chosen([piece.args for piece in node.args])
        if isinstance(node, Choice):
            return self._chosen([(node.args[1], node.condition), (node.args[2], sp.true)])
        is_extreme = isinstance(node, Ranked) and node.is_extreme
        if is_extreme or isinstance(node, sp.Min | sp.Max):
            side = -1 if isinstance(node, sp.Min) or (is_extreme and node.is_least) else 1
            terms = node.terms if is_extreme else node.args
            return self.expand(reduce(lambda a, b: (a + b + side * sp.Abs(a - b, evaluate=False)) / 2, terms))
        raise self.failure

    def _remark_on_constant_limit(self, power: sp.Expr, base: Expansion) -> None:
        """Say so if the base of a power tends to a constant while other parts have laws, as S² does in a t ratio."""
        some_law = any(theorem.value.noise != 0 for theorem in self.theorems.values())
        if some_law and base.scale != 0 and base.noise == 0 and power.base not in self.theorems:
            shown = Value(tidy(power.base / base.scale), self.statistics.names)
            self._remarks[power] = step("convergence.continuous", in_probability(shown, self.relative(base)))

    def _with_derivatives(self, node: sp.Expr, letter: sp.Symbol, found: Expansion) -> Expansion:
        """The expansion of a function of one statistic, to the second order if the first vanishes."""
        inner, ranges = self.theorems[letter].value, self.growth.ranges
        slope, curvature = (node.diff(letter, k).xreplace({letter: inner.centre}) for k in (1, 2))
        rough = node.has(sp.Abs, Choice, sp.Piecewise, sp.Min, sp.Max, Ranked) or is_singular(
            sp.Tuple(slope, curvature)
        )
        if rough or inner.scale == 1 or node.diff(letter).is_constant(letter, simplify=False):
            return found
        slope, curvature, t = tidy(slope, ranges), tidy(curvature, ranges), sp.Symbol("t")
        # In g(T) − g(θ), the constant is no part of g.
        varying = node.as_independent(letter, as_Add=True)[1] if found.centre == 0 else node
        words = {"function": relation(applied("g", t), "=", Value(varying, {letter: Name("t")})), "point": inner.centre}
        words["statistic"] = applied("g", self.statistics.names[letter])
        first = chain(applied(Name("g", accent="prime"), inner.centre), slope)
        if slope != 0 or curvature == 0:
            self._remarks[node], self.slopes[first.head] = step("convergence.delta", first, **words), slope
            return found
        second = chain(applied(Name("g", accent="double_prime"), inner.centre), curvature)
        self._remarks[node] = step("convergence.second_order", first, second, **words)
        return Expansion(node.xreplace({letter: inner.centre}), inner.scale**2, curvature / 2 * inner.noise**2)

    def _times(self, factor: sp.Expr, term: Expansion) -> Expansion:
        """A formula in n times the random part of a term."""
        if factor == 0 or term.scale == 0:
            return Expansion(_ZERO)
        constant, moving = sp.factor_terms(factor).as_independent(self.growth.n, as_Add=False)
        weight, order = self.growth.leading(moving) if moving != 1 else (_ONE, _ONE)
        return Expansion(_ZERO, order * term.scale, constant * weight * term.noise) if weight != 0 else Expansion(_ZERO)

    def _sum(self, terms: list[Expansion]) -> Expansion:
        centre = factored_fraction(sp.Add(*(term.centre for term in terms)))
        if not (random := [term for term in terms if term.scale != 0]):
            return Expansion(centre)
        scale = reduce(lambda a, b: a if self.growth.limit(b / a) == 0 else b, (term.scale for term in random))
        noise = sp.Add(*(term.noise for term in random if self.growth.limit(term.scale / scale) != 0))
        return Expansion(centre, scale, factored_fraction(noise))

    def _product(self, first: Expansion, second: Expansion) -> Expansion:
        both = Expansion(first.centre * second.centre, first.scale * second.scale, first.noise * second.noise)
        return self._sum([both, self._times(first.centre, second), self._times(second.centre, first)])

    def relative(self, term: Expansion) -> sp.Expr:
        """The limit in distribution of the term over its scale, which is infinite if the centre outgrows that."""
        ratio = self.growth.limit(term.centre / term.scale)
        return ratio if is_infinite(ratio) else ratio + self.joined(term.noise)

    def joined(self, noise: sp.Expr) -> sp.Expr:
        """The noise with a linear form in several normal limits as one normal variable."""
        summands = self.statistics.summands
        normals = [variable for variable in variables_in(noise) if variable in summands]
        slopes = [factored_fraction(noise.diff(normal)) for normal in normals] if normals[1:] else []
        if not slopes or variables_in(*slopes) or not noise.is_polynomial(*normals):
            return noise
        # Forms that differ by a sign are one variable.
        sign = -1 if slopes[0].could_extract_minus_sign() else 1
        summand = sp.Add(*(sign * slope * summands[normal] for slope, normal in zip(slopes, normals, strict=True)))
        if (limit := self.statistics.normal_limit(summand)) is None:
            raise self.failure
        form = sp.Add(*(sign * slope * normal for slope, normal in zip(slopes, normals, strict=True)))
        line = relation(form, "=", limit.value, *(("~", limit.value.law) if limit.value != 0 else ()))
        self._joined.setdefault(summand, limit.then(None, lambda: step("convergence.joint", line, summand=summand)))
        return noise.xreplace(dict.fromkeys(normals, _ZERO)) + sign * limit.value

    def as_declared(self, noise: sp.Basic) -> sp.Basic:
        """The noise, once its normal variables are seen to be independent, with 0 for any that has no variance."""
        normals = [variable for variable in variables_in(noise) if variable in self.statistics.summands]
        if not self.statistics.are_independent(normals):
            raise self.failure
        return substituted(noise, {z: _ZERO for z in normals if is_degenerate(z.law, self.growth)})

    def never(self, noise: sp.Expr, sign: str) -> bool:
        """Whether `noise sign 0` has probability zero."""
        noise = self.as_declared(noise)
        if not variables_in(noise):
            return self.growth.sign(noise) not in SIGNS[sign]
        return bool(self.statistics.problem.solve(ProbabilityOf(compare(noise, sign, 0))).value == 0)

    def _mapped(self, scale: sp.Expr, value: sp.Expr) -> Expansion:
        """The term that tends to a value, which may be random, when it is divided by the scale."""
        return Expansion(_ZERO, scale, value) if variables_in(value) else Expansion(scale * value, scale)

    def _power(self, base: Expansion, exponent: sp.Expr) -> Expansion:
        if exponent.is_Integer and exponent > 0 and base.centre != 0:
            square = self._power(self._product(base, base), exponent // 2) if exponent > 1 else Expansion(_ONE)
            return self._product(square, base) if exponent % 2 else square
        if base.scale == 0:
            return Expansion(base.centre**exponent)
        limit = self.relative(base)
        if limit is sp.oo or (limit is -sp.oo and exponent.is_Integer):
            error = self._times(exponent * base.centre ** (exponent - 1), base)
            return Expansion(base.centre**exponent, error.scale, error.noise)
        has_pole = self.growth.sign(exponent) < 1 and not self.never(limit, "==")
        if limit is -sp.oo or has_pole or not (exponent.is_Integer or self.never(limit, "<")):
            raise self.failure
        return self._mapped(base.scale**exponent, limit**exponent)

    def _logarithm(self, node: sp.Expr) -> Expansion:
        if isinstance(node, sp.exp):
            return self.expand(node.exp)
        argument = self.expand(node)
        if argument.scale == 0:
            if self.growth.sign(argument.centre) != 1:
                raise self.failure
            return Expansion(sp.log(argument.centre))
        limit = self.relative(argument)
        if limit is sp.oo:
            return self._sum([Expansion(sp.log(argument.centre)), self._times(1 / argument.centre, argument)])
        if limit is -sp.oo or not self.never(limit, "<="):
            raise self.failure
        return self._sum([Expansion(sp.log(argument.scale)), self._mapped(_ONE, sp.log(limit))])

    def _modulus(self, argument: Expansion) -> Expansion:
        if argument.scale == 0:
            return Expansion(self.growth.sign(argument.centre) * argument.centre)
        if is_infinite(limit := self.relative(argument)):
            return argument if limit is sp.oo else self._product(Expansion(-_ONE), argument)
        return self._mapped(argument.scale, self.growth.ranges.refined(absolute(limit)))

    def _smooth(self, function: Any, argument: Expansion) -> Expansion:
        """By the derivative if the error vanishes, and otherwise by continuity."""
        if argument.scale == 0:
            return Expansion(function(argument.centre))
        point, size = self.growth.limit(argument.centre), self.growth.limit(argument.scale)
        if is_infinite(point) or is_infinite(size):
            raise self.failure
        limit = point + self.joined(argument.noise) if size else point
        rooms = [] if function in _SMOOTH_EVERYWHERE else [limit] if function is sp.gamma else [1 - limit, 1 + limit]
        if not all(self.never(room, "<=") for room in rooms):
            raise self.failure
        if size:
            return self._mapped(_ONE, function(limit))
        u = sp.Dummy(real=True)
        slope = function(u).diff(u).xreplace({u: point})
        return Expansion(function(argument.centre), argument.scale, slope * argument.noise)

    def _chosen(self, pieces: list[tuple[sp.Expr, sp.Basic]]) -> Expansion:
        """The piece that applies with a probability that tends to 1."""
        for value, condition in pieces:
            event = self.limit_event(condition)
            if event is sp.true and value is not sp.nan:
                return self.expand(value)
            if event is not sp.false:
                break
        raise self.failure

    def limit_event(self, event: sp.Basic) -> sp.Basic:
        """An event in the limiting variables whose probability is the limit of this one's."""
        if isinstance(event, sp.And | sp.Or):
            return map_operands(self.limit_event, event)
        if not event.is_Relational:
            if event not in (sp.true, sp.false):
                raise self.failure
            return event
        gap = self.expand(event.lhs - event.rhs)
        if gap.scale == 0:
            return sp.S(self.growth.sign(gap.centre) in SIGNS[event.rel_op])
        if is_infinite(limit := self.relative(gap)):
            return sp.S((1 if limit is sp.oo else -1) in SIGNS[event.rel_op])
        # The portmanteau theorem needs a boundary of probability zero.
        if not self.never(limit, "=="):
            raise self.failure
        constant, random = self.as_declared(limit).as_independent(*variables_in(limit), as_Add=True)
        if not variables_in(random):
            return sp.S(self.growth.sign(constant + random) in SIGNS[event.rel_op])
        if random.could_extract_minus_sign():
            return compare(-random, event.reversed.rel_op, constant)
        return compare(random, event.rel_op, -constant)
