"""`symprob classify`."""

import csv
import gzip
import json
from fractions import Fraction

import pytest

from symprob import column
from symprob.cli.command import main

TRAIN = "u,v,y\na,c,A\na,c,A\na,d,A\na,c,=B\nb,d,=B\nb,e,=B\n"


@pytest.fixture
def classify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_text(TRAIN)

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return main(["classify", *line.split()]), *capsys.readouterr()

    return run


def test_one_case_from_a_table_or_a_saved_model(classify):
    status, out, _ = classify("train.csv --target y u=a v=c --save model.json")
    assert status == 0
    assert "3/6 × 3/3 × 2/3 = 1/3" in out
    assert classify("--model model.json u=a v=c")[1] == out
    assert "6/7" in json.loads(classify("--model model.json u=a v=c --format json")[1])["exact"]


def test_a_table_keeps_its_rows_and_says_why_one_fails(classify):
    new = "id,u,v,y\n3/4,a,c,A\n@x,b,d,A\n-5,z,c,A\n天,?,d,=B\n"
    status, out, _ = classify("train.csv --target y --input new.csv -o out.csv", new=new)
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "u", "v", "y", "predicted", "P(=B)", "P(A)", "note"]
    assert rows[0] == ["'3/4", "a", "c", "A", "A", "0.142857", "0.857143", ""]
    assert rows[1] == ["'@x", "b", "d", "A", "'=B", "1", "0", ""]
    assert rows[2][:7] == ["-5", "z", "c", "A", "", "", ""]
    assert rows[2][7].startswith("No training row has u = z")
    assert rows[3][4:] == ["", "0.5", "0.5", "A tie between =B, A."]
    assert (status, "Accuracy: 1/4" in out) == (1, True)
    assert column("out.csv", "id") == ["3/4", "@x", -5, "天"]


def test_probabilities_exactly_and_to_many_digits(classify):
    line = "train.csv --target y --input new.csv"
    assert classify(f"{line} --exact", new="u,v\na,c\n")[1].splitlines()[1] == "a,c,A,'1/7,'6/7,"
    assert classify(f"{line} --digits 24")[1].splitlines()[1].split(",")[3] == "0." + "142857" * 4


def test_probabilities_too_small_for_a_float(classify):
    files = {"spam": "t,y\nbuy buy buy,S\nhi hi hi,H\n", "new": "t\n" + "buy " * 1000 + "\n"}
    out = classify("spam.csv --target y --words t --smoothing 1 --input new.csv", **files)[1]
    assert abs(Fraction(out.splitlines()[1].split(",")[2]) * (4**1000 + 1) - 1) < 1e-6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train.csv u=a", "--target"),
        ("train.csv --target y u", "COLUMN=VALUE"),
        ("train.csv --target y --input train.csv -o train.csv", "Choose another name"),
        ("train.csv --target y --input train.csv -o out.xlsx", "written as .csv"),
        ("--model model.json --smoothing 1", "--smoothing cannot be used"),
        ("train.csv --target y --input new.csv", "no column v"),
        ("train.csv --target y u=z", "--unseen ignore"),
        ("none.csv --target y", "cannot be read"),
    ],
)
def test_refusals(classify, line, message):
    status, _, err = classify(line, new="u\na\n")
    assert (status, message in err) == (1, True)


def test_the_byte_order_mark_is_there_if_any_row_needs_it(classify, tmp_path):
    line, rows = "train.csv --target y --input new.csv -o out.csv", "id,u,v\n" + "x,a,c\n" * 8000
    for last, start in [("x,a,c\n", b"id"), ("天,a,c\n", b"\xef\xbb\xbfid")]:
        classify(line, new=rows + last)
        assert (tmp_path / "out.csv").read_bytes().startswith(start)


def test_rows_with_no_true_class_need_no_frequency(classify):
    files = {"counts": "u,n,y\na,2,A\nb,1,B\n", "new": "u,n,y\na,3,A\nb,,\nb,1,#N/A\n"}
    status, out, err = classify("counts.csv --target y --weight n --input new.csv", **files)
    assert (status, len(out.splitlines()), "Accuracy: 3/4" in err) == (0, 4, True)


def test_a_ragged_row_says_why_and_the_rest_go_on(classify):
    status, out, err = classify("train.csv --target y --input new.csv", new="u,v,y\na,c,A,x\n\na,c\na,c,A\n")
    _, long, short, whole = csv.reader(out.splitlines())
    assert (long[:4], short[:4], whole[:4]) == (["a", "c", "A,x", ""], ["a", "c", "", ""], ["a", "c", "A", "A"])
    assert "this row has 4" in long[-1]
    assert "this row has 2" in short[-1]
    assert (status, "Accuracy: 1/1" in err) == (1, True)


def test_a_compressed_table(classify, tmp_path):
    (path := tmp_path / "train.csv.gz").write_bytes(packed := gzip.compress(TRAIN.encode()))
    assert "3/6 × 3/3 × 2/3 = 1/3" in classify("train.csv.gz --target y u=a v=c")[1]
    path.write_bytes(packed[:-12])
    status, _, err = classify("train.csv.gz --target y u=a")
    assert (status, "train.csv.gz" in err, "ended before" in err) == (1, True, True)


def test_fixed_priors(classify):
    # The scores are 1/10 * 1 and 9/10 * 1/3.
    out = classify("train.csv --target y --priors A=0.1,=B=0.9 --input new.csv", new="u,v\na,?\n")[1]
    assert out.splitlines()[1] == "a,?,'=B,0.75,0.25,"
    assert "add up to 1" in classify("train.csv --target y --priors A=0.1,=B=0.8")[2]
    assert "the classes are =B, A" in classify("train.csv --target y --priors A=0.1,C=0.9")[2]


def test_the_estimates_and_the_most_telling_values(classify):
    out = classify("train.csv --target y --parameters --exact")[1].splitlines()
    assert (out[0], out[2], out[3]) == (
        "label,column,parameter,value,estimate",
        "A,y,prior,,'1/2",
        "'=B,u,probability,a,'1/3",
    )
    assert classify("train.csv --target y --telling 1 --smoothing 1")[1].splitlines()[1:] == ["'=B,u,b,3", "A,u,a,2"]


def test_cross_validation(classify):
    # Without the last row, nothing in B has the value a.
    out = classify("few.csv --target y --cv 6", few="u,y\na,A\na,A\na,A\nb,B\nb,B\na,B\n")[1]
    assert "Accuracy: 5/6" in out
    assert "from 2 to the number of rows, 6" in classify("few.csv --target y --cv 7")[2]
