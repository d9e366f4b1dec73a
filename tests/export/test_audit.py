"""An audit's text and report."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import occamfit
from occamfit.core.audit.question import Limit
from occamfit.core.audit.result import Look
from occamfit.core.statement import Statement
from occamfit.export.audit import report, text, wording
from occamfit.export.formats import render
from tests.export.examples import random_tree

NAMES = "<script>oops()</script>", "$x$ {{ 7 * 7 }} $\\frac$", "a\x1b[2J\u202eb", "長い名前" * 30


def rows_of(counts):
    """A table from how often each (site, y, answer) occurs."""
    lines = [line for line, count in counts.items() for _ in range(count)]
    return pd.DataFrame(lines, columns=["site", "y", "answer"])


def audit_of(frame, **options):
    return occamfit.audit(frame.drop(columns="y"), frame["y"], **options)


def words_of(page):
    visible = re.sub("<style>.*?</style>|<[^>]*>", " ", page.decode(), flags=re.DOTALL)
    return " ".join(html.unescape(visible).split())


def cells_of(summary):
    return [re.split(" {3,}", line.strip()) for line in summary.splitlines()]


def prose_of(audit):
    return " ".join(text.summary(audit).split())


@pytest.fixture(scope="module")
def sites():
    counts = {
        ("north", "no", "no"): 600,
        ("north", "no", "yes"): 400,
        ("north", "yes", "yes"): 800,
        ("north", "yes", "no"): 200,
        ("south", "no", "no"): 900,
        ("south", "no", "yes"): 100,
        ("south", "yes", "yes"): 800,
        ("south", "yes", "no"): 200,
        ("tiny", "no", "no"): 2,
    }
    return audit_of(rows_of(counts), predictions="answer", by=["site"], positive="yes")


@pytest.fixture(scope="module")
def drifting():
    random, month = np.random.default_rng(0), np.repeat(np.arange(1, 41), 300)
    risk = random.beta(0.4, 0.4, len(month))
    is_case = random.random(len(month)) < np.where(month > 20, 0.5, risk)
    frame = pd.DataFrame({"y": is_case.astype(int), "p": risk, "month": month})
    frame["rival"] = np.where(random.random(len(month)) < 0.05, 1 - frame["y"], frame["y"])
    options = {"period": "month", "max_error": 0.25, "against": "rival", "search": True}
    return audit_of(frame, scores="p", threshold=0.5, **options)


def test_every_group_has_its_counts_and_a_range_rounded_outward(sites):
    lines = cells_of(text.summary(sites))
    at = lines.index(
        ["site", "sensitivity", "seen", "certified", "specificity", "seen", "certified"]
    )
    north, south, tiny = lines[at + 1 : at + 4]
    assert north[:3] + north[4:6] == ["north", "800/1,000", "80.0%", "600/1,000", "60.0%"]
    assert south[4:6] == ["900/1,000", "90.0%"]
    assert tiny[:6] == ["tiny", "0/0", "–", "0.0–100.0%", "2/2", "100.0%"]
    (it,) = (it for it in sites.statements if (it.metric, it.hits) == ("recall", 600))
    lower, upper = (float(end) / 100 for end in north[6].removesuffix("%").split("–"))
    assert it.lower - 0.001 < lower <= it.lower < it.upper <= upper < it.upper + 0.001
    false_positives = f"{100 - 100 * upper:.1f}–{1 - lower:.1%}"
    assert ["north", "400/1,000", "40.0%", false_positives, "200/1,000"] in [it[:5] for it in lines]


def test_a_gap_is_named_in_validators_words_and_rounded_down(sites):
    (line,) = (it for it in cells_of(text.summary(sites)) if it[:2] == ["specificity", "south"])
    (gap,) = (it for it in sites.gaps if it.higher.metric == "recall")
    assert line[2] == "north"
    assert gap.at_least - 0.001 < float(line[3].removesuffix(" points")) / 100 <= gap.at_least
    assert "false-positive rate is one less the specificity" in prose_of(sites)
    assert f'{line[3]} higher for "south" than for "north"' in words_of(report.page(sites))


def test_without_a_positive_class_rates_are_named_by_class(sites):
    summary = text.summary(replace(sites, question=replace(sites.question, positive=None)))
    assert ["recall of no", "1,502/2,002", "75.0%"] in [it[:3] for it in cells_of(summary)]
    assert "specificity" not in summary


def test_finding_nothing_is_not_told_as_proof():
    frame = rows_of({(site, y, answer): 20 for site in "ab" for y in "ny" for answer in "ny"})
    frame = frame.assign(rival=frame["answer"], week=1)
    options = {"against": "rival", "search": True, "period": "week", "max_error": 0.6}
    prose = prose_of(audit_of(frame, predictions="answer", by=["site"], **options))
    assert "No gap between the 2 groups is certified. Ranges that meet prove no equality." in prose
    assert "No subgroup is certified to have a worse error than all rows. That does not" in prose
    assert "Neither is certified to be better" in prose
    assert "No alarm in 1 period for error above 60%. That does not prove" in prose


def test_doubts_come_first_and_notices_are_in_the_report(sites):
    doubted = replace(sites, doubts=("Rows repeat.",), notices=("Rows repeat.", "A cell is odd."))
    assert text.summary(doubted).startswith("Doubt: Rows repeat.\n")
    words = words_of(report.page(doubted, "occamfit verify a.json 'a <b>.csv'"))
    assert "Findings Rows repeat." in words
    assert words.count("Rows repeat.") == words.count("A cell is odd.") == 1
    assert "occamfit verify a.json 'a <b>.csv'" in words
    assert f"{sites.fingerprint:016x}" in words


def test_a_long_run_is_shortened_around_its_first_alarm(drifting):
    summary = text.summary(drifting)
    assert max(map(len, summary.splitlines())) <= 100
    periods = {it[0]: it[-1] == "ALARM" for it in cells_of(summary) if it[0].isdigit()}
    assert periods == {str(it): it > 20 for it in (1, 19, 20, 21, 22, 37, 38, 39, 40)}
    assert "… 17 periods, no alarm" in summary
    assert "… 14 periods, 14 alarms" in summary
    assert "ALARM in 20 of 40 periods for error above 25%. The first is at month 21" in summary


def test_the_report_has_every_finding_period_and_figure(drifting):
    page = report.page(drifting)
    findings = words_of(page).split("Seen rates are not certified")[0]
    assert "The probabilities are certified too low in" in findings
    assert '"rival" is certified better' in findings
    assert f"Where {drifting.weak_spots[0].where}, it is at least" in findings
    assert page.count(b">ALARM<") == 20
    assert page.count(b"<svg") == 2


@pytest.mark.parametrize(
    ("lower", "upper", "words"),
    [
        (
            -0.03201,
            -0.01009,
            ["audited model is certified better, by at least 1.0", "−3.3 to −1.0"],
        ),
        (-0.00001, 0.00001, ["Neither", "−0.1 to +0.1"]),
        (0.00029, 0.02001, ['"rival" is certified better, by at least 0.02', "0.0 to +2.1"]),
    ],
)
def test_a_difference_of_either_sign_rounds_outward(drifting, lower, upper, words):
    statements = tuple(
        replace(it, lower=lower, upper=upper) if it.family == "against" else it
        for it in drifting.statements
    )
    prose = prose_of(replace(drifting, statements=statements))
    assert [it for it in words if it not in prose] == []


def test_figures_keep_to_their_side():
    assert wording.certified(Statement("overall", "auc", 7, 10, 0.6999, 0.7001)) == "0.699 to 0.701"
    assert wording.certified(Statement("weak_spots", "recall", 1, 9, 0, 0.4001)) == "at most 40.1%"
    assert wording.look_bound(Look(1, Limit("error", 0.2), 3, 9, 1, 0.20004)) == "at least 20.004%"
    assert wording.look_bound(Look(1, Limit("recall", 0.9), 3, 9, 1, 0.8996)) == "at most 89.96%"


def test_a_thousand_groups_and_periods_are_all_listed_and_all_gaps_counted():
    at = np.repeat(np.arange(1000), 40)
    frame = pd.DataFrame({"site": [f"s{it}" for it in at], "day": at, "y": np.arange(len(at)) % 2})
    frame["answer"] = np.where(at % 100 == 7, 1 - frame["y"], frame["y"])
    audit = audit_of(frame, predictions="answer", by=["site"], period="day", max_error=0.1)
    summary, words = text.summary(audit), words_of(report.page(audit))
    for shown in summary, words:
        assert len(set(re.findall(r"\bs\d+", shown))) == 1000
    assert f"and {10 * 990 - 3:,} more gaps in error" in summary
    assert f"and {10 * 990 - 50:,} more gaps in error" in words
    assert "Drawn are 20 of the 1,000 groups" in words
    assert len(re.findall("this period|one of the last", words)) == 1000


def test_names_are_shown_as_text_among_many_classes(browser, tmp_path):
    random, classes = np.random.default_rng(1), [*NAMES, *"abcdefgh"]
    frame = pd.DataFrame({it: random.choice(classes, 600) for it in ("y", "answer")})
    frame[NAMES[0]] = random.choice(NAMES, 600)
    frame[NAMES[2]] = [f"<img src=x> $x$ {it % 5}" for it in range(600)]
    options = {"by": [NAMES[0]], "period": NAMES[2], "min_recall": {NAMES[1]: 0.9}}
    audit = audit_of(frame, predictions="answer", **options)
    summary = text.summary(audit)
    assert not re.search("[\x1b\u202e]", summary)
    (path := tmp_path / "audit.html").write_bytes(report.page(audit))
    visit = browser.visit(path)
    assert (visit.requests, visit.complaints) == ([], [])
    assert browser.evaluate("document.scripts.length") == 0
    drawn = browser.evaluate("[...document.querySelectorAll('svg text')].map(it => it.textContent)")
    for shown in summary, browser.evaluate("document.body.innerText"), drawn:
        assert [it for it in (*NAMES[:2], r"a\x1b[2J\u202eb") if it not in shown] == []


def test_a_certificate_shows_its_groups(sites):
    own = tuple(it for it in sites.statements if it.family == "groups")
    record = random_tree(3, ("kind", "day", "age"))
    certificate = replace(record.certificate, groups=replace(sites, statements=own))
    record = replace(record, certificate=certificate)
    assert text.groups(certificate.groups) in render(record, "text").decode()
    assert "north 800/1,000 80.0%" in words_of(render(record, "html"))
    assert "By site" not in words_of(render(random_tree(3, ("kind", "day", "age")), "html"))
