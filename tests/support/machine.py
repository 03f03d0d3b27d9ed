"""What this machine can count, as perf and the kernel say. Tests never skip on the product's word."""

import functools
import subprocess
from pathlib import Path

import pytest


@functools.cache
def perf_counts(event):
    done = subprocess.run(["perf", "stat", "-x,", "-e", event, "true"], capture_output=True, text=True)
    return done.returncode == 0 and done.stderr[:1].isdigit()


def require_counts(*events):
    for event in events:
        if not perf_counts(event):
            pytest.skip(f"perf cannot count {event} here")


def require_kernel_counts():
    require_counts("page-faults:k")


def has_uncore_memory_counters():
    return any(Path("/sys/bus/event_source/devices").glob("uncore_imc*"))
