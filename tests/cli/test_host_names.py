"""One machine with a long name, run by both a timer and Slurm."""

import os
import subprocess

import pytest
from support.build import BUILD
from support.program import INCONCLUSIVE, PASS, tickproof

OWN_HOSTNAME = ["--uts", "--map-root-user"]
NODE = f"long{os.getpid()}"


@pytest.mark.fast
@pytest.mark.skipif(
    subprocess.run(["unshare", *OWN_HOSTNAME, "true"]).returncode != 0, reason="needs user namespaces"
)
@pytest.mark.parametrize("first, second", [("", NODE), (NODE, "")], ids=["timer first", "Slurm first"])
def test_it_has_one_history(first, second, tmp_path):
    def run(node, *arguments):
        script = [
            "sh",
            "-c",
            f'hostname {NODE}.lab.example && exec "$@"',
            "sh",
            BUILD / "simulated_tickproof",
        ]
        options = ["--store", tmp_path, "--no-report"]
        return tickproof(
            *OWN_HOSTNAME, *script, *arguments, *options, program="unshare", SLURMD_NODENAME=node
        )

    night = ["nightly", "--profile", "quick", "--suite", "variance"]
    assert run(first, *night).returncode == INCONCLUSIVE
    assert run(first, "approve", "--latest").returncode == PASS
    assert run(second, *night).returncode == PASS
    assert len(list((tmp_path / "hosts").iterdir())) == 1
    assert run("", "fleet", "report", "--nodes", NODE).returncode == PASS
