"""The sentence catalogues: one folder a language, one file a topic."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

FOLDER = Path(__file__).parent
Interface = Literal["python", "worksheet", "command"]


@cache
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


@cache
def advice(key: str, lang: str, interface: Interface) -> str:
    """The sentence, with the code that it suggests spelt as that interface has it."""
    spellings: dict[str, str] = tomllib.loads((FOLDER / "spellings.toml").read_text("utf-8")).get(interface, {})
    if not spellings:
        return sentence(key, lang)
    code = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.sub(
        rf"(?<![\w{{])(?:{code})(?!\w)", lambda found: spellings[found[0]], sentence(key, lang), flags=re.ASCII
    )
