"""Bytes as text."""

import codecs

import chardet

from symprob.errors import Invalid

# What Excel and Notepad write in Chinese and Western locales. More candidates make small files misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")


def encoding_of(data: bytes, encoding: str | None = None) -> str:
    """The codec's own name for `encoding` or, if that is None, for the one that the bytes are in."""
    name = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    ).get("encoding")
    if name is None:
        raise Invalid("tables.not_text")
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise Invalid("tables.unknown_encoding", encoding=name) from None
    # What is ASCII as far as it was examined may go on as UTF-8.
    return codecs.lookup(name).name.replace("ascii", "utf-8").removesuffix("-sig")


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
