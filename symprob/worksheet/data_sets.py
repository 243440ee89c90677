"""Reading the data that `mean`, `median` and the other descriptive statistics are asked of."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Name, Operator, Spelling
from symprob.errors import Invalid, SymprobError
from symprob.families.distribution import expression_of
from symprob.model.data.data_set import DataSet, Description
from symprob.model.data.samples import Censored
from symprob.model.data.summaries import Summary
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequences.series import INDEX, Series
from symprob.statistics.descriptive import STATISTICS, described
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_OF_SAMPLES = ("mean", "sample_variance", "sample_sd")
"""The statistics that mean nothing for a single variable, and so are those of its observations."""


def read_classes(read: "Reader", pairs: Sequence[Node]) -> DataSet | None:
    """The table `{0..10: 8, 10..20: 22}`; None for any other."""
    if any(pair.children[0].data != "range" for pair in pairs):
        return None
    rows = [
        [quantity(read.operand(node)).number for node in (*pair.children[0].children, pair.children[1])]
        for pair in pairs
    ]
    return DataSet.grouped([(low, high) for low, high, _ in rows], [count for *_, count in rows])


def data_statistic(read: "Reader", name: str, items: list[Node]) -> Answer | None:
    """The statistic, if its arguments are data."""
    count = 2 if name in ("Cov", "Corr") else 1
    if name not in STATISTICS or len(items) != count + (name == "quantile") or read.facts or read.local:
        return None
    data = [_named_data(read, name, node) for node in items[:count]]
    if not (found := tuple(filter(None, data))) or None in data:
        return None
    if not all(f.is_Integer and f >= 0 for each in found for f in each.frequencies) or found[0].size == 0:
        raise Invalid("descriptive.counts")
    if found[1:] and (any(each.frequencies for each in found) or found[0].size != found[1].size):
        raise Invalid("descriptive.pairs", name=name)
    level = quantity(read.operand(items[1])).number if name == "quantile" else sp.S.Half
    if not (level.is_Rational and 0 < level < 1):
        raise Invalid("statistics.level", level=level)
    read.scope.answers.append(answer := described(Description(name, found, level)))
    return answer


def _named_data(read: "Reader", name: str, node: Node) -> DataSet | None:
    """The data that a list or a table, or the name of one, stands for."""
    if node.data in ("list", "table"):
        data = _as_data(read(node))
        return data and _with_own_letter(read, data, data.written)
    if node.data != "word":
        return _transformed_data(read, node)
    word, names = canonical_name(node.children[0]), read.scope.names
    value, samples = names.get(word), read.scope.evidence.samples
    if isinstance(value, Quantity):
        own = [sample for sample in samples if sample.variable == value.expression and name in _OF_SAMPLES]
        if len(own) != 1 or own[0].censored or own[0].function is not None or not own[0].counts:
            return None
        data, letter = _observations(own[0].counts), own[0].letters[0]
        return data and replace(data, letter=letter, index=Name(letter) if samples[1:] else None)
    if (data := _as_data(value)) is None or (data.classes and name in ("min", "max")):
        return None
    words = [other for other, stored in names.items() if isinstance(stored, list | dict | DataSet | Series)]
    # A bar does not suit a long name, and the working has its own f and n.
    unsuited = [other for other in words if other[1:] or other in "fn"]
    letter = dict(zip(unsuited, (x for x in "xyzuvw" if x not in names), strict=False)).get(word, word)
    title = None if letter == word else Name(word)
    return replace(data, letter=letter, title=title, index=Name(letter) if words[1:] else None)


def _transformed_data(read: "Reader", node: Node) -> DataSet | None:
    """The values of a formula in named lists, under a letter of their own."""
    if (title := formula_in_lists(read, node)) is None or (data := _as_data(read(node))) is None:
        return None
    return _with_own_letter(read, data, title)


def formula_in_lists(read: "Reader", node: Node) -> Formula | None:
    """Arithmetic on named lists of numbers, such as 2x + 3, as it is written; None for anything else."""
    names, words = read.scope.names, {canonical_name(word.children[0]) for word in node.find_data("word")}
    is_arithmetic = not any(part.data in ("call", "index", "list") for part in node.iter_subtrees())
    are_lists = words and all(isinstance(names.get(word), list | Series) and _as_data(names[word]) for word in words)
    if not (is_arithmetic and are_lists):
        return None
    written: Formula = read.with_locals({word: quantity(sp.Symbol(word)) for word in words}).operand(node).written
    return written


def _with_own_letter(read: "Reader", data: DataSet, title: Formula) -> DataSet:
    """Data that have no name, under a letter that no others have while any is left."""
    names, letters = read.scope.names, read.scope.data_letters
    free = [x for x in ("" if names else "xy") + "uvwztqabcdeghk" if x not in names]
    unused = (x for x in free if x not in letters.values())
    letter = letters.setdefault(title, next(unused, "x"))
    return replace(data, letter=letter, title=title, index=Name(letter))


def total_of_lists(read: "Reader", node: Node, terms: Any) -> Quantity | None:
    """The total of a formula in named lists of numbers, which is called Σ and not by all its terms."""
    words = {canonical_name(word.children[0]) for word in node.find_data("word")}
    lists = {word: value for word in words if type(value := read.scope.names.get(word)) is list and _as_data(value)}
    if not lists or read.local or read.facts or not isinstance(terms, list | Series) or not _as_data(terms):
        return None
    if any(part.data == "index" for part in node.iter_subtrees()):
        return None
    indexed = {word: Series(value, general=Name(word, INDEX)) for word, value in lists.items()}
    try:
        term = getattr(read.with_locals(indexed)(node), "general", None)
    except SymprobError:
        return None
    found = Series(terms).sum()
    return term and Quantity(found.expression, Spelling(Operator("sum", term, INDEX), found.expression, found.written))


def _observations(counts: Sequence[tuple[sp.Basic, sp.Expr]]) -> DataSet | None:
    if isinstance(counts, Summary):
        return DataSet((), summary=counts) if all(x.is_Rational for x in counts.parts.values()) else None
    if all(count.is_Integer for _, count in counts) and sum(count for _, count in counts) < 2 * len(counts):
        return _as_data([value for value, count in counts for _ in range(count)])
    return _as_data(dict(counts))


def _as_data(value: Any) -> DataSet | None:
    """A list or a table as data, if its values are fractions."""
    if not (type(value) is Series or isinstance(value, list | dict)):
        return value if isinstance(value, DataSet) else None
    values = [sp.nan if isinstance(x, list | Censored | Series) else expression_of(x) for x in value]
    if not values or not all(x.is_Rational for x in values):
        return None
    if not isinstance(value, dict):
        return DataSet(tuple(values))
    rows = sorted(zip(values, map(expression_of, value.values()), strict=True))
    return DataSet(tuple(x for x, _ in rows), tuple(count for _, count in rows))
