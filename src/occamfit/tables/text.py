"""What a piece of text means. Each function depends on one cell and never on other rows.

Certificates and fingerprints rest on these functions, so they are part of the model format.
"""

import re
import unicodedata
from collections.abc import Sequence

Label = str | int | float | bool

TRUE_AND_FALSE = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"))
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NAMES = {name: at for at, it in enumerate(_MONTHS.split(), 1) for name in (it, it[:3])}
MONTH_NUMBERS = _MONTH_NAMES | {"sept": 9}
_WORDS_IN_NUMBERS_AND_DATES = {"e", "t", "z", "am", "pm", "utc", "sept", *_MONTH_NAMES}
# Typographers' apostrophes and dashes, and marks of no width.
LOOKALIKES = str.maketrans("‘’‐‒–—−", "''-----", "\xad\u200b\u200e\u200f\u2060\ufeff")
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def text_key(text: str, keep_case: bool, version: int = 2) -> str:
    """The form in which two spellings of one category are equal."""
    if version > 1:
        text = " ".join(unicodedata.normalize("NFKC", text).translate(LOOKALIKES).split())
    text = (text if keep_case else unicodedata.normalize("NFD", text).casefold()).strip()
    # A gap in its column makes a frame's 7 into 7.0.
    whole = ".0" in text and re.fullmatch(r"(-?[0-9]+)\.0+", text)
    return whole[1] if whole else unicodedata.normalize("NFC", text)


def label_key(label: Label, keep_case: bool, version: int = 2) -> str:
    """The form in which a label is the same in a frame, a text file and a model file."""
    plain = int(label) if isinstance(label, float) and label.is_integer() else label
    return text_key(str(plain), keep_case and not isinstance(label, bool), version)


def looks_typed(key: str, version: int = 2) -> bool:
    """Whether a cell might be read as a number or a date. No cell that fails this ever is."""
    if version > 1 and re.fullmatch(r"(?i)[^\w<>=]*[0-9][^<>=]*|[+-]?(inf|infinity|∞)", key):
        return True  # A number with a unit, or an infinity
    known = _WORDS_IN_NUMBERS_AND_DATES.issuperset(re.findall(r"[^\W\d_]+", key.lower()))
    return bool(known and re.search("[0-9]", key) and not re.search("[<>=]", key))


def printable(text: object) -> str:
    """Users' text with its control characters escaped, so that a terminal only shows it."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def plural(count: int, one: str, many: str | None = None) -> str:
    """The count, with the words that suit it: "1 row", "2 rows", "1,000 rows have"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def name_order(name: str) -> tuple[int, str, str]:  # As version 2 hashes columns: x9 before x10.
    return len(key := text_key(name, keep_case=False)), key, name
