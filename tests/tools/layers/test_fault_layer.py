"""The fault layer by itself. PoCL stamps with the probe's host clock, so stamps and brackets compare."""

import json
import signal
import subprocess
from dataclasses import dataclass

import pytest
from support.build import BUILD, FAULT_LAYER, environment, not_sanitized

UNWRITTEN = 7  # what the probe puts in a stamp before it asks
SECOND = 10**9


@dataclass
class Event:
    begin: int
    finish: int
    stamps: list
    again: list

    def __post_init__(self):
        assert self.stamps == self.again, "two queries of one event must agree"
        self.queued, self.submit, self.start, self.end, self.complete = self.stamps

    @property
    def duration(self):
        return self.end - self.start

    @property
    def sound(self):
        moments = [self.begin, *self.stamps, self.finish]
        return moments == sorted(moments)


def probe(fault, *steps, timeout=60):
    command = [BUILD / "layer_probe", *steps]
    return subprocess.run(command, env=environment(fault), capture_output=True, text=True, timeout=timeout)


def lines(fault, *steps):
    done = probe(fault, *steps)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def events(fault, *steps):
    return [Event(**line) for line in lines(fault, *steps)]


def numbers(seen, test):
    return [number for number, event in enumerate(seen, 1) if test(event)]


def assert_consistent(seen):
    assert all(event.sound for event in seen)
    assert all(first.end <= second.start for first, second in zip(seen, seen[1:]))


@pytest.mark.parametrize("fault", ["", "order:after=1000", "scale:factor=1", "modes:share=0"])
def test_a_layer_with_nothing_to_plant_changes_nothing(fault):
    *seen, answer = lines(fault, "k", "kmfk", "gate", "kk", "answer")
    assert_consistent([Event(**line) for line in seen])
    assert answer == {"launches": 3, "middle": 0, "mapped": 3}


def test_only_the_entry_points_are_exported():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", FAULT_LAYER], text=True)
    assert symbols.split() == ["clGetLayerInfo", "clInitLayer"]


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("constant;odrer", "unknown fault 'odrer'; choose from order,"),
        ("constant:bits=3", "unknown constant key 'bits'"),
        ("constant:command=draw", "unknown command 'draw'"),
        ("constant:every=0", "'every=0' needs a whole number from 1"),
        ("constant:every=2x", "'every=2x' needs"),
        ("constant;scale:factor=nan", "'factor=nan' needs"),
        ("constant;modes:factor=0.5", "'factor=0.5' needs"),
        ("missing:how=skip", "unknown variant 'skip'"),
        ("constant;delay:where=device", "unknown place 'device'"),
        pytest.param("constant;" * 200, "longer than 1024", id="long"),
    ],
)
def test_a_bad_spec_is_explained_and_plants_nothing(fault, cause):
    done = probe(fault, "m")
    assert "TICKPROOF_FAULT" in done.stderr and cause in done.stderr
    assert Event(**json.loads(done.stdout)).sound


def test_every_after_and_command_choose_the_events():
    seen = events("order:command=kernel,after=1,every=2", "kmk", "k", "fkk")
    assert numbers(seen, lambda event: not event.sound) == [4, 7]
    assert seen[3].submit - seen[3].start == 337_000


def test_reversed_markers_are_each_in_order_but_swapped():
    before, kernel, after = events("reversed", "gate", "mkm")
    assert after.end <= kernel.start < kernel.end <= before.start
    assert before.sound and kernel.sound and after.sound


@pytest.mark.parametrize(
    "fault, stamps",
    [
        ("missing:every=2", [0] * 5),
        ("missing:every=2,how=unwritten", [UNWRITTEN] * 5),
        ("missing:every=2,how=refused", [None] * 5),
        ("constant:every=2", [0, 1, 2, 3, 3]),
    ],
)
def test_missing_stamps(fault, stamps):
    first, second = events(fault, "kk")
    assert first.sound and second.stamps == stamps


def test_impossible_shortens_only_kernels():
    kernel, fill = events("impossible:by=1", "kf")
    assert kernel.duration == 1 < fill.duration
    assert_consistent([kernel, fill])


def test_stale_repeats_the_previous_event():
    first, second, third = events("stale:every=2", "k", "k", "k")
    assert second.stamps == first.stamps and third.sound


def test_neighbour_moves_time_within_a_batch_only():
    seen = events("neighbour;stall:every=1,by=50000000", "k", "k", "gate", "kkkk")
    assert numbers(seen, lambda event: event.duration == 500) == [4, 6]
    assert min(seen[2].duration, seen[4].duration) > 2 * 50_000_000
    assert_consistent(seen)


@pytest.mark.parametrize("factor", [1.02, 0.98, 41.7])
def test_scale_runs_the_whole_clock_at_that_rate(factor):
    seen = events(f"scale:factor={factor}", *["k"] * 20)
    origin = seen[0].queued
    for event in seen:
        assert event.begin - 2 <= origin + (event.queued - origin) / factor
        assert origin + (event.end - origin) / factor <= event.finish + 2
    assert not all(event.sound for event in seen[1:])


def test_scale_can_touch_durations_alone():
    event = events("scale:factor=1000,how=duration", "k")[0]
    assert event.begin <= event.start <= event.finish and event.duration % 1000 == 0
    assert event.start + event.duration // 1000 <= event.finish


@pytest.mark.parametrize(
    "fault, offset", [("timebase", 3600 * SECOND), ("timebase:by=0", 0), ("timebase:by=0;scale:factor=40", 0)]
)
def test_timebase_supplies_a_device_timer(fault, offset):
    before, event, after = lines(fault, "timer", "k", "timer")
    assert before["resolution"] > 0
    moments = [before["device"] - offset, *event["stamps"], after["device"] - offset]
    assert moments == sorted(moments)


def test_jump_steps_the_clock_for_good():
    seen = events(f"jump:every=2,by={100 * SECOND}", *"kkkk")
    assert [(event.queued - event.begin) // (100 * SECOND) for event in seen] == [0, 1, 1, 2]


def test_wrap_keeps_the_low_bits():
    for event in events("wrap:bits=32", "kk"):
        assert max(event.stamps) < 2**32
        assert (event.end - event.begin) % 2**32 <= event.finish - event.begin


@pytest.mark.parametrize(
    "keys, rounded",
    [("", [True] * 5), (",how=queued", [True] * 2 + [False] * 3), (f",age={1000 * SECOND}", [False] * 5)],
)
def test_coarse_rounds_the_chosen_stamps(keys, rounded):
    columns = zip(*(event.stamps for event in events("coarse:tick=100003" + keys, "kkk")))
    assert [all(stamp % 100003 == 0 for stamp in column) for column in columns] == rounded


def test_coarse_starts_at_its_age():
    young, _, old = events("coarse:tick=100003,age=1000000;stall:after=1,every=1", *"kkk")
    assert young.queued % 100003 != 0 or young.submit % 100003 != 0
    assert old.queued % 100003 == 0


def test_a_stall_shows_in_both_clocks_serial_and_batched():
    seen = events("stall:every=3,by=100000000", *"kkk", "kkkmkk", "gate", "kkk")
    assert set(numbers(seen, lambda event: event.duration > 100_000_000)) >= {3, 6, 10}
    assert min(event.duration for event in seen) < 100_000_000
    assert_consistent(seen)


def test_a_stall_shows_without_profiling():
    event = events("stall:every=1,by=100000000", "plain", "k")[0]
    assert event.stamps == [None] * 5 and event.finish - event.begin > 100_000_000


def fastest(seen):
    """Load only ever adds time, so the least of several durations is steady."""
    return min(event.duration for event in seen)


def test_warmup_starts_again_with_each_kernel_object():
    seen = events("warmup:factor=50,launches=8", *"k" * 16, "new", "k" * 16)
    for series in (seen[:16], seen[16:]):
        assert fastest(series[:4]) > 10 * fastest(series[8:])
    assert_consistent(seen)


def test_slowdown_grows_with_the_count():
    seen = events("slowdown:factor=20,launches=4", *["k", "new"] * 4, *"k" * 8)
    assert fastest(seen[8:]) > 8 * fastest(seen[:4])
    assert_consistent(seen)


def test_modes_slows_a_share_of_launches():
    seen = events("modes:factor=20,share=0.5", *"k" * 50, "k" * 50)
    assert 20 < len(numbers(seen, lambda event: event.duration > 10 * fastest(seen))) < 90
    assert_consistent(seen)


DELAY = 100_000_000


@pytest.mark.parametrize("other", ["", ";order:after=1000"])
def test_a_delay_lies_before_or_after_the_event(other):
    before = events(f"delay:by={DELAY}{other}", "k")[0]
    after = events(f"delay:by={DELAY},where=wait{other}", "k")[0]
    assert before.sound and before.queued - before.begin >= DELAY
    assert after.sound and after.finish - after.end >= DELAY


@pytest.mark.parametrize("where", ["enqueue", "wait"])
def test_a_delay_chooses_its_commands_on_a_plain_queue(where):
    seen = events(f"delay:by={DELAY},where={where},command=fill,every=2", "plain", *"ffmmffmm")
    slow = numbers(seen, lambda event: event.finish - event.begin >= DELAY)
    assert {2, 6} <= set(slow) and len(slow) < 4


def test_a_delay_can_spare_plain_queues():
    profiled, *plain = events(f"delay:by={DELAY},queue=profiling", "k", "plain", *"kkk")
    assert profiled.finish - profiled.begin >= DELAY > min(event.finish - event.begin for event in plain)


def test_build_takes_longer():
    def shortest(fault):
        return min(line["build_ns"] for line in lines(fault, "build", "build"))

    assert shortest("build:factor=10") > 3 * shortest("build:factor=1")


def test_work_slows_only_kernels_with_that_parameter_and_keeps_the_answer():
    *slowed, answer, rebuilt = lines("work:factor=30", *"kkkk", "answer", "build")
    spared = events("work:factor=30,count=out", *"kkkk")
    assert fastest([Event(**line) for line in slowed]) > 8 * fastest(spared)
    assert answer == {"launches": 4, "middle": 0, "mapped": 4} and "build_ns" in rebuilt


@pytest.mark.parametrize(
    "keys, answer",
    [
        ("how=corrupt", {"launches": 0x55555551, "middle": 0x55555555, "mapped": 0x55555551}),
        ("how=byte", {"launches": 4, "middle": 0x55, "mapped": 4}),
        ("command=map", {"launches": 4, "middle": 0, "mapped": 0x55555551}),
        ("how=skip,every=2", {"launches": 2, "middle": 0, "mapped": 2}),
    ],
)
def test_wrong_answers(keys, answer):
    assert lines("wrong_answer:" + keys, "kkkk", "answer")[-1] == answer


def test_crash_waits_for_its_command():
    done = probe("crash:command=fill,after=1", "k", "f", "k", "f")
    assert done.returncode == -signal.SIGSEGV and len(done.stdout.splitlines()) == 3


def test_hang_never_returns():
    command = [BUILD / "layer_probe", "m", "f"]
    with subprocess.Popen(command, env=environment("hang:command=fill"), stdout=subprocess.PIPE) as process:
        try:
            assert b"stamps" in process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
        finally:
            process.kill()


@pytest.mark.parametrize("command, step", [("kernel", "k"), ("map", "answer")])
def test_error_is_out_of_resources(command, step):
    assert probe(f"error:command={command}", "m", step).stdout.splitlines()[1:] == ['{"error":-5}']


def test_print_writes_to_both_streams():
    done = probe("print:every=2", "mmmm")
    assert done.stdout.count("talkative") == done.stderr.count("talkative") == 2


@not_sanitized("freed memory is held back")
def test_threads_share_the_counts_and_memory_stays_bounded():
    few, many = lines("missing:every=10", *["threads"] * 10)[::9]
    assert few["zeros"] == many["zeros"] == 4 * 5000 // 10
    # A record for each of 360,000 commands would take over 40 MiB.
    assert many["peak_kib"] - few["peak_kib"] < 16 * 1024
