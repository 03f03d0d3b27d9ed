"""Draws the figures in parallel and puts the report's files in their folder."""

import multiprocessing
import os
import re
import signal
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from .document import Judgement, ReportError
from .figure import Figure, Table
from .page import render_page
from .plots import Picture, draw

LONGEST_STEM = 120  # file names end at 255 bytes

# Workers inherit the figures and are sent only an index: with a full pipe of tasks, Python 3.11's
# pool never ends after a worker's death.
_worker_figures: list[Figure] = []


def file_stems(figures: list[Figure]) -> dict[Figure, str]:
    """Each figure's name, made safe as a file name and an anchor, and unique even where case is ignored."""
    stems: dict[Figure, str] = {}
    taken: set[str] = set()
    for position, figure in enumerate(figures):
        stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", figure.name).strip(".-")[:LONGEST_STEM] or "figure"
        while stem.lower() in taken:
            stem += f"-{position + 1}"
        taken.add(stem.lower())
        stems[figure] = stem
    return stems


def _leave_with_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _start_worker(figures: list[Figure]) -> None:
    _worker_figures.extend(figures)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the pool down
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _draw_in_worker(index: int) -> Picture:
    return draw(_worker_figures[index])


def _draw_all(figures: list[Figure]) -> list[Picture]:
    workers = min(len(os.sched_getaffinity(0)), len(figures))
    if workers <= 1:
        return [draw(figure) for figure in figures]
    try:
        # Forked workers inherit matplotlib, whose import costs as much as several figures.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (figures,))
    except OSError:  # its semaphores need a writable /dev/shm, which a container or a batch job may lack
        return [draw(figure) for figure in figures]
    with pool:
        try:
            return list(pool.map(_draw_in_worker, range(len(figures))))
        except BrokenExecutor as error:
            raise ReportError("a drawing process was killed; 'tickproof report RUN' draws again") from error


def _write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_report(judgement: Judgement, folder: Path) -> None:
    gallery = folder / "figures"
    if gallery.is_symlink():
        raise ReportError(f"{gallery} is a link, and stale pictures are deleted there; remove the link")
    gallery.mkdir(exist_ok=True)

    stems = file_stems(judgement.figures)
    plots = [figure for figure in stems if not isinstance(figure.body, Table)]
    pictures = dict(zip(plots, _draw_all(plots)))
    page = render_page(judgement, stems, pictures)

    files = {gallery / f"{stems[figure]}.png": picture.titled_png for figure, picture in pictures.items()}
    for stale in set(gallery.glob("*.png")) - set(files):
        stale.unlink()
    for path, content in files.items():
        _write_atomically(path, content)
    _write_atomically(folder / "report.html", page.encode("utf-8", errors="replace"))
