from support.program import FAIL, PASS, run


def test_every_peak_is_measured(tmp_path):
    result = run(tmp_path / "run", "peaks")
    result.expect(PASS)
    for name in (
        "bandwidth",
        "fp32",
        "fp64",
        "int32",
        "pinned_read",
        "pinned_write",
        "product",
        "csr",
        "roofline",
    ):
        assert result.findings[f"peaks/{name}"]["value"] > 0


def test_kernels_that_did_not_run_set_no_record(tmp_path):
    result = run(tmp_path / "run", "peaks", fault="wrong_answer:how=skip")
    result.expect(FAIL, ["wrong_answer"])
    for name in ("bandwidth", "fp32", "int32", "product", "csr"):
        assert result.findings[f"peaks/{name}"]["verdict"] == "not_measured"
