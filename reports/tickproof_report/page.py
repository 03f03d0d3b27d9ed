"""Fills the page's templates."""

import base64
import hashlib
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from . import comparison
from .document import GRADES, Detail, Finding, Judgement
from .figure import Figure, Table
from .fleet import arrange_fleet
from .glossary import GRADE_MEANINGS, terms_in
from .layout import MOST_OPEN_ROWS, arrange
from .plots import Picture
from .units import COUNTED, MOST_DIGITS, keep_units, show, show_interval, show_number, show_value

TEMPLATES = Path(__file__).parent / "templates"
DETAIL_DIGITS = 6
DETAIL_UNITS = {"ns": "ns", "bytes": "B", "percent": "%"}  # by the last word of the name
LIKE_THE_VALUE = ("minimum", "median", "maximum")  # details in the finding's own unit
SHOWN_OTHERWISE = ("decided", "reproducer")  # by the badge, and as a link
MOST_LISTED = 12
MOST_PHONE_COLUMNS = 3
TERSE_CELL = 6  # characters


@dataclass
class Entry:
    anchor: str
    title: str
    grade: str


@dataclass
class Contents:
    """The navigation, which the templates fill as they lay out their parts."""

    entries: list[Entry] = field(default_factory=list)

    def add(self, anchor: str, title: str, grade: str = "") -> str:
        self.entries.append(Entry(anchor, title, grade))
        return ""


def _tally(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    counts = Counter(finding.grade for finding in findings)
    words = {"fault": "faults" if counts["fault"] > 1 else "fault", "not_measured": "not measured"}
    return [(grade, f"{counts[grade]:,} {words.get(grade, grade)}") for grade in GRADES if counts[grade]]


def _show_value(finding: Finding) -> str:
    # "0 checks" counts those that failed, but would read as if nothing was checked.
    no_failures = finding.value == 0 and finding.verdict == "trusted" and COUNTED.fullmatch(finding.unit)
    if math.isnan(finding.value) or no_failures:
        return ""
    return show_value(finding.value, finding.unit, finding.interval)


def _show_detail(detail: Detail, unit: str) -> str:
    if isinstance(detail, str):
        return detail
    if isinstance(detail, bool):
        return "yes" if detail else "no"
    if isinstance(detail, list):
        more = f" and {len(detail) - MOST_LISTED:,} more" if len(detail) > MOST_LISTED else ""
        return "; ".join(_show_detail(item, unit) for item in detail[:MOST_LISTED]) + more
    if unit or math.isnan(detail):
        return show(detail, unit)
    return show_number(detail, MOST_DIGITS if float(detail).is_integer() else DETAIL_DIGITS)


def _show_details(finding: Finding) -> list[str]:
    """Only of the findings that stand out: the others' would bury them."""
    if not (finding.fault or finding.key or finding.figures):
        return []
    shown = []
    for name, detail in finding.details.items():
        # A bare "no" or 0 means nothing without its sentence, which is said when there is something to say.
        if name in SHOWN_OTHERWISE or (not detail and name not in LIKE_THE_VALUE):
            continue
        if isinstance(detail, str) and detail in finding.summary:
            continue
        stem, _, last_word = name.rpartition("_")
        unit = finding.unit if name in LIKE_THE_VALUE else ""
        if stem and last_word in DETAIL_UNITS:
            name, unit = stem, DETAIL_UNITS[last_word]
        if text := _show_detail(detail, unit):
            shown.append(f"{name.replace('_', ' ')}: {text}")
    return shown


def _table_classes(table: Table) -> str:
    """How a phone sets it: a `wide` one row by row, each under its name if `named`, in columns if `terse`."""
    named = not all(row[0][:1].isdigit() for row in table.rows if row)
    brief = all(len(cell) <= TERSE_CELL for row in (table.columns, *table.rows) for cell in row[1:])
    wide = len(table.columns) > MOST_PHONE_COLUMNS
    classes = {"data": True, "wide": wide, "named": named, "terse": wide and named and brief}
    return " ".join(name for name, applies in classes.items() if applies)


def _relative_link(path: str) -> str:
    """Always a path from the page's folder, whatever the text holds."""
    return "./" + quote(path, errors="replace")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")


def _kind_of_page(judgement: Judgement) -> tuple[str, dict[str, object]]:
    """Its template, and what only that one needs."""
    if "fleet" in judgement.questions:
        return "fleet.html", {"fleet": arrange_fleet(judgement)}
    if judgement.changes:
        return "comparison.html", {
            "comparison": comparison.arrange_changes(judgement),
            "forests": list(filter(comparison.is_forest, judgement.figures)),
            "meanings": comparison.MEANINGS,
            "comparison_terms": comparison.TERMS,
        }
    return "history.html" if "steps" in judgement.questions else "report.html", {}


def render_page(judgement: Judgement, stems: dict[Figure, str], pictures: dict[Figure, Picture]) -> str:
    figures = judgement.figures
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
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
        movement=comparison.show_movement,
        by_remark=comparison.by_remark,
        worsening=comparison.show_worsening,
        units_kept=keep_units,
        relative_link=_relative_link,
        process_figure=lambda change: comparison.process_figure(change, figures),
        base64=_base64,
        terms=terms_in,
        table_classes=_table_classes,
    )
    environment.globals.update(
        headline=judgement.short_headline or judgement.headline,
        contents=Contents(),
        grade_meanings=GRADE_MEANINGS,
        most_open_rows=MOST_OPEN_ROWS,
        stems=stems,
        pictures=pictures,
        anchors={finding: f"finding-{number}" for number, finding in enumerate(judgement.findings, 1)},
    )
    layout = arrange(judgement)
    template, arrangement = _kind_of_page(judgement)
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    return environment.get_template(template).render(
        judgement=judgement,
        script=Markup(script),
        script_hash=Markup("sha256-" + _base64(hashlib.sha256(script.encode()).digest())),
        first_answers=layout.first_answers,
        faults=layout.faults,
        lead_figures=[figure for figure in figures if figure.lead],
        key_findings=layout.key_findings,
        sections=layout.sections,
        **arrangement,
    )
