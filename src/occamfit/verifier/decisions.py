"""An operating point that the held-out rows chose, and what the choice costs each bound."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate

from occamfit.verifier.binomial import ONE, is_far_bound
from occamfit.verifier.code import Code, price
from occamfit.verifier.referral import AMONG_DECIDED
from occamfit.verifier.statements import Claim, route_terms


class Decision:
    """The points, with their `counts`: the rows, errors and misses of the settled outcomes."""

    def __init__(self, code: Code, counts: Sequence[list[int]]) -> None:
        outline, stated = code.outline, code.outline.certificate["decision"]
        self.code, self.starts = code, Counter(stated["starts"])
        self.steps, self.answers = ([*map(int, stated[it])] for it in ("steps", "answers"))
        if min(self.steps + self.answers) < 0 or len(stated["counts"]) != max(self.steps) + 1:
            raise ValueError("a step or an answer is negative, or a point has no counts")
        # What was not asked for has the level 0.
        self.recall, self.limit = (Decimal(stated.get(it, 0)) for it in ("min_recall", "max_error"))
        self.label = outline.key(stated["label"]) if self.recall else None
        self.required = -1 if self.label is None else outline.positions[self.label]
        self.v = ONE / 2 if self.recall and self.limit else ONE
        rows, errors, misses = each = [[0] * (max(self.steps) + 1) for _ in range(3)]
        for step, answer, line in zip(self.steps, self.answers, counts, strict=True):
            rows[step] += sum(line)
            errors[step] += sum(line) - line[answer]
            misses[step] += line[self.required] if self.recall and answer != self.required else 0
        self.counts = [list(it) for it in zip(*map(accumulate, each), strict=True)]

    def point(self, s: int) -> tuple[list[int], list[bool] | None]:
        """Each outcome's class, and if there is a limit on the error, whether it is referred."""
        both = zip(self.steps, self.answers, strict=True)
        classes = [self.required if self.recall and step > s else answer for step, answer in both]
        return classes, [s == 0 or step > s for step in self.steps] if self.limit else None

    def choose(self) -> int:
        """The last point that passes every test, or 0."""
        outline, stated, end = self.code.outline, self.code.outline.certificate, len(self.counts)
        d = (1 - Decimal(stated["confidence"])) * price(route_terms(stated))[0]
        if self.recall:  # Misses only rise, so the points that pass come first.
            p, rest = 1 - self.recall, (self.code.labels[self.required], d / len(outline.classes))
            end = bisect_left(self.counts, True, key=lambda it: not is_far_bound(p, it[2], *rest))
        return max(self.within_limit(end, d) if self.limit else range(end), default=0)

    def within_limit(self, end: int, d: Decimal) -> Iterator[int]:
        """Each start brings a share of δ. A point that passes hands on all that it has."""
        h, each = 0, self.v * d * 9 / 10 / max(self.starts.total(), 1)
        for s, (rows, errors, _) in enumerate(self.counts[1:end], start=1):
            h += self.starts[s]
            if h and is_far_bound(self.limit, errors, rows, h * each):
                yield s
            else:
                h = 0

    def repriced(self, claim: Claim) -> Claim:
        """What the choice makes of a usual claim. None may go beyond a level that was tested."""
        outline, share, floor = self.code.outline, ONE, Decimal(0)
        if claim.family == "decided" and claim.subject == AMONG_DECIDED:
            share, floor = self.v, self.limit
        elif claim.family == "decided":
            share = self.v / len(self.counts)
        elif claim.family == "classes" and outline.key(claim.subject) == self.label:
            floor = 1 - self.recall
        elif claim.family in ("overall", "replay", "rules", "classes") and self.recall:
            # Without a limit only the cases choose, which leaves other classes' rows unused.
            share /= len(self.counts) if self.limit or claim.family != "classes" else 1
        holds = (lambda p, *rest: p >= floor and is_far_bound(p, *rest)) if floor else claim.holds
        return claim._replace(weight=claim.weight * share, holds=holds)
