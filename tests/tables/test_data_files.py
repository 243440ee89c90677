"""Files as people save them read like clean ones, or are refused with the cause and the place."""

import csv
import io
import random
from collections import namedtuple
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from symprob import Invalid, NaiveBayes, Normal, column, observe, rv, solve
from symprob.tables.cell_values import cell_value
from symprob.tables.opening import open_table
from symprob.thresholds import tables as thresholds

CLEAN = "région,poids,achat\nÎle,12.5,non\nRhône,7,oui\nNord,0.25,non\nÎle,31,oui\nRhône,4.75,non\nNord,18,oui\n"
WEIGHTS = [Fraction(25, 2), 7, Fraction(1, 4), 31, Fraction(19, 4), 18]
REGIONS = ["Île", "Rhône", "Nord"] * 2


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


FORMS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("12.5", '"12,5"').replace("0.25", '"0,25"').replace("4.75", '"4,75"'),
    "spaces": CLEAN.replace(",", " ,\u00a0 "),
    "spaces around quotes": CLEAN.replace(",non", ', "non" ').replace("Nord", '"Nord" '),
    "only spaces": CLEAN.replace(",", "  "),
    "full-width": CLEAN.replace(",", "，").replace("31", "３１"),
    "decomposed accents": CLEAN.replace("ô", "o\u0302", 1).replace("é", "e\u0301"),
    "title": f"poids\nExported,today\n\n{CLEAN}",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nNord", "\n,,\n \n\nNord") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "capitals": CLEAN.replace("poids", "POIDS"),
    "exponents": CLEAN.replace("12.5", "1.25E+01").replace("0.25", "25%"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(saved, form):
    path = saved(FORMS[form])
    assert (column(path, "poids"), column(path, "région")) == (WEIGHTS, REGIONS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("7,oui", "7,oui,x"), "Row 3: The header has 3 cells, but this row has 4"),
        (CLEAN.replace("7,oui", "oui"), "Row 3: The header has 3 cells, but this row has 2"),
        (CLEAN.replace("\n", ",\n").replace("7,oui,", "7,5,oui"), "Row 3: Cell 4 is under no column name"),
        (CLEAN.replace("7,oui", '7,"oui'), "Row 3: A quoted cell"),
        (CLEAN.replace("31", "about 31"), "Row 5: Column poids: about 31 is not a number"),
        (CLEAN.replace("31", "#DIV/0!"), "Row 5: Column poids: #DIV/0!"),
        (CLEAN.replace("12.5", '"12,5"'), "0.25 has a decimal point, but 12,5 has a decimal comma"),
        (CLEAN + "Total,73.5,\n", "Row 8: This last row, Total"),
        (CLEAN.replace("achat\n", "achat\n,kg,\n"), "Row 2: This row looks like units"),
        (CLEAN + CLEAN, "Row 8: This row repeats the header"),
        (CLEAN.replace("achat", "poids"), "Several columns are called poids"),
        (CLEAN.replace("poids", "poid"), "Did you mean poid"),
        ("poids;x\n1,234;a\n2,500;b\n", "may separate decimals or thousands"),
        ("poids;x\n1.234;a\n987;b\n", "may separate decimals or thousands"),
        pytest.param("poids\n" + "1\n" * 200 + "9" * 1_000_001, "Column poids: .* digits", id="long number"),
        ("", "holds no table"),
        ("poids\n", "holds no values"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (bytes(range(32)) * 9, "not text"),
    ],
)
def test_refusals_name_the_cause(saved, content, message):
    with pytest.raises(Invalid, match=message):
        column(saved(content), "poids")


def test_marks(saved):
    assert column(saved("x;y\n1,234;a\n"), "x", decimal=",") == [Fraction(617, 500)]
    assert column(saved("x;y\n1,234;a\n"), "x", decimal=".") == [1234]
    assert column(saved("x\n1,72\n1,8\n"), "x") == [Fraction(43, 25), Fraction(9, 5)]
    assert column(saved('x,y\n"1,234.5",a\n7,b\n'), "x") == [Fraction(2469, 2), 7]
    assert column(saved("x;y\n1.234,5;a\n2 000;b\n"), "x") == [Fraction(2469, 2), 2000]


def test_the_mark_of_the_first_rows_holds_for_later_blocks(saved):
    assert set(column(saved("x;y\n0,5;a\n" + "1,250;a\n" * 5000), "x")) == {Fraction(1, 2), Fraction(5, 4)}
    with pytest.raises(Invalid, match="has a decimal point, but 1,5"):
        column(saved("x;y\n0.5;a\n" + "1;a\n" * 9000 + "1,5;a\n"), "x")


def test_encodings(saved):
    assert column(saved("天气,迟到\n晴,是\n雨,否\n".encode("gbk")), "天气") == ["晴", "雨"]
    assert column(saved("город,x\nМосква,1\n".encode("cp1251")), "город", encoding="cp1251") == ["Москва"]
    assert column(saved("x\n" + "plain\n" * 200_000 + "é\n"), "x")[-1] == "é"
    with pytest.raises(Invalid, match="not the name of an encoding"):
        column(saved(CLEAN), "poids", encoding="hex")


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [(["男", "女"], "gbk"), (["正面", "反面"], "gbk"), (["hyvää", "huono"], "cp1252"), (["A型", "B型"], "gbk")],
)
def test_a_few_labels_that_recur_are_never_misspelt(saved, labels, encoding):
    file = saved("\n".join(["x", *labels * 30]).encode(encoding))
    assert column(file, "x", encoding=encoding) == labels * 30
    try:
        assert column(file, "x") == labels * 30
    except Invalid as error:
        assert "name its encoding" in str(error)


OTHER_ENCODINGS = {
    "Москва": "cp1251",
    "Αθήνα": "cp1253",
    "天氣遲到": "big5",
    "hayır": "cp1254",
    "Gdańsk": "cp1250",
    "płeć": "cp1250",
    "Zürich": "mac-roman",
}


@pytest.mark.parametrize("rows", [1, 30])
@pytest.mark.parametrize(("label", "encoding"), OTHER_ENCODINGS.items())
def test_another_encoding_is_not_taken_for_one_that_is_detected(saved, label, encoding, rows):
    file = saved(("x,y\n" + f"{label},1\n" * rows).encode(encoding))
    with pytest.raises(Invalid, match="name its encoding"):
        column(file, "x")
    assert column(file, "x", encoding=encoding) == [label] * rows


def test_cells():
    cells = ["2.0", "007", "-.5", "1e2", "1/2", "12e345678", "10²", " a  b ", 0.1, 1 / 3, float("nan"), True, "'=1"]
    values = [2, "007", Fraction(-1, 2), 100, "1/2", "12e345678", "10²", "a b", Fraction(1, 10), Fraction(1, 3)]
    assert list(map(cell_value, cells)) == [*values, None, "TRUE", "=1"]


def test_gaps_are_skipped_in_a_sample_but_not_in_a_sequence(saved):
    path = saved("x,y\n1,5\n,6\n3,\nNA,\nn/a,\n")
    assert (column(path, "x"), column(path, "y")) == ([1, 3], [5, 6])
    terms = rv("T", Normal(0, 1), size=2)
    assert observe(terms, column(path, "y")).events
    with pytest.raises(Invalid, match="no value in row 3"):
        observe(terms, column(path, "x"))


def test_the_derivation_names_the_skipped_rows(saved):
    path = saved("x,y\n1,a\n,b\n3,c\n")
    (result,) = solve(f'X ~ Poisson(r)\nobserve X = column("{path.as_posix()}", "x")\nMLE(r)', allow_read=path.parent)
    assert "skipped, 1 in all. They are in these rows: 3." in " ".join(result.answer.render("text").split())


def test_python_rows_keep_their_names_and_their_truth_values():
    row = namedtuple("row", "x y")
    assert column([row(True, 0), row(1, 0), row(0, 0)], "x") == ["TRUE", 1, 0]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], [None, "group", "x"], [None, "a", 0.123456789012], [None, None, "2"], [None, True, 3]]:
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "book.xlsx")
    assert column(path, "x") == column(path, "x", sheet="data") == [Fraction("0.123456789012"), 2, 3]
    assert column(path, "group", sheet=2) == ["a", "a", "TRUE"]
    with pytest.raises(Invalid, match="The sheets are Sheet, Data"):
        column(path, "x", sheet="Other")


def test_two_sheets_that_hold_the_column(tmp_path):
    book = openpyxl.Workbook()
    for name, value in {"Draft": 1, "Final": 2}.items():
        sheet = book.create_sheet(name)
        sheet.append(["x"])
        sheet.append([value])
    book.create_chartsheet("Chart").add_chart(openpyxl.chart.BarChart())
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(Invalid, match=r"Draft, Final.*sheet = "):
        column(path, "x")
    assert column(path, "x", sheet="Final") == [2]
    book["Draft"].sheet_state = "hidden"
    book.save(path)
    assert column(path, "x") == [2]


def test_a_header_of_two_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Marks", None, "grade"], ["first", "second"], [1, 2, "A"], [3, 4, "B"]]:
        book.active.append(row)
    book.active.merge_cells("C1:C2")
    book.save(path := tmp_path / "book.xlsx")
    assert (column(path, "grade"), column(path, "second")) == (["A", "B"], [2, 4])


def test_quotation_marks_between_tabs(saved):
    assert column(saved('y\tt\na\t"Hi" he said\nb\t"x, y"\nc\t"open\n'), "t") == ['"Hi" he said', "x, y", '"open']


def test_parquet(tmp_path):
    frame = pl.DataFrame({"x": pl.Series([0.1, None, 2.5], dtype=pl.Float32), "n": [2**60 + 1, None, 3]})
    frame.write_parquet(path := tmp_path / "table.parquet")
    assert (column(path, "x"), column(path, "n")) == ([Fraction(1, 10), Fraction(5, 2)], [2**60 + 1, 3])


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4, name="id"),
        pd.Index([7, 3, 5, 1]),
        pd.Index(list("pqrs"), name="id"),
        pd.Index(list("pqrs"), name="x"),
        pd.MultiIndex.from_arrays([list("ppqq"), [1, 2, 1, 2]], names=["site", None]),
    ],
)
def test_a_pandas_index_in_parquet_is_no_feature(tmp_path, index):
    pd.DataFrame({"x": list("aaab"), "y": list("uuvv")}, index=index).to_parquet(path := tmp_path / "table.parquet")
    model = NaiveBayes().fit(path, target="y")
    assert set(model.variables()) == {"x", "y"}
    assert model.predict_proba([{"x": "a"}]) == [[Fraction(2, 3), Fraction(1, 3)]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pl.Series([2**100, 1], dtype=pl.Int128), [2**100, 1]),
        (pd.Series([0.1, 2], dtype="float32").astype("category"), [Fraction(1, 10), 2]),
        (pd.Series([0.1, 2], dtype="float32"), [Fraction(1, 10), 2]),
        (pd.Series(["a"] * 200 + [np.True_, 1], dtype=object), ["a"] * 200 + ["TRUE", 1]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), [2**60 + 1]),
        (pd.cut(pd.Series([1, 7]), [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    ],
)
def test_types_of_frame_columns(cells, values):
    assert column(cells.rename("x"), "x") == column({"x": cells}, "x") == values


@pytest.fixture
def in_small_blocks(monkeypatch):
    for name, size in {"HEAD_BYTES": 20, "BLOCK_BYTES": 70, "POLARS_FILE_BYTES": 0}.items():
        monkeypatch.setattr(thresholds, name, size)


def test_a_block_that_starts_as_compressed_data_does_is_not_lost(saved, in_small_blocks):
    assert column(saved("t,y\n" + "x^2,a\n" * 100), "t") == ["x^2"] * 100


@pytest.mark.parametrize("odd", ["007", "+1", "256", "1.0", "100", "x"])
def test_a_cell_among_small_numbers_stays_as_it_is_written(saved, in_small_blocks, odd):
    cells = ["0", "17"] * 30 + [odd] + ["1"] * 30
    batches = open_table(saved("u,y\n" + "".join(f"{cell},a\n" for cell in cells)), ["y"]).batches([0])
    assert [batch.columns[0][row] for batch in batches for row in range(len(batch.rows))] == cells


def _rows(path):
    try:
        return [
            (row, *map(cell_value, cells))
            for batch in open_table(path, ["y"]).batches(range(3))
            for row, *cells in zip(batch.rows, *(c.spread(c.cells) for c in batch.columns.values()), strict=True)
        ]
    except Invalid as error:
        return str(error)


@pytest.mark.parametrize("seed", range(60))
def test_a_large_file_reads_as_a_small_one_does(saved, request, seed):
    chance, text = random.Random(seed), io.StringIO()
    cells = ["a", "b c", "", "1.5", *(["x,y", 'say "hi"', "two\nlines"] if seed % 2 else [])]
    writer = csv.writer(text, lineterminator=chance.choice(["\n", "\r\n"]))
    writer.writerows([["u", "v", "y"], *([chance.choice(cells) for _ in range(3)] for _ in range(40))])
    text.write(
        chance.choice(["", "\n", "a,b\n", "a,b,c,d\n", '5" x,b,c\n', 'a, "b",c\n', '"a "b" c",d,e\n', "a,b\rc,d\n"])
    )
    writer.writerows([chance.choice(cells) for _ in range(3)] for _ in range(10))
    path = saved(text.getvalue())
    whole = _rows(path)
    request.getfixturevalue("in_small_blocks")
    assert _rows(path) == whole
