"""Every catalogue is complete, and matches the source."""

import ast
import re
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import symprob
from symprob.sentences import FOLDER, languages, topic

TOPICS = sorted({path.stem for path in FOLDER.glob("*/*.toml")})
KEY = re.compile(rf"({'|'.join(TOPICS)})\.\w+")
PLAIN_ERRORS = ("Invalid", "Undefined", "Unsolved", "AnswerTooLong", "undecided", "refuted")


def catalogue(lang):
    return {f"{name}.{key}": text for name in TOPICS for key, text in topic(name, lang).items()}


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@cache
def source_nodes():
    files = Path(symprob.__file__).parent.rglob("*.py")
    return [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]


def keys_in(nodes):
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return set(filter(KEY.fullmatch, texts))


@pytest.mark.parametrize("lang", sorted(set(languages()) - {"en"}))
def test_a_translation_has_the_same_sentences_and_placeholders(lang):
    english, translated = ({key: placeholders(text) for key, text in catalogue(code).items()} for code in ("en", lang))
    assert translated == english


def test_chinese_sentences_are_translated():
    def has_words(text):
        return re.search("[a-z]{2,} [a-z]{2,}", re.sub(r"\{\w+\}", "", text))

    chinese = catalogue("zh")
    wordy = (key for key, text in catalogue("en").items() if has_words(text))
    assert [key for key in wordy if not re.search("[\u4e00-\u9fff]", chinese[key])] == []


def test_every_key_in_the_source_has_a_sentence():
    assert keys_in(source_nodes()) - set(catalogue("en")) == set()


def test_every_sentence_is_used():
    assert set(catalogue("en")) - keys_in(source_nodes()) == set()


def branches_on_key(node):
    """Whether the node compares with a fixed sentence key or a constant set of them, or takes one apart."""
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        parts = [part for side in sides for part in getattr(side, "elts", [side])]
        of_key = any(getattr(side, "attr", None) in ("key", "rule") for side in sides)
        return bool(keys_in(parts)) or (of_key and any(getattr(part, "id", "").isupper() for part in parts))
    if isinstance(node, ast.Attribute) and hasattr(str, node.attr):
        return getattr(node.value, "attr", None) in ("key", "rule")
    return isinstance(node, ast.MatchValue) and bool(keys_in([node.value]))


@pytest.mark.parametrize(
    "code",
    [
        "name == 'rules.therefore'",
        "name in ('rules.therefore', other)",
        "said.rule in RESTATING",
        "error.key.startswith('worksheet.')",
        "match name:\n    case 'rules.therefore': pass",
    ],
)
def test_a_branch_on_a_key_is_found(code):
    assert any(map(branches_on_key, ast.walk(ast.parse(code))))


def test_nothing_branches_on_a_key():
    found = [ast.unparse(node) for node in source_nodes() if branches_on_key(node)]
    assert not found, "use a subclass of the error, or the step's role"


def test_an_error_with_a_class_of_its_own_is_not_raised_by_its_key():
    classes = [node for node in source_nodes() if isinstance(node, ast.ClassDef)]
    makers = [node for cls in classes for node in ast.walk(cls) if isinstance(node, ast.Call)]
    owned = keys_in(n for call in makers if ast.unparse(call.func) == "super().__init__" for n in ast.walk(call))
    plain = [node for node in source_nodes() if getattr(getattr(node, "func", None), "id", None) in PLAIN_ERRORS]
    assert "inference.impossible" in owned
    assert keys_in(part for call in plain for part in ast.walk(call)) & owned == set()


def test_every_call_fills_its_sentence():
    english, unfilled = catalogue("en"), []
    for node in source_nodes():
        callee = getattr(getattr(node, "func", None), "id", getattr(getattr(node, "func", None), "attr", None))
        if callee in ("step", "phrase", "of", "Invalid", "Undefined", "Unsolved") and node.args:
            words = {keyword.arg for keyword in node.keywords}
            keys = keys_in(ast.walk(node.args[0])) & set(english)
            unfilled += [key for key in keys if None not in words and not placeholders(english[key]) <= words]
    assert unfilled == []
