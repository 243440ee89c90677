"""Reading Markov chains, Poisson processes and recursions that are not written out."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, WholeSentence, applied, listed, relation
from symprob.errors import Invalid, Unsolved
from symprob.families.discrete import NegativeBinomial
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import labels_of
from symprob.families.processes import MarkovChain, PoissonProcess, Process
from symprob.model.functions import choice
from symprob.model.processes import CountingProcess, arrival, declare_chain, recursion
from symprob.model.quantities import quantity
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import Variable, draw, variables_in
from symprob.worksheet import collections
from symprob.worksheet.any_length import OpenRange, declared_range
from symprob.worksheet.arguments import checked_call, keywords
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.scope import DeclaredTerms, canonical_name
from symprob.worksheet.syntax.parser import Node, Statement, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

Declared = tuple[list[Variable], Formula]
"""The new variables, and their declaration as written."""


def call_process(read: "Reader", name: str, arguments: list[Node]) -> Any:
    """`MarkovChain(...)`, `PoissonProcess(...)`, `arrival(N, k)`, or `N(t)` for a process N."""
    read = replace(read, symbols=True)
    items, named = keywords(arguments)
    if isinstance(process := read.stored(name), CountingProcess):
        return checked_call(name, process, [read.operand(item) for item in arguments], {})
    if name == "MarkovChain":
        states = named.get("states", items[1] if items[1:] else None)
        if states is not None and states.data == "list" and not any(states.find_data("loop")) and states.children:
            collections.read_keys(read, states.children)
    options = {keyword: read(node) for keyword, node in named.items()}
    if isinstance(options.get("start"), collections.Members):
        options["start"] = collections.law_or_value(read, named["start"])
    function: Any = {"MarkovChain": MarkovChain, "PoissonProcess": PoissonProcess, "arrival": arrival}[name]
    return checked_call(name, function, [read(item) for item in items], options)


def declare_processes(read: "Reader", items: list[Node], law: Process) -> Declared:
    """Bind `X[0..inf] ~ MarkovChain(...)` or `N ~ PoissonProcess(...)`; several names are independent processes."""
    variables = []
    for item in items:
        if isinstance(law, MarkovChain):
            span = declared_range(read, item)
            if span is None or item.children[0].data != "word":
                raise Invalid("chains.chain_range").at(offset_of(item))
            ends = (span.low, span.high) if isinstance(span, OpenRange) else (span.start, span.stop - 1)
            terms = declare_chain(canonical_name(item.children[0].children[0]), law, *map(sp.S, ends))
            variables.append(terms.term.expression.sequence)
            read.scope.bind(variables[-1].stem, terms)
        elif item.data == "word":
            variables += draw(law, [(canonical_name(item.children[0]), None)])
            read.scope.bind(variables[-1].stem, CountingProcess(variables[-1]))
        else:
            raise Invalid("worksheet.not_a_name").at(offset_of(item))
    return variables, _as_written(law, variables)


def _as_written(law: Process, variables: list[Variable]) -> Formula:
    if isinstance(law, PoissonProcess):
        names = listed(applied(variable.stem, Name("t")) for variable in variables)
        return WholeSentence.of(
            "chains.let_poissons" if variables[1:] else "chains.let_poisson", names=names, rate=law.written_rate()
        )
    lines = [line for v in variables if isinstance(v.law, MarkovChain) for line in v.law.statement(v.stem)[1:]]
    assert isinstance(law, MarkovChain)
    return WholeSentence.of(
        "chains.let_chains" if variables[1:] else "chains.let_chain",
        names=listed(Name(variable.stem, Name("i")) for variable in variables),
        displayed=listed([relation(Name("S"), "=", law.written_states()), *dict.fromkeys(lines)]),
    )


def is_recursion(read: "Reader", statement: Statement) -> bool:
    """Whether the statement ends in `for i in k..inf`, or in a long loop, or goes on from first terms to a symbol."""
    span = statement.loops[0].children[1] if len(statement.loops) == 1 else None
    if span is None or span.data != "range":
        return False
    end = span.children[1]
    if end.data == "word" and read.is_undeclared(end) and end.children[0] in ("inf", "∞"):
        return True
    target = statement.items[0]
    continues = target.data == "index" and isinstance(read.stored(str(target.children[0].children[0])), DeclaredTerms)
    if end.data == "number" or not continues:
        return end.data == "number" and read.scope.keeps_loops and isinstance(read(span), OpenRange)
    return isinstance(indices := replace(read, symbols=True)(span), OpenRange) and not variables_in(indices.high)


def declare_recursion(read: "Reader", statement: Statement) -> Declared:
    """Bind `X[i] = ... for i in k..inf` or `X[i] ~ ... for i in k..inf`, after any terms that X already has."""
    assert statement.right is not None
    word, span, *tests = statement.loops[0].children
    target, *others = statement.items
    if tests or others or statement.given or not _is_term_at(target, word):
        raise Unsolved("chains.recursion_form").at(offset_of(target))
    stem, start = canonical_name(target.children[0].children[0]), read.integer(span.children[0])
    earlier = read.scope.names.get(stem)
    initial = list(earlier.series()) if isinstance(earlier, DeclaredTerms) else []
    if isinstance(earlier, DeclaredTerms) and max(earlier.by_index) != start - 1:
        raise Invalid("chains.recursion_start", name=stem, index=max(earlier.by_index) + 1).at(offset_of(span))
    right = statement.right if statement.defines else with_book_laws(statement.right)

    def rule(terms: SymbolicSeries, index: Any) -> Any:
        inner = replace(read, symbols=not statement.defines).with_locals({stem: terms, canonical_name(word): index})
        value = collections.law_or_value(inner, right)
        if isinstance(value, Distribution) == statement.defines:
            raise Invalid("worksheet.law_as_value" if statement.defines else "families.not_a_law", value=value.written)
        return with_extinction(value, stem)

    words = {str(node.children[0]) for node in right.find_data("word") if read.is_free_name(node)}
    labels = words - {stem, str(word)} if any(labels_of(term.expression) for term in initial) else set()
    terms = recursion(stem, initial, rule, first=start - len(initial), last=read(span).high, labels=labels)
    if initial:
        del read.scope.names[stem]
    read.scope.bind(stem, terms)
    sequence = terms.term.expression.sequence
    return [sequence], sequence.law.statement(stem)[-1]


def with_extinction(law: Any, stem: str) -> Any:
    """The law of a sequence's term. A negative binomial sum over an earlier term is 0 once that term is."""
    if isinstance(law, NegativeBinomial) and any(variable.stem == stem for variable in variables_in(law.r)):
        return choice(quantity(law.r) == 0, {0}, law)
    return law


def _is_term_at(target: Node, index: str) -> bool:
    if target.data != "index" or target.children[0].data != "word":
        return False
    places = target.children[1].children[0].children
    return len(places) == 1 and places[0].data == "word" and places[0].children[0] == index
