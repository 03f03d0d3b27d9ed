"""The workloads suite on PoCL, and its kernels under Oclgrind."""

import subprocess

from support.build import BUILD
from support.program import FAIL, PASS, PATIENCE_S, run

PROGRAMS = ("sort", "product", "cg_csr", "cg_padded", "gain_buffer", "gain_image")


def test_every_form_is_measured_and_its_parts_add_up(tmp_path):
    result = run(tmp_path / "run", "workloads")
    result.expect(PASS)
    found = result.findings
    own = [finding for name, finding in found.items() if name.startswith("workloads/")]
    assert [finding["id"] for finding in own if finding["verdict"] == "not_measured"] == []
    assert found["workloads/stamps"]["value"] > 1000
    for program in PROGRAMS:
        assert 0.95 <= found[f"workloads/{program}/coverage"]["value"] <= 1.05
    assert found["workloads/cg_csr/uploaded/bottleneck"]["host_work_share"] > 0
    assert "host_work_share" not in found["workloads/cg_csr/resident/bottleneck"]


def test_every_program_notices_kernels_that_did_not_run(tmp_path):
    result = run(tmp_path / "run", "workloads", fault="wrong_answer:how=skip")
    result.expect(FAIL, ["wrong_answer"])
    assert set(result.findings["workloads/trials/wrong_answer"]["cases"].split(", ")) == set(PROGRAMS)
    assert result.findings["workloads/wins"]["verdict"] == "not_measured"


def test_kernels_have_no_race_and_stay_in_bounds():
    sizes = {"sort": 64, "cg_csr": 64, "cg_padded": 64, "gain_buffer": 8, "gain_image": 8}
    cases = [word for name, size in sizes.items() for word in (f"program_{name}", str(size))]
    finished = subprocess.run(
        ["oclgrind", "--data-races", BUILD / "programs_driver", *cases],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    commands = [int(line.split()[1]) for line in finished.stdout.splitlines()]
    assert len(commands) == len(sizes) and min(commands) > 0
