"""Gives each finding of a fleet its one place on the page."""

from collections import Counter
from dataclasses import dataclass

from .document import Finding, Judgement
from .figure import Figure
from .layout import MOST_OPEN_ROWS

# By a device's status, worst first: the grade that it is shown in, and the words that count it.
STATUSES = {
    "fail": ("fail", "failed"),
    "silent": ("missing", "silent"),
    "inconclusive": ("inconclusive", "inconclusive"),
    "pass": ("pass", "passed"),
}


@dataclass
class Fleet:
    counts: list[tuple[str, str]]  # of devices, as grades and words
    is_small: bool
    models: list[Figure]
    checks: list[Finding]


def arrange_fleet(judgement: Judgement) -> Fleet:
    counts = Counter(str(finding.details.get("status")) for finding in judgement.findings)
    return Fleet(
        counts=[
            (grade, f"{counts[status]:,} {'device' if counts[status] == 1 else 'devices'} {words}")
            for status, (grade, words) in STATUSES.items()
            if counts[status]
        ],
        is_small=sum(counts[status] for status in STATUSES) <= MOST_OPEN_ROWS,
        models=[figure for figure in judgement.figures if not figure.lead],
        # The headline, the remarks and the tables have the others.
        checks=[
            finding
            for finding in judgement.findings
            if not (
                finding.key
                or finding.figures
                or "status" in finding.details
                or finding.summary == judgement.headline
            )
        ],
    )
