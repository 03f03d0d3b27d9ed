"""The wall time of the quick profile with its report, first with empty caches and then with full ones."""

import argparse
import json
import os
import tempfile
from pathlib import Path

from common import JUDGED, Failed, at_most, exit_with, program, run

MOST_SECONDS_ON_GPU = 35
MOST_SECONDS_ON_CPU = 45
# Where drivers keep built kernels, and matplotlib its list of fonts.
CACHE_VARIABLES = ("XDG_CACHE_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "MPLCONFIGDIR")


def time_run(folder: Path, label: str, api: str | None) -> bool:
    finished = run([program(), "run", "--out", folder, *(["--api", api] if api else [])], JUDGED)
    manifest = json.loads((folder / "manifest.json").read_text())
    if not manifest["complete"] or not (folder / "report.html").exists():
        raise Failed(f"the run in {folder} is incomplete or has no report")
    print(f"{manifest['device']['name']}: {manifest['duration_s']:.1f} s of measuring")
    limit = MOST_SECONDS_ON_GPU if manifest["device"]["kind"] == "gpu" else MOST_SECONDS_ON_CPU
    return at_most(f"Quick profile with {label} caches", finished.seconds, limit, " s")


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--api", choices=["opencl", "cuda"])
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({name: scratch for name in CACHE_VARIABLES})
        runs = options.keep or Path(scratch)
        return [
            time_run(runs / f"run{n}", "full" if n else "empty", options.api) for n in range(options.runs)
        ]


if __name__ == "__main__":
    exit_with(main)
