"""Detecting the encoding of a text file, such as UTF-8 or GBK, and decoding it."""

import codecs
import re

import chardet

from symprob.errors import Invalid

# What Excel and Notepad write in Chinese and Western locales. More candidates make small files misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
# chardet's confidence in a table is a few hundredths, and a smaller lead comes by chance from a sign such as ° or €.
_CLEAR_LEAD = 0.025
# Two accented letters may spell a Chinese character too, but they stand inside a Latin word.
_CHINESE_WORD = re.compile(r"(?<![A-Za-z])[^\x00-\x7f\ufffd]+(?![A-Za-z])")


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """The codec's own name for `encoding` or, if that is None, for the one that the bytes are in."""
    name = encoding or _detect_encoding(data)
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise Invalid("tables.unknown_encoding", encoding=name) from None
    # What is ASCII as far as it was examined may go on as UTF-8.
    return codecs.lookup(name).name.replace("ascii", "utf-8").removesuffix("-sig")


def _detect_encoding(data: bytes) -> str:
    """The encoding of the bytes. Almost any are valid in GBK or Windows-1252, so these must also read the best."""
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None)
    name, confidence = guess["encoding"], guess["confidence"]
    if name is None:
        raise Invalid("tables.not_text")
    if codecs.lookup(name).name not in ("gb18030", "cp1252"):
        return name
    # chardet rules out Chinese that repeats a few characters, as a column of labels does.
    if "\ufffd" not in data.decode("gb18030", "replace") and _CHINESE_WORD.search(data.decode("gb2312", "replace")):
        name = "gb18030"
    rival = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)
    other = rival["encoding"] or name
    leads = rival["confidence"] > confidence + _CLEAR_LEAD
    if leads and data.decode(other, "replace") != data.decode(name, "replace"):
        raise Invalid("tables.other_encoding", encoding=other)
    return name


def decoded(data: bytes, encoding: str | None = None) -> str:
    """The text of a file, without its byte-order mark.

    >>> decoded("天气,晴".encode("gbk"))
    '天气,晴'
    """
    name = encoding_of(data, encoding)
    try:
        return data.decode(name).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise Invalid("tables.wrong_encoding", encoding=name, line=str(data.count(b"\n", 0, error.start) + 1)) from None
