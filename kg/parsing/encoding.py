"""Detection of a text file's encoding."""

import codecs

import chardet

UTF8 = "utf-8-sig"

# What spreadsheets save. Among rarer ones, a short Western file is too often taken for another.
_GUESSED = ["utf-8", UTF8, "utf-16", "utf-16-le", "utf-16-be", "big5", "cp932", "cp949", "gb18030"]
_GUESSED += [f"cp125{n}" for n in range(7)]
_OPENING_LINES = 3


def encoding_of(data: bytes, given: str | None) -> str:
    """Return Unicode if the data is that, else the `given` encoding, else the likeliest."""
    if data.isascii():
        return UTF8
    # chardet weighs only the start of what it is given, and a file's one accent may be at its end.
    lines = enumerate(data.splitlines(keepends=True))
    telling = b"".join(line for n, line in lines if n < _OPENING_LINES or not line.isascii())
    found = chardet.detect(telling, max_bytes=len(telling), include_encodings=_GUESSED)["encoding"]
    name = codecs.lookup(found or given or UTF8).name
    return UTF8 if name == "utf-8" else name if name.startswith("utf") else given or name
