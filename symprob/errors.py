"""The three ways in which a question gets no value."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar, Self

from symprob.display import as_text
from symprob.sentences import Interface, advice

_FILE_FAULTS = {
    FileNotFoundError: "tables.not_found",
    PermissionError: "tables.not_permitted",
    IsADirectoryError: "tables.is_folder",
}


class SymprobError(Exception):
    """A failure told by a catalogue sentence and the words that fill it.

    >>> from symprob import solve
    >>> error = solve("X ~ Die(6)\\nE(X | X > 6)")[0].error
    >>> isinstance(error, SymprobError), error.status
    (True, 'undefined')
    """

    status: ClassVar[str]
    offset: int | None = None
    """Where in its worksheet statement the fault is."""
    interface: Interface = "python"
    """What the error came through, and so how the code in its advice is spelt."""
    worksheet_key: str | None = None
    """The sentence that a worksheet is told instead, where this one's advice is about Python."""

    def __init__(self, key: str, /, **words: object) -> None:
        super().__init__(key)
        self.key = key
        self.words = words

    def message(self, lang: str = "en", interface: Interface | None = None) -> str:
        """The cause and what to do about it, in one language."""
        interface = interface or self.interface
        words = {name: _spelt(word, lang, interface) for name, word in self.words.items()}
        return advice(self.key, lang, interface).format_map(words)

    def at(self, offset: int | None) -> Self:
        """The error with a place, unless it has a more exact one."""
        self.offset = offset if self.offset is None else self.offset
        return self

    def in_worksheets(self, key: str) -> Self:
        self.worksheet_key = key
        return self

    def __str__(self) -> str:
        return self.message()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message()!r})"

    def __reduce__(self) -> tuple[object, ...]:
        # Copying and pickling skip `__init__`, whose arguments differ between the subclasses.
        return Exception.__new__, (type(self), self.key), vars(self)


class Undefined(SymprobError):
    """No answer exists: an impossible condition, a mean that does not exist, a likelihood with no maximum.

    >>> from symprob import solve
    >>> result = solve("X ~ Cauchy(0, 1)\\nE(X)")[0]
    >>> isinstance(result.error, Undefined)
    True
    """

    status = "undefined"
    claim: object = None
    """The question that has no answer, which is what the checker tests."""


class NoDensity(Undefined):
    """A quantity has an atom, or `joint` quantities lie on a set of no volume, and so there is no density."""

    def __init__(self, quantity: object, *, joint: bool = False) -> None:
        super().__init__("continuous.singular" if joint else "inference.no_density", quantity=quantity)


class ImpossibleEvidence(Undefined):
    """The condition has probability zero or, if none is named, the data have."""

    def __init__(self, condition: object = None) -> None:
        words = {} if condition is None else {"condition": condition}
        super().__init__("inference.impossible" if words else "bayes.impossible", **words)


class Unsolved(SymprobError):
    """An answer may exist, but it was not found within the limits.

    >>> from symprob import SymprobError
    >>> issubclass(Unsolved, SymprobError), Unsolved.status
    (True, 'unsolved')
    """

    status = "unsolved"


class NoMethod(Unsolved):
    """No method applies, which says less than any other reason."""

    def __init__(self) -> None:
        super().__init__("inference.no_method")


class AnswerTooLong(Unsolved):
    """The exact answer would have more digits than the stated limit."""


class Invalid(SymprobError):
    """The input is wrong.

    >>> from symprob import solve
    >>> result = solve("X ~ Die(0)")[0]
    >>> isinstance(result.error, Invalid)
    True
    """

    status = "invalid"


def cause_of(error: OSError) -> SymprobError | str:
    """Why a file could not be used, in the reader's language if the cause is a common one."""
    key = _FILE_FAULTS.get(type(error))
    return Invalid(key) if key else error.strerror or str(error)


def own_error(fault: Exception) -> SymprobError:
    """Any failure as one of ours, so that one question cannot take the others with it."""
    if isinstance(fault, SymprobError):
        return fault
    if isinstance(fault, RecursionError | MemoryError):
        error = Unsolved("worksheet.too_nested" if isinstance(fault, RecursionError) else "worksheet.memory")
    else:
        error = Unsolved("worksheet.internal", fault=f"{type(fault).__name__}: {fault}"[:200])
    error.__cause__ = fault
    return error


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that was most likely meant, whatever its letter case, if a slip of the hand explains the word."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    transposed = [candidate for candidate in by_folded if sorted(candidate) == sorted(word.casefold())]
    matches = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7) or transposed
    return by_folded[matches[0]] if matches else None


def _spelt(word: object, lang: str, interface: Interface) -> str:
    if isinstance(word, SymprobError):
        return word.message(lang, interface)
    return word if isinstance(word, str) else as_text(word, lang)
