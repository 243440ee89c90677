"""Joint tables whose entries all follow from one formula: a product of margins, or a count of the ways to draw."""

import math
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula, listed, product, relation, show, total
from symprob.derivation.steps import step
from symprob.exact.logic import Choice, substituted
from symprob.families.discrete import Binomial, EquallyLikely
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.inference.finite.explanations.item_wording import hand_in_words
from symprob.inference.finite.explanations.known_results import KnownTable, Steps, free_letter
from symprob.inference.finite.explanations.mass_functions import choose
from symprob.inference.finite.expression_forms import common_urn, event_of_values, indicated_event
from symprob.inference.rules.model_structure import are_exchangeable, are_independent
from symprob.inference.tails import written_density
from symprob.model.law_questions import Outcome
from symprob.model.variables import Variable, variables_in


def _general_entry(known: KnownTable) -> tuple[list[sp.Symbol], list[Formula]]:
    """Letters for the values of two quantities, and the equations that give them those values."""
    letters = [sp.Symbol(free_letter(known.problem, own, *known.quantities).name) for own in ("ixua", "jyvb")]
    return letters, [relation(known.problem.show(q), "=", k) for q, k in zip(known.quantities, letters, strict=True)]


def table_of_independent_pair(known: KnownTable) -> Steps | None:
    """Each entry is the product of two probabilities that the model lists."""
    problem, quantities = known.problem, known.quantities
    are_listed = all(isinstance(q, Variable) and type(q.law) is Table and not q.siblings[1:] for q in quantities)
    if len(quantities) != 2 or problem.has_evidence or not are_listed or not are_independent(quantities):
        return None
    _, events = _general_entry(known)
    line = relation(problem.head("P", *events), "=", product(problem.head("P", event) for event in events))

    def entry(values: Outcome) -> Formula:
        pairs = zip(quantities, values, strict=True)
        return product(known.subquestion(event_of_values([quantity], [value])).value for quantity, value in pairs)

    return [step("rules.independent_events", line), known.final_step("finite.formula_table", entry)]


def _mass(law: Distribution, value: sp.Symbol) -> Formula:
    low, high = law.bounds()
    return show(1) / (high - low + 1) if isinstance(law, EquallyLikely) else written_density(law, value)


def table_of_two_stages(known: KnownTable) -> Steps | None:
    """A count, and another whose family's parameters depend on it, by the multiplication rule."""
    problem, variables = known.problem, known.problem.variables(*known.quantities)
    if problem.has_evidence or len(variables) != 2 or set(variables) != set(known.quantities):
        return None
    first, second = variables
    if second.parents != [first] or not isinstance(second.law, EquallyLikely | Binomial):
        return None
    if any(parameter.has(sp.Piecewise, Choice) for parameter in second.law.parameters) or not first.is_integer:
        return None
    letters, events = _general_entry(known)
    (i, cause), (j, effect) = ((letters[at], events[at]) for at in map(known.quantities.index, variables))
    law, prior = second.law.substituted({first: i}), problem.head("P", cause)
    conditional = replace(problem, supposed=(cause,)).head("P", effect)
    has_formula = isinstance(first.law, EquallyLikely | Binomial)
    formula = product([_mass(first.law, i) if has_formula else prior, _mass(law, j)])
    line = relation(problem.head("P", *events), "=", prior * conditional, "=", formula)
    ranges = [(i, first.law.bounds())] * has_formula + [(j, law.bounds())]

    def entry(values: Outcome) -> sp.Expr:
        x, y = (values[at] for at in map(known.quantities.index, variables))
        return known.subquestion(event_of_values([first], [x])).value * law.substituted({i: x}).density(y)

    within = listed(relation(low, "<=", letter, "<=", high) for letter, (low, high) in ranges)
    return [step("finite.two_stages", line, within=within), known.final_step("finite.zero_elsewhere", entry)]


def table_of_two_kinds(known: KnownTable) -> Steps | None:
    """The numbers of items of two kinds among the same draws from an urn."""
    problem, quantities = known.problem, known.quantities
    counted = [sp.Add.make_args(quantity) for quantity in quantities]
    events = [[event for term in terms if (event := indicated_event(term)) is not None] for terms in counted]
    if len(quantities) != 2 or problem.has_evidence or list(map(len, events)) != list(map(len, counted)):
        return None
    urn, draws = common_urn(counted[0]), variables_in(quantities[0])
    if urn is None or set(draws) != set(variables_in(quantities[1])) or common_urn(counted[1]) is None:
        return None
    first, second = (next(event for event in kind if event.has(draws[0])) for kind in events)
    if not all(map(are_exchangeable, counted)) or known.cheap_probability(first & second) != 0:
        return None
    kinds = [[x for x in urn.values if substituted(event, {draws[0]: x}) is sp.true] for event in (first, second)]
    sizes = [urn.size * known.subquestion(event).value for event in (first, second)]
    if not (others := urn.size - sum(sizes)) or not all(kinds) or urn.free_symbols:
        return None

    def entry(values: Outcome) -> Formula:
        ways = [choose(size, value) for size, value in zip(sizes, values, strict=True)]
        return product([*ways, choose(others, len(draws) - sum(values))]) / choose(urn.size, len(draws))

    letters, equations = _general_entry(known)
    line = relation(problem.head("P", *equations), "=", entry(tuple(letters)))
    rest = [x for x in urn.values if x not in kinds[0] + kinds[1]]
    counts = [*letters, show(len(draws)) - letters[0] - letters[1]]
    hand = hand_in_words(zip(counts, [*sizes, others], [*kinds, rest], strict=True))
    ranges = [
        relation(0, "<=", letter, "<=", min(size, len(draws))) for letter, size in zip(letters, sizes, strict=True)
    ]
    least = [len(draws) - others, "<="] if len(draws) > others else []
    ranges.append(relation(*least, total(letters), "<=", len(draws)))
    counting = step("finite.two_kinds", line, size=urn.size, draws=len(draws), hand=hand, within=listed(ranges))
    has_zeros = len(known.table.weights) < math.prod(len(set(own)) for own in zip(*known.table.weights, strict=True))
    return [counting, known.final_step("finite.zero_elsewhere" if has_zeros else "finite.formula_table", entry)]
