"""Finds the runs, traces, nights and comparisons at a path, and reads their JSON. It needs no pandas."""

import json
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from .errors import Error

Json = dict[str, Any]
Kind = Literal["run", "trace", "night", "findings file"]

NEWEST_FORMAT = 1
NEWEST_TRACE_FORMAT = 2
STORE_FILE = "tickproof-store.json"
SIDES = ("baseline", "candidate")
# The file that marks a folder of each kind, and a key that it must have. The first that is present decides.
MARKS: dict[Kind, tuple[str, str]] = {
    "run": ("manifest.json", "jobs"),
    "trace": ("trace.json", "command"),
    "night": ("night.json", "brief_findings"),
    "findings file": ("findings.json", "findings"),
}
OWN_JSON = {STORE_FILE, "timeline.json", *(name for name, _ in MARKS.values())}
RESTORE = "Copy it again from where it was made, or measure it again."
NAME_ANOTHER = "Name a run, a trace, a comparison or a store that tickproof wrote, or a folder of them."


class NewerFormat(Error):
    """Unlike damage, it is never skipped: the newest nights would be the ones left out."""


def unreadable(what: object, cause: str, remedy: str = RESTORE) -> Error:
    return Error(f"Cannot read {what}: {cause}. {remedy}")


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Turns what a damaged file makes the code within raise into an error that names the file."""
    try:
        yield
    except PermissionError as cause:
        raise unreadable(cause.filename or what, "permission denied", "Ask its owner for access.") from cause
    except OSError as cause:
        raise unreadable(what, cause.strerror or str(cause)) from cause
    except KeyError as cause:
        raise unreadable(what, f"it lacks the field {cause}") from cause
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as cause:
        raise unreadable(what, f"it is damaged ({cause})") from cause


def check_format(path: Path, number: int, newest: int) -> None:
    if number > newest:
        raise NewerFormat(
            f"Cannot read {path}: it has format {number}, from a newer tickproof; this package reads up to "
            f"format {newest}. Upgrade the tickproof package."
        )


def read_document(path: Path, key: str) -> Json:
    with reading(path):
        document = json.loads(path.read_bytes())
    if isinstance(document, dict) and isinstance(document.get("format"), int) and document["format"] > 0:
        newest = NEWEST_TRACE_FORMAT if path.name == MARKS["trace"][0] else NEWEST_FORMAT
        check_format(path, document["format"], newest)
        if key in document:
            return document
    raise unreadable(path, "it is not what tickproof writes there", NAME_ANOTHER)


def judge_with_program(folder: Path) -> Json:
    """The findings of a run or a trace. Its folder stays as it is, and may be read-only."""
    program = shutil.which("tickproof")
    if program is None:
        raise Error(
            f"Cannot give the findings of {folder}: it has no current findings.json, and the `tickproof` "
            "program, which makes that, is not on PATH. Put it there, or run `tickproof report` on the "
            "folder where it is installed. The table `samples` needs neither."
        )
    with tempfile.TemporaryDirectory(prefix="tickproof-") as scratch, reading(program):
        done = subprocess.run(
            [program, "report", folder, "--no-report", "--out", scratch],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        written = Path(scratch, "findings.json")
        if not written.exists():
            said = done.stderr.strip() or f"It ended with status {done.returncode}."
            raise Error(f"Cannot give the findings of {folder}: `{program} report` failed. {said}")
        return read_document(written, "findings")


def _date(text: str) -> datetime:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc)


def _device_columns(device: Json) -> Json:
    return {
        "device": device.get("name"),
        "pci": device.get("pci_address"),
        "api": device.get("api", "opencl") if device.get("name") else None,
        "platform": device.get("platform"),
        "driver": device.get("driver_version"),
    }


def _run_columns(manifest: Json, started: str) -> Json:
    return {
        "date": _date(started),
        "host": manifest["machine"].get("hostname"),
        **_device_columns(manifest.get("device", {})),
    }


@dataclass(frozen=True)
class Place:
    """Where one source lies. Nothing of it has been read."""

    kind: Kind
    file: Path  # the one that marks it
    side: str | None = None
    evidence: bool = False  # a run cut down to one suite, of which only the readings count
    store: Path | None = None

    @property
    def folder(self) -> Path:
        return self.file.parent


@dataclass
class Source:
    place: Place
    record: Json  # the content of the place's file
    columns: Json  # what all its rows share
    devices: dict[str, Json] = field(default_factory=dict)  # of a trace, by the text in its records

    @property
    def run_folder(self) -> Path | None:
        """Where its manifest and trials are, if it has any."""
        folder = self.place.folder
        if self.place.kind != "night":
            return folder if self.place.kind == "run" else None
        summary_only = (folder / "pruned").exists() or not (self.place.store or (folder / "run").exists())
        return folder / "run" if self.record["raw_bytes"] and not summary_only else None

    def manifest(self) -> Json | None:
        """With the jobs, which a night's summary lacks."""
        if self.place.kind == "run":
            return self.record
        folder = self.run_folder
        return read_document(folder / "manifest.json", "jobs") if folder else None

    def night_summary(self) -> Json:
        """As a findings document. Most findings have only an id, a verdict and a value there."""
        run = self.record["run"]
        units = {metric["id"]: metric["unit"] for metric in run.get("metrics", [])}
        brief = [
            {"id": name, "verdict": verdict, "value": value, "unit": units.get(name), "key": False}
            for name, verdict, value in self.record["brief_findings"]
        ]
        return {**run, "findings": run["findings"] + brief}


def _open_trace(place: Place, record: Json, columns: Json) -> Source:
    devices = {}
    for index, device in enumerate(record["devices"]):
        # Only the calibration knows the driver's version.
        calibration = place.folder / "calibration" / str(index) / "manifest.json"
        known = read_document(calibration, "jobs")["device"] if calibration.exists() else {}
        devices["{name}\n{platform}\n{place}".format_map(device)] = _device_columns(known | device)
    apis = {device["api"] for device in devices.values()} or {"opencl"}
    columns |= _run_columns(record, record["started"]) | {"api": apis.pop() if len(apis) == 1 else None}
    if len(devices) == 1:
        columns |= next(iter(devices.values()))
    return Source(place, record, columns, devices)


def _open_night(place: Place, record: Json, columns: Json) -> Source:
    columns |= _run_columns(record["manifest"], record["when"])
    if place.store:
        # The store goes by Slurm's name of a machine, where the manifest has the hostname.
        host, device = place.folder.relative_to(place.store / "hosts").parts[:2]
        columns |= {"host": unquote(host.replace("+", "%")), "device_key": unquote(device.replace("+", "%"))}
    source = Source(place, record, columns)
    if folder := source.run_folder:
        for name in ("manifest.json", "trials.jsonl"):
            if not (folder / name).exists() or (folder / name).stat().st_size != record["raw_bytes"][name]:
                raise unreadable(place.folder, "its raw readings are half copied or damaged")
    return source


def open_source(place: Place, root: Path) -> Source:
    record = read_document(place.file, MARKS[place.kind][1])
    name = root.name if place.folder == root else place.folder.relative_to(root).as_posix()
    columns = {"run": name, "side": place.side}
    with reading(place.file):
        if place.kind == "trace":
            return _open_trace(place, record, columns)
        if place.kind == "night":
            return _open_night(place, record, columns)
        if place.kind == "run":
            columns |= _run_columns(record, record["started"])
        return Source(place, record, columns)


def open_sources(places: list[Place], root: Path) -> Iterator[Source]:
    """One at a time, so that a large store is never in memory as JSON."""
    for place in places:
        try:
            source = open_source(place, root)
        except Error as error:
            if isinstance(error, NewerFormat) or place.kind != "night" or place.folder == root:
                raise
            warnings.warn(f"A night was left out. {error}")
        else:
            yield source


def approved_nights(device_folder: Path) -> list[str] | None:
    """Those of the baseline in force, or None if that is unknown: an older approval never stands in."""
    files = sorted((device_folder / "approvals").glob("[0-9]*.json"))
    try:
        return list(read_document(files[-1], "nights")["nights"]) if files else []
    except NewerFormat:
        raise
    except Error as error:
        warnings.warn(f"A baseline is unknown. {error}")
        return None


def in_natural_order(path: Path) -> list[int | str]:
    """So that 10 follows 9."""
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _folders_in(folder: Path) -> list[Path]:
    """Without the hidden ones of rsync and NFS."""
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted((e for e in entries if e.is_dir() and not e.name.startswith(".")), key=in_natural_order)


def _marked(folder: Path) -> Place | None:
    for kind, (name, _) in MARKS.items():
        if (folder / name).is_file():
            return Place(kind, folder / name)
    # A run that lost its manifest must not pass for no run.
    return Place("run", folder / "manifest.json") if (folder / "trials.jsonl").is_file() else None


def _runs_of_side(folder: Path, side: str) -> list[Place]:
    places = (_marked(one) for one in ([folder] if _marked(folder) else _folders_in(folder)))
    return [replace(place, side=side) for place in places if place and place.kind == "run"]


def _compared_runs(folder: Path) -> list[Place]:
    places = []
    for side in SIDES:
        # The evidence repeats parts of the runs, so it serves only for a side that is not there whole.
        places += _runs_of_side(folder / side, side) or [
            replace(place, evidence=True)
            for suite in _folders_in(folder / "evidence")
            for place in _runs_of_side(suite / side, side)
        ]
    return places + _runs_of_side(folder / "reruns", "candidate")


def _nights(store: Path, within: Path) -> list[Place]:
    read_document(store / STORE_FILE, "tickproof")
    places = []
    for device in (device for host in _folders_in(store / "hosts") for device in _folders_in(host)):
        for night in _folders_in(device / "nights"):
            file = night / "night.json"
            unfinished = (device / "unfinished" / night.name).exists() and not file.exists()
            if night.name[0].isdigit() and night.is_relative_to(within) and not unfinished:
                places.append(Place("night", file, store=store))
    return places


def _places_of(folder: Path) -> list[Place]:
    if (folder / STORE_FILE).is_file():
        return _nights(folder, folder)
    place = _marked(folder)
    if place is None:
        return []
    return [place, *_compared_runs(folder)] if place.kind == "findings file" else [place]


def _find_in_store(store: Path, folder: Path) -> tuple[Path, list[Place]] | None:
    """None for a folder that stands for itself, such as a night's comparison."""
    parts = folder.relative_to(store).parts
    if parts and (parts[0] != "hosts" or parts[5:6] == ("verdict",)):
        return None
    # Anything in a night means the night, and a device's approvals and history page mean the device.
    root = store.joinpath(*parts[: 5 if parts[3:4] == ("nights",) else 3])
    return root, _nights(store, root)


def find(path: Path) -> tuple[Path, list[Place]]:
    """The folder that the path stands for, and the sources in it."""
    if not path.exists():
        raise unreadable(path, "there is no such file or folder", NAME_ANOTHER)
    folder = path if path.is_dir() else path.parent
    if folder.name in ("figures", "records") and not _marked(folder):
        if _marked(folder.parent) or (folder.parent / STORE_FILE).is_file():
            folder = folder.parent
    store = next((one for one in (folder, *folder.parents) if (one / STORE_FILE).is_file()), None)
    if store and (found := _find_in_store(store, folder)):
        return found
    if path.is_file() and path.suffix == ".json" and path.name not in OWN_JSON:
        return folder, [Place("findings file", path)]  # as `--json` prints it
    places = _places_of(folder)
    if not places and path.is_dir():
        for child in _folders_in(folder):
            side = _runs_of_side(child, child.name) if child.name in SIDES else []
            places += side or _places_of(child)
    if not places:
        raise unreadable(path, "it holds no results of tickproof", NAME_ANOTHER)
    return folder, places
