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
    slowed = run(out, suite, fault=planted)
    slowed.expect(PASS)
    assert slowed.findings[finding][field] == expected
    assert slowed.findings[finding]["verdict"] == "limited"
