"""A decorator that makes a question take its condition by keyword, so that no second quantity is taken for one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from symprob.errors import Invalid

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def given_by_keyword(question: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """The question, with an error that says what to write for one argument too many, as in `E(X, Y)`."""
    parameters = inspect.signature(question).parameters.values()
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return question
    names = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]

    @wraps(question)
    def checked(*values: Arguments.args, **named: Arguments.kwargs) -> T:
        if len(values) > len(names):
            raise Invalid("model.given_by_keyword", question=question.__name__, arguments=", ".join(names))
        return question(*values, **named)

    return checked
