"""One metric or fault of a comparison: the mirror of harness/model/change.hpp."""

import math
from dataclasses import dataclass

from .fields import Fields

OUTCOMES = ("worse", "missing", "inconclusive", "new", "better", "same")  # worst first
FAULT_STANDINGS = {"new": "new_fault", "same": "known", "better": "cured", "missing": "not_checked"}
# What these are called when they do not bear on the result, and so need no care.
HARMLESS = {"inconclusive": "unclear", "missing": "not_compared", "new": "not_compared"}


@dataclass(eq=False)
class Change:
    id: str
    label: str
    subject: str
    outcome: str
    gating: bool
    higher_is_better: bool
    fails: bool
    blocks_a_pass: bool
    fault: str
    unit: str
    old: float
    new: float
    ratio: float
    interval: tuple[float, float]
    tolerance: float
    smallest_change: float
    summary: str
    remedy: str
    waiver: str
    reproduce: str
    readings: str

    @property
    def grade(self) -> str:
        """The outcome, in the word that suits a metric or a fault."""
        if self.waiver:
            return "waived"
        if self.fault:
            return FAULT_STANDINGS.get(self.outcome, self.outcome)
        if self.blocks_a_pass:
            return self.outcome if self.outcome in ("worse", "missing") else "inconclusive"
        return HARMLESS.get(self.outcome, self.outcome)

    @property
    def has_numbers(self) -> bool:
        return not self.fault and not math.isnan(self.old + self.new)


@dataclass
class ChangeGroup:
    title: str
    basis: str
    ids: list[str]


def read_change(change: Fields) -> Change:
    return Change(
        id=change.text("id"),
        label=change.text("label"),
        subject=change.text("subject"),
        outcome=change.choice("outcome", OUTCOMES),
        gating=change.flag("gating"),
        higher_is_better=change.flag("higher_is_better"),
        fails=change.flag("fails"),
        blocks_a_pass=change.flag("blocks_a_pass"),
        fault=change.text("fault"),
        unit=change.text("unit"),
        old=change.number("old"),
        new=change.number("new"),
        ratio=change.number("ratio"),
        interval=change.interval("interval"),
        tolerance=change.number("tolerance"),
        smallest_change=change.number("smallest_change"),
        summary=change.text("summary"),
        remedy=change.text("remedy"),
        waiver=change.text("waiver"),
        reproduce=change.text("reproduce"),
        readings=change.text("readings"),
    )


def read_change_group(group: Fields) -> ChangeGroup:
    return ChangeGroup(group.text("title"), group.text("basis"), group.texts("ids"))
