"""The workloads suite on PoCL."""

from support.program import FAIL, PASS, run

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
