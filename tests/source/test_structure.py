"""A search for a class finds one thing, and rewording or merging sentences cannot change what the code does."""

import ast
from collections import Counter
from pathlib import Path

import symprob
from symprob.sentences import FOLDER

TOPICS = {path.stem for path in FOLDER.glob("*/*.toml")}
TREES = [ast.parse(file.read_text("utf-8")) for file in Path(symprob.__file__).parent.rglob("*.py")]


def is_sentence_key(node):
    topic, dot, name = node.value.partition(".") if isinstance(getattr(node, "value", None), str) else ("", "", "")
    return topic in TOPICS and dot and name.isidentifier()


def test_no_two_classes_share_a_name():
    names = Counter(node.name.lstrip("_") for tree in TREES for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []


def test_no_code_compares_a_sentence_key():
    comparisons = (node for tree in TREES for node in ast.walk(tree) if isinstance(node, ast.Compare))
    assert [ast.unparse(node) for node in comparisons if any(map(is_sentence_key, ast.walk(node)))] == []
