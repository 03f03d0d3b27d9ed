"""Makes a larger run from a real one. All clocks move on together, so the copies show no new fault."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Trial = dict[str, Any]
Column = list[int | None]

HOST_RATE_COLUMNS = (
    *("host_begin_ns", "host_enqueued_ns", "host_end_ns"),
    *("queued", "submit", "start", "end", "complete"),
)
OWN_CLOCK_COLUMNS = ("own_begin", "own_end")
# Shifts are multiples of this, so that stamps stay on any tick that is a smaller power of two.
SHIFT_STEP_NS = 1024


def trials_of(run: Path) -> Iterator[Trial]:
    with (run / "trials.jsonl").open() as lines:
        yield from map(json.loads, lines)


def write_run(folder: Path, manifest: dict[str, Any], trials: Iterator[Trial]) -> None:
    folder.mkdir()
    manifest["trials"] = 0
    with (folder / "trials.jsonl").open("w") as lines:
        for trial in trials:
            lines.write(json.dumps(trial, separators=(",", ":")) + "\n")
            manifest["trials"] += 1
    (folder / "manifest.json").write_text(json.dumps(manifest))


def total(column: Column) -> int:
    """Entries are differences, so this is the last reading."""
    return sum(filter(None, column))


def add_to_first(column: Column, amount: int) -> Column:
    for index, entry in enumerate(column):
        if entry is not None:
            column[index] = entry + amount
            break
    return column


def column_shifts(shift_ns: int, own_rate: float) -> dict[str, int]:
    return dict.fromkeys(HOST_RATE_COLUMNS, shift_ns) | dict.fromkeys(
        OWN_CLOCK_COLUMNS, round(own_rate * shift_ns)
    )


def delay(trial: Trial, shift_ns: int, own_rate: float) -> None:
    trial["begin_ns"] += shift_ns
    trial["end_ns"] += shift_ns
    for name, shift in column_shifts(shift_ns, own_rate).items():
        add_to_first(trial.get("samples", {}).get(name, []), shift)
    for reading in trial.get("telemetry", []):
        reading["time_ns"] += shift_ns
    for end in trial.get("device_timer", {}):
        trial["device_timer"][end] += shift_ns
    for name, values in trial.get("series", {}).items():
        if name.endswith(("/begin_ns", "/end_ns")):
            values[:] = [value + shift_ns for value in values]


def whole_steps(span_ns: float) -> int:
    return (int(span_ns) // SHIFT_STEP_NS + 1) * SHIFT_STEP_NS


def with_more_processes(run: Path, folder: Path, factor: int) -> None:
    """The whole run again and again, in new processes."""
    manifest = json.loads((run / "manifest.json").read_text())
    run_ns = whole_steps(manifest["duration_s"] * 1e9)
    manifest["duration_s"] *= factor
    for job in manifest["jobs"]:
        job["processes"] *= factor

    def copies() -> Iterator[Trial]:
        processes = 0
        for copy in range(factor):
            first = processes
            for trial in trials_of(run):
                trial["process"] += first
                processes = max(processes, trial["process"] + 1)
                delay(trial, copy * run_ns, own_rate=0)  # a kernel's clock is read within one process only
                yield trial

    write_run(folder, manifest, copies())


def own_clock_rates(run: Path) -> dict[int, float]:
    """Ticks of the kernels' own clock in a nanosecond, from each process's first and last reading."""
    marks: dict[int, list[tuple[int, int]]] = {}
    for trial in trials_of(run):
        samples = trial.get("samples", {})
        read = [index for index, entry in enumerate(samples.get("own_end", [])) if entry is not None]
        for index in read[:1] + read[-1:]:
            when = samples.get("end", samples["host_end_ns"])
            mark = total(when[: index + 1]), total(samples["own_end"][: index + 1])
            marks.setdefault(trial["process"], []).append(mark)
    return {
        process: (last[1] - first[1]) / max(1, last[0] - first[0])
        for process, (first, *_, last) in marks.items()
    }


def repeat_samples(trial: Trial, factor: int, own_rate: float) -> int:
    """Repeats the samples after the warm-up, and returns how much longer the trial has become."""
    samples, warmup = trial["samples"], trial.get("warmup_samples", 0)
    span_ns = total(samples["host_end_ns"]) - total(samples["host_begin_ns"][: warmup + 1])
    # The pause between copies must cover what the device's clock has drifted from the host's.
    period_ns = whole_steps(1.1 * span_ns)
    shifts = column_shifts(period_ns, own_rate) | {"batch": total(samples["batch"]) + 1}
    for name, column in samples.items():
        # The copy's first entry is a difference from the last reading, and no longer from the warm-up's.
        copy = add_to_first(column[warmup:], shifts.get(name, 0) - total(column[warmup:]))
        column += copy * (factor - 1)
    added_ns = (factor - 1) * period_ns
    trial["end_ns"] += added_ns
    if "device_timer" in trial:
        trial["device_timer"]["after"] += added_ns
    return added_ns


def with_more_samples(run: Path, folder: Path, factor: int) -> None:
    """Longer trials in the same processes. One whose series may refer to its samples keeps its length."""
    manifest = json.loads((run / "manifest.json").read_text())
    for job in manifest["jobs"]:
        job["timing"]["blocks"] *= factor
    rates = own_clock_rates(run)

    def longer() -> Iterator[Trial]:
        shift_ns = 0
        for trial in trials_of(run):
            own_rate = rates.get(trial["process"], 0)
            delay(trial, shift_ns, own_rate)
            counted = len(trial.get("samples", {}).get("arm", [])) - trial.get("warmup_samples", 0)
            if counted > 0 and "series" not in trial:
                shift_ns += repeat_samples(trial, factor, own_rate)
            yield trial
        manifest["duration_s"] += shift_ns / 1e9

    write_run(folder, manifest, longer())
