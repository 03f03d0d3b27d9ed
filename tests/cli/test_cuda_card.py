"""What only a real NVIDIA card can show. These run wherever `nvidia-smi` lists one."""

import os
import shutil
import subprocess

import pytest
from support.program import PASS, run


def has_card():
    return (
        shutil.which("nvidia-smi") is not None
        and "GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    )


pytestmark = pytest.mark.skipif(not has_card(), reason="nvidia-smi lists no card")


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    return run(
        tmp_path_factory.mktemp("card") / "run",
        "timers,overheads,peaks,correctness",
        "--api",
        "cuda",
        CUDA_VISIBLE_DEVICES=visible,
    )


def test_every_kernel_compiles_and_gives_the_right_answer(card):
    card.expect(PASS)
    for name in ("peaks/bandwidth", "peaks/fp64", "peaks/product", "peaks/csr", "correctness/cooperation"):
        assert card.findings[name]["verdict"] != "not_measured"


def test_the_gate_holds_the_stream(card):
    assert 0 < card.findings["timers/gated/bias"]["value"] < card.findings["timers/event/bias"]["value"]


def test_a_graph_and_the_kernels_own_clock_are_read(card):
    assert card.findings["timers/graph/bias"]["method"] == "own_clock"


def test_the_contexts_flags_change_how_the_host_waits(card):
    assert (
        card.findings["overheads/waiting/block"]["value"] < card.findings["overheads/waiting/spin"]["value"]
    )
