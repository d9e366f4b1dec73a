"""How many rows a study needs before its certificate is likely to reach a target."""

import math
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields, replace

from occamfit.api.planning.claims import Claim
from occamfit.api.planning.power import least, power_with, rows_keeping, subset_rows_keeping
from occamfit.api.planning.study import Study


@dataclass(frozen=True)
class Plan:
    rows: int
    """The rows to collect, the fitting rows included."""
    power: float
    """The chance that so many rows certify the target."""
    cases: int | None
    """For a recall: the counted rows of its class that would do, if one collected just those."""
    most_errors: int
    """The most errors that still certify the target, among `cases`, `subset_rows` or else the
    counted rows. For a width: the most rows of whichever class is the rarer in the band."""
    bits: float
    """The assumed price of the model. Zero unless it is learnt from the counted rows."""
    held_out: int | None = None
    """With a holdout: how many of the rows are held out, and so counted."""
    controls: int | None = None
    """For a specificity: the counted controls that would do beside `cases`, if recruited apart."""
    most_false_positives: int | None = None
    """The most errors among `controls` that still certify the specificity."""
    subset_rows: int | None = None
    """For a width or a referral: the counted rows in the band, or decided, that would do."""

    def to_dict(self) -> dict[str, float | None]:
        """The fields, without the optional ones that do not apply."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.default is MISSING or getattr(self, field.name) is not None
        }

    def __repr__(self) -> str:
        return f"Plan({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


def plan(
    *,
    expected: float,
    error: float | None = None,
    recall: float | None = None,
    specificity: float | None = None,
    expected_specificity: float | None = None,
    prevalence: float | None = None,
    width: float | None = None,
    bands: int | None = None,
    max_error: float | None = None,
    share: float | None = None,
    power: float = 0.8,
    confidence: float = 0.95,
    holdout: float | None = None,
    leaves: int | None = None,
    columns: int | None = None,
    bits: float | None = None,
    classes: int = 2,
) -> Plan:
    """The rows needed to certify a target, if the true rate is `expected`.

    Give exactly one of `error`, `recall`, `width` and `max_error`. By default the model is frozen
    and the rows are fresh. Power does not rise smoothly with the rows, so the answer is the point
    from which it stays at or above `power`.

    Parameters
    ----------
    expected : float
        The true rate that you expect: the error, the recall, the band's risk, or the error among
        the rows decided.
    error, recall : float, optional
        The one to certify.
    specificity, expected_specificity : float, optional
        A specificity to certify together with the recall, and the true one that you expect.
    prevalence : float, optional
        For a recall: the share of rows in its class.
    width : float, optional
        The most by which the two ends of the range for a band's risk may differ.
    bands : int, optional
        For a width: the number of bands that are certified together. By default 5.
    max_error : float, optional
        For a model that refers some rows: the error to certify among those that it decides.
    share : float, optional
        For a width, the share of rows in the band. For a `max_error`, the share decided.
    power : float, default 0.8
        The chance of success that you want.
    confidence : float, default 0.95
        That of the certificate.
    holdout : float, optional
        The share of rows to hold out. The plan makes that part large enough. It does not tell
        whether the other rows suffice to learn a model as good as `expected`.
    leaves, columns, bits : int, int, float, optional
        To learn a tree from the same rows: its leaves, and either the table's columns or the
        tree's bits from a pilot study. Only for an error or a recall, and with no holdout.
    classes : int, default 2
        The number of classes.

    Returns
    -------
    Plan
        The `rows`, their `power`, and the `cases`, `most_errors` and `bits` behind them. Where
        they apply, also `held_out`, `controls`, `most_false_positives` and `subset_rows`.

    Examples
    --------
    >>> import occamfit
    >>> occamfit.plan(expected=0.10, error=0.15).rows
    304
    >>> planned = occamfit.plan(expected=0.10, error=0.15, holdout=0.3)
    >>> planned.rows, planned.held_out
    (1012, 304)
    """
    study = Study(**locals())
    claims = study.claims()
    # Subsets that are recruited apart succeed independently, so their powers multiply.
    apart = [subset_rows_keeping(claim, power ** (1 / len(claims))) for claim in claims]
    rows, counted = _with_fitting_rows(_counted_rows(study, claims, apart), holdout)
    planned = Plan(
        rows=rows,
        power=power_with(claims, counted),
        cases=None if recall is None else apart[0],
        most_errors=claims[0].allowance(apart[0] if error is None else counted),
        bits=study.price[0] / math.log(2),
        held_out=None if holdout is None else counted,
        subset_rows=None if share is None else apart[0],
    )
    if specificity is None:
        return planned
    return replace(planned, controls=apart[1], most_false_positives=claims[1].allowance(apart[1]))


def _counted_rows(study: Study, claims: Sequence[Claim], apart: Sequence[int]) -> int:
    """The population's rows that would do, given those that would in each claim's subset."""
    guess = max(math.ceil(rows / claim.share) for claim, rows in zip(claims, apart, strict=True))
    if claims[0].share == 1:
        return guess
    return rows_keeping(claims, study.power, guess)


def _with_fitting_rows(counted: int, holdout: float | None) -> tuple[int, int]:
    """The fewest rows that give so many to count, and the number that they do give."""
    if holdout is None:
        return counted, counted
    # As in `sampling.divide`, which rounds to the nearest and needs a row to learn from.
    rows = least(lambda rows: counted <= round(holdout * rows) < rows, math.ceil(counted / holdout))
    return rows, round(holdout * rows)
