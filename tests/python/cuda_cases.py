"""The package on the stand-in card, whose event times are exact whatever the host does."""

import ctypes
import itertools
import math
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import stand_in_frameworks as gpu
import tickproof
from pytest import approx

US = 1e-6
BIAS_S = 3.0 * US
KERNEL = gpu.Kernel()


@pytest.fixture(autouse=True)
def pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", gpu.torch())


def spin(microseconds, **options):
    return lambda: KERNEL.spin(microseconds * US, **options)


def reasons(timing):
    return {reason.id for reason in timing.reasons}


def on_calls(numbers, rare, usual):
    counter = itertools.count(1)
    return lambda: rare() if next(counter) in numbers else usual()


@pytest.mark.parametrize("microseconds", [10, 100, 2000])
def test_a_kernel_gets_its_true_time(microseconds):
    timing = tickproof.bench(spin(microseconds), bytes=8e6, flops=2e6)
    low, high = timing.interval
    assert low < microseconds * US < high and high - low < 0.3 * US + 0.01 * timing.time
    assert (timing.verdict, timing.timer, timing.reasons, timing.unchecked) == ("trusted", "gated", (), ())
    assert timing.bias == approx(BIAS_S, rel=0.1) and timing.raw == approx(timing.time + timing.bias)
    assert timing.samples == approx([microseconds * US] * len(timing.samples), rel=0.02)
    assert (timing.bytes_per_second, timing.flops_per_second) == approx(
        (8e6 / timing.time, 2e6 / timing.time)
    )
    assert timing.device == "Stand-in GPU"


def test_several_kernels_are_timed_from_the_first_to_the_last():
    timing = tickproof.bench(lambda: [spin(20)() for _ in range(3)])
    assert timing.time == approx(60 * US + 2 * gpu.GAP_S, rel=0.005)
    assert timing.verdict == "trusted" and timing.stream_time > 0.9 * timing.time


def test_a_kernel_below_the_bias_is_limited():
    assert reasons(tickproof.bench(spin(0.5))) == {"too_short"}


def test_it_times_on_the_stream_that_the_program_chose(monkeypatch):
    side = gpu.Stream()
    with side.chosen():
        assert tickproof.bench(spin(20)).verdict == "trusted"
    for named in (side, side.cuda_stream, SimpleNamespace(ptr=side.cuda_stream, device_id=0)):
        assert tickproof.bench(spin(20, stream=side), stream=named).verdict == "trusted"
    monkeypatch.setitem(sys.modules, "cupy", gpu.cupy(side))
    assert tickproof.bench(spin(20, stream=side)).verdict == "trusted"
    with gpu.Stream().chosen(), pytest.raises(tickproof.Error, match="each have another"):
        tickproof.bench(spin(20))


@pytest.mark.parametrize("side_us", [60, 3000])
def test_work_left_on_another_stream_is_caught(side_us):
    on_the_side = spin(side_us, stream=gpu.Stream())
    timing = tickproof.bench(lambda: (on_the_side(), spin(20)()))
    assert timing.verdict == "untrusted" and reasons(timing) == {"other_stream"}


def test_work_that_the_function_itself_waits_for_on_another_stream_is_caught():
    side = gpu.Stream()

    def function():
        with side.chosen():
            spin(50)()
            gpu.synchronize()
        spin(20)()

    assert "other_stream" in reasons(tickproof.bench(function))


def test_a_driver_that_cannot_hold_other_streams_says_what_went_unchecked(monkeypatch):
    monkeypatch.setenv("STAND_IN_NO_CONTEXT_WAIT", "1")
    assert tickproof.bench(spin(20)).unchecked == ("short work on other streams",)
    on_the_side = spin(5000, stream=gpu.Stream())
    assert "other_stream" in reasons(tickproof.bench(lambda: (on_the_side(), spin(20)())))


@pytest.mark.parametrize("function", [lambda: None, lambda: time.sleep(0.001)])
def test_a_function_that_launches_nothing_has_no_time(function):
    timing = tickproof.bench(function, bytes=1)
    assert math.isnan(timing.time) and timing.bytes_per_second is None
    assert timing.verdict == "untrusted" and reasons(timing) == {"no_work"}
    assert repr(timing).startswith("no time, untrusted")


def test_a_function_that_keeps_its_result_is_caught():
    spin(1)()
    assert reasons(tickproof.bench(on_calls({1}, spin(20), lambda: None))) == {"stops_working", "no_work"}


@pytest.mark.parametrize("loaded", [True, False])
def test_a_kernel_that_uses_up_its_input_is_caught_and_setup_mends_it(loaded):
    drain, pending = gpu.Kernel("drain"), ctypes.c_uint(0)

    def function():
        drain.launch(ctypes.c_void_p(ctypes.addressof(pending)), ctypes.c_uint(50_000_000))

    def refill():
        pending.value = 1

    if loaded:
        function()
    refill()
    timing = tickproof.bench(function)
    assert timing.verdict == "untrusted" and timing.reasons[0].id == "stops_working"
    if loaded:
        mended = tickproof.bench(function, setup=refill)
        assert mended.verdict == "trusted" and mended.time == approx(0.05, rel=0.001)


def test_a_slow_host_is_named_and_is_not_in_the_time():
    timing = tickproof.bench(lambda: (spin(20)(), time.sleep(0.002), spin(20)()))
    assert timing.time == approx(40 * US + gpu.GAP_S, rel=0.01) and timing.host_time > 0.002
    assert timing.verdict == "limited" and reasons(timing) == {"host_bound"}


@pytest.mark.parametrize(
    "function",
    [
        lambda: (spin(20)(), gpu.synchronize()),
        lambda: (gpu.allocate_and_free(), spin(20)()),
        lambda: gpu.Kernel().spin(20 * US),
        lambda: [spin(1)() for _ in range(1100)],
    ],
    ids=["synchronizes", "allocates", "loads a kernel", "fills the launch queue"],
)
def test_a_function_that_waits_for_the_card_changes_the_timer_and_says_so(function):
    timing = tickproof.bench(function)
    assert timing.timer == "events" and timing.verdict == "untrusted"
    assert {"ungated", "host_bound"} <= reasons(timing) and "plain events" in repr(timing)


@pytest.mark.parametrize("call", [1, 2, 12])
def test_one_late_compilation_costs_one_sample_at_most(call):
    def compile_and_launch():
        time.sleep(0.02)
        gpu.Kernel().spin(20 * US)

    timing = tickproof.bench(on_calls({call}, compile_and_launch, spin(20)))
    assert (timing.verdict, timing.timer) == ("trusted", "gated") and max(timing.samples) < 21 * US


@pytest.mark.parametrize(
    "calls, rare",
    [
        (range(5, 100_000, 5), spin(60)),
        (range(16, 100_000, 16), spin(2000)),
        ({15}, lambda: (gpu.synchronize(), spin(200_000)())),
    ],
)
def test_rare_long_calls_are_not_hidden(calls, rare):
    timing = tickproof.bench(on_calls(calls, rare, spin(20)))
    assert "uneven" in reasons(timing)


def test_work_elsewhere_is_caught_without_the_gate_too():
    on_the_side = spin(20_000, stream=gpu.Stream())
    assert "other_stream" in reasons(tickproof.bench(lambda: (spin(20)(), gpu.synchronize(), on_the_side())))
    assert "other_stream" not in reasons(tickproof.bench(lambda: (spin(20)(), gpu.synchronize())))


def test_timing_from_a_thread_that_the_timed_function_waits_for_is_refused():
    with ThreadPoolExecutor() as backward, pytest.raises(tickproof.Error, match="call it once before"):
        tickproof.bench(lambda: backward.submit(tickproof.do_bench, spin(20)).result())


def test_the_flush_takes_its_room_from_pytorchs_pool(monkeypatch):
    monkeypatch.setenv("STAND_IN_FULL", "1")
    sys.modules["torch"].cuda.empty_cache = lambda: None
    with pytest.raises(tickproof.Error, match="Free 512 MiB"):
        tickproof.bench(spin(20), cold=True)
    sys.modules["torch"].cuda.empty_cache = lambda: monkeypatch.delenv("STAND_IN_FULL")
    assert tickproof.bench(spin(20), cold=True).time == approx(20 * US, rel=0.01)


def test_throttling_is_caught(monkeypatch):
    monkeypatch.setenv("STAND_IN_THROTTLE", str(0x20))
    timing = tickproof.bench(spin(20))
    assert reasons(timing) == {"throttled"} and "(thermal)" in timing.reasons[0].text


@pytest.mark.parametrize("call", [1, 2, 7])
@pytest.mark.parametrize("exception", [ZeroDivisionError, KeyboardInterrupt, StopIteration])
def test_an_exception_comes_through_and_leaves_the_stream_usable(call, exception):
    def fail():
        spin(20)()
        raise exception

    with pytest.raises(exception):
        tickproof.bench(on_calls({call}, fail, spin(20)))
    gpu.synchronize()  # the stand-in aborts at a gate that stays shut


def test_a_signal_between_two_calls_comes_through(capfd):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts by ignoring it
    sender = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        tickproof.bench(on_calls({3}, lambda: (sender.start(), spin(1e5)()), spin(1e5)))
    gpu.synchronize()
    assert capfd.readouterr().err == ""


def test_setup_precedes_every_call_and_is_not_timed():
    order = []
    timing = tickproof.bench(
        lambda: (order.append("call"), spin(20)()),
        setup=lambda: (order.append("setup"), spin(500)()),
        cold=True,
    )
    assert order == ["setup", "call"] * (len(order) // 2)
    assert timing.time == approx(20 * US, rel=0.01) and timing.cold and timing.stream_time is None


def test_precision_adds_samples_until_it_is_met_or_cannot_be():
    lengths = itertools.cycle(
        [1900 + 200 * (number * 0.618 % 1) ** 2 * (number % 3 > 0) for number in range(997)]
    )
    usual = tickproof.bench(lambda: spin(next(lengths))())
    precise = tickproof.bench(lambda: spin(next(lengths))(), precision=0.3, time_limit=60)
    assert len(precise.samples) > len(usual.samples) and "imprecise" not in reasons(precise)
    assert precise.interval[1] - precise.time <= 0.003 * precise.time
    assert reasons(tickproof.bench(spin(20), precision=0.01)) == {"imprecise"}


def test_compare_orders_close_kernels_and_ties_equal_ones():
    result = tickproof.compare({"slow": spin(20.4), "fast": spin(20), "<same>": spin(20)})
    assert result.fastest == ("fast", "<same>") and result.verdict == "trusted"
    ratio = result.ratios["fast"]
    assert ratio.different and ratio.value == approx(1 / 1.02, rel=0.003)
    assert ratio.interval[0] < ratio.value < ratio.interval[1]
    assert repr(result).startswith("fast and <same> are tied")
    assert "&lt;same&gt;" in result._repr_html_() and "<same>" not in result._repr_html_()


def test_compare_interleaves_and_names_no_winner_beside_an_untrusted_time():
    order = []

    def works():
        order.append("w")
        spin(20)()

    def idles():
        order.append("i")

    result = tickproof.compare(works, idles)
    assert (result.fastest, result.verdict, result.ratios["idles"]) == ((), "untrusted", None)
    assert sum(a != b for a, b in zip(order, order[1:])) > 20


@pytest.mark.filterwarnings("error")
def test_do_bench_has_tritons_signature_and_unit():
    tensor = SimpleNamespace(grad=1)
    assert tickproof.do_bench(spin(50), 1, 5, [tensor]) == approx(0.05, rel=0.01) and tensor.grad is None
    middle, low, high = tickproof.do_bench(spin(50), warmup=1, rep=5, quantiles=(0.5, 0.2, 0.8))
    assert low <= middle <= high and middle == approx(0.05, rel=0.01)
    assert tickproof.do_bench(spin(50), 1, 5, quantiles=[0.5]) == approx(0.05, rel=0.01)
    assert len(tickproof.do_bench(spin(50), 1, 5, return_mode="all")) >= 20


def test_do_bench_warns_and_lets_no_autotuner_choose_missing_work():
    with pytest.warns(tickproof.UntrustedTime, match="no_work"):
        assert tickproof.do_bench(lambda: None, 1, 5, quantiles=(0.5, 0.2)) == [math.inf] * 2
    with pytest.warns(tickproof.UntrustedTime, match="plain events"):
        assert tickproof.do_bench(lambda: (spin(50)(), gpu.synchronize()), 1, 5) > 0.04


def test_grade_finds_a_timers_error():
    def event_pair_ms(function):
        start, stop, took = gpu.made("cuEventCreate", 0), gpu.made("cuEventCreate", 0), ctypes.c_float()
        with gpu.Stream().chosen() as stream:
            handle = ctypes.c_void_p(stream.cuda_stream)
            spin(200_000)()  # so that the host is never late
            gpu.call("cuEventRecord", start, handle)
            function()
            gpu.call("cuEventRecord", stop, handle)
            gpu.synchronize()
        gpu.call("cuEventElapsedTime", ctypes.byref(took), start, stop)
        return took.value

    (row,) = tickproof.grade(event_pair_ms, unit="ms", durations=[10 * US]).errors
    assert row.truth == approx(10 * US, rel=0.2) and row.error == approx(BIAS_S / row.truth, abs=0.02)
    ours = tickproof.grade(tickproof.bench, durations=[10 * US, 100 * US])
    assert [row.error for row in ours.errors] == approx([0, 0], abs=0.01) and "%" in repr(ours)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: tickproof.bench(3), TypeError, "give a function"),
        (lambda: tickproof.bench(spin(1), precision=-1), ValueError, "precision"),
        (lambda: tickproof.bench(spin(1), queue=3), TypeError, "pyopencl.CommandQueue"),
        (lambda: tickproof.bench(spin(1), stream="x"), TypeError, "CUstream"),
        (
            lambda: tickproof.bench(lambda: tickproof.bench(spin(1))),
            tickproof.Error,
            "calls tickproof itself",
        ),
        (lambda: tickproof.compare(spin(1)), TypeError, "two or more"),
        (lambda: tickproof.do_bench(spin(1), return_mode="best"), ValueError, "median"),
        (lambda: tickproof.grade(lambda function: 1.0), tickproof.Error, "never called"),
        (lambda: tickproof.grade(lambda function: function()), TypeError, "one time"),
        (lambda: tickproof.grade(print, durations=[10]), ValueError, "in seconds"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_framework_without_a_gpu_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", gpu.torch(has_gpu=False))
    with pytest.raises(tickproof.Error, match="no GPU for PyTorch"):
        tickproof.bench(spin(1))
