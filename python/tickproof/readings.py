"""Decodes raw readings: a run's trials.jsonl and a trace's records. Nothing is corrected or dropped."""

import json
import warnings
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy
import pandas

from . import frames
from .stored import NEWEST_TRACE_FORMAT, Json, Source, check_format, in_natural_order, reading, unreadable

Array = Any
Cells = tuple[Array, Array]  # 64-bit integers, and which of them are missing

STAMPS = ("queued", "submit", "start", "end")
REQUIRED = ("arm", "batch", "queue", "host_begin_ns", "host_enqueued_ns", "host_end_ns")
OPTIONAL = (*STAMPS, "complete", "status", "own_begin", "own_end", "duration_ns")

# TraceRecord, of harness/tools/trace/record.hpp.
RECORD = numpy.dtype(
    [
        ("kind", "u1"),
        ("flags", "u1"),
        ("refused_stamps", "<u2"),
        ("status", "<i4"),
        *((name, "<u4") for name in ("thread", "queue", "device", "subject")),
        *((name, "<i8") for name in ("size", "begin_ns", "returned_ns", "wait_ns", "done_ns", *STAMPS)),
        ("rest", "V32"),
    ]
)
UNUSED, PROCESS, TEXT, KERNEL, LAST_KIND = 0, 1, 2, 3, 19
COMMANDS = dict(enumerate(("kernel", "read", "write", "copy", "fill", "map"), KERNEL))
STAMPED, EARLY_STAMPS = 1, 2
TRACE_MAGIC = int.from_bytes(b"TCKTRACE", "little")
TEXT_OFFSET = 32


def point_of(job: Json) -> Json:
    """The file, point and axes of a job that times the user's kernel, and nothing for any other."""
    if job["workload"] != "user":
        return {}
    texts = job.get("texts", {})
    if "sizes" in job.get("lists", {}):  # in format 1, a job may lack its point
        size = str(job["timing"]["arms"][0]["size"])
        texts = texts | {"point": size, "axes.0": "size", "values.0": size}
    if not texts.get("point"):
        return {}
    point = "/".join(filter(None, (texts.get("label"), texts["point"])))
    columns = {"workload_file": texts.get("file"), "point": point}
    index = 0
    while axis := texts.get(f"axes.{index}"):
        columns[frames.AXIS + axis] = texts[f"values.{index}"]
        index += 1
    return columns


def _trials(folder: Path, manifest: Json) -> Iterator[tuple[int, str, Json]]:
    """Each with its number, and where it is in words."""
    path = folder / "trials.jsonl"
    count = 0
    with reading(path), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            where = f"{path}, line {number}"
            if line.isspace():
                continue
            with reading(where):
                try:
                    trial = json.loads(line)
                except ValueError:
                    if line.endswith(b"\n"):
                        raise
                    break  # a write that never finished
                if not 0 <= trial["job"] < len(manifest["jobs"]):
                    raise unreadable(where, f"the manifest has no job {trial['job']}")
            yield count, where, trial
            count += 1
    if manifest["complete"] and count > manifest["trials"]:
        raise unreadable(path, f"it has {count} trials, and the manifest says {manifest['trials']}")
    if not manifest["complete"] or count < manifest["trials"]:
        warnings.warn(f"The run {folder} is incomplete; the table has its {count} finished trials.")


def _case_columns(source: Source, job: Json, trial: Json) -> Json:
    case = {"suite": job["suite"], "case": job["name"], "trial_status": trial["status"]}
    return source.columns | case | point_of(job)


def count_rows(sources: Iterable[Source]) -> Iterator[Json]:
    defaults = {"window": 0, "scale": 1.0}
    for source in sources:
        if (folder := source.run_folder) and (manifest := source.manifest()):
            for number, where, trial in _trials(folder, manifest):
                with reading(where):
                    shared = _case_columns(source, manifest["jobs"][trial["job"]], trial)
                    shared |= {"trial": number, "process": trial["process"]}
                    rows = [defaults | count | shared for count in trial.get("counts", [])]
                yield from rows


def _present(values: Any) -> Cells:
    values = numpy.asarray(values, dtype=numpy.int64)
    return values, numpy.zeros(len(values), dtype=bool)


def _running_sum(differences: list[int | None]) -> Cells:
    """It wraps modulo 2^64, as the differences did. Unlike NumPy, `array` refuses a float."""
    missing = numpy.zeros(len(differences), dtype=bool)
    if None in differences:
        missing[:] = [difference is None for difference in differences]
        differences = [0 if difference is None else difference for difference in differences]
    whole: Any = differences
    return numpy.frombuffer(array("q", whole), dtype=numpy.int64).cumsum(), missing


def _elapsed(begin: Cells, end: Cells) -> Cells:
    return end[0] - begin[0], begin[1] | end[1]


class SampleTable:
    """Gathers samples as arrays. What many of them share, such as a case or a device, is kept once."""

    def __init__(self) -> None:
        self._shared: list[Json] = []
        self._shared_index: list[Array] = []
        self._pieces: dict[str, list[tuple[int, Cells]]] = defaultdict(list)  # each with its first row
        self._length = 0

    def add(self, source: Source) -> None:
        if source.place.kind == "trace":
            self._add_trace(source)
        elif (folder := source.run_folder) and (manifest := source.manifest()):
            self._add_run(source, folder, manifest)

    def _append(self, shared_index: Array, cells: dict[str, Cells]) -> None:
        cells["host_ns"] = _elapsed(cells["host_begin_ns"], cells["host_end_ns"])
        if "start" in cells and "end" in cells:
            cells["event_ns"] = _elapsed(cells["start"], cells["end"])
        if "duration_ns" in cells:
            duration, missing = cells.pop("duration_ns")
            stamped, unstamped = cells.get("event_ns", (duration, missing))
            cells["event_ns"] = numpy.where(missing, stamped, duration), missing & unstamped
        for name, piece in cells.items():
            self._pieces[name].append((self._length, piece))
        self._shared_index.append(shared_index)
        self._length += len(shared_index)

    def _add_run(self, source: Source, folder: Path, manifest: Json) -> None:
        first_shared: dict[tuple[int, str], int] = {}
        for number, where, trial in _trials(folder, manifest):
            with reading(where):
                job = manifest["jobs"][trial["job"]]
                if manifest["plan"].get("commands"):
                    arms, cells = [{"kind": "command"}], _command_cells(trial)
                elif "samples" in trial:
                    arms, cells = _arm_columns(job), _sample_cells(trial, len(job["timing"]["arms"]))
                else:
                    continue
                if (key := (trial["job"], trial["status"])) not in first_shared:
                    first_shared[key] = len(self._shared)
                    self._shared += [_case_columns(source, job, trial) | arm for arm in arms]
                arm = cells["arm"][0]
                for name, value in (("trial", number), ("process", trial["process"])):
                    cells[name] = _present(numpy.full(len(arm), value))
                self._append(first_shared[key] + arm, cells)

    def _add_trace(self, source: Source) -> None:
        folder = source.place.folder / "records"
        with reading(folder):
            files = sorted((p for p in folder.glob("*.records") if p.is_file()), key=in_natural_order)
            held, recorded = sum(file.stat().st_size for file in files), source.record["record_bytes"]
            if held < recorded:
                raise unreadable(folder, f"it holds {held} bytes of the {recorded} recorded")
        for file in files:
            with reading(file):
                if len(records := _read_records(file)):
                    self._add_process(source, records)

    def _add_process(self, source: Source, records: Array) -> None:
        texts = _texts(records)
        commands = records[numpy.isin(records["kind"], list(COMMANDS))]
        # The subject of a transfer numbers its buffer, and is no text.
        names = numpy.where(commands["kind"] == KERNEL, commands["subject"], 0)
        keys = pandas.DataFrame({"device": commands["device"], "kind": commands["kind"], "name": names})
        index = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        first = len(self._shared)
        for device, kind, name in keys.drop_duplicates().itertuples(index=False):
            text = texts.get(device, "")
            # A trace that was killed has not listed its devices.
            device_columns = source.devices.get(text) or dict(
                zip(("device", "platform"), text.rsplit("\n", 2))
            )
            case = {"kind": COMMANDS[kind], "case": texts.get(name) if kind == KERNEL else COMMANDS[kind]}
            self._shared.append(source.columns | device_columns | case)
        cells = _record_cells(commands)
        cells["process"] = _present(numpy.full(len(commands), records[0]["thread"]))
        if repeats := [repeat["begin_ns"] for repeat in source.record.get("repeats", [])]:
            repeat = max(0, bisect_right(repeats, records[0]["begin_ns"]) - 1)
            cells["trial"] = _present(numpy.full(len(commands), repeat))
        self._append(first + index, cells)

    def _joined(self, name: str) -> Cells:
        values, missing = numpy.zeros(self._length, dtype=numpy.int64), numpy.ones(self._length, dtype=bool)
        for first, (piece, absent) in self._pieces.pop(name, []):
            values[first : first + len(piece)] = piece
            missing[first : first + len(piece)] = absent
        return values, missing

    def frame(self) -> pandas.DataFrame:
        """Uses the pieces up, so that no column is in memory twice for long."""
        index = numpy.concatenate(self._shared_index or [numpy.zeros(0, dtype=numpy.int64)])
        columns = {}
        further = {name: "Int64" for name in self._pieces if name not in frames.SAMPLES}
        for name, dtype in (frames.SAMPLES | further).items():
            shared = [row.get(name) for row in self._shared]
            if name not in self._pieces:
                columns[name] = frames.column(shared, dtype).take(index)
                continue
            values, missing = self._joined(name)
            if dtype == "boolean":
                columns[name] = pandas.arrays.BooleanArray(values.astype(bool), missing)
            else:
                columns[name] = pandas.arrays.IntegerArray(values.view(dtype.lower()), missing)
            if any(value is not None for value in shared):  # `size`, with both runs and traces
                columns[name][missing] = frames.column(shared, dtype).take(index[missing])
        for name, axis in frames.axis_columns(self._shared, "category").items():
            columns[frames.AXIS + name if name in columns else name] = axis.take(index)
        columns.pop(frames.AXIS + "size", None)  # `size` has it
        return frames.frame_of(columns)


def _arm_columns(job: Json) -> list[Json]:
    timing, point = job["timing"], point_of(job)
    shared = {"queue_mode": timing["mode"], "graph_launches": timing.get("graph_launches", 1)}
    arms = []
    for arm in timing["arms"]:
        kind, size = arm.get("kind", "work"), arm["size"]
        # Format 1 may hold an arm's kind in its size.
        if size == 0 and job.get("numbers", {}).get("markers"):
            kind = "marker"
        elif size == -1:
            kind, size = "reference", 0
        if point:
            size = int(point[frames.AXIS + "size"]) if frames.AXIS + "size" in point else None
        timer = timing.get("method", "events") if arm["profiling"] else "none"
        arms.append({"kind": kind, "size": size, "timer": timer, **shared})
    return arms


def _sample_cells(trial: Json, arms: int) -> dict[str, Cells]:
    stored = trial["samples"]
    cells = {name: _running_sum(stored[name]) for name in (*REQUIRED, *(n for n in OPTIONAL if n in stored))}
    arm, warmup = cells["arm"][0], trial.get("warmup_samples", 0)
    if any(len(values) != len(arm) for values, _ in cells.values()):
        raise ValueError("its columns differ in length")
    if any(cells[name][1].any() for name in REQUIRED):
        raise ValueError("a column that every sample has holds null")
    if warmup > len(arm) or ((arm < 0) | (arm >= arms)).any():
        raise ValueError(f"its samples do not fit job {trial['job']} of the manifest")
    return cells | {"warmup": _present(numpy.arange(len(arm)) < warmup)}


def _command_cells(trial: Json) -> dict[str, Cells]:
    """A trial of `stat` is one run of the command, and each of its series has one value."""
    values = {name: series[0] for name, series in trial.get("series", {}).items() if series}
    values |= {"arm": 0, "warmup": 0, "host_begin_ns": trial["begin_ns"], "host_end_ns": trial["end_ns"]}
    return {name: _running_sum([value]) for name, value in values.items()}


def _read_records(path: Path) -> Array:
    """Up to the first unused one: the layer grows its file ahead of need."""
    data = path.read_bytes()
    count, rest = divmod(len(data), RECORD.itemsize)
    records = numpy.frombuffer(data, dtype=RECORD, count=count)
    if len(unused := numpy.flatnonzero(records["kind"] == UNUSED)):
        records = records[: unused[0]]
    elif rest and data[-rest] != UNUSED:
        raise unreadable(f"{path}, record {count + 1}", "it is cut short")
    if not len(records):
        return records
    if records[0]["kind"] != PROCESS or records[0]["size"] != TRACE_MAGIC:
        raise unreadable(path, "it is not what the tracing layer writes")
    check_format(path, int(records[0]["status"]), NEWEST_TRACE_FORMAT)
    if len(unknown := numpy.flatnonzero(records["kind"] > LAST_KIND)):
        raise unreadable(f"{path}, record {unknown[0] + 1}", "its kind is unknown")
    return records


def _texts(records: Array) -> dict[int, str]:
    """A piece may end inside a character, so they are joined as bytes."""
    pieces: dict[int, bytearray] = defaultdict(bytearray)
    for record in records[records["kind"] == TEXT]:
        pieces[int(record["subject"])] += record.tobytes()[TEXT_OFFSET:][: int(record["size"])]
    return {number: text.decode(errors="replace") for number, text in pieces.items()}


def _record_cells(commands: Array) -> dict[str, Cells]:
    stamped = commands["flags"] & STAMPED != 0
    early = stamped & (commands["flags"] & EARLY_STAMPS != 0)
    cells = {"queue": _present(commands["queue"]), "thread": _present(commands["thread"])}
    cells["status"] = commands["status"], ~stamped & (commands["status"] >= 0)
    for bit, name in enumerate(STAMPS):
        asked = stamped if name in ("start", "end") else early
        cells[name] = commands[name], ~asked | (commands["refused_stamps"] >> bit & 1 != 0)
    # In these, the layer writes 0 for unknown.
    host = {"host_begin_ns": "begin_ns", "host_enqueued_ns": "returned_ns", "host_end_ns": "done_ns"}
    for name, stored in (host | {"size": "size"}).items():
        cells[name] = commands[stored], commands[stored] == 0
    return cells
