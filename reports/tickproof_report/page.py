"""Arranges the findings for the page: the answer first, then the evidence, worst first."""

import base64
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import jinja2

from . import comparison
from .document import GRADES, Finding, Judgement
from .figure import Figure
from .plots import Picture
from .units import show, show_interval, show_number

DETAIL_DIGITS = 6  # details are often counts, which should stay exact


@dataclass
class Section:
    name: str
    question: str
    findings: list[Finding]  # worst first

    @property
    def featured(self) -> list[Finding]:
        return [finding for finding in self.findings if _is_featured(finding)]

    @property
    def remainder(self) -> list[Finding]:
        return [finding for finding in self.findings if not _is_featured(finding)]


def _is_featured(finding: Finding) -> bool:
    return bool(finding.fault or finding.key or finding.figures)


def _rank(finding: Finding) -> int:
    return GRADES.index(finding.grade)


def arrange_sections(judgement: Judgement) -> list[Section]:
    sections = {name: Section(name, question, []) for name, question in judgement.questions.items()}
    for finding in sorted(judgement.findings, key=_rank):
        name = finding.id.partition("/")[0]
        sections.setdefault(name, Section(name, "", [])).findings.append(finding)
    filled = (section for section in sections.values() if section.findings)
    return sorted(filled, key=lambda section: _rank(section.findings[0]))


def _tally(findings: Iterable[Finding]) -> list[tuple[str, int]]:
    counts = Counter(finding.grade for finding in findings)
    return [(grade, counts[grade]) for grade in GRADES if counts[grade]]


def _show_value(finding: Finding) -> str:
    return "" if math.isnan(finding.value) else show(finding.value, finding.unit)


def _show_detail(detail: str | bool | float) -> str:
    if isinstance(detail, str):
        return detail
    if isinstance(detail, bool):
        return "yes" if detail else "no"
    if math.isnan(detail):
        return "not measured"
    return show_number(detail, DETAIL_DIGITS)


def _relative_link(path: str) -> str:
    """Always a path from the page's folder, whatever the text holds."""
    return "./" + quote(path, errors="replace")


def render_page(judgement: Judgement, stems: dict[Figure, str], pictures: dict[Figure, Picture]) -> str:
    figures = judgement.figures
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        tally=_tally,
        value=_show_value,
        interval=lambda finding: show_interval(finding.interval, finding.unit),
        detail=_show_detail,
        outcomes=comparison.tally_changes,
        quantity=show,
        ratio=comparison.show_ratio,
        ratio_interval=comparison.show_ratio_interval,
        share=comparison.show_share,
        relative_link=_relative_link,
        process_figure=lambda change: comparison.process_figure(change, figures),
        base64=lambda content: base64.b64encode(content).decode("ascii"),
    )
    environment.globals.update(
        stems=stems,
        pictures=pictures,
        anchors={finding: f"finding-{number}" for number, finding in enumerate(judgement.findings, 1)},
    )
    worst_first = sorted(judgement.findings, key=_rank)
    template = "fleet.html" if "fleet" in judgement.questions else "report.html"
    return environment.get_template(template).render(
        judgement=judgement,
        faults=[finding for finding in worst_first if finding.fault],
        comparison=comparison.arrange_changes(judgement.changes),
        lead_figures=[figure for figure in figures if figure.lead],
        key_findings=[finding for finding in worst_first if finding.key and not finding.fault],
        sections=arrange_sections(judgement),
    )
