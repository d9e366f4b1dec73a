"""What an audit asks of the rows, once that is known to make sense."""

from collections.abc import Sequence

from occamfit.tables.reading import Reading
from occamfit.tables.source import quoted
from occamfit.tables.table import Kind
from occamfit.verifier.audit.partitions import Partition
from occamfit.verifier.audit.sense import senseless, well_formed
from occamfit.verifier.conditions import Predicate
from occamfit.verifier.document import Json, Metadata
from occamfit.verifier.forms import Form, read_form

_MOST_COUNTS = 50_000_000  # No file of the largest size has a statement for each of so many.
_ONLY_IN_AUDITS = "threshold", "against", "search", "misses", "period", "limits", "discordant"
_ANSWERS = {"yes": True, "no": False, True: True, False: False}


def read_audit(document: Json) -> "Plan":
    with well_formed():
        return Plan(document["audit"], document.get("model"), whole=True)


def read_groups(document: Json) -> "Plan":
    with well_formed():
        certificate = document["certificate"]
        groups = certificate["groups"]
        if extra := [key for key in _ONLY_IN_AUDITS if groups.get(key, []) not in ([], False)]:
            raise senseless(f'a certificate\'s groups have no "{extra[0]}"')
        same = groups["target"], groups["confidence"]
        if same != (document["target"], certificate["confidence"]):
            raise senseless("its target or its confidence is not the certificate's")
        if "scores" in groups and certificate["method"] == "all_rows":
            raise senseless("on all rows there are no statements about scores")
        return Plan(groups, document, whole=False)


class Plan(Metadata):
    """An audit is `whole`, unlike a certificate's groups. Classes are known by their positions."""

    def __init__(self, stated: Json, model: Json | None, whole: bool) -> None:
        super().__init__({**stated, "certificate": stated, "format_version": 2})
        self.stated, self.whole = stated, whole
        self.doubts = list(map(str, stated.get("doubts", ())))
        self.statements: Sequence[Json] = stated.get("statements", ())
        if not 0 < stated["confidence"] < 1:
            raise senseless("its confidence is not between 0 and 1")
        if not isinstance(stated["target"], str) or not all(map(_is_column, self.kinds.items())):
            raise senseless("a name is not text, or a column is of no known kind")
        if {*map(type, self.reading["na"])} - {str} or self.version not in (1, 2):
            raise senseless("it does not say how cells are read")
        self._read_sources(model)
        self.by = [self._partition(entry, "by") for entry in stated.get("by", ())]
        if len({it.column for it in self.by}) < len(self.by):
            raise senseless("a column makes groups twice")
        self.bands = None if self.scores is None else self._bands(stated["bands"])
        self.period = self._partition(stated["period"], "period") if "period" in stated else None
        self.partitions = [it for it in (*self.by, self.bands, self.period) if it]
        across = max(len(self.classes), len(self.bands.cells) if self.bands else 0)
        if across * sum(len(it.cells) for it in self.by) > _MOST_COUNTS:
            raise senseless("it has too many groups")
        self._read_questions()

    def _read_sources(self, model: Json | None) -> None:
        stated = self.stated
        self.predictions, self.scores = stated.get("predictions"), stated.get("scores")
        self.against = stated.get("against")
        self.threshold = float(stated["threshold"]) if "threshold" in stated else None
        self.predicts = self.predictions is not None or self.threshold is not None
        self.positive = None if self.scores is None else self.position(stated["positive"])
        if self.scores is None and (not self.predicts or self.threshold is not None):
            raise senseless("it has no scores, and a threshold or no predictions")
        if self.scores is None and "bands" in stated:
            raise senseless("it has bands, but no scores")
        if self.threshold is not None and len(self.classes) != 2:
            raise senseless("a threshold needs just two classes")
        self._require(self.against, "text")
        self.form: Form | None = None
        self.given: Sequence[int] = ()
        if model is not None:
            self._read_model(model)
            return
        self._require(self.predictions, "text")
        self._require(self.scores, "number")
        if self.predictions is not None and self.threshold is not None:
            raise senseless("it has both predictions and a threshold")

    def _read_model(self, model: Json) -> None:
        """`given` are the model's classes, and `answers` and `risks` those of its outcomes."""
        own = Metadata({"certificate": {}, **model})
        # The bands of a risk score play no part here, and a written one may have none.
        self.form = form = read_form({"bands": [], **model["model"]}, own)
        ours, theirs = (Reading.from_json(it.reading, it.version) for it in (self, own))
        alike = all(ours.of(name) == theirs.of(name) for name in own.kinds.keys() & self.kinds)
        if not alike or (ours.na, ours.keep_case) != (theirs.na, theirs.keep_case):
            raise senseless("it does not read cells as its model does")
        for column, kind in own.kinds.items():
            if self.whole or column in self.kinds:
                self._require(column, kind)
        self.given = list(map(self.position, own.classes))
        self.answers, self.risks = [self.given[it] for it in form.answers], form.risks()
        if self.scores is not None and not (
            self.risks and self.given[form.positive] == self.positive
        ):
            raise senseless("its model estimates no risk of the positive class")

    def _read_questions(self) -> None:
        stated = self.stated
        self.misses = self.position(stated["misses"]) if "misses" in stated else None
        self.spots = [it for it in self.statements if it["family"] == "weak_spots"]
        if (self.spots or self.misses is not None) and not stated.get("search"):
            raise senseless("it has weak spots or a class for them, but made no search")
        if not all(1 <= len(it["conditions"]) <= 3 for it in self.spots):
            raise senseless("a weak spot does not have one to three conditions")
        self.rules = [
            [(Predicate(it, self), _ANSWERS[it["answer"]]) for it in spot["conditions"]]
            for spot in self.spots
        ]
        self.limits = [self._limit(it) for it in stated.get("limits", ())]
        if self.limits and not self.period:
            raise senseless("it has limits, but no periods")
        if not self.predicts and (self.limits or stated.get("search") or self.against is not None):
            raise senseless("limits, weak spots and a rival need predictions")

    def _limit(self, entry: Json) -> tuple[int | None, float]:
        """The class if it is on a recall, and the level."""
        if entry["metric"] != ("recall" if "label" in entry else "error"):
            raise senseless("a limit is neither on the error nor on a class's recall")
        if not 0 <= entry["level"] <= 1:
            raise senseless("a limit is not from 0 to 1")
        return self.position(entry["label"]) if "label" in entry else None, entry["level"]

    def _partition(self, entry: Json, role: str) -> Partition:
        return Partition(entry, role, self.kind(entry["column"]), self)

    def _bands(self, entry: Json) -> Partition:
        if entry["column"] != self.scores:
            raise senseless("its bands are not those of its scores")
        return Partition(entry, "bands", "number", self)

    def _require(self, column: str | None, kind: Kind) -> None:
        if column is not None and self.kinds.get(column) != kind:
            raise senseless(f"{quoted(column)} is none of its {kind} columns")


def _is_column(column: tuple[object, object]) -> bool:
    return isinstance(column[0], str) and column[1] in ("number", "date", "text")
