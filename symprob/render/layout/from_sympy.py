"""A sympy value as a formula tree, by the kind of each node. Long numbers, sums and lists are cut short."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean, BooleanAtom

from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.exact.logic import Choice, Distinct, Ranked
from symprob.exact.numbers import Label, integer_text
from symprob.exact.roots import ImplicitRoot
from symprob.exact.tails import IncompleteBeta, LowerGamma, Quantile, UpperGamma
from symprob.exact.unexpanded import KeptFormula, LongPower, Unexpanded, with_formulas_opened
from symprob.model.facts import Query
from symprob.model.sequence_terms import SumOfTerms
from symprob.render.layout.conditions import book_cases, chain_inequalities, is_membership, pieces_of, sides_and_sign
from symprob.render.layout.number_style import NumberStyle
from symprob.render.layout.numerals import (
    as_power_of_fraction,
    has_too_many_digits,
    is_better_rounded,
    leading_digits,
    shared_fraction,
    surd_denominator,
)
from symprob.render.layout.product_factors import (
    Factors,
    average_apart,
    book_factors,
    common_factor_taken_out,
    under_one_root,
    with_complement,
)
from symprob.render.layout.restored_forms import as_in_working
from symprob.render.layout.root_wording import describe_roots
from symprob.render.layout.special_functions import (
    ERROR_FUNCTIONS,
    TAILS_WITHOUT_SYMBOL,
    in_normal_terms,
    with_tails_written_out,
)
from symprob.render.layout.term_order import SampleMeanSymbol, is_negated, ordered_terms, sorted_for_print
from symprob.thresholds.render import DIGITS_KEPT, MOST_ITEMS_SHOWN, MOST_SEQUENCE_TERMS_SHOWN

_CONSTANTS = {
    sp.pi: "π",
    sp.E: "e",
    sp.I: "i",
    sp.oo: "∞",
    sp.zoo: "∞",
    sp.EulerGamma: "γ",
    sp.S.Reals: "ℝ",
    sp.S.Integers: "ℤ",
    sp.S.EmptySet: "∅",
}
_FUNCTIONS = {"Abs": "abs", "ceiling": "ceil", "Mod": "mod", "Max": "max", "Min": "min"}
_FUNCTIONS |= {"LongFactorial": "factorial", "LongGamma": "gamma", "LongBinomial": "binomial", "LongDigamma": "digamma"}
_OPPOSITE_SIGNS = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BOOK_FUNCTIONS = ("Phi", "probit", "NormalPoint")
# How a constant is written beside a symbol that has its letter.
_WITHOUT_LETTER = {
    "e": (sp.E, f.applied("exp", 1)),
    "pi": (sp.pi, f.function("acos", -1)),
    "gamma": (sp.EulerGamma, f.listed([-f.function("digamma", 1)], "()")),
}


def formula_of_value(value: f.Value, numbers: NumberStyle, *, whole: bool, working: bool, subtracted: bool) -> Formula:
    """The value as a formula; unless `whole`, very long numbers and lists are cut short.

    In the `working`, so are long fractions. A minus sign in front of a product is avoided, unless the product is a
    term and so can be `subtracted`.
    """
    letters = (symbol.name for symbol in value.value.atoms(sp.Symbol))
    renamed = dict(_WITHOUT_LETTER[letter] for letter in letters if letter in _WITHOUT_LETTER)
    names = {**renamed, **value.names} if renamed else value.names
    return Layout(names, numbers, whole, working).of(value.value, subtracted=subtracted)


@dataclass(frozen=True)
class Layout:
    """Formulas for values, in which `names` stand for their subexpressions."""

    names: Mapping[sp.Basic, Formula]
    numbers: NumberStyle
    whole: bool
    working: bool

    def of(self, value: sp.Basic, *, subtracted: bool = False) -> Formula:
        if self.names and value in self.names:
            return self.names[value]
        if self.numbers.is_decimal(value):
            return f.as_decimal(value)
        if (inner := self._named_part(value)) is not None:
            letter = sp.Dummy(real=True)
            return replace(self, names={**self.names, letter: self.names[inner]}).of(letter + value - inner)
        if value in _CONSTANTS:
            return f.Name(_CONSTANTS[value])
        if isinstance(written := getattr(value, "written", None), Formula):
            return written
        is_formula = isinstance(value, sp.Expr) and not value.is_Atom and not value.is_Matrix
        if (is_formula or isinstance(value, sp.Tuple)) and (
            roots := value.atoms(ImplicitRoot, sp.CRootOf) - set(self.names)
        ):
            return describe_roots(value, roots, self.of, whole=self.whole)
        if is_formula and value.has(*TAILS_WITHOUT_SYMBOL):
            return self.of(with_tails_written_out(value), subtracted=subtracted)
        if is_formula and value.has(*ERROR_FUNCTIONS) and (normal := in_normal_terms(value)) != value:
            return self.of(normal, subtracted=subtracted)
        if is_formula and any(isinstance(part.as_base_exp()[0], KeptFormula) for part in sp.Mul.make_args(value)):
            return self._led_by_formula(value)
        if isinstance(value, sp.Mul | sp.Pow | sp.exp) or average_apart(value)[1:]:
            parts = as_in_working(*book_factors(value, subtracted=subtracted), self.numbers)
            return self._product(*under_one_root(*parts, self._is_total))
        return replace(self, numbers=self.numbers.for_terms(value))._sum(value) if value.is_Add else self._node(value)

    def _led_by_formula(self, value: sp.Expr) -> Formula:
        """A product whose constant is kept as a formula, with that in front unless the rest is a fraction."""
        constant, varying = value.as_independent(*value.free_symbols, sp.Integral, as_Add=False)
        if is_negated(constant):
            return f.Negative(self.of(-value))
        opened, powers = with_formulas_opened(constant), (part.exp for part in sp.Mul.make_args(varying) if part.is_Pow)
        if not opened.has(Unexpanded) or any(map(is_negated, powers)):
            return self.of(opened * varying)
        return f.product(self.of(part) for part in (opened, varying) if part != 1)

    def _sum(self, value: sp.Add) -> Formula:
        has_decimals = any(self.numbers.is_decimal(term.as_coeff_Mul()[0]) for term in value.args)
        if (below := surd_denominator(value)) > 1:
            return self.of(below * value) / below
        if (shared := shared_fraction(value, decimals=has_decimals)) and self._is_unnamed(value):
            terms = self.of(sp.Add(*(term / shared for term in value.args)))
            is_weight = shared in self.numbers.typed and value.as_coeff_Add()[0] == shared
            if is_weight or (shared.p != 1 and (value.has(sp.exp) or has_decimals)):
                return self.of(shared) * terms
            return f.quotient(terms if shared.p == 1 else f.product([shared.p, terms]), shared.q)
        parts = (self._is_unnamed(value) and with_complement(value)) or ordered_terms(value)
        return f.Sum(self._abridged(parts, subtracted=True))

    def _named_part(self, value: sp.Basic) -> sp.Expr | None:
        """The long named sum, such as a sample mean, to which this sum only adds a constant."""
        if not (self.names and value.is_Add and len(value.args) > MOST_SEQUENCE_TERMS_SHOWN):
            return None
        inner = sp.Add(*(term for term in value.args if not term.is_number))
        return inner if inner in self.names else None

    def _is_total(self, value: sp.Expr) -> bool:
        return isinstance(value, sp.Sum | SumOfTerms) or isinstance(self.names.get(value), f.Operator)

    def _is_unnamed(self, value: sp.Basic) -> bool:
        """Whether none of its arguments has a name, so that they may be regrouped."""
        return self.names.keys().isdisjoint(value.args)

    def _all(self, values: Iterable[sp.Basic]) -> tuple[Formula, ...]:
        return tuple(map(self.of, values))

    def _abridged(self, values: Iterable[sp.Basic], *, subtracted: bool = False) -> tuple[Formula, ...]:
        every = list(values)
        of_sequence = all(map(_has_sequence_term, every[: MOST_ITEMS_SHOWN + 1]))
        most, opening = (MOST_SEQUENCE_TERMS_SHOWN, 2) if of_sequence else (MOST_ITEMS_SHOWN, 4)
        if self.whole or len(every) <= most:
            return tuple(self.of(value, subtracted=subtracted) for value in every)
        first = self._abridged(every[:opening], subtracted=subtracted)
        return (*first, f.Dots(), self.of(every[-1], subtracted=subtracted))

    def _product(self, number: sp.Expr, factors: Factors) -> Formula:
        """The factors `above` and `below` a fraction bar, with exponentials and large operators `after` it."""
        if is_negated(number):
            return f.Negative(self._product(-number, factors))
        is_long = has_too_many_digits(number) or (
            self.working and is_better_rounded(number, decimals=self.numbers.decimals and not factors)
        )
        if not (factors or is_long or self.whole) and (unexpanded := as_power_of_fraction(number)):
            return self._power(*unexpanded)
        if is_long and not self.whole:
            above, below = [self._cut_short(number)], list[Formula]()
        elif factors and self.numbers.is_decimal_coefficient(number, factors):
            above, below = [f.as_decimal(number)], []
        else:
            above, below = ([] if part == 1 else [self.of(part)] for part in number.as_numer_denom())
        after = []
        among_fractions = any(base.is_Rational and not base.is_Integer for base, _ in factors)
        exponentials_divide = any(is_negated(power) and base.has(sp.exp) for base, power in factors)
        sums_divide = any(is_negated(power) and isinstance(base, sp.Sum) for base, power in factors)
        for base, power in factors:
            if is_negated(power) and base.is_Integer and among_fractions:
                above.append(self._power(1 / base, -power))
            elif base == sp.E and not (power.is_number or exponentials_divide):
                after.append(self._power(base, power))
            elif is_negated(power) and base != sp.E and (sp.factorial(power, evaluate=False), -1) not in factors:
                below.append(self._power(base, -power))
            elif isinstance(base, sp.Sum | sp.Product | sp.Integral | sp.Piecewise | Choice) and not sums_divide:
                after.append(self._power(base, power))
            else:
                above.append(self._power(base, power))
        is_bare = all(isinstance(part, f.Numeral) for part in above)
        if any(isinstance(part.base if is_bare and isinstance(part, f.Power) else part, f.Sum) for part in below):
            above, after = above + after, []
        # A name may stand for a sum, which takes in whatever follows it, or for a mean.
        above, below = (sorted(side, key=_lateness) for side in (above, below))
        return f.product([f.product(above) / f.product(below), *after] if below else above + after)

    def _cut_short(self, number: sp.Rational) -> Formula:
        """A long fraction's first digits or, since 0.999999… would read as 1, its distance from 1."""
        is_nearly_one = 0 < (1 - number) * 10**DIGITS_KEPT <= 1
        return f.show(1) - self.of(1 - number) if is_nearly_one else leading_digits(number)

    def _power(self, base: sp.Expr, power: sp.Expr) -> Formula:
        if power == 1:
            return self.of(base)
        if base == sp.E:
            factored = common_factor_taken_out(power) if power.is_Add and self._is_unnamed(power) else None
            exponent = self._product(*factored) if factored else self.of(power, subtracted=True)
            return (f.applied if base in self.names else f.function)("exp", exponent)
        if power == sp.S.Half and base.is_Dummy and sp.sqrt(base) in self.names:
            return self.names[sp.sqrt(base)]
        # Books write x^(3/2) and x^(1/5), but x^1.3.
        is_decimal = power.is_Rational and power.p > 1 and power.q % 5 == 0
        numbers = NumberStyle(decimals=is_decimal and self.numbers.posed_in_decimals)
        exponent = replace(self, numbers=numbers, working=False).of(power)
        return f.function("sqrt", self.of(base)) if power == sp.S.Half else self.of(base) ** exponent

    def _relation(self, parts: list[Any]) -> Formula:
        sides, signs = parts[::2], tuple(parts[1::2])
        varying = [side for side in sides if not side.is_number]
        if len(varying) == 1 and varying[0].is_Mul and isinstance(self.of(varying[0]), f.Negative):
            # s(1 − p) ≥ 1, and not −s(1 − p) ≤ −1.
            sides = [-side for side in sides]
            turned = (sides[::-1], signs[::-1]) if signs[1:] else (sides, (_OPPOSITE_SIGNS.get(signs[0], signs[0]),))
            sides, signs = turned
        return f.Relation(self._all(sides), signs)

    def _node(self, value: sp.Basic) -> Formula:
        match value:
            case sp.Number():
                return self._number(value)
            case sp.Symbol() | sp.IndexedBase() | sp.Indexed() | SampleMeanSymbol():
                return self._symbol(value)
            case Label() | Str():
                return f.Text(value.name)
            case Query():
                given = None if value.condition is sp.true else self.of(value.condition)
                return value.question.written(self._all(value.targets), self._all(value.question.points), given)
            case sp.Piecewise() | Choice():
                return self._cases(value)
            case sp.Sum() | sp.Product() | sp.Integral():
                return self._operator(value)
            case sp.Tuple() | sp.Set() | sp.Dict() | sp.ImmutableMatrix():
                return self._collection(value)
            case Boolean():
                return self._condition(value)
        return self._function(value)

    def _symbol(self, value: sp.Basic) -> Formula:
        if isinstance(value, sp.Indexed):
            name = value.base.name.removesuffix("_sorted")
            return f.Name(name, f.Listed(self._all(value.indices), "" if name == value.base.name else "()"))
        if isinstance(value, SampleMeanSymbol):
            return f.Name(value.args[0].name.removesuffix("_sorted"), accent="bar")
        return f.Name(value.name)

    def _function(self, value: sp.Basic) -> Formula:
        match value:
            case LowerGamma() | UpperGamma():
                incomplete = f.Function("lowergamma" if value.rising else "uppergamma", self._all(value.args))
                return incomplete / f.function("gamma", self.of(value.args[0]))
            case IncompleteBeta():
                a, b, x = value.args
                return f.Function("betainc_regularized", self._all([a, b, sp.S.Zero, x]))
            case Quantile():
                return f.function(type(value).__name__, *(p if p.is_Rational else self.of(p) for p in value.args))
            case sp.Abs():
                return f.function("abs", _distance(self.of(value.args[0])))
            case LongPower():
                return self._power(*value.args)
            case AppliedUndef(name=name) if name in _BOOK_FUNCTIONS:
                return f.function(name, *(part if part.is_Rational else self.of(part) for part in value.args))
            case AppliedUndef():
                return f.applied(value.name, *self._all(value.args))
            case sp.Heaviside() | sp.KroneckerDelta():
                return self._step_function(value.rewrite(sp.Piecewise))
            case Ranked():
                return self._order_statistics(value)
            case Distinct():
                return f.Function("distinct", self._abridged(value.terms))
        return self._call(value)

    def _call(self, value: sp.Basic) -> Formula:
        name = _FUNCTIONS.get(type(value).__name__, type(value).__name__)
        keeps_fractions = name == "gamma" and (not value.is_number or self.numbers.keeps_half(value.args[0]))
        layout = replace(self, numbers=NumberStyle()) if keeps_fractions else self
        return f.Function(name, layout._abridged(value.args)) if value.args else f.Text(str(value))

    def _number(self, value: sp.Number) -> Formula:
        if value is sp.nan:
            return f.phrase("render.undefined")
        if is_negated(value):
            return f.Negative(self.of(-value))
        is_plain = value.is_Integer and (self.whole or not has_too_many_digits(value))
        return f.Numeral(integer_text(value.p)) if is_plain else self._product(value, [])

    def _condition(self, value: Boolean) -> Formula:
        match value:
            case BooleanAtom():
                return f.phrase("render.true" if value else "render.false")
            case Relational():
                return self._relation(sides_and_sign(value))
            case sp.And():
                named = [part for part in value.args if isinstance(self.names.get(part), f.Name)]
                rest = chain_inequalities([part for part in value.args if part not in named])
                parts = (*self._all(named), *(self._relation(p) if isinstance(p, list) else self.of(p) for p in rest))
                kept = parts if self.whole else f.abridged(parts, MOST_ITEMS_SHOWN)
                return f.Logic("and", kept) if parts[1:] else parts[0]
            case sp.Or() if is_membership(value) and self._is_unnamed(value):
                members = self._abridged(sorted_for_print(part.rhs for part in value.args))
                return f.relation(self.of(value.args[0].lhs), "in", f.Listed(members, "{}"))
            case sp.Or() | sp.Not():
                return f.Logic("or" if isinstance(value, sp.Or) else "not", self._abridged(value.args))
        return self._call(value)

    def _collection(self, value: sp.Basic) -> Formula:
        match value:
            case sp.Tuple():
                return f.Listed(self._abridged(value), "()")
            case sp.FiniteSet():
                return f.Listed(self._abridged(sorted_for_print(value.args)), "{}")
            case sp.Interval():
                brackets = ("(" if value.left_open else "[") + (")" if value.right_open else "]")
                return f.Listed(self._all([value.start, value.end]), brackets)
            case sp.Union() | sp.ProductSet():
                sign = "∪" if isinstance(value, sp.Union) else "×"
                return f.Relation(self._all(value.args), (sign,) * (len(value.args) - 1))
            case sp.Dict():
                table = dict(value.items())
                keys = sorted_for_print(table)
                kept = keys if self.whole or len(keys) <= MOST_ITEMS_SHOWN else [*keys[:4], None, keys[-1]]
                return f.listed((f.Dots() if k is None else self._relation([k, ":", table[k]]) for k in kept), "{}")
            case sp.ImmutableMatrix():
                return f.Matrix(tuple(map(self._all, value.tolist())))
        return self._call(value)

    def _step_function(self, value: sp.Piecewise) -> Formula:
        (first, condition), (second, _), *others = book_cases(pieces_of(value))
        return self._cases(Choice(condition, 1, 0) if (first, second) == (1, 0) and not others else value)

    def _cases(self, value: sp.Piecewise | Choice) -> Formula:
        if isinstance(value, Choice) and (value.then, value.otherwise) == (1, 0):
            return f.function("indicator", self.of(value.condition))
        values, conditions = zip(*book_cases(pieces_of(value)), strict=True)
        shown = (None if condition is sp.true else self.of(condition) for condition in conditions)
        return f.CaseList(tuple(zip(self._all(values), shown, strict=True)))

    def _order_statistics(self, value: Ranked) -> Formula:
        terms = self._abridged(value.terms)
        if value.is_extreme:
            return f.Function("min" if value.low == 1 else "max", terms)
        if value.low == value.high:
            return f.function("order_statistic", f.Listed(terms), value.low)
        term = f.function("order_statistic", f.Listed(terms), f.Name("i"))
        return f.Operator("sum", term, f.Name("i"), f.show(value.low), f.show(value.high))

    def _operator(self, value: sp.Sum | sp.Product | sp.Integral) -> Formula:
        kind: Any = type(value).__name__.lower()
        *inside, (variable, *ends) = value.limits
        body = value.func(value.function, *inside) if inside else value.function
        bound = self._with_bound_variable(variable, (value.free_symbols | body.free_symbols) - {variable})
        return f.Operator(kind, bound.of(body), bound.of(variable), *self._all(ends))

    def _with_bound_variable(self, variable: sp.Symbol, others: set[sp.Basic]) -> "Layout":
        """The layout in which a bound variable has primes, if one of the others is spelt like it."""
        name, taken = self.of(variable), set(self._all(others))
        if name not in taken or not isinstance(name, f.Name):
            return self
        primed = replace(name, accent="prime")
        primed = replace(name, accent="double_prime") if primed in taken else primed
        return replace(self, names={**self.names, variable: primed})


def _distance(inside: Formula) -> Formula:
    """What books put between the bars of a modulus: no minus sign in front, and X̄ − μ rather than μ − X̄."""
    match inside:
        case f.Sum((f.Name("mu") as mean, f.Negative(other))):
            return other - mean
    return inside.operand if isinstance(inside, f.Negative) else inside


def _lateness(factor: Formula) -> tuple[bool, bool]:
    """A key that puts a sample mean after other factors, and a large operator last."""
    return isinstance(factor, f.Operator), isinstance(factor, f.Name) and factor.accent == "bar"


def _has_sequence_term(value: sp.Basic) -> bool:
    return any(getattr(symbol, "index", None) is not None for symbol in value.free_symbols)
