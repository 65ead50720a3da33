"""Bytes to text, for every file that a user gives us. Errors leave the file's name to the caller."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import IO

import chardet

from orderguard.errors import InvalidInputError

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("iso8859-1", "iso8859-2", "iso8859-15", "koi8-r", "gb18030", "big5hkscs", "euc_jis_2004"),
)
"""What files are saved in today. Given the DOS and Mac code pages too, chardet misreads short texts."""


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with its own line breaks and without byte order marks."""
    stream = io.BytesIO(data)
    lines = text_lines(stream, encoding or encoding_of(stream))
    # A list of all the lines could take 30 times their size.
    return "".join(iter(lambda: "".join(islice(lines, 4096)), ""))


def encoding_of(stream: IO[bytes]) -> str:
    """The codec's name, from as much as chardet reads. A later byte that does not fit it is an error."""
    stream.seek(0)
    data = stream.read(chardet.DEFAULT_MAX_BYTES + 1)  # The extra byte tells it that the file goes on.
    found = chardet.detect(data, include_encodings=ENCODINGS, prefer_superset=True, compat_names=False)[
        "encoding"
    ]
    if found is None:
        raise InvalidInputError("it holds NUL or other control bytes, so it is not text")
    # chardet reports plain ASCII under the name of a superset too.
    return "utf-8" if found == "cp1252" and data[: chardet.DEFAULT_MAX_BYTES].isascii() else found


def is_guess(encoding: str) -> bool:
    """Whether this is a code page, which only statistics tell from the others."""
    return not encoding.startswith(("utf", "ascii"))


def text_lines(stream: IO[bytes], encoding: str) -> Iterator[str]:
    """The lines from the top, each with its own line break. The stream stays open."""
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline="")
    number = 0
    try:
        for number, line in enumerate(text, 1):
            if "\0" in line:
                raise InvalidInputError(f"it holds NUL bytes on line {number}, so it is not text")
            yield line.lstrip("\ufeff")  # Files that were joined have one each.
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InvalidInputError(
            f"line {number + 1} is not valid {encoding.upper()}; save the file as UTF-8, or name its encoding"
        ) from error
    finally:
        if not stream.closed:
            text.detach()
