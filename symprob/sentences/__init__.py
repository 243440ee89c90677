"""The sentence catalogues: one folder a language, one file a topic."""

import tomllib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


def languages() -> list[str]:
    """The codes of the languages that have a catalogue."""
    return sorted({path.parent.name for path in FOLDER.glob("*/*.toml")})


@cache
def topic(name: str, lang: str) -> dict[str, str]:
    """Every sentence of one topic, by its name."""
    return tomllib.loads((FOLDER / lang / f"{name}.toml").read_text("utf-8"))


def sentence(key: str, lang: str) -> str:
    """The sentence called `topic.name`, with its `{placeholders}` unfilled."""
    topic_name, _, name = key.partition(".")
    return topic(topic_name, lang)[name]
