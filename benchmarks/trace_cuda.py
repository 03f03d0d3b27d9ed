"""`trace` on a real card: a PyTorch training loop beside torch.profiler, and a launch loop under two drivers.

TICKPROOF_OTHER_DRIVER names a folder with another libcuda.so.1. Without it, drivers are not compared.
"""

import argparse
import importlib.util
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import JUDGED, CannotRun, Command, at_most, exit_with, program, report, run

STEPS = 200
LAUNCHES = 300_000
REPEATS = 6
PARTS = ("start_up", "builds", "allocation", "transfers", "kernels", "device_idle", "host")
MOST_GAP_PERCENT = 5
MOST_OWN_COST_US = 1


def train() -> None:
    import torch

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1)).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(STEPS):
        loss = (model(torch.randn(64, 256).cuda()) - 1).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    print(loss.item())


def count_kernels() -> None:
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train()
    on_card = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    print(sum(not event.name.startswith(("Memcpy", "Memset")) for event in on_card))


def own_step(step: str) -> Command:
    return [sys.executable, __file__, step]


def trace(
    folder: Path, command: Command, repeats: int = 1, driver: str = ""
) -> tuple[list[str], dict[str, Any]]:
    """The program's lines, one a repeat, and the findings."""
    path = ":".join(filter(None, (driver, os.environ.get("LD_LIBRARY_PATH"))))
    options = ["--no-report", "-r", str(repeats), "--out", str(folder)]
    done = run(["env", f"LD_LIBRARY_PATH={path}", program(), "trace", *options, "--", *command])
    findings = json.loads((folder / "findings.json").read_text())["findings"]
    return done.output.splitlines()[:repeats], {finding["id"]: finding for finding in findings}


def compare(baseline: Path, candidate: Path) -> Any:
    sides = ["--baseline", str(baseline), "--candidate", str(candidate), "--out", f"{candidate}-verdict"]
    return json.loads(run([program(), "compare", "--json", "--no-report", *sides], JUDGED).output)


def training_targets(folder: Path) -> list[bool]:
    (loss,), findings = trace(folder / "training", own_step("train"))
    alone = run(own_step("train")).output.strip()
    profiled = int(run(own_step("count_kernels")).output.split()[-1])
    kernels = findings["time/kernels"]["count"]
    gap = sum(findings[f"time/{part}"]["value"] for part in PARTS) / findings["time/wall"]["value"] - 1
    return [
        report(f"The traced loss: {loss}", alone, loss == alone),
        report(f"Kernels: {kernels:.0f}", f"torch.profiler's {profiled}", kernels == profiled),
        at_most("The parts against the wall time", 100 * abs(gap), MOST_GAP_PERCENT, "%"),
    ]


def launch_targets(folder: Path) -> list[bool]:
    launches: Command = [program("cuda_reference"), str(LAUNCHES)]
    alone_us = statistics.median(float(run(launches).output) for _ in range(3))
    lines, findings = trace(folder / "first", launches, REPEATS)
    cupti_us = findings["timers/cupti/cost"]["value"] / 1000
    traced_us = statistics.median(map(float, lines))
    print(f"A launch takes {alone_us:.2f} µs alone, and {traced_us:.2f} µs traced.")
    own_us = traced_us - alone_us - cupti_us
    trace(folder / "again", launches, REPEATS)
    result = compare(folder / "first", folder / "again")["result"]
    met = [
        at_most(f"Added to a launch, beyond CUPTI's {cupti_us:.2f} µs", own_us, MOST_OWN_COST_US, " µs"),
        report(f"Two sets under one driver: {result}", "no failure", result != "fail"),
    ]
    if other := os.environ.get("TICKPROOF_OTHER_DRIVER"):
        trace(folder / "other", launches, REPEATS, other)
        changes = compare(folder / "first", folder / "other")["changes"]
        places = {change["place"] for change in changes if change["outcome"] in ("worse", "better")}
        met.append(
            report(f"Under the other driver: {sorted(places)}", "driver-calls", "driver-calls" in places)
        )
    return met


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the traces")
    keep = parser.parse_args().keep
    if importlib.util.find_spec("torch") is None or not Path("/dev/nvidiactl").exists():
        raise CannotRun("it needs PyTorch and an NVIDIA card")
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        return training_targets(folder) + launch_targets(folder)


if __name__ == "__main__":
    steps = {"train": train, "count_kernels": count_kernels}
    if sys.argv[-1] in steps:
        steps[sys.argv[-1]]()
    else:
        exit_with(main)
