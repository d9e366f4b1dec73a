"""What stands in for Unicode normalization, which the databases lack or do in their own ways.

A query evens out ASCII's capitals and the usual spaces, and matches other capitals by a pattern.
Any further character that could hide a known category is a lookalike, and stops the query.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from occamfit.tables.reading import Reading
from occamfit.tables.text import LOOKALIKES, text_key

SPACES = " \t\n\r\xa0"
_LAST_THAT_CHANGES = 0x2FA1D  # The last of the compatibility ideographs
# Near ranges are joined to keep the list short, but not across Latin letters or common signs.
_NEAR, _AFTER_LATIN, _COMMON = 160, 0x2B0, frozenset("–—’€")


def variants(text: str, reading: Reading) -> Iterator[str]:
    """The likely ways to write it."""
    key = reading.key(text)
    for form in text, key, text.upper(), text.lower():
        forms = form, unicodedata.normalize("NFD", form)
        yield from (it for it in forms if reading.key(it) == key)


def any_case(key: str, reading: Reading) -> str | None:
    """A GLOB pattern for the key, if it has letters beyond ASCII that have other cases."""
    cases = _other_cases(reading.keep_case, reading.version)
    if cases.keys().isdisjoint(key):
        return None
    return "".join(f"[{it}{cases.get(it, '')}]" if it in cases or it in "*?[" else it for it in key)


def lookalikes(keys: Iterable[str], reading: Reading) -> list[tuple[int, int]]:
    """Ranges of code points. Text with none of these has one of the keys only if SQL sees it."""
    rules, known = (reading.keep_case, reading.version), "\n".join(keys)
    letters = [unicodedata.normalize("NFD", it) for it in set(known)]
    alphabet, unaccented = {" "}.union(*letters), _unaccented(known)
    handled = set(SPACES).union(*_other_cases(*rules).values())
    # An accent, or a part of a Korean syllable, joins what comes before it.
    found = {it for it in alphabet if unicodedata.combining(it)}.union(*(it[1:] for it in letters))
    for it, key in _changes(*rules).items():
        fits = it not in handled and alphabet.issuperset(unicodedata.normalize("NFD", key))
        if fits and _unaccented(key).strip() in unaccented:
            found.add(it)
    ranges: list[tuple[int, int]] = []
    spared = _COMMON.union(known)
    for code in sorted(map(ord, found)):
        is_near = ranges and code - ranges[-1][1] <= (_NEAR if code > _AFTER_LATIN else 1)
        joins = is_near and spared.isdisjoint(map(chr, range(ranges[-1][1] + 1, code)))
        ranges.append((ranges.pop()[0] if joins else code, code))
    return ranges


def _unaccented(text: str) -> str:
    return "".join(it for it in unicodedata.normalize("NFD", text) if not unicodedata.combining(it))


@cache
def _changes(keep_case: bool, version: int) -> Mapping[str, str]:
    """Each character that is something else in a key, but for ASCII's capitals."""
    changes = {}
    for it in map(chr, range(_LAST_THAT_CHANGES + 1)):
        if it.isspace():
            changes[it] = " "
        elif unicodedata.decomposition(it) or it.casefold() != it or ord(it) in LOOKALIKES:
            changes[it] = text_key(it, keep_case, version)
    return {
        it: key
        for it, key in changes.items()
        if key != it and not (it.isascii() and it.isprintable())
    }


@cache
def _other_cases(keep_case: bool, version: int) -> Mapping[str, str]:
    cases: defaultdict[str, str] = defaultdict(str)
    for it, key in _changes(keep_case, version).items():
        is_letter = len(key) == 1 and not key.isascii() and not unicodedata.combining(it)
        if is_letter and not keep_case and it.casefold() == key and it.isalpha():
            cases[key] += it
    return dict(cases)
