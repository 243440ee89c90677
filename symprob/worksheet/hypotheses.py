"""Reading the null hypothesis of a test: `fit(X)`, `independent([[20, 30], [25, 15]])`, or relations."""

from typing import TYPE_CHECKING, Any

from symprob.errors import Invalid
from symprob.model.hypotheses import fit, independence_in, is_table
from symprob.worksheet.arguments import keywords
from symprob.worksheet.syntax.parser import Node, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def with_level_unnamed(items: list[Node]) -> list[Node]:
    """The arguments of a test, with 0.05 for `α = 0.05` after the hypothesis."""
    others, named = keywords(items[1:], ("α", "alpha", "level"))
    return [*items[:1], *named.values(), *others]


def read_null(read: "Reader", node: Node) -> Any:
    name = node.children[0] if node.data == "call" else None
    if name not in ("fit", "independent"):
        return read.operand(node)
    items, loops, *after_bar = (part.children for part in node.children[1].children)
    subject = read(items[0]) if len(items) == 1 and not (loops or after_bar) else None
    if subject is None or (name == "independent") != is_table(subject):
        raise Invalid("families.usage", forms="fit(X); independent([[20, 30], [25, 15]])").at(offset_of(node))
    return fit(subject) if name == "fit" else independence_in(subject)
