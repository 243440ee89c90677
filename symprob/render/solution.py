"""A worked solution as paragraphs: the premises, each question, its numbered steps and its answer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, show
from symprob.derivation.steps import Chain, Grid, Line, Step
from symprob.errors import SymprobError
from symprob.render.displays import chain_boxes, exhibits
from symprob.render.document import Block, Premise, RenderOptions
from symprob.render.elements import Paragraph, Runs, Style
from symprob.render.layout.numerals import is_posed_in_decimals, suits_decimals
from symprob.render.step_filter import is_redundant, shown_steps
from symprob.render.typeset.boxes import Array, last, row
from symprob.render.typeset.typesetter import Typesetter
from symprob.render.wording import asked, concluded, in_words, kind_of, referred
from symprob.sentences import sentence

_PREMISES = {
    "declare": "render.declare",
    "define": "render.define",
    "assume": "render.assume",
    "fact": "render.fact",
    "observe": "render.observe",
}


@dataclass(frozen=True)
class SolutionWriter:
    """Writes the paragraphs of solutions, with one choice of options and one typesetter."""

    options: RenderOptions
    composer: Typesetter

    @classmethod
    def styled(cls, options: RenderOptions, style: Style) -> Self:
        return cls(options, Typesetter(options.lang, style.room, style.flat, translated=True))

    def paragraph(self, role: Any, label: str, said: Step) -> Paragraph:
        return Paragraph(role, label, tuple(self.composer.sentence(said.rule, said.words)), self._exhibits(said.lines))

    def _exhibits(self, lines: Iterable[Line]) -> tuple[Any, ...]:
        return tuple(shown for line in lines for shown in exhibits(line, self.composer))

    def _labelled_line(self, role: Any, label: str, line: Line) -> Paragraph:
        """A label with a formula, which stays on its line if it is short."""
        if isinstance(line, Chain | Formula):
            box = row(*chain_boxes(line, self.composer)) if isinstance(line, Chain) else self.composer.box(line)
            if self.composer.room.scaled(0.85).holds(box) and not isinstance(last(box), Array):
                return Paragraph(role, label, (box,))
        return Paragraph(role, label, (), self._exhibits([line]))

    def premise(self, premise: Premise) -> Paragraph:
        assert premise.written is not None
        written, lang = self.composer.resolved(premise.written), self.options.lang
        if said := in_words(written, observed=premise.kind == "observe"):
            return self.paragraph("premise", "", said)
        stated = self._labelled_line("premise", sentence(_PREMISES[premise.kind], lang), written)
        return stated if stated.exhibits else replace(stated, runs=(*stated.runs, sentence("render.stop", lang)))

    def steps(self, answer: Answer, earlier: Sequence[Block] = ()) -> Iterator[tuple[Step, Paragraph]]:
        """The steps that are wanted, each with its paragraph."""
        if self.options.steps == "none":
            return
        seen: list[Paragraph] = []
        decimal = replace(self, composer=replace(self.composer, decimals=is_posed_in_decimals(answer)))
        for said in shown_steps(answer, self.options, earlier):
            paragraph = (decimal if suits_decimals(said) else self).paragraph("step", "", said)
            if not is_redundant(said, paragraph, seen):
                seen.append(paragraph)
                yield said, paragraph

    def _ends_in_table(self, said: Step, table: Grid) -> bool:
        """Whether the step's last line is this table, in whatever order and whatever stands in its corner."""
        grids = [line for line in (*said.lines[-1:], table) if isinstance(line, Grid)]
        cells = [Counter(map(self.composer.small.box, chain(line.header[1:], *line.rows))) for line in grids]
        return len(cells) == 2 and cells[0] == cells[1]

    def reason(self, error: SymprobError) -> Runs:
        """An error's message, with its formulas set as formulas."""
        words = {
            name: show(w.message(self.options.lang) if isinstance(w, SymprobError) else w)
            for name, w in error.words.items()
        }
        return tuple(replace(self.composer, translated=False).sentence(error.key, words))

    def answered(self, answer: Answer, label: str, earlier: Sequence[Block]) -> Iterator[Paragraph]:
        """The question, as many steps as are wanted, and the answer."""
        options, written = self.options, self.composer.resolved(answer.head)
        if not options.only_answers:
            yield self.paragraph("question", label, asked(answer, written))
        if options.questions_only:
            return
        steps = list(self.steps(answer, earlier))
        yield from (replace(paragraph, label=f"{number}.") for number, (_, paragraph) in enumerate(steps, 1))
        label = "" if options.only_answers else sentence("render.answer", options.lang)
        if answer.derived.value is not None:
            end = concluded(answer, written, options)
            if isinstance(end, Grid) and steps and self._ends_in_table(steps[-1][0], end):
                end = referred(kind_of(answer), written, len(steps))
            yield (
                self.paragraph("answer", label, end)
                if isinstance(end, Step)
                else self._labelled_line("answer", label, end)
            )
        if answer.figure is not None:
            yield Paragraph("answer", exhibits=self._exhibits([answer.figure]))
