"""Which numbers a solution writes as decimals. Each has one form throughout, according to how the problem is posed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Self

import sympy as sp

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, short_decimal
from symprob.derivation.steps import Chain, Grid, Line, Step
from symprob.exact.numbers import read_decimal
from symprob.render.document import Block, Premise, recent_answers, stated_formulas
from symprob.render.layout.numerals import is_better_rounded
from symprob.render.layout.product_factors import Factors
from symprob.thresholds.render import LARGEST_NUMERATOR_OF_MEAN


@dataclass(frozen=True)
class NumberStyle:
    """How the fractions that have a short decimal are written."""

    posed_in_decimals: bool = False
    typed: frozenset[sp.Basic] = frozenset()
    """The numbers that were given as decimals."""
    forms: Mapping[sp.Basic, bool] = field(default_factory=dict, compare=False)
    """Whether each number that the problem or its working has settled is a decimal."""
    decimals: bool = False
    """Whether any other number is one."""
    coefficients: bool = False
    """Whether the numbers in a formula with letters are decimals too, as they are if the model's are."""
    scores: frozenset[tuple[sp.Expr, sp.Expr]] = frozenset()
    """The distance and the variance of each score, such as 30/√540, at which the working reads Φ."""

    def for_lines(self, lines: Sequence[Line]) -> Self:
        """The style of one step, or of an answer."""
        return replace(self, decimals=self.posed_in_decimals and _suit_decimals(lines))

    def for_columns(self, table: Grid, count: int) -> list[Self]:
        """The style of each column, whose entries are in one form. Columns that numbers head share theirs."""
        headings = {cell.value for cell in table.header if isinstance(cell, f.Value) and cell.value.is_number}
        style = replace(self, forms=dict.fromkeys(self.typed & headings, True))
        if any(isinstance(cell, f.Numeral) for cell in table.header) or headings:
            return [style.for_lines([table])] * count
        return [style.for_lines([cell for row in table.rows for cell in row[at : at + 1]]) for at in range(count)]

    def is_decimal(self, number: sp.Basic) -> bool:
        return bool(number.is_Rational and self.forms.get(abs(number), self.decimals) and short_decimal(number))

    def keeps_half(self, number: sp.Basic) -> bool:
        """Whether it is as in Γ(9/2) and x^(3/2), which books write so unless they gave a half as a decimal."""
        return bool(number.is_Rational and number.q == 2 and all(given.q != 2 for given in self.typed))

    def for_terms(self, value: sp.Add) -> Self:
        """The style of a sum's terms, whose numbers are all in one form."""
        terms = [term.as_coeff_Mul() for term in value.args]
        sizes = {abs(number) for number, _ in terms if number.is_Rational and number.q > 1}
        if not (self.forms or self.decimals) or not sizes:
            return self
        if len(sizes) == 1 and all(abs(number) in sizes and rest.has(sp.Add) for number, rest in terms):
            # The fraction comes out of the sum, and the brackets keep the forms that they have elsewhere.
            return self if self.coefficients else replace(self, forms={**self.forms, **dict.fromkeys(sizes, False)})
        has_coefficient = any(abs(number) in sizes and rest.free_symbols for number, rest in terms)
        if not all(map(short_decimal, sizes)) or (has_coefficient and not self.coefficients):
            return replace(self, forms=dict.fromkeys(self.typed, True), decimals=False, coefficients=False)
        if any(self.is_decimal_coefficient(abs(number), _factors(rest)) for number, rest in terms):
            return replace(self, typed=self.typed | sizes, forms={**self.forms, **dict.fromkeys(sizes, True)})
        return self

    def for_written_terms(self, terms: Sequence[Formula]) -> Self:
        """The style of a sum such as 1 × 1/2 + 2 × 1/3, in which the numbers in like places are in one form."""
        if not self.posed_in_decimals:
            return self
        forms = dict(self.forms)
        for parts in zip_longest(*(term.factors if isinstance(term, f.Product) else [term] for term in terms)):
            numbers = {abs(part.value) for part in parts if isinstance(part, f.Value) and part.value.is_Rational}
            if not all(map(_suits_decimal, numbers)):
                forms |= dict.fromkeys(numbers - self.typed, False)
        return replace(self, forms=forms)

    def for_vector(self, vector: f.Listed) -> Self:
        """The style of a list such as (8/15, 4/15, 1/5) or π₁ = 8/15, π₂ = 1/5, whose entries are in one form."""
        if not self.posed_in_decimals:
            return self
        sizes = [abs(x.value) for x in _entries(vector) if isinstance(x, f.Value) and x.value.is_Rational]
        if all(map(_suits_decimal, sizes)):
            return self
        return replace(self, forms={**self.forms, **dict.fromkeys(sizes, False)})

    def for_coefficient(self, product: f.Product) -> "NumberStyle":
        """The style of a product's first factor, which is a fraction in ½ΣXᵢ and a decimal in 0.25π₁ or 0.5E(X)."""
        lead, *rest = product.factors
        if not (isinstance(lead, f.Value) and lead.value.is_Rational and rest) or abs(lead.value) in self.typed:
            return self
        is_mass = any(isinstance(x, f.Power) and _has_letters(x.exponent) for x in rest)
        if is_mass or isinstance(rest[0], f.Applied) or not _has_letters(product):
            return self
        is_divided = isinstance(rest[0], f.Sum | f.Value | f.Power) or getattr(rest[0], "kind", "") == "sum"
        is_weight = abs(lead.value.p) != 1 or isinstance(product, f.Weighted) or not is_divided
        return replace(self, decimals=True) if self.coefficients and is_weight else NumberStyle()

    def is_decimal_coefficient(self, number: sp.Expr, factors: Factors) -> bool:
        """Whether the product is like 3.5e^(−2.5), 0.3N or 0.2275/n. Those like x²/2 and 3√5/5 keep their fractions."""
        if not factors:
            return self.is_decimal(number)
        if not short_decimal(number) or any(_is_irrational_root(*factor) for factor in factors):
            return False
        if number.p == 1 and number not in self.typed:
            return self.is_decimal(number) and all(map(self._is_exponential, factors))
        if number.p == 1:
            return all(self._is_exponential(factor) or _is_linear(*factor) for factor in factors)
        if any(base.free_symbols for base, _ in factors):
            # A standard error is written 25.76/√n.
            is_error = self.decimals and all(base.is_Symbol and power == -sp.S.Half for base, power in factors)
            inside = (term for base, _ in factors for term in sp.Add.make_args(base) if term.is_Rational)
            is_weight = self.coefficients and self.forms.get(number, True) and all(map(_suits_decimal, inside))
            return number in self.typed or is_error or is_weight
        return self.is_decimal(number)

    def _is_exponential(self, factor: tuple[sp.Expr, sp.Expr]) -> bool:
        """Whether the factor is like e^(−2.5), e^(−0.4x) or 0.6^k."""
        base, power = factor
        if base == sp.E:
            return bool(power.is_Rational) or any(abs(rate) in self.typed for rate in power.atoms(sp.Rational))
        return bool(base.is_Rational and not power.is_number)


def _entries(vector: f.Listed) -> Sequence[Formula]:
    """The items between round brackets, or the values that are given to one letter with several subscripts."""
    if vector.brackets:
        return vector.items if vector.brackets == "()" else ()
    equations = [item.sides for item in vector.items if isinstance(item, f.Relation) and item.signs == ("=",)]
    letters = {name.name if (name := f.name_of(left)) else left for left, _ in equations}
    return [value for _, value in equations] if len(letters) == 1 else ()


def _factors(product: sp.Expr) -> Factors:
    return [factor.as_base_exp() for factor in sp.Mul.make_args(product) if factor != 1]


def _has_letters(formula: Formula) -> bool:
    return any(isinstance(x, f.Name) or (isinstance(x, f.Value) and x.value.free_symbols) for x in formula.walk())


def _suits_decimal(number: sp.Basic) -> bool:
    return bool(number.is_Integer or short_decimal(number) or is_better_rounded(number, decimals=True))


def _is_irrational_root(base: sp.Expr, power: sp.Expr) -> bool:
    return bool(base.has(sp.pi) or (base.is_Integer and power.is_Rational))


def _is_linear(base: sp.Expr, power: sp.Expr) -> bool:
    """Whether the factor is a letter, 1 less something, or a power of e."""
    return bool(base == sp.E or (power == 1 and (base.is_Symbol or base.as_coeff_Add()[0] == 1)))


def number_style(answer: Answer, earlier: Sequence[Block], *, worked: bool) -> NumberStyle:
    """The style of an answer after these blocks of its problem. Only if it is `worked` are steps read."""
    stated = (line for said in answer.setting() for line in said.lines if isinstance(line, Formula))
    model = dict(_typed_forms([*stated_formulas(earlier), *stated]))
    coefficients = any(model.values()) or answer.approximate
    has_data = worked and any(isinstance(block, Premise) and block.kind == "observe" for block in earlier)

    def is_in_decimals(part: Answer) -> bool:
        is_typed = any(is_decimal for _, is_decimal in _typed_forms([part.head]))
        return coefficients or is_typed or (has_data and _has_long_mean(part))

    scores = frozenset(_scores(answer.steps) if worked else ())
    if not is_in_decimals(answer):
        # Φ is read in decimals, so the variance under it is one throughout. A half may be a probability too.
        variances = {variance: True for _, variance in scores if short_decimal(variance) and variance != sp.S.Half}
        return NumberStyle(forms=variances | model if variances else {}, scores=scores)
    given = dict(_typed_forms([answer.head])) | model
    alike, others = sp.sift(recent_answers(earlier), is_in_decimals, binary=True)
    # A question's own decimals do not change what the questions before it have found.
    found = {old.derived.value: False for old in others if isinstance(old.derived.value, sp.Rational)}
    typed = frozenset(number for number, is_decimal in given.items() if is_decimal and short_decimal(number))
    forms = found | given
    for part in (*alike, answer) if worked else ():
        forms = _found_forms(part.steps, _among_fractions(part.steps) | forms)
    return NumberStyle(True, typed, forms, coefficients=coefficients, scores=scores)


def _among_fractions(steps: Iterable[Step]) -> dict[sp.Basic, bool]:
    """The numbers that a weighted sum writes as fractions, as it does 4/5 in 0.2 × 4/5 + 0.1 × 12/19."""
    style = NumberStyle(posed_in_decimals=True)
    for node in (node for said in steps for formula in said.formulas for node in formula.walk()):
        if isinstance(node, f.Sum) and all(isinstance(term, f.Product) for term in node.terms):
            style = style.for_written_terms(node.terms)
    return dict(style.forms)


def _scores(steps: Iterable[Step]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The distance and the variance of each score that is looked up. A distance with letters counts as 1."""
    for line in (line for said in steps for line in said.lines if isinstance(line, Chain)):
        for side in (line.head, *line.links):
            match side.name if isinstance(side, f.Approximate) else side:
                case f.Function("Phi", (f.Quotient(above, f.Function("sqrt", (f.Value(sp.Rational() as variance),))),)):
                    if _has_letters(above):
                        yield sp.S.One, variance
                    elif side is line.head and isinstance(above, f.Value) and _suits_decimal(above.value):
                        yield above.value, variance


def _has_long_mean(answer: Answer) -> bool:
    """Whether the working has a number such as 391/5, which books give as 78.2 even if the data are whole."""
    numbers = (number for said in answer.steps for line in said.lines for number in _short_fractions(line))
    return any(number.p > max(number.q, LARGEST_NUMERATOR_OF_MEAN) for number in numbers)


def _short_fractions(line: Line) -> list[sp.Rational]:
    values = (node.value for part in _formulas(line) for node in part.walk() if isinstance(node, f.Value))
    return [abs(value) for value in values if short_decimal(value)]


def _typed_forms(formulas: Iterable[Formula]) -> Iterator[tuple[sp.Basic, bool]]:
    """The numbers that were typed as fractions, and then those that were typed as decimals."""
    nodes = [node for formula in formulas for node in formula.walk()]
    for node in nodes:
        match node:
            case f.Quotient(f.Value(sp.Integer() as above), f.Value(sp.Integer() as below)) if below != 0:
                yield abs(above / below), False
    for node in nodes:
        match node:
            case f.Numeral(text, False) if not text.isdigit() and (number := read_decimal(text)) is not None:
                yield abs(sp.Rational(number)), True


def _found_forms(steps: Iterable[Step], forms: dict[sp.Basic, bool]) -> dict[sp.Basic, bool]:
    """A number is a decimal if it is used among them or found from one, unless a table of fractions has it first."""
    for said in steps:
        suits = _suit_decimals(said.lines)
        for line in said.lines:
            numbers = _short_fractions(line)
            if suits or isinstance(line, Grid):
                forms = dict.fromkeys(numbers, suits) | forms
            elif isinstance(line, Chain) and any(map(forms.get, numbers)) and line.links[-1] == f.Value(numbers[-1]):
                forms = {numbers[-1]: True} | forms
    return forms


def _formulas(line: Line) -> Sequence[Formula]:
    if isinstance(line, Grid):
        # The probabilities of a mass function do not depend for their form on its values.
        return [cell for row in line.rows for cell in (row[1:] if len(row) == 2 else row)]
    return line.links if isinstance(line, Chain) else [line] if isinstance(line, Formula) else []


def _suit_decimals(lines: Sequence[Line]) -> bool:
    """Whether every fraction that the lines work with is best shown as a decimal. Their results need not."""
    formulas: list[Formula] = []
    for line in lines:
        if isinstance(line, Chain):
            formulas += line.links[:-1]
        elif isinstance(line, f.Relation) and line.signs == ("implies",):
            formulas.append(line.sides[0])
        else:
            formulas += _formulas(line)
    nodes = [node for formula in formulas for node in formula.walk()]
    exempt = {id(part) for node in nodes if (spread := _free_part(node)) for part in spread.walk()}
    values = [node.value for node in nodes if isinstance(node, f.Value) and id(node) not in exempt]
    return all(_suits_decimal(value) for value in values if value.is_Rational)


def _free_part(node: Formula) -> Formula | None:
    """The part that stays a fraction among decimals, as in N(12.4, 4/9), √(4/9), (X − 2.5)/(1/3) and 0.7 × 16/17."""
    match node:
        case f.Applied(f.Name("Normal"), (*_, part)) | f.Function("sqrt", (part,)) | f.Quotient(f.Sum(), part):
            return part
    return node.factors[-1] if isinstance(node, f.Weighted) else None
