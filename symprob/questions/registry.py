"""The Python function of each kind of question, which a worksheet calls by the same name."""

from collections.abc import Callable
from typing import Any, ParamSpec

from symprob.derivation.answer import Answer
from symprob.errors import Invalid
from symprob.model.given_keyword import given_by_keyword
from symprob.model.question import Question

Signature = ParamSpec("Signature")

FUNCTIONS_BY_NAME: dict[str, Callable[..., Answer]] = {}
_KINDS: dict[Callable[..., Answer], type[Question[Any]]] = {}


def asks(kind: type[Question[Any]]) -> Callable[[Callable[Signature, Answer]], Callable[Signature, Answer]]:
    """Declare the function by which users ask this kind of question."""

    def declare(function: Callable[Signature, Answer]) -> Callable[Signature, Answer]:
        checked = given_by_keyword(function)
        FUNCTIONS_BY_NAME[kind.name], _KINDS[checked] = checked, kind
        return checked

    return declare


def kind_asked_by(function: Callable[..., Answer]) -> type[Question[Any]]:
    if function not in _KINDS:
        raise Invalid("inference.not_a_question", thing=repr(function))
    return _KINDS[function]
