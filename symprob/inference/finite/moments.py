"""Means, variances and covariances: term by term where a sum allows it, else from the table."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import sympy as sp

from symprob.derivation.formula import quotient, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import conjuncts, substituted
from symprob.families.discrete import Bernoulli, EquallyLikely, Hypergeometric
from symprob.families.distribution import Family
from symprob.families.vectors import Multinomial
from symprob.inference import definitions, dispatch, rules
from symprob.inference.finite.arguments.asked import Working, naming
from symprob.inference.finite.arguments.laws import pieces_working
from symprob.inference.finite.arguments.means import Alike, covariances_working, linearity_working, mean_working
from symprob.inference.finite.arguments.stated import law_given
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.likeness import are_alike, event_of, in_order, is_count, likeness, urn_of
from symprob.inference.finite.measures import chance, conditional, has_evidence
from symprob.inference.finite.pieces import solver
from symprob.inference.rules.means import independent_product
from symprob.inference.rules.structure import sources
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, draw, variables_in

Method = Callable[..., Derived[sp.Expr] | None]
_MOST_KINDS = 30
_MOST_KINDS_AS_LAST_RESORT = 2_000
_MOST_PAIRS = 40_000
_LARGEST_LISTED = 12
_FEW_FACTORS = 3


def _has_formulas(problem: Problem, *quantities: sp.Expr) -> bool:
    """Whether a book would use the moments of a named family, which the general rules know."""
    variables = variables_in(*quantities)
    if len(ancestry(variables)) > 5 or not all(q.is_polynomial(*variables) for q in quantities):
        return False
    if has_evidence(problem) and not all(_is_fixed_child(problem, variable) for variable in variables):
        return False
    return any(
        isinstance(law, Multinomial | Family)
        and not isinstance(law, Bernoulli)
        and not (isinstance(law, EquallyLikely) and law.size().is_Integer and law.size() <= _LARGEST_LISTED)
        for law in (variable.law for variable in variables)
    )


def _is_fixed_child(problem: Problem, variable: Variable) -> bool:
    """Whether the evidence gives values to the variable's parents and says nothing else."""
    given = [
        part.lhs if isinstance(part, sp.Eq) and part.rhs.is_Atom else None for part in conjuncts(problem.condition)
    ]
    return not problem.samples and set(given) == set(variable.parents) and law_given(problem, variable) is not None


def _terms(quantity: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """The coefficient and the random part of each term that has one."""
    found = []
    for term in in_order(sp.Add.make_args(quantity)):
        if variables := variables_in(term):
            found.append(term.as_independent(*variables, as_Add=False) if term.is_Mul else (sp.S.One, term))
    return found


def _gathered(entries: Iterator[tuple[sp.Expr, tuple[sp.Expr, ...]]], most: int) -> list[Alike] | None:
    kinds: dict[object, Alike] = {}
    for count, (factor, parts) in enumerate(entries):
        key = factor, likeness(parts)
        kinds[key] = kinds[key]._replace(times=kinds[key].times + 1) if key in kinds else Alike(1, factor, parts)
        if len(kinds) > most or (len(parts) > 1 and count > _MOST_PAIRS):
            return None
    return list(kinds.values())


def _by_linearity(problem: Problem, quantity: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    terms = _terms(quantity)
    if has_evidence(problem):
        kinds = [Alike(1, factor, (part,)) for factor, part in terms] if len(terms) <= most // 10 else None
    else:
        kinds = _gathered(((factor, (part,)) for factor, part in terms), most)
    if not kinds or not quantity.is_Add:
        return None
    means = [dispatch.expectation(problem, *kind.parts) for kind in kinds]
    constant = sp.Add(*(term for term in quantity.args if not variables_in(term)))
    value = _total(
        [constant, *(kind.times * kind.factor * mean.value for kind, mean in zip(kinds, means, strict=True))]
    )
    return Derived(value, lambda: linearity_working(problem, quantity, kinds, means, constant, value))


def _total(terms: list[sp.Expr]) -> sp.Expr:
    total = sp.Add(*terms)
    return sp.piecewise_fold(total) if total.has(sp.Piecewise) else neat(total) if total.free_symbols else total


def _is_simple_sum(problem: Problem, quantity: sp.Expr) -> bool:
    """Whether the terms' means are quicker to find one by one than together."""
    variables = variables_in(quantity)
    return (
        quantity.is_Add and not has_evidence(problem) and (len(variables) < 5 or not any(v.parents for v in variables))
    )


@solver(pieces_working("E"))
def expectation(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    if _has_formulas(problem, quantity) and (found := rules.expectation(problem, quantity)):
        return found
    if _is_simple_sum(problem, quantity) and (found := _by_linearity(problem, quantity, _MOST_KINDS_AS_LAST_RESORT)):
        return found
    if (
        len(quantity.args) > _FEW_FACTORS
        and not has_evidence(problem)
        and (found := independent_product(problem, quantity))
    ):
        return found
    try:
        table = conditional(problem, [quantity])
    except Unsolved:
        if found := _by_linearity(problem, quantity, _MOST_KINDS_AS_LAST_RESORT // 10):
            return found
        raise
    value = table.mean(value for (value,) in table.weights)
    return Derived(value, lambda: mean_working(problem, quantity, value))


def _dependent_pairs(first: sp.Expr, second: sp.Expr) -> Iterator[tuple[sp.Expr, tuple[sp.Expr, ...]]]:
    lefts, rights = _terms(first), _terms(second)
    sharing: dict[Variable, list[int]] = defaultdict(list)
    for place, (_, part) in enumerate(rights):
        for source in sources(part):
            sharing[source].append(place)
    for place, (factor, part) in enumerate(lefts):
        for other in sorted({other for source in sources(part) for other in sharing[source]}):
            if first != second or other >= place:
                twice = 2 if first == second and other > place else 1
                yield twice * factor * rights[other][0], tuple(dict.fromkeys((part, rights[other][1])))


def _by_pairs(problem: Problem, first: sp.Expr, second: sp.Expr, most: int) -> Derived[sp.Expr] | None:
    """Covariance is linear in each argument, and independent terms have none."""
    if has_evidence(problem) or not (first.is_Add or second.is_Add):
        return None
    kinds = _gathered(_dependent_pairs(first, second), most)
    if kinds is None:
        return None
    kinds.sort(key=lambda kind: len(kind.parts))
    parts = [(dispatch.variance if len(k.parts) == 1 else dispatch.covariance)(problem, *k.parts) for k in kinds]
    value = _total([kind.times * kind.factor * part.value for kind, part in zip(kinds, parts, strict=True)])
    return Derived(value, lambda: covariances_working(problem, first, second, kinds, parts, value))


def _of_two_draws(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """A function of one draw has no covariance with the total over the whole urn, whose other draws are all alike."""
    urn = None if has_evidence(problem) else urn_of([first, second])
    if urn is None or len(urn.values) <= _LARGEST_LISTED:
        return None
    same = substituted(second, {variables_in(second)[0]: variables_in(first)[0]})
    own = dispatch.variance(problem, first) if same == first else dispatch.covariance(problem, first, same)
    value = neat(-own.value / (urn.size - 1))

    def working() -> Working:
        head = problem.head("Var", first) if same == first else problem.head("Cov", first, same)
        links = (-quotient(part, show(urn.size) - 1) for part in (head, own.value))
        yield own
        yield step("finite.two_draws", chain(problem.head("Cov", first, second), *links, value), size=urn.size)

    return Derived(value, working)


def _of_successes(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The variance of a count among draws, which is hypergeometric."""
    terms = quantity.args
    urn = urn_of(terms) if is_count(quantity) and not has_evidence(problem) else None
    if urn is None or urn.free_symbols or not are_alike(terms):
        return None
    words = {"size": urn.size, "successes": urn.size * chance(problem, event_of(terms[0])), "draws": len(terms)}
    law, name = Hypergeometric.of(*words.values()), problem.show(quantity)
    (count,) = draw(law, [("T", None)])
    own = dispatch.variance(naming(problem, count, name), count)
    return Derived(own.value, lambda: [step("finite.hypergeometric", relation(name, "~", law.written), **words), own])


def _second_moment(
    problem: Problem, by_rules: Method, by_definition: Callable[..., Derived[sp.Expr]], *quantities: sp.Expr
) -> Derived[sp.Expr]:
    first, second = quantities[0], quantities[-1]
    terms = _terms(first)
    rescaled = len(quantities) == len(terms) == 1 and terms[0][1] != first
    if (rescaled or _has_formulas(problem, *quantities)) and (found := by_rules(problem, *quantities)):
        return found
    simple = all(_is_simple_sum(problem, q) for q in quantities if q.is_Add)
    if simple and (found := _by_pairs(problem, first, second, _MOST_KINDS)):
        return found
    try:
        return by_definition(problem, *quantities)
    except Unsolved:
        if found := _by_pairs(problem, first, second, _MOST_KINDS_AS_LAST_RESORT):
            return found
        raise


@solver()
def variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    return _of_successes(problem, quantity) or _second_moment(problem, rules.variance, definitions.variance, quantity)


@solver()
def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr]:
    drawn = _of_two_draws(problem, first, second)
    return drawn or _second_moment(problem, rules.covariance, definitions.covariance, first, second)
