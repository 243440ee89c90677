"""Reading a distribution, by its full name or as books abbreviate it after `~`: N(μ, σ²), B(n, p), χ²(k)."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp
from lark import Token, Tree

from symprob.derivation.formula import applied
from symprob.errors import Invalid
from symprob.families import FAMILIES
from symprob.families.by_formula import CDF, ByFormula, Flat
from symprob.families.distribution import Distribution, Family, expression_of
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.model.declarations import declare
from symprob.model.evidence import assume
from symprob.model.facts import Unknown
from symprob.model.functions import sqrt
from symprob.model.quantities import Quantity, quantity
from symprob.worksheet.any_length import OpenRange, UrnOfIntegers
from symprob.worksheet.arguments import checked_call, keywords, local_symbols
from symprob.worksheet.generating_functions import GENERATING_FUNCTIONS, read_generating_function
from symprob.worksheet.scope import Scope, canonical_name
from symprob.worksheet.spellings.subscripts import with_subscript_in_brackets
from symprob.worksheet.spellings.supports import as_inequality, ends_of_run, on_whole_line, plain_support
from symprob.worksheet.syntax.parser import Node, is_square, members_of, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_BOOK_NAMES = {
    "Bernoulli": "Bern Ber 伯努利分布 两点分布",
    "Binomial": "B b Bin Binom 二项分布",
    "DiscreteUniform": "DUnif 离散均匀分布",
    "Geometric": "Geom Geo Ge 几何分布",
    "NegativeBinomial": "负二项分布",
    "Pascal": "帕斯卡分布",
    "NB": "NB Nb NBin NegBin",
    "Poisson": "P pi Poi Po Pois 泊松分布",
    "Hypergeometric": "超几何分布",
    "BetaBinomial": "贝塔二项分布",
    "Multinomial": "Mult 多项分布",
    "Draw": "Draw 不放回抽取",
    "Uniform": "U Unif 均匀分布",
    "Triangular": "三角分布",
    "Beta": "Be 贝塔分布",
    "LogNormal": "Lognormal LN 对数正态分布",
    "Exponential": "Exp E Expo 指数分布",
    "Gamma": "Gamma 伽马分布",
    "InverseGamma": "逆伽马分布",
    "ChiSquared": "chi2 卡方分布",
    "StudentT": "t",
    "FRatio": "F",
    "Cauchy": "柯西分布",
    "Laplace": "拉普拉斯分布",
    "Logistic": "逻辑斯谛分布",
    "Pareto": "帕累托分布",
    "Lomax": "洛马克斯分布",
    "LogLogistic": "对数逻辑斯谛分布",
    "Rayleigh": "瑞利分布",
    "Weibull": "韦布尔分布",
    "MGF": "MGF",
    "PGF": "PGF",
    "Dirichlet": "狄利克雷分布",
}
_FAMILY_OF = {name: family for family, names in _BOOK_NAMES.items() for name in names.split()} | {"N": "N", "Ga": "Ga"}
_FAMILY_OF |= {name.lower(): name for name, family in FAMILIES.items() if issubclass(family, Family)}
"""N is not `Normal`, since it takes variances; nor Ga `Gamma`, since its second parameter is known to be a rate."""
_TABLE_LETTERS = {"N": "Z", "StudentT": "T", "ChiSquared": "Q", "FRatio": "F"}
_KEYWORD_OF = {"均值": "mean", "方差": "variance", "标准差": "sd", "速率": "rate", "尺度": "scale", "形状": "shape"}
_KEYWORD_OF |= {"lambda": "rate"}


def with_book_laws(node: Node) -> Node:
    """What stands after `~`, with a `law` node for each abbreviation. There a letter names nothing but its family."""
    node = with_subscript_in_brackets(node)
    match node.data, node.children:
        case "if_else", [test, *branches]:
            return Tree("if_else", [test, *map(with_book_laws, branches)])
        case "group", [items] if len(items.children) == 1:
            return with_book_laws(items.children[0])
        case "juxtaposition", [name, values] if values.data == "set" and _FAMILY_OF.get(_spelling(name)) == "Uniform":
            return with_book_laws(values)
        case "set", values if any(value.data == "dots" for value in values):
            low, high = ends_of_run(values)
            return Tree("law", [Token("WORD", "DiscreteUniform", offset_of(node)), low, high]) if high else node
        case "juxtaposition", [name, brackets] if brackets.data in ("group", "rows"):
            items = [item for row in brackets.children for item in row.children]
        case "call" | "index", [name, arguments] if len(arguments.children) == 2 and not arguments.children[1].children:
            name, items = name if node.data == "index" else Tree("word", [name]), arguments.children[0].children
        case _:
            return node
    family = _FAMILY_OF.get(_spelling(name))
    if family is None or (node.data == "index" and (family != "Uniform" or len(items) != 2)):
        return node
    return _law_node(next(name.scan_values(bool)).update(value=family), items)


def _law_node(family: Token, items: list[Node]) -> Node:
    """A family with its arguments. A draw from a choice of urns is a choice of draws."""
    if family == "Draw" and len(items) == 1 and items[0].data == "if_else":
        test, *urns = items[0].children
        return Tree("if_else", [test, *(_law_node(family, [urn]) for urn in urns)])
    return Tree("law", [family, *items])


def variable_of_table(read: "Reader", node: Node) -> Quantity | None:
    """A variable with the law, if the node names one whose quantiles books tabulate: N(0, 1), t(15), χ²(9), F(3, 5)."""
    law = with_book_laws(node)
    if law.data != "law" or law.children[0] not in _TABLE_LETTERS:
        return None
    if read.stored(canonical_name(next(node.scan_values(bool)))) is not None:
        return None
    (variable,) = declare([(_TABLE_LETTERS[law.children[0]], None)], read(law))
    return variable


def _spelling(name: Node) -> str:
    if is_square(name):
        return _spelling(name.children[0]) + "2"
    return canonical_name(name.children[0]) if name.data == "word" else ""


def read_law(read: "Reader", name: str, *arguments: Node) -> Any:
    """The distribution of this name. A new name among its arguments is a symbol."""
    read = replace(read, symbols=True)
    if name in GENERATING_FUNCTIONS:
        return read_generating_function(read, name, *arguments)[0]
    items, named = keywords([*map(_with_variance_named, arguments)])
    named = {_KEYWORD_OF.get(keyword, keyword): node for keyword, node in named.items()}
    if name == "N":
        return _normal_by_variances(read, items, named)
    if name == "Ga" and len(items) + len(named) == 2 and named.keys() <= {"shape"}:
        named["rate"] = items.pop()
    name = "Gamma" if name == "Ga" else name
    _refuse_if_books_disagree(read, name, items)
    if name == "Any":
        return _unnamed_law(read, items, named)
    family: Any = FAMILIES[name]
    on_region = name == "Uniform" and len(items) > 1 and items[1].data in ("comparison", "and", "or", "not")
    if (ByFormula in family.__mro__ and family is not Flat) or (on_region and not named):
        if len(arguments) < 2 or any(word.data != "word" for word in members_of(arguments[0])):
            raise Invalid("families.formula_usage", family=str(name))
        return _law_by_formula(read, family, *arguments)
    values, options = [read(item) for item in items], {keyword: read(node) for keyword, node in named.items()}
    if issubclass(family, Family):
        return family(*values, **options)
    if name == "Draw" and len(values) == 1 and isinstance(values[0], OpenRange):
        return UrnOfIntegers(values[0])
    if name in ("Draw", "Table") and not all(isinstance(value, dict | list | range) for value in values):
        raise Invalid("families.bad_urn")
    return checked_call(name, family, values, options)


def _refuse_if_books_disagree(read: "Reader", name: str, items: list[Node]) -> None:
    if name == "NB":
        raise Invalid("worksheet.two_negative_binomials")
    if name == "Normal" and len(items) == 2 and is_square(items[1]):
        mean, square = (read.operand(item).written for item in items)
        raise Invalid("worksheet.normal_square", mean=mean, square=square).at(offset_of(items[1]))


def _with_variance_named(argument: Node) -> Node:
    """The argument, with `variance = v` for `σ² = v`."""
    if argument.data != "comparison" or argument.children[1:-1] != ["="]:
        return argument
    left, sign, value = argument.children
    if not is_square(left) or _spelling(left) != "sigma2":
        return argument
    return Tree("comparison", [Tree("word", [sign.update(value="variance")]), sign, value])


def _law_by_formula(read: "Reader", family: Any, point: Node, *rest: Node) -> Any:
    """A law such as Density(point, formula, support), or Uniform(point, region)."""
    variables = members_of(point)
    formula, support = (list(rest[:1]), rest[1:]) if issubclass(family, ByFormula) else ([], rest)
    conditions = plain_support(list(support), variables)
    parts = [*formula, *(conditions if family.discrete else map(as_inequality, conditions))]
    if family is CDF and conditions and (whole := on_whole_line(point, *parts[:2])):
        parts[:2] = [whole]
    inner, earlier = read.with_locals(local_symbols(variables)), _symbols_in_use(read.scope)
    law = family(inner(point), *(quantity(inner.operand(part)) for part in parts))
    # The letter σ is a scale, though a formula in σ² cannot say that it is positive.
    sigmas = (x for x in law.free_symbols - earlier if type(x) is sp.Symbol and x.name.startswith("sigma"))
    for x in sorted(sigmas, key=str):
        if all(part.xreplace({x: -x}) == part for part in law.parameters):
            read.scope.evidence &= assume(quantity(x) > 0)
    return law


def _normal_by_variances(read: "Reader", items: list[Node], named: dict[str, Node]) -> Distribution:
    """N(μ, σ²), N(μ₁, μ₂; σ₁², σ₂²; ρ) or N(means, covariance)."""
    earlier = _symbols_in_use(read.scope)
    values = [read(item) for item in items]
    if named and len(values) < 2:
        return Normal(*values, **{keyword: read(node) for keyword, node in named.items()})
    # Some books list each variable's mean and variance together, which a square in second place gives away.
    if named or len(values) not in (2, 5) or (len(values) == 5 and is_square(items[1])):
        raise Invalid("families.usage", forms="N(mean, variance); N(mean1, mean2; variance1, variance2; correlation)")
    if isinstance(values[0], list | tuple) and len(values) == 2:
        return MultivariateNormal(*values)
    if len(values) == 2:
        mean, variance = map(quantity, values)
        law = Normal(mean, variance) if variance.expression == 1 else Normal(mean, variance=variance)
        _assume_deviations_positive(read.scope, [variance], [mean], earlier)
        return law
    *means, first, second, correlation = map(quantity, values)
    deviations = _assume_deviations_positive(read.scope, [first, second], [*means, correlation], earlier)
    positive = {symbol: sp.Dummy(positive=True) for symbol in deviations}
    covariance = (correlation * sqrt(first) * sqrt(second)).number.xreplace(positive)
    covariance = covariance.xreplace({dummy: symbol for symbol, dummy in positive.items()})
    pair = MultivariateNormal(means, [[first, covariance], [covariance, second]])
    pair.written = applied("N", *means, first, second, correlation)
    return pair


def _unnamed_law(read: "Reader", items: list[Node], named: dict[str, Node]) -> Any:
    """Any(mean = μ, variance = σ²) or Any(mean = μ, sd = σ)."""
    earlier = _symbols_in_use(read.scope)
    moments = {keyword: quantity(read.operand(node)) for keyword, node in named.items()}
    if "sd" in moments and "variance" not in moments:
        moments["variance"] = moments.pop("sd") ** 2
    law = checked_call("Any", FAMILIES["Any"], items, moments)
    variances, means = ([moments[name]] if name in moments else [] for name in ("variance", "mean"))
    _assume_deviations_positive(read.scope, variances, means, earlier)
    return law


def _symbols_in_use(scope: Scope) -> set[sp.Basic]:
    """The symbols that are not new. One that was only called `known` or `unknown` still is."""
    evidence = scope.evidence
    named = {value.expression for name, value in scope.names.items() if scope.is_symbol(name)} - set(evidence.known)
    parts = [*evidence.assumptions, *(variable.law for variable in evidence.declared)]
    return named.union(*(part.free_symbols for part in parts))


def _assume_deviations_positive(
    scope: Scope, variances: list[Quantity], others: list[Quantity], earlier: set[sp.Basic]
) -> list[sp.Symbol]:
    """Take as positive each new symbol that occurs only as a squared factor of the variances, and return those."""
    spreads = list(map(expression_of, variances))
    candidates = sp.Tuple(*spreads).free_symbols - expression_of(others).free_symbols - earlier
    deviations = [
        symbol
        for symbol in sorted(candidates, key=str)
        if type(symbol) in (sp.Symbol, Unknown)
        and not any(spread.has(symbol) and (spread / symbol**2).has(symbol) for spread in spreads)
    ]
    scope.evidence &= assume(*(quantity(symbol) > 0 for symbol in deviations))
    return deviations
