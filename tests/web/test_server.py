"""The server's guards and replies."""

import json
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from symprob import limits
from symprob.web.routes import GALLERY
from tests.answers import assert_answers, exercises

DIE = "X ~ Die(6)\nE(X)"


def ask(address, path="", body=None, headers=None, method=None, **query):
    url = urlsplit(address)
    connection = HTTPConnection(url.hostname, url.port, timeout=300)
    target = f"{path if path.startswith('/') else url.path + path}?{urlencode(query)}"
    body = body.encode() if isinstance(body, str) else body
    connection.request(method or ("GET" if body is None else "POST"), target, body, headers or {})
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def solved(address, worksheet):
    messages = map(json.loads, ask(address, "solve", worksheet).text.splitlines())
    return [message for message in messages if "text" in message]


def test_the_address_is_on_loopback_and_serves_the_page(address):
    page = ask(address)
    assert (urlsplit(address).hostname, page.status) == ("127.0.0.1", 200)
    assert page.getheader("Content-Security-Policy").startswith("default-src 'self';")


@pytest.mark.parametrize("path", ["/", "/page.js", "/solve", "/wrong/", "/%C3%A9/solve"])
def test_the_token_is_needed(address, path):
    assert (ask(address, path).status, ask(address, path, DIE).status) == (403, 403)


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1"}],
)
def test_another_host_or_origin_is_refused(address, headers):
    assert ask(address, "solve", DIE, headers).status == 403


def test_the_size_limits(address):
    too_long = {"Content-Length": str(limits.REQUEST_BYTES + 1)}
    assert ask(address, "tables", b"", too_long, "PUT", name="a.csv").status == 413
    assert ask(address, "solve", b"", {"Transfer-Encoding": "chunked"}).status == 413
    assert ask(address, "solve", "#" * (limits.WORKSHEET_BYTES + 1)).status == 400


def test_only_dropped_tables_are_read(address, tmp_path_factory):
    def mean_of(file):
        return solved(address, f'X ~ Poisson(m)\nobserve X = column("{file}", "height")\nMLE(m)')[-1]

    private = next(tmp_path_factory.getbasetemp().glob("served*/private.csv"))
    assert [mean_of(file)["status"] for file in (private.name, private, f"../..{private}")] == ["invalid"] * 3
    assert "dropped.csv" in ask(address, "tables", "height\n40\n44\n", method="PUT", name="dropped.csv").text
    assert "<mn>42</mn>" in mean_of("dropped.csv")["text"]
    assert "dropped.csv" not in ask(address, "tables", method="DELETE", name="dropped.csv").text


@pytest.mark.parametrize("name", ["", "..", "../a.csv", "a/b.csv", "a\\b.csv", "~a", "a\0"])
def test_a_table_has_a_plain_name(address, name):
    assert ask(address, "tables", "a", method="PUT", name=name).status == 400


def test_what_is_typed_stays_text(address):
    tag = "<img src=x>"
    blocks = solved(address, f'--- {tag}\n> {tag}\n`{tag}` ~ {{"{tag}!", b}}\npmf(`{tag}`)\n{tag}')
    assert len(blocks) == 5
    assert all("&lt;img" in block["text"] and "<img" not in block["text"] for block in blocks)


@pytest.mark.parametrize("query", [{"steps": "some"}, {"line": "-1"}])
def test_a_bad_option_is_an_error(address, query):
    assert ask(address, "solve", DIE, **query).status == 400


@pytest.mark.parametrize(("suffix", "part"), [("tex", r"\begin{document}"), ("md", r"\frac{7}{2}"), ("html", "<html")])
def test_downloads(address, suffix, part):
    assert part in ask(address, "download", DIE, suffix=suffix).text


def test_a_worksheet_is_opened_in_its_own_encoding(address):
    text = "> 抛掷一枚均匀的硬币，求出现正面的概率。\n"
    assert ask(address, "decode", text.encode("gbk")).text == text


def test_a_question_with_no_answer_is_marked(address):
    marks = (ask(address, "mark", DIE + "\nE(X | X > 6)", line=3, attempt=typed) for typed in ("undefined", "0", "inf"))
    assert [json.loads(mark.text)["status"] for mark in marks] == ["right", "wrong", "unsolved"]


def test_the_server_does_not_import_sympy():
    subprocess.run(
        [sys.executable, "-c", "import sys, symprob.web.server; assert 'sympy' not in sys.modules"], check=True
    )


@pytest.mark.parametrize(
    "example",
    exercises((GALLERY / "en.prob").read_text("utf-8"), "gallery", GALLERY),
    ids=lambda example: example.title,
)
def test_gallery_examples(example):
    assert_answers(example)


def test_the_galleries_differ_only_in_their_words():
    english, chinese = (
        [line for line in (GALLERY / name).read_text("utf-8").splitlines() if not line.startswith(("---", ">"))]
        for name in ("en.prob", "zh.prob")
    )
    assert english == chinese
