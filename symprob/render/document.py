"""The blocks of a solved worksheet, and the options for showing them. Importing this does not import sympy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from symprob.errors import Invalid, SymprobError
from symprob.sentences import languages
from symprob.thresholds.render import QUESTIONS_REMEMBERED

if TYPE_CHECKING:
    from symprob.checking import Verdict
    from symprob.derivation.answer import Answer
    from symprob.derivation.formula import Formula
    from symprob.model.variables import Variable


@dataclass(frozen=True)
class RenderOptions:
    """How much to show, and in which language. `width` is a terminal's, in columns."""

    lang: str = "en"
    steps: Literal["none", "brief", "full"] = "full"
    digits: int = 6
    questions_only: bool = False
    fragment: bool = False
    width: int = 100

    @property
    def only_answers(self) -> bool:
        return self.steps == "none" and not self.questions_only

    def __post_init__(self) -> None:
        for name, known in (("lang", languages()), ("steps", ["none", "brief", "full"])):
            if getattr(self, name) not in known:
                raise Invalid("render.option", name=name, value=str(getattr(self, name)), known=", ".join(known))


@dataclass(frozen=True)
class Heading:
    """The start of a problem; the title may be empty."""

    title: str


@dataclass(frozen=True)
class Prose:
    """A paragraph of the user's text."""

    text: str


@dataclass(frozen=True)
class Premise:
    """A statement that asks nothing: a declaration, an assumption, a fact or an observation.

    `variables` are all that its problem has declared so far. They are `apart` if no statement of the problem has two.
    A law is `alone` if its problem has no other, and a fact is `followed` if a statement comes straight after it.
    """

    source: str
    written: Formula | None
    kind: Literal["declare", "define", "assume", "fact", "observe", "learn"] = "declare"
    variables: tuple[Variable, ...] = ()
    apart: bool = False
    alone: bool = False
    followed: bool = False


@dataclass(frozen=True)
class Result:
    """The outcome of a question, or of a statement that failed; `column` is the fault's place in `source_line`.

    `verdict` is None if the outcome was not checked.
    """

    question: str
    file: str = ""
    line: int = 0
    answer: Answer | None = None
    error: SymprobError | None = None
    source_line: str = ""
    error_line: int = 0
    column: int = 0
    verdict: Verdict | None = None

    def __repr__(self) -> str:
        outcome = f"{self.question} is {self.status}: {self.message}" if self.error else repr(self.answer)
        return f"<line {self.line}: {outcome}>"

    @property
    def status(self) -> str:
        """One of `ok`, `undefined`, `unsolved` and `invalid`."""
        return self.error.status if self.error else "ok"

    @property
    def value(self) -> object:
        """The answer as a plain sympy object, or None."""
        return None if self.answer is None else self.answer.value

    @property
    def message(self) -> str | None:
        """Why there is no value."""
        return str(self.error) if self.error else None


Block = Heading | Prose | Premise | Result


def recent_answers(earlier: Sequence[Block]) -> list[Answer]:
    """The answers that a later question may recall."""
    answers = [block.answer for block in earlier if isinstance(block, Result) and block.answer is not None]
    return answers[-QUESTIONS_REMEMBERED:]


def stated_formulas(earlier: Sequence[Block]) -> list[Formula]:
    """The premises as they are written."""
    return [block.written for block in earlier if isinstance(block, Premise) and block.written]
