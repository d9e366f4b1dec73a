"""What is wrong with a certificate's `decision`, in words."""

from collections.abc import Iterator

from occamfit.tables.source import quoted
from occamfit.tables.text import plural
from occamfit.verifier.bounds import differs
from occamfit.verifier.decisions import Decision
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form


def decision_obstacles(metadata: Metadata, form: Form) -> Iterator[str]:
    """Why the points cannot be counted."""
    stated, outcomes = metadata.certificate["decision"], len(form.answers)
    points = int(max(stated["steps"])) + 1
    if not len(stated["steps"]) == len(stated["answers"]) == outcomes:
        yield (
            "The decision does not have a step and an answer for each outcome: "
            f"the model has {plural(outcomes, 'outcome')}."
        )
    if max(stated["answers"]) >= len(metadata.classes):
        yield "One of the decision's answers is none of the classes."
    if len(stated["counts"]) != points:
        yield (
            "The decision does not have counts for each operating point: "
            f"its steps give {plural(points, 'point')}."
        )
    if "label" in stated and metadata.key(stated["label"]) not in metadata.positions:
        yield f"The decision's label {quoted(stated['label'])} is none of the classes."
    if "max_error" in stated and form.referred is None:
        yield "The decision has a max_error, but the model may not refer."
    if "max_error" not in stated and form.referred is not None:
        yield "The model may refer, but the decision has no max_error."


def point_faults(metadata: Metadata, form: Form, decision: Decision) -> Iterator[str]:
    """Of the counts and of the outcomes, only the first that differs, as the rest often follow."""
    stated, chosen = metadata.certificate["decision"], decision.choose()
    for s, (said, found) in enumerate(zip(stated["counts"], decision.counts, strict=True)):
        if said != found:
            for noun, *figures in zip(
                ("settled rows", "errors", "misses"), said, found, strict=True
            ):
                yield from differs(f"{noun} at operating point {s:,}", *figures)
            break
    if stated["chosen"] != chosen:
        said = f"{int(stated['chosen']):,}"
        yield f"The held-out rows choose operating point {chosen:,}, but the file says {said}."

    other = f"The model is not operating point {chosen:,}, which the held-out rows choose"
    classes, referred = decision.point(chosen)
    for at, (own, due) in enumerate(zip(form.answers, classes, strict=True)):
        if own != due:
            labels = f"{quoted(metadata.classes[own])}, not {quoted(metadata.classes[due])}"
            yield f"{other}: it gives {_outcome(form, at)} the class {labels}."
            break
    for at, (own, due) in enumerate(zip(form.referred or (), referred or (), strict=True)):
        if own != due:
            yield f"{other}: it {'refers' if own else 'does not refer'} {_outcome(form, at)}."
            break


def _outcome(form: Form, at: int) -> str:
    return f"leaf {form.rule_ids[at]}" if form.rule_ids else f"the outcome at position {at:,}"
