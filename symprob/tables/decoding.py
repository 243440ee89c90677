"""Detecting the encoding of a text file, such as UTF-8 or GBK, and decoding it."""

import codecs

import chardet

from symprob.errors import Invalid

# Unicode, and what Excel and Notepad write in Western and Chinese locales.
_ACCEPTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
# What they write elsewhere. Almost any bytes are valid in the last two above, so chardet must know of these too.
# Korean is left out, as it takes short Chinese texts for that.
_DOUBTFUL = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "cp932", "big5")
_CANDIDATES = (*_ACCEPTED, *_DOUBTFUL, "mac-roman")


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
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_CANDIDATES, no_match_encoding=None)
    if (name := guess["encoding"]) is None:
        raise Invalid("tables.not_text")
    if codecs.lookup(name).name not in _ACCEPTED:
        raise Invalid("tables.other_encoding", encoding=name)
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
