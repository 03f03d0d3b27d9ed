"""Gives each change of a comparison its one place on the page, and words its numbers."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .change import Change
from .document import Judgement
from .figure import Figure, Intervals
from .glossary import Term
from .layout import Section, arrange
from .units import show

# Worst first.
MEANINGS = {
    "new_fault": "A proven error that the baseline did not have, or had less of. It fails the comparison.",
    "worse": "Beyond its tolerance, by more than chance explains. It fails the comparison.",
    "inconclusive": "Not shown to be within its tolerance. The comparison cannot pass until it is.",
    "missing": "The candidate did not measure it. The comparison cannot pass until it does.",
    "waived": "It would stand against a pass, but the policy lets it through.",
    "known": "A fault that the baseline had too. It fails nothing.",
    "cured": "A fault that the baseline had, and the candidate does not.",
    "not_checked": "A fault of the baseline's that the candidate may still have.",
    "better": "Improved beyond its tolerance, by more than chance explains.",
    "same": "Within its tolerance, although it may have moved.",
    "unclear": "The runs do not tell, and a pass does not need it.",
    "not_compared": "Only one side has it, and the result does not need it.",
}
TERMS = (
    Term("Tolerance", "", "How much worse a metric may get and still count as the same."),
    Term("Detectable", "", "The smallest change that would fail these runs 9 times in 10."),
    Term(
        "Gating",
        "",
        "Tags a metric that must be proven within its tolerance. Others only must not look worse.",
    ),
    Term("Interval", "", "Where the true change lies, with 95% confidence."),
)
FAULT_COUNTS = {
    "new_fault": "new {}",
    "known": "known {}",
    "cured": "cured {}",
    "not_checked": "{} not checked",
}
LARGEST_PERCENTAGE = 2  # a larger ratio reads better as a factor
# Beyond it the tolerance is an absolute one that dwarfs the value, whose ratios then say nothing.
LARGEST_TOLERANCE_AS_RATIO = 5
MOST_TOLERANCES = 100  # no real change is larger, so nothing would be detected


@dataclass(eq=False)
class Cause:
    """Changes that the page shows together. The first leads."""

    title: str  # empty where the leader's own sentence says it
    basis: str
    changes: list[Change]

    @property
    def readings(self) -> list[str]:
        return list(dict.fromkeys(change.readings for change in self.changes if change.readings))


@dataclass
class Comparison:
    """The widest gain comes first. The other lists keep the document's order, which is worst first."""

    failures: list[Cause]
    possible_failures: list[Cause]
    undecided: list[Change]  # those in no cause
    waived: list[Change]
    old_faults: list[Change]
    gains: list[Cause]
    other_metrics: list[Change]
    programs: dict[str, str]  # the paths of the faults' stand-alone programs, by id
    sections: list[Section]

    @property
    def opens_with_numbers(self) -> bool:
        leaders = (cause.changes[0] for cause in (*self.failures, *self.possible_failures))
        return any(change.has_numbers for change in (*leaders, *self.undecided, *self.waived))


def _causes(judgement: Judgement) -> list[Cause]:
    """A change that is in no group is a cause of its own."""
    by_id = {change.id: change for change in judgement.changes}
    cause_of: dict[Change, Cause] = {}
    for group in judgement.change_groups:
        members = [by_id[id] for id in group.ids if id in by_id]
        if members and (members[0].fails or members[0].blocks_a_pass or members[0].grade == "better"):
            cause_of.update(dict.fromkeys(members, Cause(group.title, group.basis, members)))
    causes = [cause_of.get(change) or Cause("", "", [change]) for change in judgement.changes]
    return [cause for change, cause in zip(judgement.changes, causes) if cause.changes[0] is change]


def _evidence(judgement: Judgement) -> list[Section]:
    """Without the faults that the changes already tell, and with the tables that would open a run's page."""
    told = {change.id for change in judgement.changes if change.fault}
    rest = [finding for finding in judgement.findings if not (finding.fault and finding.id in told)]
    sections = arrange(replace(judgement, findings=rest)).sections
    for section in sections:
        section.open_rows[:0], section.shown_above = section.shown_above, []
        figures = (figure for finding in section.findings for figure in finding.figures)
        section.figures = [figure for figure in figures if not is_forest(figure)]
    return sections


def is_forest(figure: Figure) -> bool:
    return figure.lead and isinstance(figure.body, Intervals)


def arrange_changes(judgement: Judgement) -> Comparison:
    causes = _causes(judgement)
    failures = [cause for cause in causes if cause.changes[0].fails]
    gains = [cause for cause in causes if cause.changes[0].grade == "better"]
    possible = [
        cause for cause in causes if cause.changes[0].blocks_a_pass and cause.title and cause not in failures
    ]
    placed = {change for cause in (*failures, *possible, *gains) for change in cause.changes}
    rest = [change for change in judgement.changes if change not in placed]
    harmless = [change for change in rest if not (change.blocks_a_pass or change.waiver)]
    return Comparison(
        failures=failures,
        possible_failures=possible,
        undecided=[change for change in rest if change.blocks_a_pass],
        waived=[change for change in rest if change.waiver],
        old_faults=[change for change in harmless if change.fault],
        gains=sorted(gains, key=lambda cause: -len(cause.changes)),
        other_metrics=[change for change in harmless if not change.fault],
        programs={
            finding.id: path
            for finding in judgement.findings
            if isinstance(path := finding.details.get("reproducer"), str)
        },
        sections=_evidence(judgement),
    )


def by_remark(changes: Iterable[Change], field: str) -> dict[str, list[Change]]:
    """So that a remedy or a waiver which many share is said once."""
    shared: dict[str, list[Change]] = {}
    for change in changes:
        shared.setdefault(getattr(change, field) if field else "", []).append(change)
    return shared


def tally_changes(changes: list[Change]) -> list[tuple[str, str]]:
    """Each grade that occurs, with its count in words."""
    counts = Counter(change.grade for change in changes)

    def words(grade: str) -> str:
        pattern = FAULT_COUNTS.get(grade, grade.replace("_", " "))
        return pattern.format("fault" if counts[grade] == 1 else "faults")

    return [(grade, f"{counts[grade]:,} {words(grade)}") for grade in MEANINGS if counts[grade]]


def _percentage(ratio: float) -> str:
    percent = 100 * (ratio - 1)
    digits = 2 if abs(percent) < 1 else 1
    return "0%" if round(percent, digits) == 0 else f"{percent:+.{digits}f}%".replace("-", "−")


def _too_small_for_ratios(change: Change) -> bool:
    return change.tolerance > LARGEST_TOLERANCE_AS_RATIO or change.interval[0] <= 0


def _amount(change: Change, share: float) -> str:
    amount = share * abs(change.old)
    return ("+" if amount > 0 else "−" if amount < 0 else "") + show(abs(amount), change.unit, 2)


def show_movement(change: Change) -> tuple[str, str]:
    """How far it moved, and the interval of that in the same form."""
    if math.isnan(change.ratio):
        return "", ""
    as_factor = not 0 < change.ratio < LARGEST_PERCENTAGE

    def shown(ratio: float) -> str:
        if _too_small_for_ratios(change):
            return _amount(change, ratio - 1)
        return show(ratio, "×") if as_factor else _percentage(ratio)

    movement, low, high = map(shown, (change.ratio, *change.interval))
    return movement, "" if math.isnan(sum(change.interval)) else f"{low} to {high}"


def show_worsening(change: Change, share: float) -> str:
    """A share of the cost, as a change of the metric itself: twice the cost is half the rate."""
    if math.isnan(share) or share < 0:
        return ""
    if share > MOST_TOLERANCES * max(1.0, change.tolerance):
        return "too noisy"
    if change.higher_is_better:
        return "−" + show(100 * share / (1 + share), "%", 2)
    if _too_small_for_ratios(change):
        return _amount(change, share)
    return "+" + show(100 * share, "%", 2) if 1 + share < LARGEST_PERCENTAGE else show(1 + share, "×", 2)


def process_figure(change: Change, figures: list[Figure]) -> Figure | None:
    name = "change-" + change.id.replace("/", "-")
    return next((figure for figure in figures if figure.name == name), None)
