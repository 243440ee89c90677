"""A search for a class finds one thing."""

import ast
from collections import Counter
from pathlib import Path

import symprob

TREES = [ast.parse(file.read_text("utf-8")) for file in Path(symprob.__file__).parent.rglob("*.py")]


def test_no_two_classes_share_a_name():
    names = Counter(node.name.lstrip("_") for tree in TREES for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []
