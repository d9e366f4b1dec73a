"""What to know about a certified model, and what to try if it is not yet useful."""

from collections.abc import Iterator

from occamfit.core.certificate import Certificate
from occamfit.core.rounding import percent_down

# A class this small beside the commonest can be mostly missed without showing in the overall error.
_RARE_SHARE, _POOR_RECALL = 0.15, 0.6


def advice(certificate: Certificate, classes_weighed: bool) -> Iterator[str]:
    if certificate.model.holds_rows:
        yield "This model contains rows of your data, and so will its file."
    if classes_weighed:
        return
    commonest, baseline_error = certificate.baseline
    # Trying something else on the same held-out rows voids all but the next replay bound.
    again = "" if certificate.method == "all_rows" else " Do so on new rows, or with no holdout."
    if certificate.error_bound >= baseline_error:
        yield (
            f"No model found here is certified to beat always answering {commonest!r}. Try more "
            "rows, more telling columns, another --model, the default search with no limits, or "
            f"--balanced to find a rule for the smaller classes.{again}"
        )
    sizes = dict(zip(certificate.recall_bounds, map(sum, certificate.confusion), strict=True))
    neglected = [
        label
        for label, recall in certificate.recall_bounds.items()
        if sizes[label] < _RARE_SHARE * sizes[commonest] and recall < _POOR_RECALL
    ]
    if neglected:
        rare = max(neglected, key=sizes.__getitem__)
        others = f" ({len(neglected) - 1:,} more like it)" * (len(neglected) > 1)
        yield (
            f"The class {rare!r} is rare, and its certified recall is only "
            f"{percent_down(certificate.recall_bounds[rare])}{others}: a low overall error can "
            "hide that. If it matters, use --balanced (class_weight) or, for a tree, "
            f"--min-recall (min_recall).{again}"
        )
