"""Numbers that other working has shown already, such as a sample's mean or an entry of a matrix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Value
from symprob.derivation.steps import Chain, Line, Role, Step
from symprob.render.earlier_results import Recalled
from symprob.render.stated_results import wording_of
from symprob.render.text import inline


def _name_and_number(line: Line) -> tuple[str, str] | None:
    if not isinstance(line, Chain) or not line.links:
        return None
    last = line.links[-1]
    return inline(line.head), inline(book_number(last.value) if isinstance(last, Value) else last)


def _shown_by(said: Step) -> Iterator[tuple[str, str] | None]:
    """The numbers that a step finds, unless its own wording serves to recall them."""
    lines = () if said.role is Role.QUOTABLE else said.lines
    return filter(None, map(_name_and_number, (*lines, *said.entries)))


def with_values_quoted(
    steps: Iterable[Step | Recalled], earlier: Mapping[int, Sequence[Step]]
) -> Iterator[Step | Recalled]:
    """The steps, less each quotable line whose name and value an `earlier` question, or a matrix above, has shown."""
    old = [(number, said) for number, working in earlier.items() for said in working]
    above: set[tuple[str, str] | None] = set()
    for said in steps:
        if not isinstance(said, Step) or said.role is not Role.QUOTABLE:
            above.update(map(_name_and_number, getattr(said, "entries", ())))
            yield said
        elif any(other.rule == said.rule and wording_of(other) == wording_of(said) for _, other in old):
            yield said
        else:
            shown = {value: number for number, other in reversed(old) for value in _shown_by(other)}
            # An equal size alone may be that of another sample.
            if not any(_name_and_number(line) in shown for line in said.lines[1:] or said.lines):
                shown = {}
            for line in said.lines:
                if isinstance(line, Chain) and (number := shown.get(_name_and_number(line))):
                    yield Recalled(Chain(line.head, line.links[-1:]), number)
            if rest := tuple(line for line in said.lines if _name_and_number(line) not in {*shown, *above}):
                yield replace(said, lines=rest)
