"""tickproof::time_launches on PoCL, through the benchmarks of launch_cases.cpp."""

import pytest
from support.benchmark import benchmark_rows
from support.build import BUILD
from support.machine import require_counts

CASES = BUILD / "launch_cases"


@pytest.fixture(scope="module")
def rows():
    return benchmark_rows(CASES, "-long_fill")


def count_of(row, event):
    return row.get(event, row.get(f"{event}:u"))


@pytest.mark.parametrize("name", ["kernel", "two_threads", "true_floor"])
def test_a_healthy_timer_gives_raw_and_corrected_times(rows, name):
    row = rows[name]
    assert "error_message" not in row
    assert 0 < row["raw_ns"] < row["host_ns"] and row["tick_ns"] >= 1
    assert row["corrected_ns"] == pytest.approx(row["raw_ns"] - row["bias_ns"])


def test_the_manual_time_is_the_raw_one_and_the_bias_is_measured_once(rows):
    assert rows["kernel"]["real_time"] == pytest.approx(rows["kernel"]["raw_ns"])
    assert rows["kernel"]["bias_ns"] == rows["kernel_again"]["bias_ns"]


def test_a_transfer_is_not_corrected_by_the_bias_of_kernels(rows):
    assert rows["fill"]["raw_ns"] > 0 and not {"bias_ns", "corrected_ns"} & set(rows["fill"])


def test_events_are_counted_for_each_launch_on_threads_that_the_driver_started_earlier(rows):
    require_counts("page-faults")
    row = rows["counted"]
    assert 100 <= count_of(row, "page-faults") < 150
    # No CPU takes the kernel's 500,000 dependent steps faster, and the caller's own thread uses far less.
    assert row["task-clock"] > 300e3


def test_an_event_that_the_machine_may_lack_is_never_zero(rows):
    row = rows["cycles"]
    assert "cannot count cycles" in row.get("error_message", "") or count_of(row, "cycles") > 500e3


@pytest.mark.parametrize(
    "name, words",
    [
        ("unknown_event", "nearest names are page-faults"),
        ("papi_event", "only perf events"),
        ("counted_threads", "Count with one thread"),
        ("under_floor", "the work cannot be done in under"),
        ("negative_floor", "floor_ns is -1"),
        ("no_profiling", "CL_QUEUE_PROFILING_ENABLE"),
        ("no_queue", "CL_INVALID_COMMAND_QUEUE"),
        ("other_queue", "another queue"),
        ("no_event", "gave no event"),
        ("refused", "CL_INVALID_KERNEL_ARGS"),
        ("throws", "no luck"),
    ],
)
def test_a_wrong_use_is_an_error_that_names_its_cause(rows, name, words):
    assert words in rows[name]["error_message"] and "raw_ns" not in rows[name]


@pytest.mark.parametrize(
    "fault, words",
    [
        ("missing:how=unwritten", "missing or constant"),
        ("impossible", "impossible durations"),
        ("scale:factor=41.7", "cannot trust the event timer"),
        ("timebase", "wrong time base"),
        ("wrong_answer", "wrong answer"),
    ],
)
def test_a_broken_driver_fails_every_benchmark(fault, words):
    broken = benchmark_rows(CASES, "^kernel", fault=fault)
    assert len(broken) == 2 and all(words in row["error_message"] for row in broken.values()), broken


@pytest.mark.parametrize("kind, words", [("order", "before SUBMIT"), ("stale", "repeats the stamps")])
def test_one_bad_event_among_many_is_caught(kind, words):
    (row,) = benchmark_rows(CASES, "long_fill", fault=f"{kind}:command=fill,every=1500").values()
    assert "in a launch of the benchmark" in row["error_message"] and words in row["error_message"]


def test_a_coarse_timer_is_no_fault_and_its_tick_is_found():
    row = benchmark_rows(CASES, "^kernel/", fault="coarse:tick=1000")["kernel"]
    assert "error_message" not in row and row["tick_ns"] == 1000


def test_launches_that_all_read_zero_end_with_an_error():
    (row,) = benchmark_rows(CASES, "long_fill", fault="impossible:command=fill,by=0").values()
    assert "all read zero" in row["error_message"]
