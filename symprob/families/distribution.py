"""The base classes: what any distribution states about itself, and how a named family declares its parameters."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import sympy as sp

from symprob.derivation.domain import Domain, domain_of
from symprob.derivation.formula import Formula, Name, applied, relation, show
from symprob.derivation.steps import Step
from symprob.display import as_latex, as_text
from symprob.errors import Invalid
from symprob.exact.constants import is_below, is_not_real
from symprob.exact.logic import all_of, compare, conjuncts, substituted
from symprob.exact.numbers import Label, exact
from symprob.exact.pickling import Immutable
from symprob.thresholds.families import LARGEST_EXPANDED_SHAPE

Outcomes = list[tuple[sp.Basic, sp.Expr]]
Keywords = Mapping[str, tuple[str, Callable[[sp.Expr], sp.Expr] | None]]

FAMILIES: dict[str, type["Distribution"]] = {}


def expression_of(value: Any) -> sp.Basic:
    """The sympy expression of a number, a symbol, an answer or a random quantity, or of a list of them."""
    if isinstance(value, list | tuple):
        return sp.Tuple(*map(expression_of, value))
    if hasattr(value, "derived"):
        return value.derived.value
    return value.expression if hasattr(value, "expression") else exact(value)


def as_point(components: Sequence[sp.Basic]) -> sp.Basic:
    """A point as `density` and `support` take it: one value, or a `Tuple` of several."""
    return sp.Tuple(*components) if len(components) > 1 else components[0]


def components_of(point: sp.Basic) -> tuple[sp.Basic, ...]:
    return tuple(point) if isinstance(point, sp.Tuple) else (point,)


def is_real_term(value: sp.Basic) -> bool:
    """Whether a parameter can be a real number: it is no label, event or list."""
    return isinstance(value, sp.Expr) and not isinstance(value, Label) and not is_not_real(value)


def has_large_shape(*shapes: sp.Expr) -> bool:
    """Whether one of these powers in a density is a number too large to integrate term by term."""
    return any(shape.is_number and is_below(LARGEST_EXPANDED_SHAPE, shape) for shape in shapes)


class GeneratingFunction(NamedTuple):
    """G(point) = formula, or M(point) = formula."""

    letter: str
    point: sp.Symbol
    formula: sp.Expr


class Distribution(Immutable):
    """The law of one variable, or of several at once; then a point `x` is a `Tuple`.

    Parameters are expressions in symbols and in other random variables. A fact that has no formula is None.
    """

    discrete: ClassVar[bool] = False
    convention: ClassVar[str | None] = None
    """The sentence that says which convention is used, where books disagree."""
    implicit: ClassVar[bool] = False
    """Whether the law has no formula, and is known only through facts or a table of counts."""
    own_rules: tuple[Any, ...] = ()
    """The rules that are tried first on questions about a variable with this law."""
    recognition: Step | None = None
    """For a family that was stated by its moment generating function, the step that says how it is recognised."""
    generating_function: GeneratingFunction | None = None
    """The function by which the law was stated, if its moments are to be worked from that."""
    function_of_sum: tuple[Formula, GeneratingFunction] | None = None
    """The name and the stated function of a sum that has a term with this law."""

    parameters: tuple[sp.Basic, ...]
    written: Formula
    domain: Domain
    """Where the parameters, as they were typed, have values."""

    def __new__(cls, *values: Any, **named: Any) -> Self:
        law = super().__new__(cls)
        law.domain = domain_of([values, named])
        return law

    def __init_subclass__(cls, *, public: bool = True) -> None:
        if public:
            FAMILIES[cls.__name__] = cls

    def __repr__(self) -> str:
        return as_text(self.written)

    def _repr_latex_(self) -> str:
        return as_latex(self.written)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distribution) and (type(self), self.parameters) == (type(other), other.parameters)

    def __hash__(self) -> int:
        return hash((type(self), self.parameters))

    @property
    def dimension(self) -> int:
        """How many variables it is the joint law of."""
        return 1

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        """The symbols and random variables that it depends on."""
        return frozenset(symbol for parameter in self.parameters for symbol in parameter.free_symbols)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Distribution":
        """The law with values for some of its symbols and variables. Whether it is still valid is not checked."""
        if self.free_symbols.isdisjoint(values):
            return self
        law = self.with_parameters(tuple(substituted(parameter, values) for parameter in self.parameters))
        if stated := self.generating_function:
            law.generating_function = stated._replace(formula=substituted(stated.formula, values))
        law.recognition = self.recognition
        return law

    def with_parameters(self, parameters: tuple[sp.Basic, ...]) -> Self:
        """A copy with other parameters, unchecked, and with nothing cached from the old ones."""
        law = copy.copy(self)
        law.parameters, law.generating_function, law.recognition = parameters, None, None
        law.written = law.write()
        return law

    def write(self) -> Formula:
        """The law as a formula in its parameters."""
        return applied(type(self).__name__, *self.parameters)

    def requirement(self) -> sp.Basic:
        """The condition on the parameters under which this is a distribution."""
        return sp.true

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        """The parameters that must be integers."""
        return ()

    def is_integer(self, position: int = 0) -> bool:
        """Whether a variable with this law takes only integer values."""
        return self.discrete

    def labels(self, position: int = 0) -> frozenset[Label]:
        """The labels among a variable's values."""
        return frozenset()

    def read(self, value: sp.Basic, position: int = 0) -> sp.Basic:
        """The value that a user means by a constant compared with a variable of this law."""
        return value

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        """The least and greatest values of a single variable."""
        return -sp.oo, sp.oo

    def support(self, x: sp.Basic) -> sp.Basic:
        """The condition that `x` is possible; for a discrete family `x` is taken to be an integer."""
        low, high = self.bounds()
        return all_of([compare(low, "<=", x), compare(x, "<=", high)])

    def density(self, x: sp.Basic) -> sp.Expr:
        """The density, or the mass if discrete, at a point of the support."""
        return sp.Mul(*self.factors(x))

    def factors(self, x: sp.Basic) -> tuple[sp.Expr, ...]:
        """The density as a product. A law defines either this or `density`."""
        if type(self).density is Distribution.density:
            raise NotImplementedError
        return (self.density(x),)

    def outcomes(self) -> Outcomes | None:
        """Every value with its probability, if there is a definite, finite list of them."""
        if not self.discrete or self.dimension != 1:
            return None
        low, high = self.bounds()
        if not (low.is_Integer and high.is_Integer):
            return None
        return [(k, self.density(k)) for k in map(sp.Integer, range(low, high + 1))]

    def cdf(self, x: sp.Expr) -> sp.Expr | None:
        """The distribution function at a point of the support."""
        return None

    def named_cdf(self, x: sp.Expr) -> sp.Expr | None:
        """The distribution function at a point of the support, in named functions that are never multiplied out."""
        return None

    def is_large(self) -> bool:
        """Whether a parameter is so large that the sums or integrals of the density are too long to read."""
        return False

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        """The inverse of the distribution function, strictly between 0 and 1."""
        return None

    def mean(self) -> sp.Expr | None:
        """The mean; `oo` where it diverges and `nan` where it does not exist."""
        return None

    def variance(self) -> sp.Expr | None:
        """The variance; `oo` where it diverges and `nan` where the mean is not finite."""
        return None

    def entropy(self) -> sp.Expr | None:
        """The entropy, in nats."""
        return None

    def mgf(self, t: sp.Expr) -> sp.Expr | None:
        """The moment generating function; `oo` where it diverges."""
        return None

    def branches(self) -> list[tuple[sp.Basic, "Distribution"]]:
        """Disjoint conditions that cover every case, each with a law that is not a choice between laws."""
        return [(sp.true, self)]

    def plus(self, other: "Distribution") -> "Distribution | None":
        """The law of the sum of independent variables with these laws, if it is in a family."""
        return None

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> "Distribution | None":
        """The law of `scale * X + shift`, if it is in a family; the scale is not zero."""
        return None


class Parameter:
    """A family's parameter and the values that it may take."""

    def __init__(self, domain: sp.Interval = sp.S.Reals, *, whole: bool = False) -> None:
        self.domain, self.whole = domain, whole

    def __set_name__(self, family: type["Family"], name: str) -> None:
        self.name = name
        self.position = len(family.__dict__.get("declared", ()))
        family.declared = (*family.__dict__.get("declared", ()), self)

    def __get__(self, law: Distribution, family: type) -> sp.Expr:
        return self if law is None else law.parameters[self.position]

    def __set__(self, law: Distribution, value: Any) -> None:
        # Type checkers take the type of the family's argument from here.
        raise AttributeError(self.name)

    def condition(self, value: sp.Expr) -> sp.Basic:
        """That the value lies in the parameter's domain."""
        above = compare(self.domain.start, "<" if self.domain.left_open else "<=", value)
        below = compare(value, "<" if self.domain.right_open else "<=", self.domain.end)
        return all_of([above, below])


PROBABILITY = sp.Interval(0, 1)
POSITIVE = sp.Interval.open(0, sp.oo)
NONNEGATIVE = sp.Interval(0, sp.oo)


USUAL_LETTERS = {"rate": "lambda", "shape": "alpha", "scale": "beta", "mean": "theta", "location": "mu"}
"""The letters that books give to parameters."""
USUAL_LETTERS |= {"population": "N", "successes": "M", "draws": "n", "minimum": "m"}
USUAL_LETTERS |= {name: name for name in ("n", "p", "r", "a", "b", "k", "mu", "sigma")}


@dataclass_transform(eq_default=False, field_specifiers=(Parameter,))
class Family(Distribution, public=False):
    """A named distribution, which declares its parameters and states its facts.

    Type checkers read its signature off the annotated parameters, so one with `keywords` has to state its own.
    """

    declared: ClassVar[tuple[Parameter, ...]] = ()
    keywords: ClassVar[Keywords] = {}
    """Other ways to give a parameter: the keyword, the parameter that it fixes, and how."""
    additive: ClassVar[tuple[str, ...]] = ()
    """The parameters that add when independent variables do, if the others are the same."""
    spelt: dict[str, sp.Basic]
    """The values that were given by keywords such as `variance`, before they were converted."""

    def __init_subclass__(cls, *, public: bool = True) -> None:
        super().__init_subclass__(public=public)
        argument = inspect.Parameter
        own = [argument(parameter.name, argument.POSITIONAL_OR_KEYWORD) for parameter in cls.declared]
        others = [argument(keyword, argument.KEYWORD_ONLY, default=None) for keyword in cls.keywords]
        cls.__signature__ = inspect.Signature([*own, *others])  # type: ignore[attr-defined]

    def __init__(self, *values: Any, **named: Any) -> None:
        family, names = type(self).__name__, [parameter.name for parameter in self.declared]
        given = dict(zip(names, map(expression_of, values), strict=False))
        self.spelt = {}
        for keyword, value in named.items():
            name, convert = self.keywords.get(keyword, (keyword, None))
            if name not in names or name in given:
                raise self._usage_error()
            given[name] = expression_of(value)
            if convert:
                self._check_parameter(keyword, Parameter(POSITIVE), given[name])
                self.spelt[keyword] = given[name]
                given[name] = convert(given[name])
        if len(values) > len(names) or len(given) < len(names):
            raise self._usage_error()
        self.parameters = tuple(given[name] for name in names)
        keyworded = [relation(Name(keyword), "=", value) for keyword, value in named.items()]
        self.written = applied(family, *values, *keyworded)
        for parameter, value in zip(self.declared, self.parameters, strict=True):
            self._check_parameter(parameter.name, parameter, value)
        if self.joint_requirement() is sp.false:
            general = self.with_parameters(tuple(map(sp.Symbol, names)))
            raise Invalid("families.broken", law=self.written, condition=general.joint_requirement())

    def _usage_error(self) -> Invalid:
        forms = [", ".join(parameter.name for parameter in self.declared)]
        for keyword, (name, convert) in self.keywords.items():
            if convert:
                forms.append(", ".join(f"{keyword} = ..." if p.name == name else p.name for p in self.declared))
        return Invalid("families.usage", forms="; ".join(f"{type(self).__name__}({form})" for form in forms))

    def _check_parameter(self, name: str, parameter: Parameter, value: sp.Basic) -> None:
        words = {"family": type(self).__name__, "name": name, "value": show(value)}
        if not is_real_term(value):
            raise Invalid("families.not_a_number", **words)
        if value in (sp.oo, -sp.oo):
            raise Invalid("exact.not_finite", number=value)
        if value.is_number and parameter.condition(value) is sp.false:
            if parameter.domain.end == 1 and value.is_Rational and 1 < value <= 100:
                raise Invalid("families.percentage", **words)
            raise Invalid("families.out_of_range", condition=parameter.condition(sp.Symbol(name)), **words)
        if parameter.whole and value.is_integer is False:
            raise Invalid("families.not_whole", **words)

    def with_parameters(self, parameters: tuple[sp.Basic, ...]) -> Self:
        law = super().with_parameters(parameters)
        law.spelt = {}
        return law

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        law = super().substituted(values)
        if isinstance(law, Family) and law is not self:
            law.spelt = {keyword: substituted(value, values) for keyword, value in self.spelt.items()}
            if len(law.spelt) == len(law.parameters) == 1:
                # Exponential(mean = 2) would be misread as Exponential(1/2).
                ((keyword, value),) = law.spelt.items()
                law.written = applied(type(law).__name__, relation(Name(keyword), "=", value))
        return law

    def requirement(self) -> sp.Basic:
        # `variance = v` means v > 0, which is simpler than the same condition on its square root.
        converted = {self.keywords[keyword][0]: value for keyword, value in self.spelt.items()}
        own = [p.condition(converted.get(p.name, v)) for p, v in zip(self.declared, self.parameters, strict=True)]
        return all_of([*own, *conjuncts(self.joint_requirement())])

    def widened(self) -> "Family":
        """The same law in a wider family that is closed under addition, if there is one."""
        return self

    def plus(self, other: Distribution) -> Distribution | None:
        if not isinstance(other, Family):
            return None
        first, second = (
            (self, other) if self.additive and type(self) is type(other) else (self.widened(), other.widened())
        )
        if not first.additive or type(first) is not type(second):
            return None
        pairs = list(zip(first.declared, first.parameters, second.parameters, strict=True))
        if any(a != b for p, a, b in pairs if p.name not in first.additive):
            return None
        return first.of(*(a + b if p.name in first.additive else a for p, a, b in pairs))

    def total_of_copies(self, count: sp.Expr) -> "Family | None":
        """The law of the sum of so many independent copies, if it is in a family."""
        law = self if self.additive else self.widened()
        pairs = zip(law.declared, law.parameters, strict=True)
        return law.of(*(count * a if p.name in law.additive else a for p, a in pairs)) if law.additive else None

    def joint_requirement(self) -> sp.Basic:
        """What the parameters must satisfy together."""
        return sp.true

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return tuple(v for p, v in zip(self.declared, self.parameters, strict=True) if p.whole)

    @classmethod
    def of(cls, *parameters: Any) -> Self:
        """The member with these parameters in their declared order, unchecked."""
        law = cls.__new__(cls)
        law.parameters, law.spelt = tuple(map(sp.S, parameters)), {}
        law.written = law.write()
        return law
