"""The meanings of the page's terms. Each part of the page lists those that its own text uses."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .document import Answer, Finding
from .figure import Figure, Table

GRADE_MEANINGS = {
    "fault": "A proven error. It fails the run, unless it is known or waived.",
    "untrusted": "Do not use these readings.",
    "limited": "Usable with care: the finding says what to do. It fails nothing.",
    "undecided": "Limited only because the readings were too few or too noisy to tell.",
    "not_measured": "This says nothing either way; the finding gives the reason.",
    "trusted": "Measured, and nothing needs care.",
}


class Term(NamedTuple):
    name: str
    pattern: str
    meaning: str


TERMS = (
    Term("Event time", r"event tim|event pair", "A command's duration by the API's own events."),
    Term("Host time", r"host tim", "The CPU's clock, from before a launch until its wait returns."),
    Term("Gated time", r"gated", "Event time, with the queue held until all is submitted."),
    Term("Graph time", r"graph tim", "The time of a CUDA graph's replay, divided among its launches."),
    Term("CUPTI", r"cupti", "NVIDIA's tracing library, whose kernel times profilers show."),
    Term("Bias", r"bias(?!ed)", "The fixed time that a timer adds to every reading."),
    Term(
        "Floor", r"floor\b", "The shortest time that a timer reads well, or that the work can possibly take."
    ),
    Term("Spread", r"spread|scatter", "How much repeated timings differ, as a standard deviation."),
    Term("Depth", r"depth\b", "How many commands are queued between two waits."),
    Term("Tick", r"ticks?\b", "The smallest step of a clock."),
    Term("Stamp", r"stamps?\b", "A time that the driver records for a command, such as its start or end."),
    Term("Marker", r"markers?\b", "A command that does no work, and only carries stamps."),
    Term(
        "Chain", r"chain\b(?! of matrix)", "A kernel of dependent steps, whose time grows with their number."
    ),
    Term("Process", r"process(es)?\b", "One fresh start of a program. Each start can time differently."),
    Term("Sibling", r"sibling|SMT", "The other hardware thread of the same CPU core (SMT)."),
    Term("Neighbour", r"neighbour (on|was)", "A busy thread that tickproof runs beside the timed one."),
    Term("Immune", r"immune", "Shown, with 95% confidence, to stay within the tolerance."),
    Term("Biased counter", r"biased", "It repeats within 1%, but is over 0.1% off."),
    Term("Multiplexed", r"multiplexed", "Counted for only part of the time, and scaled up."),
    Term("Window", r"windows?\b", "One stretch of work between two reads of a counter."),
    Term(
        "Pinned memory", r"pinned memory|, pinned|pageable", "Locked host memory; pageable is the usual kind."
    ),
    Term("ULP", r"ULP\b", "Unit in the last place: the gap between neighbouring floating-point numbers."),
    Term("CSR", r"CSR\b", "Compressed sparse row, a way to store a sparse matrix."),
    Term("TSC", r"TSC\b", "The CPU's time stamp counter."),
    Term("ppm", r"ppm\b", "Parts per million."),
    Term("Trial", r"trials?\b", "The samples of one test case from one process."),
    Term("Point", r"\d points?\b", "One combination of your kernel's size and parameters."),
)


def _words(item: Answer | Finding | Figure) -> list[str]:
    if isinstance(item, Answer):
        return [item.question, item.reply, *item.columns, *(cell for row in item.rows for cell in row)]
    if isinstance(item, Finding):
        return [item.summary, item.remedy]
    return [item.title, item.caption, *(item.body.columns if isinstance(item.body, Table) else [])]


def terms_in(items: Iterable[Answer | Finding | Figure]) -> list[Term]:
    text = "\n".join(words for item in items for words in _words(item))
    return [term for term in TERMS if re.search(rf"\b(?:{term.pattern})", text, re.IGNORECASE)]
