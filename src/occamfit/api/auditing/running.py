"""An audit from start to end: survey the table, settle the question, search, and have it issued."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from occamfit.api.auditing.asked import Asked, Grouping
from occamfit.api.auditing.notices import finding_notices, outcome_copies, table_notices
from occamfit.api.auditing.settling import groups_of, settle
from occamfit.api.auditing.survey import Survey, survey
from occamfit.core.audit.counting import predicted, searched_rows
from occamfit.core.audit.issuing import issue_audit, issue_groups
from occamfit.core.audit.question import Question
from occamfit.core.audit.result import Audit
from occamfit.core.certificate import Certificate
from occamfit.core.conditions import OneOf, Path
from occamfit.core.freshness import SeenRows
from occamfit.core.notices import Doubt
from occamfit.core.record import Record
from occamfit.tables.parts import Parts
from occamfit.tables.table import InputError, Request, Table
from occamfit.tables.text import text_key

Read = Callable[[Request], Parts]


@dataclass(frozen=True, repr=False)
class PrintableAudit(Audit):
    def __str__(self) -> str:
        from occamfit.export.audit.text import summary

        return summary(self)


def run_audit(asked: Asked, read: Read) -> Audit:
    asked.check()
    surveyed = _survey(asked, read, asked.request())
    question = settle(asked, surveyed.sample)
    with refusing_seen_rows():
        notices = [*asked.doubts, *table_notices(asked, surveyed)]
    proposed = _proposed(question, asked, surveyed.sample) if asked.search else []
    audit = issue_audit(_spelling(question, proposed, surveyed.sample), surveyed.parts, proposed)
    said = tuple(dict.fromkeys([*notices, *finding_notices(audit, asked)]))
    doubts = tuple(str(it) for it in said if isinstance(it, Doubt))
    audit = replace(audit, unlabelled=surveyed.sample.unlabelled, doubts=doubts, notices=said)
    return PrintableAudit(**vars(audit))


@contextmanager
def refusing_seen_rows() -> Iterator[None]:
    try:
        yield
    except SeenRows:
        raise InputError(
            "The model was fitted or already checked on these rows, so they would flatter it. "
            "Audit it on new rows. For groups of these rows, use fit --by or certify --by."
        ) from None


def check_groups(asked: Asked, read: Read) -> None:
    """Before a fit, so that a slip in --by does not lose it."""
    groups_of(asked, _survey(asked, read, asked.request()).sample)


def with_groups(certificate: Certificate, asked: Asked, read: Read) -> Certificate:
    """The certificate, with statements about the groups that `asked` names."""
    if certificate.model.is_wrapped:
        raise InputError("For the groups of another library's model, use occamfit.audit.")
    asked = replace(asked, target=certificate.model.header.target, record=Record(certificate.model))
    surveyed = _survey(asked, read, replace(asked.request(), group=certificate.route.group))
    question = settle(asked, surveyed.sample)
    if question.scores is None and certificate.positive is not None:
        question = replace(question, positive=question.header.spelled(certificate.positive))
    groups = issue_groups(certificate, question, surveyed.parts)
    return replace(certificate, groups=replace(groups, unlabelled=surveyed.sample.unlabelled))


def groupings(texts: list[str] | None) -> tuple[Grouping, ...]:
    return tuple(map(Grouping.of, texts or ()))


def _survey(asked: Asked, read: Read, request: Request) -> Survey:
    key = {asked.predictions, asked.scores, asked.against, *(it.column for it in asked.by)}
    model = asked.record.model.header if asked.record else None
    return survey(read, request, set(filter(None, key)), model)


def _proposed(question: Question, asked: Asked, sample: Table) -> list[Path]:
    from occamfit.learners.weak_spots.search import propose  # It loads Numba.

    # That errors gather where a model is unsure, or where its rival differs, is no finding.
    left_out = filter(None, (asked.predictions, asked.scores, asked.against, *asked.ignore))
    keys = {text_key(name, False) for name in (*left_out, *outcome_copies(sample))}
    names = sorted(name for name in sample.by_name if text_key(name, False) not in keys)
    header, among = question.header, searched_rows(question, sample)
    wrong = predicted(question, question.answered(sample)) != header.class_indices(sample.labels)
    return propose(sample, header, names, wrong, among, question.confidence)


def _spelling(question: Question, rules: list[Path], sample: Table) -> Question:
    """With the spellings of the categories that the rules name. The file holds no others."""
    tests = [test for rule in rules for test, _ in rule if isinstance(test, OneOf)]
    columns = dict(question.header.by_name)
    for test in dict.fromkeys(tests):
        column, known = sample.by_name[test.column], columns[test.column]
        spelled = (column.spellings[column.code_of[key]][0] for key in test.categories)
        columns[test.column] = replace(
            known, spellings=(*known.spellings, *spelled), all_spellings=False
        )
    return replace(question, header=replace(question.header, columns=tuple(columns.values())))
