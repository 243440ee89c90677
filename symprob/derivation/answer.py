"""`Answer`: an exact value with its derivation, and arithmetic and comparisons on answers."""

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol, cast, overload

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation.book_numbers import book_number
from symprob.derivation.figures import Figure
from symprob.derivation.formula import Approximate, Formula, Spelling, Value, function, is_rounded, phrase, show
from symprob.derivation.operators import OperatorMethod
from symprob.derivation.steps import Derived, Role, Shortcut, Step, chain, step
from symprob.display import answer_as_document
from symprob.errors import Invalid, SymprobError, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_infinite, number_sign, remainder
from symprob.exact.digits import decimal
from symprob.exact.infinities import apply_by_pieces
from symprob.exact.logic import compare, is_condition
from symprob.exact.numbers import Label, exact
from symprob.exact.pickling import Immutable, State
from symprob.exact.public_sympy import to_public_sympy, to_python_key
from symprob.exact.rounding import formatted, rounded
from symprob.exact.tidy import tidy
from symprob.exact.unexpanded import answer_power

if TYPE_CHECKING:
    from symprob.checking import Verdict
    from symprob.families.distribution import Distribution

Decimals = str | list[str] | list[list[str]] | dict[Any, str]
"""The digits of a number, a tuple, a matrix or a table."""


class BoundedClaim(Protocol):
    """The claim of an answer that facts only bound; arithmetic on it has to be solved as one question."""

    def combined(self, claim: "Combination", head: Formula) -> "Answer": ...


@dataclass(frozen=True)
class Combination:
    """The claim that a value is `compute` of its operands, which are answers and constants; `write` spells that."""

    compute: Callable[..., sp.Basic]
    write: Callable[..., Formula]
    operands: tuple[Any, ...]


@dataclass(frozen=True)
class Wording:
    """The sentence that asks a question, and the one that leads to its value, where a formula would not do."""

    question: Step
    conclusion: Step | None
    head: Formula
    """What the value is set equal to."""
    complement: "Wording | None" = None
    """The wording of one less the value, if that has a name of its own."""
    forms: tuple[Formula, ...] = ()
    """For such a complement, the forms through which it is found directly."""


def _arithmetic_method(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> "OperatorMethod[Answer]":
    def method(self: "Answer", other: Any) -> Any:
        if getattr(other, "is_random", False):
            return NotImplemented
        compute = {operator.pow: answer_power, operator.mod: remainder}.get(operation, operation)
        return combine_answers(compute, operation, *((other, self) if reflected else (self, other)))

    return cast("OperatorMethod[Answer]", method)


def _comparison_method(sign: str) -> Callable[..., Any]:
    def method(self: "Answer", other: Any) -> Any:
        if getattr(other, "is_random", False):
            return NotImplemented
        outcome = compare(_arithmetic_value(self), sign, _arithmetic_value(other, data=True))
        if (decided := self.ranges.holds(outcome)) is None and not outcome.free_symbols:
            raise Unsolved("answer.no_order", first=outcome.lhs, second=outcome.rhs)
        return outcome if decided is None else decided

    return method


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Immutable):
    """The exact value of a question, with the steps that lead to it.

    `head` is the question as written, `claim` is what the checker tests, `setting` states the model, and `ranges` are
    those of the value's symbols. `law` is the distribution that was asked for, in the symbols of the claim.
    An answer that only restates others, as E(Y | X) does E(Y | X = x), is tested through those `instances`.
    An `approximate` value is not equal to the head.

    >>> from symprob import Die, P, rv
    >>> answer = P(rv("X", Die(6)) > 4)
    >>> answer.value, answer.decimal(3), f"{answer:.1%}"
    (1/3, '0.333', '33.3%')
    """

    head: Formula
    derived: Derived[Any]
    claim: object = None
    setting: Callable[[], tuple[Step, ...]] = tuple
    figure: Figure | None = None
    bounds: BoundedClaim | None = None
    law: "Distribution | None" = None
    ranges: Assumptions = field(default_factory=Assumptions)
    wording: Wording | None = None
    instances: tuple["Answer", ...] = ()
    approximate: bool = False

    # Above sympy's own, so that `p * answer` keeps the derivation.
    _op_priority = 100.0

    @cached_property
    def value(self) -> Any:
        """The value as a plain sympy object; None for a figure."""
        return None if self.derived.value is None else to_public_sympy(self.derived.value)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The derivation, starting with the model."""
        return (*self.setting(), *self.derived.steps)

    @property
    def written(self) -> Formula:
        return Spelling(self.head, self.derived.value, answer=self)

    def decimal(self, digits: int = 15) -> Decimals:
        """The value to `digits` certified digits, as text; a list for a tuple or an interval, a dict for a table."""
        return _decimals(self.derived.value, digits)

    def keys(self) -> list[Any]:
        """The values that a table lists, so that `dict(answer)` is the table."""
        if not isinstance(self.derived.value, sp.Dict):
            raise Invalid("answer.no_entries", question=self.head)
        return [to_python_key(key) for key in sorted(self.derived.value, key=sp.default_sort_key)]

    def __getitem__(self, key: Any) -> Any:
        """An entry of a table, a tuple or a matrix, as a sympy value. A number that a table leaves out has 0."""
        value = self.derived.value
        if isinstance(value, sp.Tuple | sp.MatrixBase):
            return self.value[key]
        if not isinstance(value, sp.Dict):
            raise Invalid("answer.no_entries", question=self.head)
        if (wanted := exact(key)) in value:
            return to_public_sympy(value[wanted])
        # A label may be misspelt, and a symbol or an irrational number may equal a value that is spelt otherwise.
        if not all(_is_plainly_different(wanted, other) for other in value):
            raise KeyError(key)
        return sp.S.Zero

    # Otherwise Python would iterate by indexing, and sympy would take every answer for a list.
    __iter__ = None

    def pickled_state(self) -> State:
        return super().pickled_state() | {"setting": partial(tuple, self.setting())}

    def check(self) -> "Verdict":
        """Test the arithmetic shown and, by another method, the value against the model."""
        from symprob.checking import check

        return check(self)

    def matches(self, attempt: object) -> bool:
        """Whether an attempt, in worksheet notation, is this value, an equal formula, or a decimal right to its digits.

        Raises `Unsolved` where that cannot be told, and `Invalid` if the attempt cannot be read.

        >>> from symprob import Die, P, rv
        >>> answer = P(rv("X", Die(6)) > 2)
        >>> answer.matches("4/6"), answer.matches("0.667"), answer.matches("0.666")
        (True, True, False)
        """
        from symprob.worksheet.marking.attempts import matches

        return matches(self, str(attempt))

    def render(self, format: str = "text", **options: Any) -> str:
        """The answer and its derivation as `text`, `latex`, `markdown` or `html`."""
        return answer_as_document(self, format, **options)

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def __repr__(self) -> str:
        return self.render("text", steps="none").strip()

    def _sympy_(self) -> sp.Basic:
        return self.value

    def __float__(self) -> float:
        value = self.derived.value
        # A fraction may lie exactly halfway between two floats, which no number of digits shows.
        if isinstance(value, sp.Rational) and abs(value) < sys.float_info.max:
            return int(value.p) / int(value.q)
        return float(decimal(value, 40))

    def __format__(self, specification: str) -> str:
        return formatted(self.derived.value, specification) if specification else repr(self)

    @overload
    def __round__(self) -> int: ...
    @overload
    def __round__(self, places: int) -> float: ...
    def __round__(self, places: int | None = None) -> float:
        nearest = rounded(self.derived.value, places or 0)
        return int(nearest) if places is None else float(nearest)

    def __bool__(self) -> bool:
        if is_condition(self.value) and self.value.free_symbols:
            raise Unsolved("answer.depends_on_symbols", condition=self.derived.value)
        return bool(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __eq__(self, other: object) -> bool:
        if getattr(other, "is_random", False):
            return NotImplemented
        if isinstance(other, bool) and self.value in (sp.true, sp.false):
            return bool(self.value) is other
        try:
            if isinstance(other, dict):
                other = sp.Dict({exact(key): exact(item) for key, item in other.items()})
            value = sp.FiniteSet(*map(exact, other)) if isinstance(other, set) else exact(other, data=True)
            wanted = to_public_sympy(value)
        except SymprobError:
            return False
        if self.value == wanted:
            return True
        if not all(isinstance(side, sp.Expr) and not side.is_Matrix for side in (self.value, wanted)):
            return False
        gap = self.value - wanted
        return number_sign(gap) == 0 if gap.is_number else sp.simplify(gap) == 0

    def __neg__(self) -> "Answer":
        return combine_answers(operator.neg, operator.neg, self)

    def __abs__(self) -> "Answer":
        return combine_answers(absolute, partial(function, "abs"), self)

    __add__, __radd__ = _arithmetic_method(operator.add), _arithmetic_method(operator.add, reflected=True)
    __sub__, __rsub__ = _arithmetic_method(operator.sub), _arithmetic_method(operator.sub, reflected=True)
    __mul__, __rmul__ = _arithmetic_method(operator.mul), _arithmetic_method(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = (
        _arithmetic_method(operator.truediv),
        _arithmetic_method(operator.truediv, reflected=True),
    )
    __pow__, __rpow__ = _arithmetic_method(operator.pow), _arithmetic_method(operator.pow, reflected=True)
    __mod__, __rmod__ = _arithmetic_method(operator.mod), _arithmetic_method(operator.mod, reflected=True)
    __lt__, __le__ = _comparison_method("<"), _comparison_method("<=")
    __gt__, __ge__ = _comparison_method(">"), _comparison_method(">=")


def _decimals(value: sp.Basic, digits: int) -> Decimals:
    if isinstance(value, sp.Interval):
        return [str(end) if is_infinite(end) else decimal(end, digits) for end in (value.start, value.end)]
    if isinstance(value, sp.Dict):
        return {to_python_key(key): decimal(value[key], digits) for key in sorted(value, key=sp.default_sort_key)}
    if isinstance(value, sp.MatrixBase):
        return [[decimal(entry, digits) for entry in row] for row in value.tolist()]
    return [decimal(part, digits) for part in value] if isinstance(value, sp.Tuple) else decimal(value, digits)


def _is_plainly_different(first: sp.Basic, second: sp.Basic) -> bool:
    """For two different keys: whether they are fractions, or tuples of as many fractions."""
    if isinstance(first, sp.Tuple) and isinstance(second, sp.Tuple) and len(first) == len(second):
        return all(part.is_Rational for part in (*first, *second))
    return bool(first.is_Rational and second.is_Rational)


def operand_value(operand: Any) -> sp.Basic:
    """The value of an operand of a `Combination`."""
    return operand.derived.value if isinstance(operand, Answer) else exact(getattr(operand, "expression", operand))


def _arithmetic_value(operand: Any, *, data: bool = False) -> sp.Expr:
    """The value of an operand, which must be a scalar; a float that is `data` is read as it prints."""
    value = (
        exact(operand, data=data) if isinstance(operand, float) and math.isfinite(operand) else operand_value(operand)
    )
    if not isinstance(value, sp.Expr) or value.is_Matrix or isinstance(value, Label | AppliedUndef):
        raise Invalid("answer.not_arithmetic", operand=show(operand))
    return value


def joint_setting(answers: list[Answer]) -> tuple[Step, ...]:
    """The steps that set the scene for some answers, each once."""
    steps = [each for answer in answers for each in answer.setting()]
    return tuple(each for place, each in enumerate(steps) if each not in steps[:place])


def combine_answers(compute: Callable[..., sp.Basic], write: Callable[..., Formula], *operands: Any) -> Answer:
    """The answer that `compute` makes of answers and constants; `write` shows the same operation on formulas."""
    answers = [operand for operand in operands if isinstance(operand, Answer)]
    head = write(*(operand.head if isinstance(operand, Answer) else show(operand) for operand in operands))
    claim = Combination(compute, write, operands)
    for answer in answers:
        if answer.bounds is not None:
            return answer.bounds.combined(claim, head)
    values = list(map(_arithmetic_value, operands))
    ranges = Assumptions().assuming(*(condition for answer in answers for condition in answer.ranges.conditions))
    if (result := apply_by_pieces(compute, values, ranges)) is sp.nan:
        raise Undefined("answer.no_value", expression=head)
    result = tidy(result, ranges)
    # Statistical working is in decimals, and so is arithmetic on its results.
    is_statistical = result.is_number and all(answer.wording for answer in answers)
    wording = Wording(step("render.ask", subject=head), None, head) if is_statistical else None
    heads, own = [head], getattr(operands[-1], "wording", None)
    if compute is operator.sub and values[0] == 1 and own and own.complement:
        wording, heads = own.complement, [own.complement.head, show(1) - own.head]
    approximate = any(answer.approximate for answer in answers)

    def working() -> list[Step | Derived[Any]]:
        premises = [answer.derived for answer in answers]
        spell: Callable[[sp.Expr], Formula] = book_number if is_statistical else Value
        filled = write(*(spell(v) if isinstance(o, Answer) else show(o) for o, v in zip(operands, values, strict=True)))
        end = book_number(result, rounded=is_rounded(filled)) if is_statistical else result
        line = chain(*heads, Approximate(filled, result) if approximate else filled, end)
        return [*premises, step("answer.combine", line)]

    derived, setting = Derived(result, working), partial(joint_setting, answers)
    if wording and wording.forms:
        derived = _type_two_error(answers[-1], wording, derived)
    return Answer(heads[0], derived, claim, setting, ranges=ranges, wording=wording, approximate=approximate)


def _type_two_error(power: Answer, wording: Wording, by_subtraction: Derived[sp.Expr]) -> Derived[sp.Expr]:
    """The probability outside the critical region, which is taken from the power only if that has been found."""
    line = chain(wording.head, *wording.forms, book_number(by_subtraction.value))
    quoted = chain(phrase("statistics.power"), book_number(power.derived.value))
    shortcut = Shortcut(power.head, lambda: power.derived.value, lambda _: by_subtraction.parts[-1:], quoted)
    return Derived(
        by_subtraction.value,
        lambda: [power.derived.without(Role.POWER), step("statistics.type_two_is", line)],
        lambda: [shortcut],
    )
