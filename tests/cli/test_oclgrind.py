"""The kernels under Oclgrind. A whole suite would take it hours, so a worker is given small jobs."""

import os

import pytest

from support.worker import job, work

# Oclgrind deletes an image as if it were a buffer, which AddressSanitizer would lay at our door.
OCLGRIND = [
    "env",
    f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:new_delete_type_mismatch=0",
    "oclgrind",
]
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


def trial_of(order, tmp_path, *options):
    """Oclgrind must have found no race and no bad access."""
    device, trial, printed = work(order, tmp_path, [*OCLGRIND, "--data-races", *options])
    assert "Oclgrind" in device["name"]
    assert printed == ""
    return trial


@pytest.mark.parametrize("order", JOBS, ids=lambda order: order["workload"])
def test_the_kernel_is_right_has_no_race_and_stays_in_bounds(order, tmp_path):
    trial = trial_of(order, tmp_path)
    assert (trial["status"], trial.get("message")) == ("ok", None)


@pytest.mark.parametrize(
    "order, limit, status",
    [
        (job("stream_windows", 4096, numbers={"launches": 1}), "--max-wgsize 48", "ok"),
        (job("csr_rate", 512), "--max-wgsize 48", "unsupported"),
        (job("cooperation", 0, numbers={"groups": 1}), "--local-mem-size 1024", "ok"),
        (job("product_rate", 128), "--local-mem-size 1024", "unsupported"),
    ],
    ids=lambda value: value["workload"] if isinstance(value, dict) else value,
)
def test_a_small_device_causes_no_error(order, limit, status, tmp_path):
    trial = trial_of(order, tmp_path, *limit.split())
    assert trial["status"] == status, trial.get("message")
