"""`load`: what tickproof stored, as pandas tables."""

from __future__ import annotations

import importlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from . import stored
from .errors import Error
from .stored import Json, Place, Source, reading

# The modules `frames` and `readings` import pandas, so they are imported where they are used.
if TYPE_CHECKING:
    import pandas

    from .frames import Schema

# What a finding holds besides its own fields.
STANDARD_KEYS = frozenset(
    "id subject verdict value interval unit fault waiver summary remedy key point figures reports".split()
)


def load(path: str | os.PathLike[str]) -> Tables:
    """Opens a run, a trace, a comparison or a store; a folder of those; or any file of one.

    Each table is read when it is first used. Nothing is written. Raises `Error` for a path that is
    wrong, damaged or of a newer format.
    """
    try:
        importlib.import_module("pandas")
    except ImportError as cause:
        raise Error(
            f"tickproof.load needs pandas, which cannot be imported ({cause}). "
            "Install it with `pip install pandas` or `apt install python3-pandas`."
        ) from cause
    named = Path(os.path.expanduser(path))
    with reading(named):
        return Tables(*stored.find(Path(os.path.realpath(named))))


class Tables:
    """The tables of one path, made by `load`. One that does not apply has its columns and no rows.

    Every row says where it came from, in `run`, `date`, `host`, `device`, `api` and `driver`. Each axis
    of a workload file is a column. What is missing is NA, and never zero.
    """

    def __init__(self, path: Path, places: list[Place]) -> None:
        self.path = path
        self._places = places
        self._judged: dict[Path, Json] = {}  # by the program, which is slow
        # A wrong path should fail here. A store's many nights wait until a table needs them.
        at_once = [place for place in places if place.kind != "night" or place.folder == path]
        self._titles = [_title(source) for source in stored.open_sources(at_once, path)]

    def __repr__(self) -> str:
        kinds = Counter(place.kind for place in self._places)
        counted = ", ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
        lines = [f"Tables of {self.path}: {counted or 'no nights'}"]
        if self._titles and (len(self._places) == 1 or self._places[0].folder == self.path):
            lines.append(f"  {self._titles[0]}")
        return "\n".join([*lines, "  .findings .samples .metrics .history .changes .counts"])

    @cached_property
    def findings(self) -> pandas.DataFrame:
        """A row for each finding, with its value, interval and verdict, and a column for each field."""
        from .frames import FINDINGS

        return self._table(FINDINGS, lambda source: map(_finding_row, self._listed(source, "findings")))

    @cached_property
    def samples(self) -> pandas.DataFrame:
        """A row for each timed command, uncorrected, with warm-ups and failed trials marked."""
        from .readings import SampleTable

        table = SampleTable()
        with reading(self.path):
            for source in self._sources():
                table.add(source)
            return table.frame()

    @cached_property
    def metrics(self) -> pandas.DataFrame:
        """A row for each metric in each process: the values that comparisons read."""
        from .frames import METRICS

        return self._table(METRICS, lambda source: _metric_rows(self._listed(source, "metrics")))

    @cached_property
    def history(self) -> pandas.DataFrame:
        """A row for each finding of each night of a store, pruned or not, with the night's result."""
        from .frames import HISTORY

        approved = cache(stored.approved_nights)
        return self._table(HISTORY, lambda source: _history_rows(source, approved))

    @cached_property
    def changes(self) -> pandas.DataFrame:
        """A row for each change of a comparison, or of a night against its baseline."""
        from .frames import CHANGES

        return self._table(CHANGES, _change_rows)

    @cached_property
    def counts(self) -> pandas.DataFrame:
        """A row for each reading of a counter, as it was stored."""
        from .frames import COUNTS, table
        from .readings import count_rows

        with reading(self.path):
            return table(list(count_rows(self._sources())), COUNTS)

    def _sources(self) -> Iterator[Source]:
        return stored.open_sources(self._places, self.path)

    def _listed(self, source: Source, key: str) -> list[Json]:
        """The findings or the metrics, from the cheapest document that has them whole."""
        place = source.place
        if place.evidence or (place.kind == "trace" and key == "metrics"):
            return []
        if place.kind == "findings file":
            return list(source.record.get(key, []))
        file = (source.run_folder or place.folder) / "findings.json"
        if place.kind == "night" and not (key == "findings" and source.run_folder and file.exists()):
            return list(source.night_summary().get(key, []))
        document = stored.read_document(file, "findings") if file.exists() else {}
        if key not in document:  # the earliest files have no metrics
            if place.folder not in self._judged:
                self._judged[place.folder] = stored.judge_with_program(place.folder)
            document = self._judged[place.folder]
        return list(document[key])

    def _table(self, schema: Schema, rows_of: Callable[[Source], Iterable[Json]]) -> pandas.DataFrame:
        from .frames import table

        rows: list[Json] = []
        # Shared by all sources, since a pruned night and a comparison have no jobs of their own.
        points: dict[str, Json] = {}
        for source in self._sources():
            with reading(source.place.folder):
                rows += (row | source.columns for row in rows_of(source))
                points |= _points(source)
        with reading(self.path):
            if points:
                for row in rows:
                    row |= _point_columns(row, points)
            return table(rows, schema)


def _title(source: Source) -> str:
    if source.place.kind == "findings file":
        return str(source.record.get("headline", ""))
    shown = source.columns | {"date": f"{source.columns['date']:%Y-%m-%d %H:%M} UTC"}
    shown["driver"] = shown["driver"] and f"driver {shown['driver']}"
    return ", ".join(str(shown[name]) for name in ("device", "api", "driver", "host", "date") if shown[name])


def _points(source: Source) -> dict[str, Json]:
    """The axes of each point of the user's kernels, by what the ids of its findings begin with."""
    from .readings import point_of

    if source.place.kind == "night" and "user" not in source.record["manifest"]["plan"]["suites"]:
        return {}  # and its manifest need not be read
    jobs = (source.manifest() or {}).get("jobs", [])
    return {f"{job['suite']}/{point['point']}": point for job in jobs if (point := point_of(job))}


def _point_columns(row: Json, points: dict[str, Json]) -> Json:
    name = row.get("id") or ""
    if row.get("point"):  # a winner names its point, and its id has only the size
        parts = name.split("/")
        return points.get(f"{parts[0]}/{row['point']}", {}) | {"quantity": parts[-1]}
    prefix = name
    while prefix := prefix.rpartition("/")[0]:
        if prefix in points:
            return points[prefix] | {"quantity": name[len(prefix) + 1 :]}
    return {}


def _with_interval(entry: Json) -> Json:
    low, high = entry.get("interval") or (None, None)
    return entry | {"low": low, "high": high}


def _finding_row(finding: Json) -> Json:
    row: Json = {"id": finding["id"], "verdict": finding["verdict"], "fields": {}}
    for name, value in finding.items():
        if name not in STANDARD_KEYS and not name.startswith("axis/"):
            row["fields"][name] = value
        elif name not in ("figures", "reports"):
            row[name] = value
    return _with_interval(row)


def _metric_rows(metrics: list[Json]) -> Iterator[Json]:
    for metric in metrics:
        row: Json = {"aspect": "level", "place": "unknown", "higher_is_better": False} | metric
        values = row.pop("values")
        yield from (row | {"repetition": index, "value": value} for index, value in enumerate(values))
        if not values:
            yield row


def _change_rows(source: Source) -> Iterator[Json]:
    document = source.record["verdict"] if source.place.kind == "night" else source.record
    return map(_with_interval, document.get("changes", []))


def _history_rows(source: Source, approved_in: Callable[[Path], list[str] | None]) -> Iterator[Json]:
    if source.place.kind != "night":
        return
    record, folder, summary = source.record, source.place.folder, source.night_summary()
    approved = approved_in(folder.parents[1]) if source.place.store else None
    night = {
        "night": folder.name,
        "kind": record["kind"],
        "result": None if record["kind"] == "imported" else record["verdict"]["result"],
        "profile": record["manifest"]["plan"]["profile"],
        "confirms": record.get("confirms"),
        "complete": record["manifest"]["complete"] and summary["complete"],
        "approved": None if approved is None else folder.name in approved,
        "pruned": (folder / "pruned").exists(),
    }
    gating = {metric["id"]: metric["gating"] for metric in summary.get("metrics", [])}
    for finding in summary["findings"]:
        row = {name: finding.get(name) for name in ("id", "verdict", "value", "unit", "fault", "point")}
        yield row | night | {"gating": gating.get(finding["id"])}
    if not summary["findings"]:
        yield night  # so that a night without its device still shows
