"""A long calculation as the successive forms of one expression, which is cut into steps where a reason is due."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from symprob.derivation.formula import Formula, abridged, total
from symprob.derivation.steps import Line, Step, chain
from symprob.thresholds.sums_and_integrals import MOST_WORKED


@dataclass(frozen=True)
class Link:
    """The next form of an expression, with the sentence that gives the reason if it needs one."""

    form: Formula
    rule: str | None = None
    words: dict[str, Formula] = field(default_factory=dict)

    def within(self, surround: Callable[[Formula], Formula]) -> "Link":
        """The same link as a part of a larger expression."""
        return replace(self, form=surround(self.form))

    def as_step(self, line: Line) -> Step:
        """The step that gives this link's reason for a line."""
        assert self.rule is not None
        return Step(self.rule, (line,), self.words)

    @property
    def reason(self) -> tuple[str | None, str]:
        """What links share if one sentence serves them both. Variables of integration count by their names."""
        return self.rule, repr(self.words)


def linked_steps(head: Any, links: Sequence[Link], line: Callable[..., Line] = chain) -> Iterator[Step]:
    """A step for each reason, with the forms up to the next one. The first link must have a reason."""
    starts = [place for place, link in enumerate(links) if link.rule]
    for start, end in zip(starts, [*starts[1:], len(links)], strict=True):
        forms = (link.form for link in links[start:end])
        yield links[start].as_step(line(head, *forms))


def links_of_sum(terms: Sequence[Sequence[Link]]) -> list[Link]:
    """The links of a sum, from those of its terms, which run from a first form to a last that all reach together.

    Terms that go on for the same reason, or need none, do so in the same line.
    """
    forms = [links[0].form for links in terms]
    shown = range(len(terms)) if len(terms) <= MOST_WORKED else [*range(MOST_WORKED // 2), len(terms) - 1]
    waiting = {place: list(terms[place][1:-1]) for place in shown}
    found = [Link(total(abridged(forms, MOST_WORKED)))]
    while upcoming := [links[0] for links in waiting.values() if links]:
        leader = next((link for link in upcoming if link.rule), upcoming[0])
        # Terms that need no reason wait for the one with most to do, so that they end in the same line.
        fewest = 1 if leader.rule else max(map(len, waiting.values()))
        for place, links in waiting.items():
            if not links:
                forms[place] = terms[place][-1].form
            elif len(links) >= fewest and (links[0].rule is None or links[0].reason == leader.reason):
                forms[place] = links.pop(0).form
        found.append(replace(leader, form=total(abridged(forms, MOST_WORKED))))
    return [*found, Link(total(abridged((links[-1].form for links in terms), MOST_WORKED)))]
