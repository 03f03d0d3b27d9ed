"""Packs real runs for the gate's tests: trim.py ARCHIVE RUN..."""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

KEPT_BLOCKS = 40
# The search for a stall's period needs a long series at two lengths of kernel.
WHOLE_CASES = {("stalls", "memory/short"), ("stalls", "memory/long")}


def trim(trial, job):
    """Samples are stored by column, so the end of a series can be cut off, between two batches."""
    samples = trial.get("samples")
    if not samples or job["suite"] == "workloads" or (job["suite"], job["name"]) in WHOLE_CASES:
        return
    timing = job["timing"]
    kept = trial.get("warmup_samples", 0) + KEPT_BLOCKS * len(timing["arms"]) * timing["depth"]
    if job["suite"] == "warmup":
        kept *= 5  # enough to tell a trend
    while kept < len(samples["batch"]) and samples["batch"][kept] == 0:
        kept += 1
    for name, values in trial.get("series", {}).items():
        if len(values) == len(samples["batch"]):
            trial["series"][name] = values[:kept]
    trial["samples"] = {name: column[:kept] for name, column in samples.items()}


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main(archive, *runs):
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive, "w:xz", preset=9) as packed:
        for number, run in enumerate(map(Path, runs), 1):
            folder = Path(scratch, str(number))
            folder.mkdir()
            manifest = (run / "manifest.json").read_text()
            (folder / "manifest.json").write_text(manifest)
            jobs = json.loads(manifest)["jobs"]
            with open(run / "trials.jsonl") as lines, open(folder / "trials.jsonl", "w") as trimmed:
                for trial in map(json.loads, lines):
                    trim(trial, jobs[trial["job"]])
                    print(json.dumps(trial, separators=(",", ":")), file=trimmed)
            packed.add(folder, folder.name, filter=anonymous)


if __name__ == "__main__":
    main(*sys.argv[1:])
