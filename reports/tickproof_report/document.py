"""Reads findings.json: the mirror of harness/model/finding.hpp."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .change import Change, ChangeGroup, read_change, read_change_group
from .fields import Fields
from .figure import Figure, read_figure

FORMAT = 1
RESULTS = ("pass", "fail", "inconclusive")
VERDICTS = ("untrusted", "limited", "not_measured", "trusted")
GRADES = ("fault", "untrusted", "limited", "undecided", "not_measured", "trusted")  # worst first
FIXED_FIELDS = frozenset(
    "id verdict fault value unit interval summary remedy subject key headline figures reports".split()
)

Detail = str | bool | float | list[float]


class ReportError(Exception):
    """Names the cause and the remedy in one line."""


@dataclass(eq=False)
class Finding:
    id: str
    verdict: str
    fault: str
    value: float
    unit: str
    interval: tuple[float, float]
    summary: str
    remedy: str
    subject: str
    key: bool
    details: dict[str, Detail]
    figures: list[Figure]

    @property
    def grade(self) -> str:
        if self.verdict == "limited" and self.details.get("decided") is False and not self.fault:
            return "undecided"
        return "fault" if self.fault else self.verdict


@dataclass
class Answer:
    summary: str = ""
    question: str = ""  # with one, it stands on the first screen
    reply: str = ""
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


@dataclass
class Judgement:
    result: str
    title: str
    headline: str
    short_headline: str  # may be empty
    about: list[list[str]]
    answers: dict[str, Answer]  # by section
    notices: list[str]
    complete: bool
    questions: dict[str, str]  # by section
    facts: list[tuple[str, list[list[str]]]]
    findings: list[Finding]
    changes: list[Change]  # of a comparison, worst first
    change_groups: list[ChangeGroup]

    @property
    def figures(self) -> list[Figure]:
        return [figure for finding in self.findings for figure in finding.figures]


def _detail(finding: Fields, name: str) -> Detail:
    value = finding.raw[name]
    if isinstance(value, (str, bool)):
        return value
    return finding.numbers(name) if isinstance(value, list) else finding.number(name)


def _finding(finding: Fields) -> Finding:
    return Finding(
        id=finding.text("id"),
        verdict=finding.choice("verdict", VERDICTS),
        fault=finding.text("fault"),
        value=finding.number("value"),
        unit=finding.text("unit"),
        interval=finding.interval("interval"),
        summary=finding.text("summary"),
        remedy=finding.text("remedy"),
        subject=finding.text("subject"),
        key=finding.flag("key"),
        details={
            name: _detail(finding, name)
            for name, value in finding.raw.items()
            if name not in FIXED_FIELDS and not isinstance(value, dict)
        },
        figures=[read_figure(figure) for figure in finding.children("figures")],
    )


def _answer(answer: Fields) -> Answer:
    texts = answer.text("summary"), answer.text("question"), answer.text("reply")
    return Answer(*texts, answer.texts("columns"), answer.text_rows("rows"))


def parse_judgement(parsed: object) -> Judgement:
    document = Fields(parsed, "the document")
    version = document.number("format")
    if version > FORMAT:
        raise ReportError(f"the findings have format {version:g}, newer than {FORMAT}; update tickproof")
    if version != FORMAT:
        raise ValueError(f"'format' should be {FORMAT}")
    return Judgement(
        result=document.choice("result", RESULTS),
        title=document.text("title"),
        headline=document.text("headline"),
        short_headline=document.text("short_headline"),
        about=document.text_rows("about"),
        answers={item.text("section"): _answer(item) for item in document.children("answers")},
        notices=document.texts("notices"),
        complete=document.flag("complete", True),
        questions={item.text("name"): item.text("question") for item in document.children("sections")},
        facts=[(item.text("title"), item.text_rows("rows")) for item in document.children("facts")],
        findings=[_finding(finding) for finding in document.children("findings")],
        changes=[read_change(change) for change in document.children("changes")],
        change_groups=[read_change_group(group) for group in document.children("change_groups")],
    )


def read_judgement(path: Path) -> Judgement:
    try:
        return parse_judgement(json.loads(path.read_text(encoding="utf-8", errors="replace")))
    except OSError as error:
        raise ReportError(f"cannot read {path}: {error.strerror}; name a run's findings.json") from error
    except (ValueError, RecursionError) as error:
        raise ReportError(
            f"{path} is not a findings document: {error}; 'tickproof report RUN' writes it again"
        ) from error
