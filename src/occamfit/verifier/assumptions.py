"""What a model file and a table cannot show."""

from collections.abc import Iterator

from occamfit.tables.reading import USUAL_GAPS
from occamfit.tables.text import plural, some_of
from occamfit.verifier.document import Json
from occamfit.verifier.forms import Form
from occamfit.verifier.recount import Recount

_MOST_LEVELS = 20


def unchecked(document: Json, form: Form, found: Recount, replayed: bool) -> Iterator[str]:
    certificate = document["certificate"]
    units = "groups" if "group" in certificate else "rows"
    yield f"That the {units} are independent and come from the population of later use."
    yield "That the confidence and the way cells are read were fixed in advance."
    yield from unchecked_in_reading(document["reading"])
    if certificate["method"] == "all_rows":
        yield _columns(document["columns_considered"], found.width)
    elif certificate["method"] == "holdout":
        yield from _held_out(certificate, replayed)
        if "decision" in certificate:
            yield from _decision(certificate["decision"], replayed)
    else:
        yield from _freshness(certificate, found)
        if form.leaf_counts:
            yield "The leaves' counts, which do not come from these rows."
    if "group" in certificate or certificate["method"] == "holdout":
        yield "That the shuffle acts as a random one, and was not redrawn by changing the columns."
    model = document["model"]
    if "calibration" in model or any("shares" in it for it in model.get("prototypes", ())):
        yield "The calibration, whose probabilities are estimates that no bound covers."
    if any("probabilities" in node for node in model.get("nodes", ())):
        yield "The leaves' stated probabilities, which are estimates that no bound covers."
    if "flow" in document:
        yield "The flow of rows: how many were unlabelled, and how many of each class were fitted."
    yield "The file's words: its assumptions, notices and spellings, and its account of the search."


def unchecked_in_reading(reading: Json) -> Iterator[str]:
    columns = reading.get("columns", {}).items()
    added = [word for word in reading["na"] if word not in USUAL_GAPS]
    added += [f"{word} in {name}" for name, own in columns for word in own.get("na", ())]
    if added:
        yield f"That these words for a gap were not picked by their labels: {', '.join(added)}"
    for name, own in columns:
        if "numeric" in own:
            yield f"That a limit in {name}, such as <5, was meant to count as its number."
        if "levels" in own:
            order = some_of(own["levels"], _MOST_LEVELS)
            yield f"That the levels of {name}, and their order, were fixed in advance: {order}"
    if reading.get("version") == 1:
        yield "That the model stems from release 0.1.0, by whose rules it reads cells."
    if flags := reading.get("dialect"):
        stated = " ".join(f"--{flag.replace('_', '-')} {it}" for flag, it in flags.items())
        yield f"That these flags say how the table was really saved: {stated}"


def _columns(paid: int, width: int) -> str:
    statement = f"That the model was chosen from only {plural(paid, 'column')}"
    if width > paid:
        return (
            f"{statement}: the table has {width:,} beside the target. "
            "The bound is void if the others were dropped after a look at the labels."
        )
    return f"{statement}, none of them picked or built after a look at the rows."


def _held_out(certificate: Json, replayed: bool) -> Iterator[str]:
    models = "more candidates than the bits pay for" if certificate["bits"] else "other model"
    used_once = (
        "the held-out rows played no part in building the model or its columns, and were used "
        f"once, with no other seed or share and no {models}."
    )
    if "replay" not in certificate:
        yield f"That {used_once}"
        return
    yield f"For every bound but the replay bound: that {used_once}"
    yield (
        "For the replay bound: only that the table, with its columns and their names, the "
        "release, and any levels and flags above were fixed in advance."
    )
    if not replayed:
        yield "That the fit replays, as the replay bound needs. --replay (replay=True) checks it."


def _decision(decision: Json, replayed: bool) -> Iterator[str]:
    levels = " and ".join(key for key in ("min_recall", "max_error") if key in decision)
    yield f"That the held-out rows played no part in setting {levels}."
    if not replayed:
        yield "That the decision's steps, answers and starts came from the fitting rows alone."


def _freshness(certificate: Json, found: Recount) -> Iterator[str]:
    yield "That these rows played no part in making the model or in choosing it from others."
    earlier = {
        int(table["sketch"][start : start + 16], 16)
        for table in certificate.get("earlier_tables", ())
        for start in range(0, len(table["sketch"]), 16)
    }
    if shared := len(earlier.intersection(found.sketch.tolist())):
        yield (
            f"That repeated rows are chance: at least {shared:,} of {len(found.sketch):,} sampled "
            "rows also occur in a table that shaped the model."
        )
    if "earlier_tables" in certificate or "earlier_bound" in certificate:
        yield "What the file says of earlier tables and bounds."
