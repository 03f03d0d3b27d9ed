"""The overheads suite on a real driver."""

from support.program import FAIL, PASS, run


def test_every_overhead_is_measured_and_every_answer_is_right(tmp_path):
    measured = run(tmp_path / "run", "overheads")
    measured.expect(PASS)
    assert {trial["status"] for trial in measured.trials} == {"ok"}

    ids = [
        "launch",
        "launch/rate/1",
        "launch/rate/4",
        "build/cold",
        "build/cached",
        "transfer/duplex/together",
    ]
    for name in ("context", "queue", "program", "kernel", "buffer"):
        ids += [f"{name}/create", f"{name}/release"]
    for route in ("pageable", "pageable_blocking", "pinned", "pinned_blocking", "mapped"):
        ids += [f"transfer/{way}/{route}/{what}" for way in ("read", "write") for what in ("latency", "rate")]
    findings = measured.findings
    for name in ids:
        finding = findings[f"overheads/{name}"]
        low, high = finding["interval"]
        assert 0 < low <= finding["value"] <= high, name
    unmeasured = [metric["id"] for metric in measured.document["metrics"] if len(metric["values"]) < 3]
    assert measured.document["metrics"] and not unmeasured
    # One thread cannot use more than one core, give or take the drift between two clocks.
    for way in ("events", "finish", "read"):
        assert 0 <= findings[f"overheads/waiting/{way}"]["value"] < 1.01


def test_a_driver_that_skips_kernels_gets_no_launch_or_build_times(tmp_path):
    measured = run(tmp_path / "run", "overheads", fault="wrong_answer:how=skip")
    measured.expect(FAIL, ["wrong_answer"])
    findings = measured.findings
    for name in ("launch", "launch/rate/4", "build/cold", "build/cached"):
        assert findings[f"overheads/{name}"]["verdict"] == "not_measured", name
