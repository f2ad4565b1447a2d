from pathlib import Path

lazy from bs4 import UnicodeDammit


def readFile(filename: str | Path) -> str:
    """The text of the file `filename`: UTF-8, UTF-16 with a byte order mark, or else Latin-1.

    Octave trap: text is bytes there. Python must decode it, and email is often not UTF-8.
    """
    data = Path(filename).read_bytes()
    if data.isascii():
        return data.decode()
    return str(UnicodeDammit(data, user_encodings=["utf-8", "latin-1"]).unicode_markup)
