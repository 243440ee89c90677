"""How a question is put, and how its answer is stated."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation import formula as f
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, is_rounded, short_decimal
from symprob.derivation.steps import Line, Role, Step, chain, step
from symprob.exact.logic import all_of, formula_and_proviso
from symprob.exact.numbers import has_long_surd
from symprob.exact.roots import ImplicitRoot
from symprob.exact.tails import Tail
from symprob.families.by_formula import CDF, ByFormula
from symprob.families.distribution import components_of
from symprob.families.half_line import Gamma
from symprob.families.whole_line import Normal
from symprob.model.law_questions import DistributionOf, IndependenceOf, TableOf, ValueOf
from symprob.model.moment_questions import where_finite
from symprob.model.problem import Claim
from symprob.model.question import Question
from symprob.questions.chains import StationaryOf
from symprob.questions.convergence import ConsistencyOf, LimitingLaw, LimitInProbability
from symprob.questions.estimates import JeffreysPrior, ParameterQuestion, PointEstimate, PosteriorMode
from symprob.questions.inequalities import BoundOnProbability, Implication
from symprob.questions.laws import PosteriorOf
from symprob.render.document import RenderOptions
from symprob.render.earlier_formulas import closed_form, form_looked_up
from symprob.render.layout.numerals import (
    has_too_many_digits,
    in_decimals,
    is_better_rounded,
    is_long_decimal,
    is_long_multiple_of_exponential,
    is_only_rounded,
    is_read_from_normal_table,
    with_digits_elided,
)
from symprob.render.premise_wording import call_parts
from symprob.render.probability_tables import (
    answer_grid,
    stationary_vector,
)
from symprob.render.quantity_names import long_subscripts
from symprob.render.result_names import argument_of_function
from symprob.render.statistical_answers import with_value
from symprob.render.text import inline
from symprob.render.typeset.event_notation import parity_in_words
from symprob.render.typeset.law_notation import FORMULA_LAWS
from symprob.render.typeset.typesetter import Typesetter
from symprob.thresholds.render import LONGEST_STATED_EQUATION

_FOUND_LAWS = {"Density": "render.has_density", "Mass": "render.has_mass", "CDF": "render.has_cdf"}
_FUNCTIONS_IN_WORDS = {"f": "render.the_density", "F": "render.the_cdf"}
_DATA = f.phrase("model.data")
Kind = type[Question[Any]]


def _statement_tested(question: Formula) -> Formula | None:
    """The comparison of answers that a question is, if it is one."""
    return question.arguments[0] if isinstance(question, f.Function) and question.name == "indicator" else None


def kind_of(answer: Answer) -> Kind:
    return answer.claim.kind if isinstance(answer.claim, Claim) else ValueOf


def _subject(kind: Kind, question: Formula) -> Formula:
    """What a question is about. The data go without saying where it is about parameters or a posterior."""
    if isinstance(question, f.Operator) and question.kind == "plim":
        return question.body
    _, arguments, given = call_parts(question)
    arguments = arguments[: len(arguments) - kind.point_count]
    if kind is IndependenceOf and any(parity_in_words(Typesetter(), event) for event in arguments):
        # An event in words needs braces, and then so do the others.
        arguments = tuple(f.listed([event], "{}") if _is_statement(event) else event for event in arguments)
    if given is None or (given == _DATA and issubclass(kind, ParameterQuestion | PosteriorOf | IndependenceOf)):
        return _joined(arguments)
    if given == _DATA:
        return f.phrase("render.given_data", subject=_joined(arguments))
    return f.phrase("render.given", subject=_joined(arguments), condition=given)


def _is_statement(formula: Formula) -> bool:
    return isinstance(Typesetter().resolved(formula), f.Relation | f.Logic)


def _joined(names: Sequence[Formula]) -> Formula:
    """Names as a sentence lists them."""
    # The inner list is wrapped so that it keeps its commas.
    others = f.listed([f.listed(names[:-1])])
    return f.phrase("render.list", others=others, last=names[-1]) if names[1:] else f.listed(names)


def _noun(kind: Kind, question: Formula) -> Formula:
    match question:
        case f.Applied(f.Name(letter, Formula() as quantity), (f.Value(sp.Symbol()),), None):
            if letter in _FUNCTIONS_IN_WORDS and long_subscripts([question]):
                return f.phrase(_FUNCTIONS_IN_WORDS[letter], subject=quantity)
    if not kind.noun:
        return question
    _, arguments, given = call_parts(question)
    if kind.is_of_estimator:
        return f.phrase(kind.noun, estimator=arguments[0], target=arguments[1]) if given is None else question
    noun = "render.the_joint_pmf" if kind is TableOf and arguments[1:] else kind.noun
    noun = kind.plural_noun if issubclass(kind, PointEstimate) and arguments[1:] else noun
    level = {"level": arguments[-1]} if kind.point_count else {}
    return f.phrase(noun, subject=_subject(kind, question), **level)


def asked(answer: Answer, question: Formula) -> Step:
    """The sentence that asks a question."""
    if answer.wording:
        return answer.wording.question
    kind = kind_of(answer)
    if answer.figure is not None:
        _, (plotted,), _ = call_parts(question)
        return step("render.ask_plot", subject=_noun(kind, plotted))
    if kind.verdicts:
        statistic, target = call_parts(question)[1]
        return step(kind.verdicts[0], statistic=statistic, target=target)
    if kind is ConsistencyOf:
        estimator, target = call_parts(question)[1]
        return step("convergence.ask_consistent", estimator=estimator, target=target)
    if kind is IndependenceOf:
        return step("render.ask_independent", subject=_subject(kind, question))
    if kind is Implication:
        return step("implication.whether", claim=_subject(kind, question))
    if statement := _statement_tested(question):
        return step("render.ask_whether", statement=statement)
    if issubclass(kind, PointEstimate) and answer.instances:
        return step("render.ask", subject=f.phrase(kind.estimator_noun, subject=_subject(kind, question)))
    return step("render.ask", subject=_noun(kind, question))


def _head(kind: Kind, question: Formula) -> Formula:
    """The left side of an answer, in a book's letters, such as L(θ). An estimate's data go without saying."""
    _, arguments, _ = call_parts(question)
    if kind.symbol:
        index = question.name.index if isinstance(question, f.Applied) and isinstance(question.name, f.Name) else None
        return f.applied(f.Name(kind.symbol, index), *arguments)
    # The most probable value of a variable such as Y, unlike a parameter's, is written with its condition.
    of_variable = kind is PosteriorMode and not all(inline(target).islower() for target in arguments)
    return kind.written(arguments, [], None) if issubclass(kind, PointEstimate) and not of_variable else question


def _is_better_in_decimals(value: sp.Basic, answer: Answer, *, posed_in_decimals: bool) -> bool:
    """Whether a book would end the answer's working with only the decimal form of this value."""
    if short_decimal(value) or is_better_rounded(value, decimals=True):
        return (
            has_too_many_digits(value) or is_long_decimal(value) or posed_in_decimals or is_only_rounded(value, answer)
        )
    if is_long_multiple_of_exponential(value) or is_only_rounded(value, answer):
        return True
    if answer.approximate and (has_long_surd(value) or is_long_multiple_of_exponential(value, digits=1)):
        return True
    if is_read_from_normal_table(value, answer):
        return True
    if value.has(Tail) and any(said.role is Role.TABLE_VALUE for said in answer.steps):
        return True
    # The steps have just stated these equations.
    return any(sp.count_ops(root.equations) > LONGEST_STATED_EQUATION for root in value.atoms(ImplicitRoot))


def estimate_names(answer: Answer, targets: Sequence[Formula]) -> list[Formula]:
    """Each target under a hat or, if it is a formula in the parameters, with a hat on each of those."""
    kind, claim = kind_of(answer), answer.claim
    names = [kind.written([target], [], None) for target in targets]
    if not isinstance(claim, Claim) or kind is PosteriorMode or len(claim.targets) != len(targets):
        return names
    problem = claim.problem
    given = problem.known.union(problem.condition.free_symbols, *(data.free_symbols for data in problem.samples))
    parameters = {x for variable in problem.variables() for x in variable.law.free_symbols} - given
    for place, (target, formula) in enumerate(zip(targets, claim.targets, strict=True)):
        hats = {x: f.Name(x.name, accent="hat") for x in formula.free_symbols & parameters}
        is_typed_out = hats and all(inline(f.show(x)) in inline(target) for x in hats)
        if is_typed_out and formula not in (*hats, *(x**2 for x in hats)):
            names[place] = f.Value(formula, hats)
    return names


def _estimates(
    answer: Answer, targets: Sequence[Formula], options: RenderOptions, *, posed_in_decimals: bool
) -> Formula:
    """Each estimate in an equation of its own."""
    equations, provisos = [], []
    for name, piecewise in zip(estimate_names(answer, targets), components_of(answer.derived.value), strict=True):
        value, proviso = formula_and_proviso(piecewise)
        provisos.append(proviso)
        parts: list[Any] = [name]
        if options.steps == "none" or not _is_better_in_decimals(value, answer, posed_in_decimals=posed_in_decimals):
            parts += ["=", value]
        for numeral in in_decimals(value, options.digits):
            parts += ["approx" if is_rounded(numeral) else "=", numeral]
        equations.append(f.relation(*parts))
    if (condition := all_of(provisos)) is not sp.true:
        equations.append(f.phrase("render.provided", condition=condition))
    return f.listed(equations)


def _limiting_law(answer: Answer, statistic: Formula, digits: int) -> Line | Step:
    value, law = answer.derived.value, answer.law
    if isinstance(value, sp.Dict) and len(value) == 1:
        return f.relation(statistic, "in_distribution", *value.keys())
    if isinstance(value, sp.Dict):
        return step("convergence.to_table", answer_grid(value, (f.phrase("render.value"),), digits), quantity=statistic)
    if isinstance(law, ByFormula):
        form = "CDF" if isinstance(law, CDF) else "Mass" if law.discrete else "Density"
        return step(
            "convergence.to_law", chain(f.applied(FORMULA_LAWS[form], *law.variables), value), quantity=statistic
        )
    return f.relation(statistic, "in_distribution", law.with_parameters(value.args) if law else value)


def _normal_in_decimals(law: Normal, digits: int) -> list[Any]:
    """A sign, and the law with decimals for its mean and variance; nothing unless that says something new."""
    moments = law.mean(), law.variance()
    if not in_decimals(sp.Tuple(*moments), digits):
        return []
    mean, variance = (next(iter(in_decimals(moment, digits)), moment) for moment in moments)
    written = f.applied("Normal", mean, f.relation(f.Name("variance"), "=", variance))
    return ["approx" if is_rounded(written) else "=", written]


def _as_inequality(answer: Answer, *bound: Any) -> Formula:
    """A bound as the inequality that its working ends in, which shows whether it is from above or from below."""
    last = next(line for line in answer.derived.steps[-1].lines if isinstance(line, f.Relation))
    return f.relation(last.sides[0], next(sign for sign in last.signs if sign != "="), *bound)


def _verdict(kind: Kind, question: Formula, value: sp.Basic) -> Step | None:
    """The sentence that answers yes or no, if the question asks whether something holds."""
    _, arguments, _ = call_parts(question)
    if kind.verdicts:
        key = kind.verdicts[1 if value is sp.true else 2 if value is sp.false else 3]
        return step(key, statistic=arguments[0], target=arguments[1], condition=value)
    if kind is ConsistencyOf:
        verdict = "convergence.consistent" if value else "convergence.inconsistent"
        return step(verdict, estimator=arguments[0], target=arguments[1])
    if kind is IndependenceOf and value in (sp.true, sp.false):
        return step("render.are_independent" if value else "render.are_dependent", subject=_subject(kind, question))
    if kind is IndependenceOf:
        return step("render.independent_when", subject=_subject(kind, question), condition=value)
    if kind is Implication:
        return step("implication.yes" if value else "implication.no", claim=_subject(kind, question))
    if (statement := _statement_tested(question)) and value in (0, 1):
        return step("render.holds" if value else "render.does_not_hold", statement=statement)
    return None


def _stated_law(answer: Answer, question: Formula, options: RenderOptions) -> Line | Step | None:
    """An answer that is a distribution: as a table, by its family, or by its formula."""
    value, kind = answer.derived.value, kind_of(answer)
    name, arguments, given = call_parts(question)
    if kind is LimitingLaw:
        return _limiting_law(answer, arguments[0], options.digits)
    if kind is StationaryOf and (vector := stationary_vector(answer, options.digits)) is not None:
        return vector
    if isinstance(value, sp.Dict) and name:
        return answer_grid(value, arguments, options.digits)
    if isinstance(value, AppliedUndef):
        subject = f.listed(arguments, "()" if arguments[1:] else "")
        # Whether a rate such as n/θ is written as a mean depends on knowing that n is a count.
        counts = {sp.Symbol(x.name): x for x in (answer.law.free_symbols if answer.law else ()) if x.is_integer}
        law = answer.law.with_parameters(value.xreplace(counts).args) if answer.law else value
        decimals = _normal_in_decimals(law, options.digits) if kind is PosteriorOf and isinstance(law, Normal) else []
        tabulated = law.as_chi_squared() if isinstance(law, Gamma) and law.rate == sp.S.Half else None
        also = ["=", tabulated] if tabulated and kind is DistributionOf and options.steps != "none" else []
        return f.relation(subject, *([] if given is None else ["|", given]), "~", law, *decimals, *also)
    if isinstance(answer.law, ByFormula):
        form = "CDF" if isinstance(answer.law, CDF) else "Mass" if answer.law.discrete else "Density"
        subject = _subject(DistributionOf, question)
        letter = "pi" if kind is PosteriorOf and form != "CDF" else FORMULA_LAWS[form]
        # A capital is the random variable, and the small letter its value.
        taken = {symbol.name for symbol in value.free_symbols}
        capitals = (x for x in answer.law.variables if x.name.lower() not in taken)
        small = {x.name: f.Name(x.name.lower()) for x in capitals}
        names = {x: small[x.name] for x in value.free_symbols if x.name in small}
        head = f.applied(letter, *(small.get(x.name, x) for x in answer.law.variables), given=given)
        return step(_FOUND_LAWS[form], chain(head, f.Value(value, names)), subject=subject)
    return None


def _by_parity(answer: Answer) -> Formula | None:
    """A value in cases by a remainder, with the working's letters: n mod 2 > 0 means "odd" only if n is whole."""
    if not isinstance(value := answer.derived.value, sp.Piecewise) or not value.has(sp.Mod):
        return None
    nodes = (node for said in answer.steps for formula in said.formulas for node in formula.walk())
    letters = (x for node in nodes if isinstance(node, f.Value) for x in node.value.atoms(sp.Symbol))
    whole = {sp.Symbol(x.name): x for x in letters if x.is_integer}
    return f.show(value.xreplace({remainder: remainder.xreplace(whole) for remainder in value.atoms(sp.Mod)}))


def _forms_stated(answer: Answer, options: RenderOptions, *, posed_in_decimals: bool) -> Sequence[Formula]:
    """The exact value, unless it reads better in decimals alone, and then its decimals."""
    value = answer.derived.value
    exact = with_digits_elided(value) if has_too_many_digits(value) else f.show(value)
    if options.steps != "none":
        exact = closed_form(answer) or form_looked_up(answer) or _by_parity(answer) or exact
    decimals = in_decimals(value, options.digits)
    too_long = options.steps != "none" and _is_better_in_decimals(value, answer, posed_in_decimals=posed_in_decimals)
    # A rounded bound may not hold.
    is_needed = issubclass(kind_of(answer), BoundOnProbability) and any(map(is_rounded, decimals))
    return decimals if decimals and too_long and not is_needed else (exact, *decimals)


def concluded(answer: Answer, question: Formula, options: RenderOptions, *, posed_in_decimals: bool) -> Line | Step:
    """The line, or the sentence, that states an answer."""
    if answer.wording:
        return with_value(answer.wording.conclusion, answer.wording.head, answer.derived.value, options)
    value, kind = answer.derived.value, kind_of(answer)
    _, arguments, given = call_parts(question)
    if (stated := _verdict(kind, question, value) or _stated_law(answer, question, options)) is not None:
        return stated
    is_estimate = issubclass(kind, PointEstimate) and kind is not PosteriorMode and len(arguments) == 1
    head = estimate_names(answer, arguments)[0] if is_estimate else _head(kind, question)
    if isinstance(value, sp.Set):
        return f.relation(head, "in", value)
    if kind.stated_where_finite and isinstance(value, sp.Piecewise) and options.steps != "none":
        return chain(question, where_finite(value, argument_of_function(question)))
    first, *others = _forms_stated(answer, options, posed_in_decimals=posed_in_decimals)
    if kind.conclusion:
        return _in_sentence(answer, question, options, first, *others)
    if issubclass(kind, PointEstimate) and isinstance(value, sp.Tuple | sp.Piecewise):
        formulas = [formula_and_proviso(part)[0] for part in components_of(value)]
        is_plain = not sp.Tuple(*formulas).has(ImplicitRoot, sp.CRootOf, sp.Piecewise, sp.Set)
        if is_plain and len(formulas) == len(arguments):
            return _estimates(answer, arguments, options, posed_in_decimals=posed_in_decimals)
    if kind is JeffreysPrior and options.steps != "none":
        return f.relation(_head(kind, question), "propto", first)
    line = chain(head, f.Approximate(first, value) if answer.approximate else first, *others)
    within = _given_range(answer) if given and "=" in inline(given) and options.steps != "none" else None
    return line if within is None else step("continuous.case", line, case=within)


def _in_sentence(
    answer: Answer, question: Formula, options: RenderOptions, first: Formula, *others: Formula
) -> Line | Step:
    """The conclusion of a kind of question that has its own sentence, with the value and then its decimals."""
    kind = kind_of(answer)
    rounded = [part for numeral in others for part in ("approx" if is_rounded(numeral) else "=", numeral)]
    if issubclass(kind, BoundOnProbability) and options.steps != "none":
        return _as_inequality(answer, first, *rounded)
    if kind is LimitInProbability and options.steps != "none" and not answer.derived.value.has(sp.Piecewise):
        return f.relation(_subject(kind, question), "in_probability", first, *rounded)
    return step(kind.conclusion, f.relation(first, *rounded) if others else first, subject=_subject(kind, question))


def _given_range(answer: Answer) -> Formula | None:
    """The range of the symbol x, in a question that is given X = x, if the working has found one."""
    if not isinstance(answer.claim, Claim) or not answer.claim.problem.condition.has(sp.Eq):
        return None
    return next((said.words["within"] for said in answer.steps if said.role is Role.GIVEN_RANGE), None)
