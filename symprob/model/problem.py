"""What a solver is given: the evidence, and what is known of the symbols."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import sympy as sp

from symprob.derivation.domain import EVERYWHERE, Domain, domain_of
from symprob.derivation.formula import Formula, Logic, Name, Value, applied, name_of, show
from symprob.derivation.steps import Derived
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions
from symprob.exact.logic import all_of, compare, conjuncts, strictly, substituted
from symprob.exact.pickling import Immutable
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import ListedDistribution, Switch
from symprob.model.data.samples import Sample, written_data
from symprob.model.process_terms import FirstIndex
from symprob.model.variables import Variable, ancestry, is_said_by_its_use, redraw_affected, symbols_in, variables_in

if TYPE_CHECKING:
    from symprob.model.question import Question

T = TypeVar("T")


class Solver(Protocol):
    """What answers questions. A problem carries one, so that rules can ask subquestions without importing the rest."""

    questions: "dict[Derived[Any], tuple[Problem, Question[Any]]]"

    def solve(self, problem: "Problem", question: "Question[T]") -> Derived[T]: ...

    def by_general_rules(self, problem: "Problem", question: "Question[T]") -> Derived[T] | None:
        """The answer by a rule that holds for every kind of variable, if one applies."""


@dataclass(frozen=True)
class Problem:
    """The setting of a question. Its symbols carry the sympy assumptions that `ranges` prove.

    `condition` is the event given, `facts` relate the probabilities of bare events, `known` are the symbols that
    estimates treat as given, and `names` say how to show an expression that the user named or wrote.
    `supposed` are events that were put into the laws by substitution, and are only shown after the bar.
    `met` are the facts that unknown constants were chosen to satisfy, which later steps may quote.
    `splits_lengths` says that a question around this one answers the short lengths of its sequences.
    `taken_letters` have a meaning outside the question, so the working does not give them another.
    """

    solver: Solver = field(compare=False, repr=False)
    condition: sp.Basic = sp.true
    samples: tuple[Sample, ...] = ()
    ranges: Assumptions = field(default_factory=Assumptions)
    known: frozenset[sp.Symbol] = frozenset()
    facts: tuple[Any, ...] = ()
    names: Mapping[sp.Basic, Formula] = field(default_factory=dict, compare=False)
    supposed: tuple[Formula, ...] = field(default=(), compare=False)
    splits_lengths: bool = field(default=False, compare=False)
    met: tuple[sp.Basic, ...] = field(default=(), compare=False)
    taken_letters: tuple[str, ...] = field(default=(), compare=False)

    def solve(self, question: "Question[T]") -> Derived[T]:
        """The answer, given this problem's evidence."""
        return self.solver.solve(self, question)

    def solve_at(
        self,
        values: Mapping[sp.Basic, sp.Basic],
        question: "Question[T]",
        laws: Mapping[Variable, Distribution] | None = None,
    ) -> Derived[T]:
        """The answer to the question asked again, with values for some symbols or new laws for some variables."""
        there, parts = self.substituted(values, *question.parts, laws=laws)
        return there.solve(question.with_parts(parts))

    @property
    def has_evidence(self) -> bool:
        """Whether an event or a sample is given."""
        return self.condition is not sp.true or bool(self.samples)

    def given(self, *conditions: sp.Basic) -> "Problem":
        """The problem with more events given."""
        return replace(self, condition=all_of([self.condition, *conditions]))

    def assuming(self, *conditions: sp.Basic) -> "Problem":
        """The problem with its symbols' ranges narrowed."""
        return replace(self, ranges=self.ranges.assuming(*conditions))

    @property
    def unconditioned(self) -> "Problem":
        """The problem before any evidence."""
        return replace(self, condition=sp.true, samples=())

    def variables(self, *targets: sp.Basic) -> list[Variable]:
        """Every variable that the targets and the evidence depend on, parents first."""
        if targets not in self._variables:
            sampled = (sample.variable for sample in self.samples)
            self._variables[targets] = ancestry([*variables_in(self.condition, *targets), *sampled])
        return list(self._variables[targets])

    @cached_property
    def _variables(self) -> dict[tuple[sp.Basic, ...], list[Variable]]:
        """Nearly every rule asks for these, and the evidence may be long."""
        return {}

    def symbols_used(self, targets: Sequence[sp.Basic]) -> set[sp.Symbol]:
        """The symbols and variables of the question, and of the laws behind it."""
        return symbols_in(self.condition, *targets).union(*(v.law.free_symbols for v in self.variables(*targets)))

    def replaceable(self, targets: Sequence[sp.Basic], *kinds: type) -> list[sp.Expr]:
        """The subexpressions of these kinds, in a fixed order; none with samples, which would lose their tie."""
        whole = sp.Tuple(self.condition, *targets)
        return [] if self.samples else sorted(whole.atoms(*kinds), key=sp.default_sort_key)

    def substituted(
        self,
        values: Mapping[sp.Basic, sp.Basic],
        *targets: sp.Basic,
        laws: Mapping[Variable, Distribution] | None = None,
    ) -> tuple["Problem", tuple[sp.Basic, ...]]:
        """The problem and its targets with values for some symbols or variables, or new laws for some variables.

        Variables whose laws change are replaced by new ones of the same names. Fixing a variable here is not
        conditioning on it: its parents and siblings learn nothing.
        """
        replaced = redraw_affected(self.variables(*targets), values, laws)
        if not replaced:
            return self, targets
        renaming = all(new.is_Symbol for new in replaced.values())
        names = {substituted(e, replaced): name for e, name in self.names.items()} if renaming else self.names
        # A named wait is still that wait at particular values of the symbols, and so is a quantity without them.
        is_of_constants = bool(values) and not variables_in(*values)
        kept = (e for e in self.names if e.has(FirstIndex) or (is_of_constants and not e.has(*values)))
        names = {**names, **{substituted(e, replaced): self.names[e] for e in kept}}
        problem = Problem(
            self.solver,
            substituted(self.condition, replaced),
            tuple(sample.substituted(replaced) for sample in self.samples),
            self.ranges.at(replaced),
            frozenset(replaced.get(symbol, symbol) for symbol in self.known),
            tuple(fact.substituted(replaced) for fact in self.facts),
            names,
            self.supposed,
            taken_letters=self.taken_letters,
        )
        return problem, tuple(substituted(target, replaced) for target in targets)

    def restriction(self, *targets: sp.Basic) -> sp.Basic:
        """The event that random parameters lie in their ranges, less what holds with probability 1 anyway."""
        ranges, needed = self.ranges, []
        for variable in self.variables(*targets):
            for part in conjuncts(variable.law.requirement()) if variable.parents else ():
                # A parent's own support is usually enough, which spares a long chain from going through all of them.
                if (parents := variables_in(part)) and not ranges.assuming(*map(support_interior, parents)).holds(part):
                    supports = [support_interior(parent) for parent in ancestry(variables_in(part))]
                    mixed = any(isinstance(parent.law, Switch) for parent in variables_in(part))
                    branches = disjoint_conjunctions(all_of(supports), ranges) if mixed else [supports]
                    left = {ranges.assuming(*branch).reduced(part) for branch in branches}
                    needed.append(left.pop() if len(left) == 1 else part)
        return all_of(part for part in needed if not is_said_by_its_use(part))

    def show(self, expression: Any) -> Formula:
        """An expression in the user's own names."""
        if not isinstance(expression, sp.Basic):
            return show(expression)
        return self.names.get(expression) or Value(expression, self.names)

    def own_letter(self, expression: sp.Basic) -> str | None:
        """The name that the user has given to an expression, if it has no index or accent."""
        name = name_of(self.names.get(expression))
        return name.name if name and name == Name(name.name) else None

    def head(self, question: str | Formula, *targets: Any) -> Formula:
        """A question with the evidence after its bar: `head("P", event)` is P(event | condition)."""
        return applied(question, *map(self.show, targets), given=self.evidence)

    @property
    def evidence(self) -> Formula | None:
        """What stands after the bar."""
        from_events = [] if self.condition is sp.true else [self.show(self.condition)]
        parts = (*self.supposed, *from_events, *written_data(self.samples))
        return Logic("comma", parts) if len(parts) > 1 else parts[0] if parts else None


def support_interior(variable: Variable) -> sp.Basic:
    """The variable's support, without the ends of an interval, which a density gives no weight."""
    law = variable.law
    support = law.support(variable.point)
    if law.discrete and law.dimension == 1 and not law.labels() and (outcomes := _listed(law)):
        return all_of([compare(min(outcomes), "<=", variable), compare(variable, "<=", max(outcomes))])
    if law.discrete or isinstance(law, CDF | Switch):
        return support
    return all_of(map(strictly, conjuncts(support)))


def _listed(law: Distribution) -> list[sp.Expr]:
    return (
        list(law.values) if isinstance(law, ListedDistribution) and all(value.is_number for value in law.values) else []
    )


@dataclass(frozen=True)
class Domains:
    """Where the parts of a question have values as they were typed, before any cancelling.

    The question is defined if no exclusion has positive probability. Those of what is `asked` are weighed given all
    the evidence, those of what is `given` are weighed given their guards, and those of the parameters in a variable's
    law are weighed given the evidence that does not depend on that variable.
    """

    asked: Domain = EVERYWHERE
    given: Domain = EVERYWHERE
    laws: Mapping[Variable, Domain] = field(default_factory=dict)

    def expressions(self) -> list[sp.Basic]:
        """Every condition and guard, and the variables whose laws have any."""
        return [*domain_of([self.asked, self.given, *self.laws.values()]).expressions(), *self.laws]

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Domains":
        laws = {values.get(variable, variable): own.substituted(values) for variable, own in self.laws.items()}
        return Domains(self.asked.substituted(values), self.given.substituted(values), laws)


@dataclass(frozen=True)
class Claim(Immutable):
    """The claim of an answer: what was asked, of which expressions, and in which problem.

    `points` are the question's constant arguments: where a density is wanted, a
    quantile's level, an entropy's base. `symbols` maps the problem's symbols to the user's, which the value has.
    Unknown constants were chosen so that the laws of the `checked` variables total 1 and the relations in `met` hold.
    `children` are declared variables that are not asked about, but whose laws must be valid too.
    `domains` say where its expressions have values.
    """

    kind: "type[Question[Any]]"
    targets: tuple[sp.Basic, ...]
    points: tuple[sp.Basic, ...]
    problem: Problem
    symbols: Mapping[sp.Symbol, sp.Symbol] = field(default_factory=dict)
    checked: tuple[Variable, ...] = ()
    met: tuple[sp.Basic, ...] = ()
    children: tuple[Variable, ...] = ()
    domains: Domains = field(default_factory=Domains, compare=False)

    @property
    def question(self) -> "Question[Any]":
        return self.kind(*self.targets, at=self.points)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Claim":
        """The question for a solver, with values for some symbols."""
        problem, parts = self.problem.substituted(values, *self.targets, *self.points, *self.children)
        size, count = len(self.targets), len(self.targets) + len(self.points)
        return replace(self, problem=problem, targets=parts[:size], points=parts[size:count], children=parts[count:])

    def restated(self, problem: Problem, parts: tuple[sp.Basic, ...]) -> "Claim":
        """The claim in another problem, where `parts` stand for its targets, its points and the relations `met`."""
        size, count = len(self.targets), len(self.targets) + len(self.points)
        return replace(self, problem=problem, targets=parts[:size], points=parts[size:count], met=parts[count:])
