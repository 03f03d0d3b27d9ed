"""Slowness that both clocks agree on is named, and is no fault."""

import pytest
from support.program import PASS, run


@pytest.mark.parametrize(
    "planted, suite, finding, field, expected",
    [
        ("stall", "stalls", "stalls/period", "value", 64),
        ("warmup", "warmup", "warmup/class", "class", "warmup"),
        ("slowdown", "warmup", "warmup/class", "class", "slowdown"),
        ("modes", "variance", "variance/modes", "value", 2),
    ],
)
def test_planted_slowness_is_named(out, planted, suite, finding, field, expected):
    """These are statistical judges, which a burst of load can defeat, so each has three tries."""
    for attempt in range(3):
        slowed = run(out / str(attempt), suite, fault=planted)
        slowed.expect(PASS)
        if slowed.findings[finding].get(field) == expected:
            break
    assert slowed.findings[finding][field] == expected
    assert slowed.findings[finding]["verdict"] == "limited"
