"""The certificate, as plain data, and what follows from it by arithmetic."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from occamfit.core.auc import ScoreCount, class_sizes, pair_bound
from occamfit.core.audit.result import Audit
from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import RuleBound, confidence_nats
from occamfit.core.decision import Decision
from occamfit.core.forms.model import Model
from occamfit.core.hashing import Fingerprint
from occamfit.core.notices import Doubt
from occamfit.core.replay import Replay
from occamfit.core.rounding import percent_down, percent_exact, percent_up, share_down
from occamfit.core.sampling import Method, Route
from occamfit.core.statement import Family, Rule, Statement
from occamfit.tables.table import InputError
from occamfit.tables.text import Label

FORMAT_VERSION = 2
# Far more than the rounding error of a product and a quotient.
_INWARD = 1 - 1e-12


class Flow(NamedTuple):
    """What became of the rows that the certificate does not count. Only the report needs it."""

    unlabelled: int
    fitting: tuple[int, ...]
    """By class, the rows that a learner could see. Empty on fresh rows."""


@dataclass(frozen=True, repr=False)
class Certificate:
    """What is proven about a model's true error. `fit` and `certify` make these.

    Attributes
    ----------
    statements : tuple of Statement
        Every claim, family by family: the overall error, each class's recall, each rule's error.
        A risk score or a risk tree adds each band's risk, and the AUC. A model that may refer adds
        the error among decided rows, and the share decided.
    confidence : float
        The probability, over the draw of the rows, with which each family holds.
    error_bound, errors, rows : float, int, int
        From the overall statement: the most that the true error can be, and the counts behind it.
    replay_bound : float or None
        A held-out bound on the error that also pays for the settings. Once `verify` has replayed
        the fit, it holds even if its author peeked or retried. None if the fit cannot be replayed.
    recall_bounds : dict
        From the classes' statements: each label's least true recall.
    rules : tuple
        From the rules' statements: each leaf's `rows`, `errors` and `error_bound`.
    bands : list of Statement
        Each band's risk, from both sides. Empty unless the model gives risks.
    auc_bound : float or None
        The least that the true AUC can be, if the model gives risks.
    method : {"all_rows", "holdout", "fresh"}
        Which rows were counted.
    confusion : tuple of tuple of int
        The counted rows by true class, then by predicted class.
    bits, bit_costs : float, dict
        The price of the model, or of the pick among held-out candidates, and its parts.
    assumptions, doubts : tuple of str
        What it assumes, and any signs that this is not so.
    model : Model
        The model that it is about.
    groups : object or None
        If `by` was given: the `statements` about each group, and the `gaps` between groups.
    """

    statements: tuple[Statement, ...]
    confidence: float
    bits: float
    assumptions: tuple[str, ...]
    confusion: tuple[tuple[int, ...], ...]
    bit_costs: Mapping[str, float]
    pointers: int
    free_pointers: tuple[int, ...]
    route: Route
    fingerprint: Fingerprint
    model: Model
    earlier_tables: tuple[Fingerprint, ...] = ()
    """Other tables that shaped the model. None of them can serve as fresh rows."""
    earlier_bound: float | None = None
    """What the model's last certificate claimed, when this one is on fresh rows."""
    positive: Label | None = None
    prevalence: float | None = None
    doubts: tuple[str, ...] = ()
    earlier_ranges: tuple[tuple[float, float], ...] = ()
    """With `earlier_bound`: for each statement, the range that the last certificate claimed."""
    replay: Replay | None = None
    format_version: int = FORMAT_VERSION
    """That of its file. One from an earlier release is saved again as it was."""
    score_counts: tuple[ScoreCount, ...] = ()
    """For a model of risks: the counts behind its bands and its AUC."""
    flow: Flow | None = field(default=None, compare=False)
    decision: Decision | None = None
    """If the held-out rows chose the model's operating point."""
    groups: Audit | None = None

    def family(self, name: Family) -> list[Statement]:
        """The statements that hold together under this name."""
        return [statement for statement in self.statements if statement.family == name]

    @property
    def error_bound(self) -> float:
        return self.statements[0].upper

    @property
    def errors(self) -> int:
        return int(self.statements[0].hits)

    @property
    def rows(self) -> int:
        return self.statements[0].rows

    @property
    def replay_bound(self) -> float | None:
        return None if self.replay is None else self.replay.bound

    @cached_property
    def recall_bounds(self) -> Mapping[Label, float]:
        bounds = (statement.lower for statement in self.family("classes"))
        return dict(zip(self.model.header.classes, bounds, strict=True))

    @cached_property
    def rules(self) -> tuple[RuleBound, ...]:
        return tuple(RuleBound(it.rows, int(it.hits), it.upper) for it in self.family("rules"))

    @property
    def bands(self) -> list[Statement]:
        return self.family("bands")

    @property
    def auc_bound(self) -> float | None:
        return next((it.lower for it in self.family("auc")), None)

    @property
    def method(self) -> Method:
        return self.route.method

    @property
    def baseline(self) -> tuple[Label, float]:
        """The commonest class, and the share of counted rows on which always giving it is wrong."""
        sizes = [sum(line) for line in self.confusion]
        return self.model.header.classes[sizes.index(max(sizes))], 1 - max(sizes) / self.rows

    @cached_property
    def contradictions(self) -> list[Statement]:
        """The earlier ranges that these rows' counts rule out, each with those counts.

        The statements of a family share δ, so in each a false alarm has at most that chance.
        """
        if self.earlier_bound is None:
            return []
        sizes, found = Counter(it.family for it in self.statements), []
        ranges = self.earlier_ranges or [(0.0, self.earlier_bound)]
        for it, (lower, upper) in zip(self.statements, ranges, strict=False):
            sides = 2 if it.family == "bands" else 1
            nats = confidence_nats(self.confidence) + math.log(sides * sizes[it.family])
            if (upper < 1 and 1 - self._most(it, it.rows - it.hits, nats) > upper) or (
                lower > 0 and self._most(it, it.hits, nats) < lower
            ):
                found.append(replace(it, lower=lower, upper=upper))
        return found

    def _most(self, statement: Statement, hits: float, nats: float) -> float:
        if statement.metric == "auc":
            return pair_bound(hits, *class_sizes(self.score_counts), nats)
        return binomial_bound(int(hits), statement.rows, nats)

    @property
    def contradicts_earlier(self) -> bool:
        """Whether fresh rows show, at this confidence, that an earlier statement is false here."""
        return bool(self.contradictions)

    def sensitivity_and_specificity(self, positive: Label) -> tuple[float, float]:
        """Lower bounds on the recalls of the positive class and of the other one.

        Parameters
        ----------
        positive : label
            One of two classes.

        Returns
        -------
        tuple of float
        """
        label = self.model.header.positive_class(positive, None)
        recalls = sorted(self.recall_bounds.items(), key=lambda item: item[0] != label)
        return recalls[0][1], recalls[1][1]

    def predictive_values(self, positive: Label, prevalence: float) -> tuple[float, float]:
        """Lower bounds on the positive and the negative predictive value.

        Parameters
        ----------
        positive : label
            One of two classes.
        prevalence : float
            Its share of the rows where the model will be used.

        Returns
        -------
        tuple of float
        """
        self.model.header.positive_class(positive, prevalence)
        if sum(map(sum, self.confusion)) < self.rows:
            raise InputError("Predictive values need two classes, but these rows have others too.")
        sensitivity, specificity = self.sensitivity_and_specificity(positive)
        return (
            _share(sensitivity * prevalence, (1 - specificity) * (1 - prevalence)),
            _share(specificity * (1 - prevalence), (1 - sensitivity) * prevalence),
        )

    def naming(self, positive: Label | None, prevalence: float | None) -> "Certificate":
        """The same statements, to be reported in terms of a positive class."""
        ranking = self.model.ranking
        named = ranking.event if ranking and positive is None else positive
        label = self.model.header.positive_class(named, prevalence)
        if ranking and label != ranking.event:
            raise InputError(
                f"This model gives the risk of {ranking.event!r}, so that is its positive class."
            )
        if label is not None and prevalence is not None:
            prevalence = float(prevalence)
            self.predictive_values(label, prevalence)
        return replace(self, positive=label, prevalence=prevalence)

    def doubting(self, notices: Iterable[str]) -> "Certificate":
        added = (str(it) for it in notices if isinstance(it, Doubt))
        return replace(self, doubts=tuple(dict.fromkeys((*added, *self.doubts))))

    @property
    def claim(self) -> str:
        """The main statement, without its full stop. It holds none of the user's text."""
        opening, auc = f"With {percent_exact(self.confidence)} confidence the true", self.auc_bound
        if auc is not None:
            scope = "" if self.route.group is None else " on random rows of new groups"
            return f"{opening} AUC{scope} is at least {share_down(auc)}"
        scope = "" if self.route.group is None else " on a random row of a new group"
        return f"{opening} error{scope} is at most {percent_up(self.error_bound)}"

    @property
    def referral_claim(self) -> str:
        """Like `claim`, for the family `decided`. Empty unless some rows are decided."""
        if not (family := self.family("decided")) or not family[0].rows:
            return ""
        error, share = family
        return (
            f"With {percent_exact(self.confidence)} confidence the true error among decided rows "
            f"is at most {percent_up(error.upper)}, and at least {percent_down(share.lower)} of "
            "rows are decided"
        )

    @property
    def caveat(self) -> str:
        """What follows the claim, if there is reason to doubt it."""
        return " This may be void: the rows seem to break its assumptions." * bool(self.doubts)

    @property
    def headline(self) -> str:
        rows = {"all_rows": "these", "holdout": "the held-out", "fresh": "the fresh"}[self.method]
        seen = f"{self.errors / self.rows:.1%} on"
        for auc in self.family("auc"):
            seen = f"{auc.rate:.3f} on" if auc.rows else "there is only one class in"
        return f"{self.claim} ({seen} {rows} rows).{self.caveat}"

    @property
    def replay_claim(self) -> str:
        if self.replay is None:
            return ""
        subject = "The replay bound" + " on the error" * bool(self.model.ranking)
        return (
            f"{subject} is {percent_up(self.replay.bound)}. Once the fit is replayed, it "
            "asks only that the table and its columns were fixed in advance."
        )

    @property
    def earlier_steps(self) -> str:
        """The commonest way to void a bound, and one that no estimator can see."""
        if self.method == "fresh":
            return ""
        header = self.model.header
        counted = self.method == "all_rows" and header.columns_considered > len(header.columns)
        unless = f", apart from leaving out some of the {header.columns_considered:,}" * counted
        return (
            "It assumes that no earlier step, as in a pipeline, chose or built columns from these "
            f"rows{unless}."
        )

    @property
    def provisos(self) -> str:
        """What follows the headline when the certificate is printed alone."""
        trust = "It asks you to trust that nobody peeked at the held-out rows, or tried again."
        replay = [trust, self.replay_claim] if self.replay else []
        return " ".join(filter(None, [self.earlier_steps, *replay]))

    def __str__(self) -> str:
        refers_all = self.family("decided") and not self.referral_claim
        claims = ["It decides none of the counted rows" if refers_all else self.referral_claim]
        if self.decision and (label := self.decision.requirement.label) is not None:
            recall = percent_down(self.recall_bounds[self.model.header.spelled(label)])
            confidence = percent_exact(self.confidence)
            claims.append(
                f"With {confidence} confidence the recall of {label!r} is at least {recall}"
            )
        return ". ".join([*filter(None, claims), f"{self.headline} {self.provisos}"]).rstrip()

    def __repr__(self) -> str:
        shown = "error_bound", "errors", "rows", "bits", "confidence", "recall_bounds"
        return f"Certificate({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "statements" not in state:
            names = "error_bound", "errors", "rows", "recall_bounds", "rules"
            views = {name: state.pop(name) for name in names}
            state["statements"] = version_1_statements(state["model"], state["confusion"], **views)
        vars(self).update({"format_version": 1} | state)


def version_1_statements(
    model: Model,
    confusion: Sequence[Sequence[int]],
    *,
    error_bound: float,
    errors: int,
    rows: int,
    recall_bounds: Mapping[Label, float],
    rules: Iterable[RuleBound],
) -> tuple[Statement, ...]:
    """Files of format version 1, and the pickles of its time, keep each family in its own way."""
    statements = [Statement("overall", "error", errors, rows, upper=error_bound)]
    for at, label in enumerate(model.header.classes):
        counts = confusion[at][at], sum(confusion[at])
        statements.append(
            Statement("classes", "recall", *counts, recall_bounds[label], label=label)
        )
    for at, rule in enumerate(rules):
        counts, subset = (rule.errors, rule.rows), Rule(model, at)
        statements.append(Statement("rules", "error", *counts, 0.0, rule.error_bound, None, subset))
    return tuple(statements)


def _share(right: float, wrong: float) -> float:
    return right / (right + wrong) * _INWARD if right else 0.0
