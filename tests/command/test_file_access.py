"""What a worksheet may read, and what the command may overwrite."""

import os

import pytest

from symprob import Invalid, solve
from symprob.cli.command import main
from symprob.files import refuse_overwriting
from symprob.notebook import cell_magic

TABLE = "x,y\n1,a\n3,b\n"
pytestmark = pytest.mark.skipif(os.name != "posix", reason="makes links")


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Four folders side by side, each with a table. The first is the current one, and the second the worksheet's."""
    for name in ("current", "sheets", "sheets-private", "store"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "t.csv").write_text(TABLE)
    (tmp_path / "store" / "shared").mkdir()
    (tmp_path / "store" / "shared" / "t.csv").write_text(TABLE)
    (tmp_path / "sheets" / "data").symlink_to(tmp_path / "store" / "shared")
    monkeypatch.chdir(tmp_path / "current")
    monkeypatch.setenv("HOME", str(tmp_path / "store"))


def mean_of(name):
    return f'mean(column("{name}", "x"))'


def solved(tmp_path, text, **options):
    (sheet := tmp_path / "sheets" / "sheet.prob").write_text(text)
    return solve(sheet, **options)[-1]


@pytest.mark.parametrize("name", ["t.csv", "data/t.csv", "../sheets/t.csv", "../current/t.csv", "{}/sheets/t.csv"])
def test_tables_below_the_two_folders_are_read(tmp_path, name):
    assert solved(tmp_path, mean_of(name.format(tmp_path))).value == 2


@pytest.mark.parametrize("name", ["../store/t.csv", "../sheets-private/t.csv", "{}/store/t.csv", "~/t.csv"])
@pytest.mark.parametrize("statement", ['mean(column("{}", "x"))', 'learn NaiveBayes("{}", target = y)\nE(x)'])
def test_other_tables_are_read_only_if_allowed(tmp_path, name, statement):
    text = statement.format(name.format(tmp_path))
    refused = solved(tmp_path, text)
    assert refused.status == "invalid"
    assert "--allow-read" in refused.message
    assert solved(tmp_path, text, allow_read=tmp_path).value == 2


def test_no_path_climbs_from_where_a_link_leads(tmp_path):
    (tmp_path / "sheets" / "t.csv").unlink()
    assert "no such file" in solved(tmp_path, mean_of("data/../t.csv")).message


def test_the_command_and_the_cell_allow_a_folder(tmp_path, capsys):
    text = mean_of("../store/t.csv")
    assert main(["solve", "--no-check", "-e", text, "--allow-read", "../store"]) == 0
    cell_magic(f'--no-check --allow-read "{tmp_path}/store"', text)
    assert "--allow-read" not in capsys.readouterr().out
    cell_magic("", text)
    assert "--allow-read" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [mean_of("data.txt"), "X ~ Die(6)\nm = E(X | X > 6)\nlearn NaiveBayes('data.txt', target = y)"],
    ids=["read", "not reached"],
)
def test_a_table_is_not_overwritten(tmp_path, capsys, text):
    (table := tmp_path / "current" / "data.txt").write_text(TABLE)
    assert main(["solve", "--no-check", "-e", text, "-o", "data.txt"]) == 1
    assert "not overwritten" in capsys.readouterr().err
    assert table.read_text() == TABLE


def test_a_figure_does_not_overwrite_a_table(tmp_path, capsys):
    (table := tmp_path / "current" / "out-figure-1.png").write_text(TABLE)
    assert main(["solve", "--no-check", "-e", f"{mean_of(table.name)}\nX ~ Die(2)\nplot(X)", "-o", "out.md"]) == 1
    assert "not overwritten" in capsys.readouterr().err
    assert (table.read_text(), os.path.exists("out.md")) == (TABLE, False)


@pytest.mark.parametrize("name", ["./t.csv", "../current/t.csv", "~/../current/t.csv", "soft.csv", "hard.csv"])
def test_a_file_is_known_by_any_name(name):
    os.symlink("t.csv", "soft.csv")
    os.link("t.csv", "hard.csv")
    with pytest.raises(Invalid, match="not overwritten"):
        refuse_overwriting(name, ["t.csv"])
    assert main(["classify", "t.csv", "--target", "y", "--save", name]) == 1
