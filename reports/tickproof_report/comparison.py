"""Arranges a comparison's changes for the page, and words their numbers."""

import math
from collections import Counter
from dataclasses import dataclass

from .change import FAULT_STANDINGS, OUTCOMES, Change
from .figure import Figure
from .units import show

GRADES = ("new_fault", *OUTCOMES, "known", "cured", "not_checked")
RATIO_DECIMALS = 3  # a tolerance can be a fraction of a percent


@dataclass
class Comparison:
    """Each list keeps the document's order, which is worst first."""

    failures: list[Change]
    undecided: list[Change]
    waived: list[Change]
    other_faults: list[Change]
    open_metrics: list[Change]
    folded_metrics: list[Change]


def _deserves_a_look(metric: Change) -> bool:
    return (
        metric.outcome in ("worse", "better")
        or metric.blocks_a_pass
        or (metric.gating and metric.outcome != "same")
    )


def arrange_changes(changes: list[Change]) -> Comparison:
    metrics = [change for change in changes if not change.fault]
    return Comparison(
        failures=[change for change in changes if change.fails],
        undecided=[change for change in changes if change.blocks_a_pass],
        waived=[change for change in changes if change.waiver],
        other_faults=[c for c in changes if c.fault and not (c.fails or c.blocks_a_pass or c.waiver)],
        open_metrics=[metric for metric in metrics if _deserves_a_look(metric)],
        folded_metrics=[metric for metric in metrics if not _deserves_a_look(metric)],
    )


def tally_changes(changes: list[Change]) -> list[tuple[str, str]]:
    """Each grade that occurs, with its count in words."""
    counts = Counter(change.grade for change in changes)

    def words(grade: str) -> str:
        name = grade.removesuffix("_fault").replace("_", " ")
        faults = "fault" if counts[grade] == 1 else "faults"
        if grade == "not_checked":
            return f"{faults} {name}"
        return f"{name} {faults}" if grade in FAULT_STANDINGS.values() else name

    return [(grade, f"{counts[grade]} {words(grade)}") for grade in GRADES if counts[grade]]


def show_ratio(ratio: float) -> str:
    if math.isnan(ratio):
        return ""
    return f"{ratio:.{RATIO_DECIMALS}f}" if 0.1 <= ratio < 10 else show(ratio, "")


def show_ratio_interval(change: Change) -> str:
    ends = [show_ratio(end) for end in change.interval]
    return " to ".join(ends) if all(ends) else ""


def show_share(share: float) -> str:
    return "" if math.isnan(share) else show(100 * share, "%", 2)


def process_figure(change: Change, figures: list[Figure]) -> Figure | None:
    name = "change-" + change.id.replace("/", "-")
    return next((figure for figure in figures if figure.name == name), None)
