"""The lone checker's own part: it reads a plain CSV, and goes through it row by row.

`export --format check` copies `main` and one form into a file, with all that they use. So those
definitions need only the standard library, and together stay within 400 lines, unless they
price a model that ranks rows, or check a decision or a referral.
"""

import csv
import hashlib
import json
import re
import sys
from array import array
from collections.abc import Iterator, Sequence
from decimal import localcontext
from functools import cache, reduce
from pathlib import Path
from typing import Any

from occamfit.verifier.binomial import PRECISE
from occamfit.verifier.code import Code
from occamfit.verifier.conditions import period
from occamfit.verifier.decisions import Decision
from occamfit.verifier.document import Json, Outline, model_digest
from occamfit.verifier.statements import Claim, clinical_figures

_G = 0x9E3779B97F4A7C15


def _typed(key: str) -> tuple[str, Any]:
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", key):
        return "number", float(key) + 0.0
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d([ tT]\d\d:\d\d(:\d\d(\.\d+)?)?)?", key, re.ASCII)
    return ("date", float(period(key[:23])[0])) if is_date else ("text", key)


def read_rows(path: str, document: Json, outline: Outline) -> list[Json]:
    """The labelled rows. A cell is None for a gap, a key for text, and otherwise a float."""
    target, reading = document["target"], document["reading"]
    kinds = {outline.certificate.get("group", target): "text", target: "text"} | outline.kinds

    @cache
    def cell(text: str, name: str) -> Any:
        own, key = reading.get("columns", {}).get(name, {}), outline.key(text)
        gaps = map(outline.key, ["", *reading["na"], *own.get("na", ())])
        if (typed := _typed(key)) in map(_typed, gaps):
            return None
        if levels := own.get("levels"):
            return {outline.key(it): float(at) for at, it in enumerate(levels, start=1)}.get(key)
        if (kind := kinds[name]) not in ("text", typed[0]):
            raise ValueError(f"{text!r} in {name!r} is no plain {kind}")
        return key if kind == "text" else typed[1]

    with Path(path).open(encoding="utf-8-sig") as file:
        header, *lines = filter(any, csv.reader(file, skipinitialspace=True, strict=True))
    named = target not in outline.kinds and all(header.count(name) == 1 for name in kinds)
    if not named or any(len(line) != len(header) for line in lines):
        raise ValueError("every line needs as many cells as the header, which names each column")
    rows = (dict(zip(header, line, strict=True)) for line in lines)
    return [{at: cell(row[at], at) for at in kinds} for row in rows if cell(row[target], target)]


def _mix(z: int) -> int:  # SplitMix64's output function.
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        z = ((z % 2**64) ^ (z % 2**64 >> shift)) * factor % 2**64
    return z


def _word(cell: Any) -> int:
    if isinstance(cell, str):
        return int.from_bytes(hashlib.sha256(cell.encode()).digest()[:8])
    return 2**64 - 1 if cell is None else int.from_bytes(array("d", [cell]), sys.byteorder)


def _shuffled(hashed: list[tuple[int, Json]], stated: Json, stream: int) -> list[tuple[int, Json]]:
    ranked = sorted(hashed, key=lambda it: (it[0], _word(it[1].get(stated.get("group", 0)))))
    start = _mix(_mix(sum(word for word, _ in ranked)) + 4 * abs(int(stated["seed"])) + stream)
    return [it for _, it in sorted(enumerate(ranked, 1), key=lambda j: _mix(start + _G * j[0]))]


def findings(document: Json, form: Any, rows: Any, families: Any, choice: Any) -> Iterator[Any]:
    """Each thing that is checked: whether it is so, and what it is."""
    outline, target, stated = form.outline, document["target"], document["certificate"]
    yield stated["model_sha256"] == model_digest(document), "the file is as it was issued"
    words = ([_word(row[name]) for name in (target, *outline.hashed)] for row in rows)
    hashes = [_mix(reduce(lambda h, word: _mix(h + _G) ^ word, each)) for each in words]
    yield stated["table"]["fingerprint"] == f"{sum(hashes) % 2**64:016x}", "the table is the same"
    hashed, other = list(zip(hashes, rows, strict=True)), len(outline.classes)
    if group := stated.get("group"):  # Backwards, so that each group's first row is what stays.
        hashed = list({it[1][group]: it for it in _shuffled(hashed, stated, 1)[::-1]}.values())
    if stated["method"] == "holdout":
        hashed = _shuffled(hashed, stated, 2)[: round(stated["holdout"] * len(hashed))]
    counted = [(row, outline.positions.get(row[target], other)) for _, row in hashed]
    counts = [[0] * (other + 1) for _ in form.answers]
    for row, c in counted:
        counts[form.outcome(row)][c] += 1

    def rows_with(name: Any, low: Any, high: Any) -> list[int]:  # Column 0 is a score's level.
        cells = ((form.level(row) if name == 0 else row[name], c) for row, c in counted)
        found = [c for x, c in cells if (x == low if None in (x, low) else low <= x <= high)]
        return [found.count(c) for c in range(other + 1)]

    code = Code(outline, list(map(sum, zip(*counts, strict=True))), cache(rows_with))
    methods = ("fresh",) if code.labels[other] else ("all_rows", "holdout", "fresh")
    terms = f"the method is {stated['method']!a}, and the confidence {stated['confidence']}"
    yield stated["method"] in methods and 0 < stated["confidence"] < 1, terms
    claims = [claim for family in families for claim in family(form, code, counts)]
    for it in (yield from choice(form, code, counts, claims)) if choice else claims:
        holds, (k, n) = it.said == it.found and it.holds(it.p, *it.evidence(code)), it.found
        subject = it.family if it.subject is None else f"{it.family}, {it.subject!a}"
        yield holds, f"{subject}: wrong on {k} of {n}; the true rate is at most {float(it.p)}"
    for key, proven in clinical_figures(outline) if "positive" in stated else ():
        yield stated[key] <= proven, f"the {key} is at least {stated[key]}"


def chosen_point(form: Any, code: Code, counts: Sequence[list[int]], claims: list[Claim]) -> Any:
    """Yields the findings on a decision, and returns the claims as they stand after it."""
    stated, decision = code.outline.certificate["decision"], Decision(code, counts)
    yield stated["counts"] == decision.counts, f"the counts at {len(decision.counts)} points"
    yield stated["chosen"] == (s := decision.choose()), f"the file names point {s}, the one chosen"
    yield (form.answers, form.referred) == decision.point(s), f"the model is point {s}"
    return map(decision.repriced, claims)


def main(make_form: Any, *families: Any, covers: Any, choice: Any = None) -> int:
    try:
        document = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
        if not covers(document["model"] | document["certificate"]):
            raise ValueError("this kind of certificate needs a checker exported from its own file")
        form = make_form(document["model"], outline := Outline(document))
        rows = read_rows(sys.argv[2], document, outline)
        with localcontext(PRECISE):
            found = [*findings(document, form, rows, families, choice)]
        if "dialect" in document["reading"] and not found[1][0]:
            raise ValueError("the table differs, or is not plain, as the model's own was not")
    except Exception as e:
        sys.stderr.write(f"{__doc__}\nCannot check this. {type(e).__name__}: {str(e)[:200]!a}\n")
        return 2
    holds = all(is_so for is_so, _ in found)
    print("The certificate holds." if holds else "The certificate does not hold.")
    print(*(f"{'yes' if is_so else 'NO '}  {what}" for is_so, what in found), sep="\n")
    print(*(f"It may be void: {it!a}\n" for it in outline.certificate.get("doubts", ())), end="")
    print(f"It assumes that this reading of cells was fixed in advance: {document['reading']!a}")
    print("Not checked: any --by groups, other figures, assumptions, and that any replay succeeds.")
    return 0 if holds else 1
