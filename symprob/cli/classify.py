"""`symprob classify`: learn naive Bayes from a table, then explain one case or classify many."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symprob.cli import output
from symprob.errors import Invalid, Undefined
from symprob.files import refuse_overwriting, replacing
from symprob.sentences import sentence

if TYPE_CHECKING:
    from symprob.classifier import NaiveBayes
    from symprob.tables.data_table import DataTable

_LIST_OPTIONS = {
    "ignore": "columns to leave out",
    "numeric": "columns that are normal within each class (default: those of numbers that are not all whole)",
    "categorical": "columns whose numbers are labels",
    "words": "text columns, by word counts",
    "presence": "text columns, by word presence",
    "missing": "cells to skip, beside empty ones (default: ?,NA,N/A,NaN)",
}
_LEARNING_OPTIONS = (
    "target",
    "smoothing",
    "prior_smoothing",
    "priors",
    "var_smoothing",
    "weight",
    "ddof",
    "case",
    *_LIST_OPTIONS,
)
_READING_OPTIONS = ("unseen", "encoding", "sheet", "decimal")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("given", nargs="*", metavar="[TRAIN] COLUMN=VALUE", help="the training table, then a case to explain")
    add("--target", metavar="COLUMN", help="the class column")
    add("--input", metavar="FILE", help="a table to classify")
    add("--cv", type=int, metavar="K", help="report the accuracy of K-fold cross-validation on the training table")
    add("--parameters", action="store_true", help="write the learnt estimates as a table")
    add("--telling", type=int, metavar="N", help="write the N most telling values or words of each class as a table")
    add("--exact", action="store_true", help="write a table's numbers exactly, not as decimals")
    add("--save", metavar="FILE", help="write the model as JSON")
    add("--model", metavar="FILE", help="a saved model, instead of a training table")
    add("--smoothing", metavar="A", help="added to every count: a number or a symbol (default: 0)")
    add("--prior-smoothing", metavar="A", help="added to every class count (default: as --smoothing)")
    add("--priors", metavar="A=P,B=Q", help="fixed probabilities of the classes (default: estimated)")
    add("--var-smoothing", metavar="A", help="the share of the greatest variance added to every variance (default: 0)")
    add("--weight", metavar="COLUMN", help="a column of frequencies")
    for name, meaning in _LIST_OPTIONS.items():
        add(f"--{name}", action="extend", type=_names, metavar="A,B", help=meaning)
    add("--ddof", metavar="N", help="a variance divides by n - N (default: 0)")
    add("--unseen", choices=("error", "ignore"), help="for a value that no training row has (default: error)")
    add("--case", choices=("fold", "keep"), help="for labels that differ only in letter case")
    add("--encoding", help="of text files (default: detected)")
    add("--sheet", help="of workbooks (default: the one that has the columns)")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, where the numbers leave it in doubt")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def run_classify(arguments: argparse.Namespace) -> int:
    """Do what the options ask. The status is 1 if some row could not be classified."""
    from symprob.classifier import NaiveBayes

    words = list(arguments.given)
    train = None if arguments.model or not words else words.pop(0)
    case = _parse_case(words)
    _check_task(arguments, train, has_case=bool(case))
    files = list(filter(None, (train, arguments.model, arguments.input)))
    for written in filter(None, (arguments.save, arguments.output)):
        refuse_overwriting(written, files)
        files.append(written)
    chosen = vars(arguments)
    options = {name: chosen[name] for name in (*_LEARNING_OPTIONS, *_READING_OPTIONS) if chosen[name] is not None}
    if train:
        model = NaiveBayes(**options)
        with _with_progress_bar(model.training_table(train), "classifier.reading", arguments.lang) as table:
            model.fit(table)
    elif fixed := [name for name in _LEARNING_OPTIONS if name in options]:
        raise Invalid("classifier.fixed_option", option=fixed[0].replace("_", "-"))
    else:
        model = NaiveBayes.load(arguments.model, **options)
    if arguments.save:
        model.save(arguments.save)
    if arguments.input:
        return _classify_table(model, arguments)
    if arguments.cv is not None:
        _cross_validate(model, table, arguments)
    elif arguments.telling is not None or arguments.parameters:
        _write_estimates(model, arguments)
    elif case or arguments.output or not arguments.save:
        _explain_case(model, case, arguments, [file for file in files if file != arguments.output])
    return 0


def _check_task(arguments: argparse.Namespace, train: str | None, *, has_case: bool) -> None:
    """Refuse options that ask for two tasks, or for one without the data that it needs."""
    if not (arguments.model or (train and arguments.target)):
        raise Invalid("classifier.train_or_model")
    validating, listing = arguments.cv is not None, arguments.telling is not None
    if sum(map(bool, (has_case, arguments.input, validating, arguments.parameters, listing))) > 1:
        raise Invalid("classifier.one_task")
    if validating and not train:
        raise Invalid("classifier.cv_needs_rows")


def _parse_case(words: list[str]) -> dict[str, str]:
    case: dict[str, str] = {}
    for word in words:
        name, sign, value = word.partition("=")
        if not sign:
            raise Invalid("classifier.bad_pair", word=word)
        if name in case:
            raise Invalid("classifier.given_twice", column=name)
        case[name] = value
    return case


@contextmanager
def _with_progress_bar(table: "DataTable", key: str, lang: str) -> Iterator["DataTable"]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=1, desc=sentence(key, lang), bar_format=layout, delay=0.5, miniters=0, leave=False, disable=None
    ) as bar:
        table.watch = lambda share: bar.update(share - bar.n)
        yield table


def _explain_case(model: "NaiveBayes", case: dict[str, str], arguments: argparse.Namespace, kept: list[str]) -> None:
    from symprob.render import render_block
    from symprob.render.document import Result

    given = ", ".join(f"{name} = {value}" for name, value in case.items())
    question = f"pmf({model.target} | {given})" if case else f"pmf({model.target})"
    try:
        result = Result(question, answer=model.explain(case))
    except Undefined as error:
        error.interface = "command"
        result = Result(question, error=error)
    output.write_output(
        [render_block(result, output.chosen_format(arguments), output.options_of(arguments))], arguments, kept
    )


def _table_destination(arguments: argparse.Namespace) -> tuple[Any, str]:
    """A context that opens where a table goes, and that file's suffix."""
    suffix = Path(arguments.output or "").suffix.lower()
    if suffix not in ("", ".csv", ".tsv", ".txt") or arguments.format not in (None, "text"):
        raise Invalid("classifier.table_format", file=arguments.format or arguments.output)
    return replacing(arguments.output) if arguments.output else nullcontext(sys.stdout.buffer), suffix


def _cross_validate(model: "NaiveBayes", table: "DataTable", arguments: argparse.Namespace) -> None:
    from symprob.classifier.evaluation import cross_validation
    from symprob.cli.classification_report import ClassificationReport

    destination, _ = _table_destination(arguments)
    evaluation = cross_validation(table, model.fitted.target, model.options, arguments.cv)
    report = ClassificationReport(**vars(evaluation), lang=arguments.lang, digits=arguments.digits)
    with destination as file:
        file.write("".join(f"{line}\n" for line in report.lines()).encode())
        file.flush()


def _write_estimates(model: "NaiveBayes", arguments: argparse.Namespace) -> None:
    """Write the parameters, or the most telling values. The last cell of each row is a number or a formula."""
    from symprob.classifier.parameters import Estimate, TellingValue, estimates, telling_values
    from symprob.exact.digits import decimal
    from symprob.render.text import inline
    from symprob.tables.columns import EncodedColumn
    from symprob.tables.csv_writing import write_table

    def written(number: Any) -> str:
        as_decimal = number.is_number and not (arguments.exact or number.is_Integer)
        return decimal(number, arguments.digits) if as_decimal else inline(number, whole=True)

    destination, suffix = _table_destination(arguments)
    found = estimates(model.fitted) if arguments.parameters else telling_values(model.fitted, arguments.telling)
    rows = [(*row[:-1], written(row[-1])) for row in found]
    header = list((Estimate if arguments.parameters else TellingValue)._fields)
    batches: Any = [[EncodedColumn.of(column) for column in zip(*rows, strict=True)]] if rows else []
    with destination as file:
        write_table(file, header, batches, "\t" if suffix == ".tsv" else ",", for_excel=bool(suffix))
        file.flush()


def _classify_table(model: "NaiveBayes", arguments: argparse.Namespace) -> int:
    from symprob.cli.classification_report import ClassificationReport

    destination, suffix = _table_destination(arguments)
    report = ClassificationReport(model.fitted, lang=arguments.lang, digits=arguments.digits)
    with (
        _with_progress_bar(model.table(arguments.input), "classifier.classifying", arguments.lang) as table,
        destination as file,
    ):
        kept = table.separator if table.names[1:] and table.separator in (";" if suffix == ".csv" else ";\t|") else ","
        separator = "\t" if suffix == ".tsv" else kept
        report.classify(table, file, separator, exactly=arguments.exact, for_excel=bool(suffix))
        file.flush()
    print(*report.lines(), sep="\n", file=sys.stdout if suffix else sys.stderr)
    return 1 if report.faults else 0
