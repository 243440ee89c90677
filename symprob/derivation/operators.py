"""What type checkers know of the operators of answers and quantities, whose methods are made by functions."""

from typing import Any, Protocol, TypeVar, overload


class _Random(Protocol):
    """A quantity or a series, which only higher layers can name."""

    def isin(self, values: Any) -> Any: ...


Random = TypeVar("Random", bound=_Random)
Result_co = TypeVar("Result_co", covariant=True)


class OperatorMethod(Protocol[Result_co]):
    """An operator whose result is of the other operand's kind if that is a quantity or a series."""

    @overload
    def __call__(self, other: Random, /) -> Random: ...
    @overload
    def __call__(self, other: object, /) -> Result_co: ...
