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
from .document import GRADES, Detail, Finding, Judgement
from .figure import Figure
from .plots import Picture
from .units import keep_units, show, show_interval, show_number, show_value

DETAIL_DIGITS = 6  # details are often counts, which should stay exact
DETAIL_UNITS = {"ns": "ns", "bytes": "B", "percent": "%"}  # by the last word of the name
LIKE_THE_VALUE = ("minimum", "median", "maximum")  # details in the finding's own unit
MOST_LISTED = 12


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
    return "" if math.isnan(finding.value) else show_value(finding.value, finding.unit)


def _show_detail(detail: Detail, unit: str) -> str:
    if isinstance(detail, str):
        return detail
    if isinstance(detail, bool):
        return "yes" if detail else "no"
    if isinstance(detail, list):
        more = f" and {len(detail) - MOST_LISTED:,} more" if len(detail) > MOST_LISTED else ""
        return "; ".join(_show_detail(item, unit) for item in detail[:MOST_LISTED]) + more
    return show(detail, unit) if unit or math.isnan(detail) else show_number(detail, DETAIL_DIGITS)


def _show_details(finding: Finding) -> list[str]:
    shown = []
    for name, detail in finding.details.items():
        stem, _, last_word = name.rpartition("_")
        unit = finding.unit if name in LIKE_THE_VALUE else ""
        if stem and last_word in DETAIL_UNITS:
            name, unit = stem, DETAIL_UNITS[last_word]
        if text := _show_detail(detail, unit):
            shown.append(f"{name.replace('_', ' ')}: {text}")
    return shown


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
        details=_show_details,
        outcomes=comparison.tally_changes,
        quantity=show,
        ratio=comparison.show_ratio,
        ratio_interval=comparison.show_ratio_interval,
        share=comparison.show_share,
        units_kept=keep_units,
        relative_link=_relative_link,
        process_figure=lambda change: comparison.process_figure(change, figures),
        base64=lambda content: base64.b64encode(content).decode("ascii"),
    )
    environment.globals.update(
        headline=judgement.headline,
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
