"""The package on PoCL. Only what no load can change is asserted."""

import math

import numpy
import pyopencl
import pyopencl.array
import pytest
import tickproof

SOURCE = """kernel void work(global float* x, int turns) {
    float value = x[get_global_id(0)];
    for (int turn = 0; turn < turns; ++turn) value = value * 0.999f + 1;
    x[get_global_id(0)] = value;
}"""
PROFILED = pyopencl.command_queue_properties.PROFILING_ENABLE
CONTEXT = pyopencl.create_some_context(interactive=False)
QUEUE = pyopencl.CommandQueue(CONTEXT, properties=PROFILED)
KERNEL = pyopencl.Program(CONTEXT, SOURCE).build().work
HOST = numpy.zeros(16, numpy.float32)
BUFFER = pyopencl.Buffer(CONTEXT, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=HOST)
# Those that a busy machine can bring about.
OF_LOAD = {"noisy", "uneven", "unsteady", "host_bound", "rough_bias"}


def work(turns=10_000, queue=QUEUE):
    return KERNEL(queue, HOST.shape, HOST.shape, BUFFER, numpy.int32(turns))


def bench(function, **options):
    work().wait()
    timing = tickproof.bench(function, queue=options.pop("queue", QUEUE), **options)
    return timing, {reason.id for reason in timing.reasons} - OF_LOAD


def test_a_kernel_is_timed_by_its_own_events():
    events = []
    timing, reasons = bench(lambda: events.append(work()) or events[-1])
    assert (timing.timer, reasons) == ("gated", set())
    read = {event.profile.end - event.profile.start for event in events}
    assert {round(1e9 * (sample + timing.bias)) for sample in timing.samples} <= read
    assert timing.interval[0] < timing.time < timing.interval[1]


def test_several_events_are_timed_from_the_first_to_the_last():
    pairs = []
    timing, reasons = bench(lambda: pairs.append((work(), work())) or pairs[-1][::-1])
    spans = {last.profile.end - first.profile.start for first, last in pairs}
    assert reasons == set() and {round(1e9 * (sample + timing.bias)) for sample in timing.samples} <= spans


def test_an_array_brings_its_events():
    ones = pyopencl.array.zeros(QUEUE, 1 << 16, numpy.float32)
    (ones + 1).finish()
    assert bench(lambda: ones + 1)[0].time > 0


def test_an_out_of_order_queue_is_held_too():
    out_of_order = PROFILED | pyopencl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    queue = pyopencl.CommandQueue(CONTEXT, properties=out_of_order)
    assert bench(lambda: work(queue=queue), queue=queue)[1] == set()


def test_a_blocking_copy_does_not_deadlock():
    timing, reasons = bench(lambda: (work(), pyopencl.enqueue_copy(QUEUE, HOST, BUFFER)))
    assert (timing.timer, timing.verdict, reasons) == ("events", "untrusted", {"ungated", "uncorrected"})


def test_work_on_another_queue_is_caught():
    other = pyopencl.CommandQueue(CONTEXT)
    assert "other_stream" in bench(lambda: [work(), work(queue=other)])[1]


def test_work_whose_event_is_not_returned_is_caught():
    assert "other_stream" in bench(lambda: [work(1_000_000), work()][1])[1]
    assert "other_stream" in bench(lambda: [work(1_000_000).wait(), work()][1])[1]


def test_no_event_and_an_old_one_are_no_work():
    old = work()
    for function in (lambda: None, lambda: old, lambda: pyopencl.enqueue_marker(QUEUE)):
        timing, reasons = bench(function)
        assert math.isnan(timing.time) and reasons == {"no_work"}


def test_a_first_call_that_does_all_the_work_is_caught():
    turns = iter([100_000_000])
    assert "stops_working" in bench(lambda: work(next(turns, 1)))[1]


def test_an_exception_leaves_the_queue_usable():
    with pytest.raises(TypeError, match="must return its event"):
        bench(lambda: work() and "done")
    QUEUE.finish()


def test_a_queue_without_profiling_is_refused():
    with pytest.raises(tickproof.Error, match="PROFILING_ENABLE"):
        bench(work, queue=pyopencl.CommandQueue(CONTEXT))


def test_grade_gives_the_timer_events():
    def thrice_the_event(function):
        event = function()
        event.wait()
        return 3 * (event.profile.end - event.profile.start)

    (row,) = tickproof.grade(thrice_the_event, unit="ns", durations=[1e-3], queue=QUEUE).errors
    assert row.error_range[0] <= row.error <= row.error_range[1]
    assert row.error > 1.9
