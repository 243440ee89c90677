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


def test_every_call_fills_its_sentence():
    english, unfilled = catalogue("en"), []
    for node in source_nodes():
        callee = getattr(getattr(node, "func", None), "id", getattr(getattr(node, "func", None), "attr", None))
        if callee in ("step", "phrase", "Invalid", "Undefined", "Unsolved") and node.args:
            words = {keyword.arg for keyword in node.keywords}
            keys = keys_in(ast.walk(node.args[0])) & set(english)
            unfilled += [key for key in keys if None not in words and not placeholders(english[key]) <= words]
    assert unfilled == []
