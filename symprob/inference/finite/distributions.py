"""Tables, named distributions, mass functions, entropy and modes in a finite model."""

import sympy as sp

from symprob.derivation.formula import Relation, listed, relation
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import NoMethod
from symprob.families.discrete import Bernoulli, Binomial
from symprob.families.distribution import Distribution, as_point, components_of
from symprob.families.listed_laws import Draw, Table
from symprob.families.vectors import Multinomial
from symprob.inference.entropy import entropy_of_table
from symprob.inference.finite.engine.native_values import to_sympy
from symprob.inference.finite.explanations.known_results import Working
from symprob.inference.finite.explanations.mass_functions import general_term, mass_term
from symprob.inference.finite.explanations.of_tables import modes_working, table_working
from symprob.inference.finite.expression_forms import event_of_values
from symprob.inference.finite.family_recognition import family_of_table
from symprob.inference.finite.joint_tables import joint_table, sorted_weights
from symprob.model.law_questions import DistributionOf, JointTable, MassOf, Outcome
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds import finite as thresholds

Quantities = tuple[sp.Expr, ...]


def table(problem: Problem, quantities: Quantities) -> Derived[JointTable]:
    return Derived(
        joint_table(problem, quantities, most=thresholds.MOST_TABLE_ROWS), lambda: table_working(problem, quantities)
    )


def _declared_law(problem: Problem, quantities: Quantities) -> Distribution | None:
    first = quantities[0]
    if problem.has_evidence or not isinstance(first, Variable) or first.parents or isinstance(first.law, Draw):
        return None
    return first.law if first.siblings == tuple(quantities) else None


def finite_distribution(problem: Problem, quantities: Quantities) -> Derived[Distribution]:
    subject = listed(map(problem.show, quantities), "()" if len(quantities) > 1 else "")
    if (law := _declared_law(problem, quantities)) and not isinstance(law, Table):
        return Derived(law, lambda: [step("finite.by_model", relation(subject, "~", law.written), role=Role.SUMMARY)])
    terms = quantities[0].args if len(quantities) == 1 and quantities[0].is_Add and not problem.has_evidence else ()
    binomials = terms and all(isinstance(term, Variable) and isinstance(term.law, Binomial) for term in terms)
    is_component = isinstance(getattr(quantities[0], "law", None), Multinomial) and not problem.has_evidence
    has_family = binomials or (is_component and len(quantities) == 1)
    if has_family and (closed := problem.solver.by_general_rules(problem, DistributionOf(*quantities))):
        return closed
    family = (
        family_of_table(sorted_weights(problem, quantities), quantities[0])
        if len(quantities) == 1 and not law
        else None
    )
    if family is None:
        rows = joint_table(problem, quantities, most=thresholds.MOST_TABLE_ROWS)
        return Derived(Table.of_rows(rows), lambda: table_working(problem, quantities))

    def working() -> Working:
        steps, named = table_working(problem, quantities), relation(subject, "~", family.written)
        for said in steps:
            yield said
            lines = said.lines if isinstance(said, Step) else ()
            if any(isinstance(line, Relation) and line.sides[1:] == (family.written,) for line in lines):
                # The family is named already, so its table is not needed.
                return
        formula = [] if isinstance(family, Bernoulli) else [general_term(problem, subject, mass_term(problem, family))]
        yield step("finite.named", *formula, named)

    return Derived(family, working)


def mass(problem: Problem, quantities: Quantities, points: tuple[sp.Symbol, ...]) -> Derived[sp.Expr]:
    law = finite_distribution(problem, quantities)
    point = as_point(points)
    if isinstance(law.value, Table):
        pieces = [(p, event_of_values(points, components_of(key))) for key, p in law.value.outcomes()]
    else:
        pieces = [(law.value.density(point), law.value.support(point))]
    value = sp.Piecewise(*pieces, (0, True))
    event = MassOf(*quantities, at=points).event
    return Derived(value, lambda: [law, step("finite.as_function", chain(problem.head("P", event), value))])


def finite_entropy(problem: Problem, quantities: Quantities) -> Derived[sp.Expr]:
    rows = joint_table(problem, quantities, most=thresholds.MOST_ENTROPY_TERMS)
    return entropy_of_table(problem, quantities, Derived(rows, lambda: table_working(problem, quantities)))


def modes(problem: Problem, quantities: Quantities) -> Derived[list[Outcome]]:
    """The likeliest joint values, if the probabilities are rational; the general definition compares any others."""
    weights = sorted_weights(problem, quantities, best=len(quantities) > 3).weights
    if not all(isinstance(weight, int) for weight in weights.values()):
        raise NoMethod()
    top = max(weights.values())
    best = [tuple(map(to_sympy, key)) for key, weight in weights.items() if weight == top]
    return Derived(best, lambda: modes_working(problem, quantities, best))
