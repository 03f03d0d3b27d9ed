"""The kernels under Oclgrind. A whole suite would take it hours, so a worker is given small jobs."""

import json
import os
import socket
import subprocess

import pytest

from support.build import environment
from support.program import PATIENCE_S, PROGRAM

# Gives the worker its socket and its heartbeat under the numbers that it expects.
START = 'exec oclgrind --data-races "$0" --worker 3<&"$1" 4<&"$2"'


def job(workload, *sizes, **settings):
    timing = {
        "mode": "serial",
        "depth": 1,
        "shuffled": False,
        "warmup_blocks": 0,
        "blocks": 1,
        "min_blocks": 1,
    }
    timing["arms"] = [{"size": size, "profiling": True} for size in sizes]
    return {
        "suite": "",
        "name": "",
        "round": 1,
        "processes": 1,
        "workload": workload,
        "timing": timing,
    } | settings


WIDTHS = [1, 2, 4, 8, 16]
READS = {
    "width": WIDTHS,
    "group": [4] * 5,
    "contiguous": [0, 1, 0, 1, 0],
    "total": [14] * 5,
    "footprint": [13] * 5,
}
RATES = {"width": WIDTHS, "group": [2] * 5, "items": [4] * 5}
JOBS = [
    job("chain", 0, 70),
    job("gain", 100),
    job("stream_windows", 4096, numbers={"launches": 1}),
    job("read_rate", *range(5), lists=READS),
    *(
        job("arithmetic_rate", *range(5), lists=RATES, texts={"type": name}, numbers={"multiply_adds": 2048})
        for name in ("float", "double", "uint")
    ),
    job("product_rate", 128),
    job("csr_rate", 512),
    *(job(f"program_{name}", 64) for name in ("sort", "cg_csr", "cg_padded")),
    *(job(f"program_{name}", 8) for name in ("gain_buffer", "gain_image")),
    job("launch_threads", 0, numbers={"launches": 2, "rounds": 1, "budget_ns": 1}, lists={"threads": [1]}),
]


def ask(link, order=None, device=None):
    print(
        json.dumps({"job": order, "device": device, "seed": 1, "requested_library": ""}),
        file=link,
        flush=True,
    )
    return json.loads(link.readline())


@pytest.mark.parametrize("order", JOBS, ids=lambda order: order["workload"])
def test_the_kernel_is_right_has_no_race_and_stays_in_bounds(order, tmp_path):
    ours, theirs = socket.socketpair()
    with theirs, open(tmp_path / "heartbeat", "w+b") as heartbeat, open(tmp_path / "log", "w") as log:
        os.ftruncate(heartbeat.fileno(), 8)
        shared = [theirs.fileno(), heartbeat.fileno()]
        command = ["bash", "-c", START, PROGRAM, *map(str, shared)]
        worker = subprocess.Popen(command, pass_fds=shared, env=environment(), stdout=log, stderr=log)
    try:
        ours.settimeout(PATIENCE_S)
        with ours, ours.makefile("rw") as link:
            device = ask(link)["devices"][0]
            trial = ask(link, order, device)
    finally:
        worker.kill()
        worker.wait()
    assert "Oclgrind" in device["name"]
    assert (trial["status"], trial.get("message")) == ("ok", None)
    assert (tmp_path / "log").read_text() == ""
