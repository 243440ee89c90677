"""The moments of sums, term by term, with the terms that the model makes alike taken together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.derivation.steps import Derived, chain, step
from symprob.inference import dispatch
from symprob.inference.finite.arguments.asked import Working
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import has_evidence
from symprob.inference.finite.terms import in_order
from symprob.inference.rules.structure import likeness, sources
from symprob.inference.rules.sums import combination, constant_and_random
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_MOST_PAIRS = 40_000
_MOST_EXPLAINED = 4
_SHARE_GIVEN_EVIDENCE = 0.1


class _Term(NamedTuple):
    """`factor` times a moment of the `parts`; it may stand for so many `times` that, of other parts like them."""

    factor: sp.Expr
    question: str
    parts: tuple[sp.Expr, ...]
    times: int = 1


def random_terms(quantity: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """The coefficient and the random part of each term that has one."""
    terms = filter(variables_in, in_order(sp.Add.make_args(quantity)))
    return [constant_and_random(term) if term.is_Mul else (sp.S.One, term) for term in terms]


def by_linearity(problem: Problem, quantity: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    """The mean of a sum that has at most so many kinds of terms."""
    terms = _gathered(problem, (_Term(factor, "E", (part,)) for factor, part in random_terms(quantity)), most)
    if not terms or not quantity.is_Add:
        return None
    means = [dispatch.expectation(problem, *term.parts) for term in terms]
    if len({(term.factor, mean.value) for term, mean in zip(terms, means, strict=True)}) == 1:
        terms, means = [terms[0]._replace(times=sum(term.times for term in terms))], means[:1]
    rule = "finite.linearity_alike" if any(term.times > 1 for term in terms) else "finite.linearity"
    constants = [term for term in quantity.args if not variables_in(term)]
    return _added(problem, rule, problem.head("E", quantity), terms, means, constants)


def by_pairs(problem: Problem, first: sp.Expr, second: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    """Covariance is linear in each argument, and independent terms have none."""
    if has_evidence(problem) or not (first.is_Add or second.is_Add):
        return None
    if (terms := _gathered(problem, _dependent_pairs(first, second), most)) is None:
        return None
    terms.sort(key=lambda term: len(term.parts))
    moments = [(dispatch.covariance if term.parts[1:] else dispatch.variance)(problem, *term.parts) for term in terms]
    if first == second:
        rule = "finite.variance_of_sum" if terms and terms[-1].question == "Cov" else "finite.variances_add"
        return _added(problem, rule, problem.head("Var", first), terms, moments)
    shared = sources(first) & sources(second)
    for _, part in (*random_terms(first), *random_terms(second)):
        if not part.is_Symbol and not sources(part) & shared:
            # A term that is in no pair must have a value too; this raises if it has none.
            dispatch.expectation(problem, part)
    return _added(problem, "finite.bilinearity", problem.head("Cov", first, second), terms, moments)


def _dependent_pairs(first: sp.Expr, second: sp.Expr) -> Iterator[_Term]:
    rights = random_terms(second)
    sharing: dict[Variable, list[int]] = defaultdict(list)
    for place, (_, part) in enumerate(rights):
        for source in sources(part):
            sharing[source].append(place)
    for place, (factor, part) in enumerate(random_terms(first)):
        for other in sorted({other for source in sources(part) for other in sharing[source]}):
            if first != second or other >= place:
                weight = factor * rights[other][0] * (2 if first == second and other > place else 1)
                partner = rights[other][1]
                yield _Term(weight, "Var", (part,)) if partner == part else _Term(weight, "Cov", (part, partner))


def _kind(problem: Problem, term: _Term) -> object:
    """Evidence may tell apart any two terms."""
    return term.parts if has_evidence(problem) else likeness(term.parts)


def _gathered(problem: Problem, terms: Iterator[_Term], most: float) -> list[_Term] | None:
    most *= _SHARE_GIVEN_EVIDENCE if has_evidence(problem) else 1
    kinds: dict[object, _Term] = {}
    for count, term in enumerate(terms):
        key = term.factor, _kind(problem, term)
        kinds[key] = kinds[key]._replace(times=kinds[key].times + 1) if key in kinds else term
        if len(kinds) > most or (len(term.parts) > 1 and count > _MOST_PAIRS):
            return None
    return list(kinds.values())


def _added(
    problem: Problem,
    rule: str,
    head: Formula,
    terms: Sequence[_Term],
    moments: Sequence[Derived[sp.Expr]],
    constants: Sequence[sp.Expr] = (),
) -> Derived[sp.Expr]:
    weights, values = [term.times * term.factor for term in terms], [moment.value for moment in moments]
    total = sp.Add(*constants, *map(sp.Mul, weights, values))
    value = sp.piecewise_fold(total) if total.has(sp.Piecewise) else neat(total) if total.free_symbols else total

    def working() -> Working:
        heads, kinds = [problem.head(t.question, *t.parts) for t in terms], [_kind(problem, t) for t in terms]
        for place, moment in enumerate(moments[:_MOST_EXPLAINED]):
            brief = kinds[place] in kinds[:place] or (place > 1 and len(terms) > _MOST_EXPLAINED)
            yield step("finite.same_way", chain(heads[place], moment.value)) if brief else moment
        links = (sum(constants, combination(weights, parts)) for parts in (heads, values))
        yield step(rule, chain(head, *links, value))

    return Derived(value, working)
