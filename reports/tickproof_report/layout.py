"""Gives each finding its one place on the page: among the faults, the key findings, or its section's rows."""

import re
from dataclasses import dataclass, field

from .document import GRADES, Answer, Finding, Judgement
from .figure import Figure

MOST_OPEN_ROWS = 6  # a longer list would push what follows out of a reader's first screens
ALARMS = ("fault", "untrusted")
NEED_CARE = (*ALARMS, "limited")


@dataclass
class Section:
    name: str
    question: str
    answer: Answer
    anchor: str = ""
    findings: list[Finding] = field(default_factory=list)  # worst first
    shown_above: list[Finding] = field(default_factory=list)
    open_rows: list[Finding] = field(default_factory=list)
    folded_rows: list[Finding] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    @property
    def alarm(self) -> str:
        """Its worst grade, if that is a bad one."""
        return self.findings[0].grade if self.findings[0].grade in ALARMS else ""


@dataclass
class Layout:
    first_answers: list[Section]
    faults: list[Finding]
    key_findings: list[Finding]
    sections: list[Section]  # those with an alarm first


def _rank(finding: Finding) -> tuple[int, bool]:
    return GRADES.index(finding.grade), not finding.key


def _gather_sections(judgement: Judgement) -> list[Section]:
    own: dict[str, list[Finding]] = {name: [] for name in judgement.questions}
    for finding in judgement.findings:
        own.setdefault(finding.id.partition("/")[0], []).append(finding)
    return [
        Section(
            name,
            judgement.questions.get(name, ""),
            judgement.answers.get(name, Answer()),
            anchor=f"section-{name if re.fullmatch('[a-z_]+', name) else number}",
            findings=sorted(findings, key=_rank),
            figures=[figure for finding in findings for figure in finding.figures if not figure.lead],
        )
        for number, (name, findings) in enumerate(own.items(), 1)
        if findings
    ]


def _place_rows(section: Section, above: set[Finding]) -> None:
    section.shown_above = [finding for finding in section.findings if finding in above]
    rest = [finding for finding in section.findings if finding not in above]
    urgent = [finding for finding in rest if finding.grade in NEED_CARE or (finding.key and finding.remedy)]
    foremost = [finding for finding in urgent if finding.grade in ALARMS or finding.key] or urgent
    section.open_rows = next(
        rows for rows in (rest, urgent, foremost[:MOST_OPEN_ROWS]) if len(rows) <= MOST_OPEN_ROWS
    )
    section.folded_rows = [finding for finding in rest if finding not in section.open_rows]


def arrange(judgement: Judgement) -> Layout:
    sections = _gather_sections(judgement)
    first_answers = [section for section in sections if section.answer.question]
    worst_first = sorted(judgement.findings, key=_rank)
    # A comparison says in its own words which faults are new and which are known.
    faults = [finding for finding in worst_first if finding.fault and not judgement.changes]
    # Short answers take the place of the key findings, which would say the same.
    key = [finding for finding in worst_first if finding.key and not finding.fault and not first_answers]
    above = {*faults, *key}
    for section in sections:
        _place_rows(section, above)
    sections.sort(key=lambda section: (*ALARMS, "").index(section.alarm))
    return Layout(first_answers, faults, key, sections)
