"""A worked solution as paragraphs: the premises, each question, its numbered steps and its answer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any, Self

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Formula, Name, Relation, listed, relation, show
from symprob.derivation.steps import Chain, Grid, Line, Role, Step, step
from symprob.errors import SymprobError
from symprob.families.distribution import components_of
from symprob.model.moment_questions import where_finite
from symprob.render.counts import letters_for_question
from symprob.render.demands import integer_sought
from symprob.render.displays import chain_boxes, declared_table, exhibits, side_by_side
from symprob.render.document import Block, Premise, RenderOptions, Result, recent_answers
from symprob.render.elements import Paragraph, Runs, Style
from symprob.render.layout.number_style import NumberStyle, number_style
from symprob.render.layout.numerals import with_long_numbers_rounded
from symprob.render.layout.typed_powers import turned_powers, typed_powers
from symprob.render.model_statement import has_premises, model_statement
from symprob.render.open_ranges import (
    Edge,
    has_open_ranges,
    joins_of_densities,
    step_with_open_ranges,
    with_open_ranges,
)
from symprob.render.premise_wording import in_words
from symprob.render.problem_letters import deviation_with_subscript, function_with_subscript, names_for_question
from symprob.render.quantity_names import short_definition, subscripts_named, with_quantities_named
from symprob.render.rearrangement import forms_reached
from symprob.render.result_names import argument_of_function
from symprob.render.step_filter import is_calculation, is_redundant, shown_steps
from symprob.render.text import inline
from symprob.render.text_math import box_text
from symprob.render.typeset.boxes import Array, Display, has_array, last, row
from symprob.render.typeset.characters import text_width
from symprob.render.typeset.typesetter import Typesetter
from symprob.render.wording import asked, concluded, estimate_names, kind_of
from symprob.sentences import sentence
from symprob.thresholds.render import LONGEST_REASON_REPEATED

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
    open_ranges: bool = False
    joins: frozenset[Edge] = frozenset()

    @classmethod
    def styled(cls, options: RenderOptions, style: Style) -> Self:
        return cls(options, Typesetter(options.lang, style.room, style.flat, translated=True))

    def suited_to(self, answer: Answer, earlier: Sequence[Block] = ()) -> Self:
        """The writer that gives numbers and powers the forms that they have throughout the answer's problem."""
        worked = self.options.steps != "none" and not self.options.questions_only
        numbers = number_style(answer, earlier, worked=worked)
        answers = [*recent_answers(earlier), answer] if worked else []
        composer = replace(self.composer, numbers=numbers, powers=typed_powers(answer) + turned_powers(answers))
        composer = replace(composer, forms=forms_reached(answers, composer))
        is_open = has_open_ranges(answers)
        joins = joins_of_densities(answer) if is_open else frozenset()
        return replace(self, composer=composer, open_ranges=is_open, joins=joins)

    def _with_names(self, names: Mapping[Name, Name]) -> Self:
        return replace(self, composer=replace(self.composer, renamed=names))

    def paragraph(self, role: Any, label: str, said: Step) -> Paragraph:
        said = step_with_open_ranges(said, self.joins) if self.open_ranges else said
        runs = self.composer.sentence(said.rule, said.words)
        if not said.lines and runs and isinstance(end := runs[-1], str) and end.endswith((":", "：")):
            # What the sentence introduces is in the steps after it.
            runs[-1] = end[:-1] + sentence("render.stop", self.options.lang)
        shown = self._exhibits(said.lines)
        if said.role is Role.RECALLED:
            shown = tuple(side_by_side(shown, self.composer.room))
        return Paragraph(role, label, tuple(runs), shown)

    def _exhibits(self, lines: Iterable[Line]) -> tuple[Any, ...]:
        every = (shown for line in lines for shown in exhibits(line, self.composer))
        # Two lines can come to print alike, as the two halves of a symmetric problem do.
        return tuple(shown for shown, _ in groupby(every))

    def _labelled_line(self, role: Any, label: str, line: Line) -> Paragraph:
        """A label with a formula, which stays on its line if it is short."""
        line = with_open_ranges(line) if self.open_ranges else line
        if isinstance(line, Chain | Formula):
            box = row(*chain_boxes(line, self.composer)) if isinstance(line, Chain) else self.composer.box(line)
            # In print the label needs more room, or the line would break inside an equation.
            room = self.composer.room.scaled(0.85 if self.composer.flat else 0.7)
            if room.holds(box) and not has_array(box):
                return Paragraph(role, label, (box,))
        return Paragraph(role, label, (), self._exhibits([line]))

    def premise(self, premise: Premise) -> Paragraph:
        assert premise.written is not None
        written, lang = self.composer.resolved(premise.written), self.options.lang
        if said := in_words(written, observed=premise.kind == "observe"):
            names = {} if premise.alone else function_with_subscript(written)
            return self._with_names(names).paragraph("premise", "", said)
        stated = self._labelled_line("premise", sentence(_PREMISES[premise.kind], lang), written)
        return stated if stated.exhibits else replace(stated, runs=(*stated.runs, sentence("render.stop", lang)))

    def facts(self, facts: Sequence[Premise]) -> Iterator[Paragraph]:
        """Successive facts in one sentence, if each is a formula that fits in a line."""
        stated, lang = list(map(self.premise, facts)), self.options.lang
        if not all(fact.label and not fact.exhibits for fact in stated):
            yield from stated
            return
        *others, final = (fact.runs[0] for fact in stated)
        listing = [run for formula in others for run in (formula, sentence("render.comma", lang))]
        yield replace(stated[0], runs=(*listing, final, sentence("render.stop", lang)))

    def model(self, answer: Answer | None, earlier: Sequence[Block]) -> Iterator[Paragraph]:
        """What is still to be said of the model before a question."""
        if not self.options.only_answers:
            for said in model_statement(answer, earlier, with_working=not self.options.questions_only):
                yield self.paragraph("premise", "", said)

    def steps(self, answer: Answer, earlier: Sequence[Block] | None = None) -> Iterator[tuple[Step, Paragraph]]:
        """The steps that are wanted, each with its paragraph."""
        if self.options.steps == "none":
            return
        seen: list[Paragraph] = []
        open_case = None
        notation: Runs = ()
        numbers = self.composer.numbers
        for said, named in with_quantities_named(shown_steps(answer, self.options, earlier), answer, earlier or ()):
            composer = replace(self.composer, working=True, numbers=numbers.for_lines(said.lines), quantities=named)
            if definition := short_definition(said):
                # A letter is brought in by the step that first uses it.
                notation += tuple(composer.sentence("render.notation", {"definition": definition}))
                continue
            rounded = with_long_numbers_rounded(said, self.options.digits, decimals=numbers.posed_in_decimals)
            paragraph = replace(self, composer=composer).paragraph("step", "", rounded)
            # A case that has been opened is worked to its end, even if another went the same way.
            others = seen[-1:] if open_case is not None and said.words.get("case") == open_case else seen
            if not (seen and _equates_nothing(said, composer)) and not is_redundant(said, paragraph, others):
                open_case = said.words.get("case")
                shown = self._with_reason_once(said, paragraph, seen)
                yield said, replace(shown, runs=(*notation, *shown.runs))
                notation = ()
                seen.append(paragraph)

    def _with_reason_once(self, said: Step, shown: Paragraph, before: Sequence[Paragraph]) -> Paragraph:
        """The step, which refers to an earlier one that has the same long reason."""
        is_long = text_width("".join(run for run in shown.runs if isinstance(run, str))) > LONGEST_REASON_REPEATED
        same = [number for number, old in enumerate(before, 1) if old.runs == shown.runs]
        if not (same and is_long and is_calculation(said)):
            return shown
        return replace(shown, runs=tuple(self.composer.sentence("render.as_in_step", {"number": show(same[0])})))

    def _ends_in_table(self, said: Step, table: Grid) -> bool:
        """Whether the step's last line is this table, in whatever order and whatever stands in its corner."""
        lines = (declared_table(line, self.composer) or line for line in (*said.lines[-1:], table))
        grids = [line for line in lines if isinstance(line, Grid)]
        entries = ([cell for cell in chain(line.header[1:], *line.rows) if not _is_label(cell)] for line in grids)
        cells = [Counter(map(self.composer.small.box, shown)) for shown in entries]
        return len(cells) == 2 and cells[0] == cells[1]

    def reason(self, error: SymprobError) -> Runs:
        """An error's message, with its formulas set as formulas."""
        words = {
            name: show(w.message(self.options.lang, error.interface) if isinstance(w, SymprobError) else w)
            for name, w in error.words.items()
        }
        return tuple(replace(self.composer, translated=False).sentence(error.key, words))

    def _conclusion(self, answer: Answer, question: Formula) -> Paragraph:
        label = "" if self.options.only_answers else sentence("render.answer", self.options.lang)
        value, numbers = answer.derived.value, self.composer.numbers
        posed = numbers.posed_in_decimals and numbers.forms.get(value, True)
        end = concluded(answer, question, self.options, posed_in_decimals=posed)
        # An answer alone gives a fraction before its decimal.
        is_converted = self.options.steps == "none" and all(part.is_Rational for part in components_of(value))
        numbers = NumberStyle() if is_converted else numbers.for_lines(end.lines if isinstance(end, Step) else [end])
        writer = replace(self, composer=replace(self.composer, numbers=numbers))
        if isinstance(end, Step):
            return writer.paragraph("answer", label, end)
        return writer._labelled_line("answer", label, end)

    def _with_estimator(self, answer: Answer, question: Formula, said: Step) -> Step | None:
        """The answer and a last step that gives the estimator, as one step."""
        if said.role is not Role.ESTIMATOR:
            return None
        value = answer.derived.value
        if not value.has(sp.Indexed, sp.Tuple):
            return None if value.has(sp.Piecewise) else said
        if isinstance(end := concluded(answer, question, self.options, posed_in_decimals=False), Step):
            return None
        if not value.has(sp.Indexed):
            return replace(said, lines=(end,))
        # Each estimator is written with the same name as its estimate.
        formulas = [line.sides[-1] for line in said.lines if isinstance(line, Relation)]
        targets = question.arguments if isinstance(question, Applied) else ()
        if len(formulas) not in (len(targets), 2 * len(targets)):
            return step("estimation.estimate_and_estimator", end, *said.lines)
        heads = estimate_names(answer, targets)
        rows = (zip(heads, formulas[at:], strict=False) for at in range(0, len(formulas), len(heads)))
        named = tuple(listed(relation(head, "=", formula) for head, formula in row) for row in rows)
        return replace(said, lines=named) if named[1:] else step("estimation.estimate_and_estimator", end, *named)

    def _last_step_as_answer(
        self, answer: Answer, question: Formula, steps: Sequence[tuple[Step, Paragraph]], end: Paragraph
    ) -> Paragraph | None:
        """One paragraph in the place of the last step and the `end`, if they would display the same thing."""
        said, shown = steps[-1]
        if steps[1:] and _only_states_result(said, answer):
            return end
        if steps[1:] and (both := self._with_estimator(answer, question, said)):
            return self.paragraph("answer", "", both)
        if said.role is Role.ANSWER:
            return shown
        if _only_shows(said, shown, end):
            return end if steps[1:] and _only_gathers_cases(said) else shown
        if isinstance(answer.derived.value, sp.Dict):
            table = concluded(answer, question, self.options, posed_in_decimals=False)
            return shown if isinstance(table, Grid) and self._ends_in_table(said, table) else None
        return None

    def answered(self, answer: Answer, label: str, earlier: Sequence[Block]) -> Iterator[Paragraph]:
        """The question, as many steps as are wanted, and the answer."""
        letters, introductions = ({}, []) if self.options.only_answers else letters_for_question(answer, earlier)
        suited = self.suited_to(answer, earlier)
        composer = replace(suited.composer, letters=letters)
        is_worked = self.options.steps != "none" and not self.options.questions_only
        names = {} if self.options.only_answers else names_for_question(answer, earlier, letters, worked=is_worked)
        model = [*self._with_names(deviation_with_subscript(answer.head, earlier)).model(answer, earlier)]
        worked = replace(suited, composer=composer)._with_names(names)._worked(answer, label, earlier)
        notation = [self.paragraph("premise", "", said) for said in introductions]
        # Notation that came straight after an answer would seem to belong to it.
        if has_premises(earlier) and isinstance(earlier[-1], Result):
            question, gap = next(worked), sentence("render.both", self.options.lang).format(first="", second="")
            opening = [run for said in notation if not said.exhibits for run in (*said.runs, gap)]
            yield replace(question, runs=(*opening, *question.runs))
            notation = [said for said in notation if said.exhibits]
        yield from (*model, *notation, *worked)

    def _worked(self, answer: Answer, label: str, earlier: Sequence[Block]) -> Iterator[Paragraph]:
        options, written = self.options, self.composer.resolved(answer.head)
        if not options.only_answers:
            sought = integer_sought(answer, written)
            question = sought[1] if sought else _with_table_once(asked(answer, written), earlier)
            yield self.paragraph("question", label, question)
            written = sought[0] if sought and options.steps != "none" else written
        if options.questions_only:
            return
        steps = list(self.steps(answer, earlier))
        ending = []
        if answer.derived.value is not None:
            named = subscripts_named(answer, options, earlier)
            end = replace(self, composer=replace(self.composer, quantities=named))._conclusion(answer, written)
            if steps and (last_word := self._last_step_as_answer(answer, written, steps, end)):
                steps.pop()
                end = replace(last_word, role="answer", label=end.label)
            ending = [end]
        yield from (replace(paragraph, label=f"{number}.") for number, (_, paragraph) in enumerate(steps, 1))
        yield from ending
        if answer.figure is not None:
            yield Paragraph("answer", exhibits=self._exhibits([answer.figure]))


def _with_table_once(question: Step, earlier: Sequence[Block]) -> Step:
    """The question without its table of counts, if the question before it has the same one."""
    before = earlier[-1].answer if earlier and isinstance(earlier[-1], Result) else None
    is_shown = before is not None and before.wording and before.wording.question.lines == question.lines
    return replace(question, lines=()) if is_shown else question


def _equates_nothing(said: Step, composer: Typesetter) -> bool:
    """Whether the step is one short chain whose sides print alike."""
    match said.lines:
        case (Chain(_, (_,)) as line,):
            return len(chain_boxes(line, composer)) == 1
    return False


def _only_states_result(said: Step, answer: Answer) -> bool:
    """Whether a step has no more to say than the answer will."""
    match said.lines:
        case (Chain(head, (link,)),) if said.role is Role.SUMMARY and inline(head) == inline(answer.head):
            value = answer.derived.value
            if kind_of(answer).stated_where_finite:
                return inline(link) == inline(where_finite(value, argument_of_function(head)))
            return link == show(value)
    return False


def _only_shows(said: Step, shown: Paragraph, answer: Paragraph) -> bool:
    """Whether a step has nothing but the cases that the answer displays."""
    if len(said.lines) != 1 or len(shown.exhibits) != 1 or len(answer.exhibits) != 1:
        return False
    ends = [last(part.rows[-1][1]) for part in (*shown.exhibits, *answer.exhibits) if isinstance(part, Display)]
    return len(ends) == 2 and isinstance(ends[0], Array) and box_text(ends[0]) == box_text(ends[1])


def _only_gathers_cases(said: Step) -> bool:
    """Whether a step's sentence is about nothing in particular, and its line has no working."""
    return not said.words and all(isinstance(line, Chain) and not line.links[1:] for line in said.lines)


def _is_label(cell: Formula) -> bool:
    """Whether the cell only heads the probabilities, as P or P(X | Y = 1) does."""
    return (cell.name if isinstance(cell, Applied) else cell) == Name("P")
