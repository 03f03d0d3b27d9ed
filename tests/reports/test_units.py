import math

import pytest

from tickproof_report.figure import Axis
from tickproof_report.plots.scale import Scale
from tickproof_report.plots.text import width_of, wrap
from tickproof_report.units import show, show_interval, show_value

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(
    "value, unit, text",
    [
        (4224, "ns", "4.22 µs"),
        (999.7, "ns", "1 µs"),
        (-32, "ns", "-32 ns"),
        (7.2e12, "ns", "7,200 s"),
        (3 << 29, "B", "1.5 GiB"),
        (0.5, "%", "0.5%"),
        (64483, "GFLOP/s", "64,500 GFLOP/s"),
        (0, "", "0"),
        (math.nan, "ns", "not measured"),
    ],
)
def test_values(value, unit, text):
    assert show(value, unit) == text


@pytest.mark.parametrize(
    "value, unit, text",
    [
        (1.0, "devices", "1 device"),
        (1.0, "processes", "1 process"),
        (1.0, "launches", "1 launch"),
        (1.0, "cases", "1 case"),
        (5777.0, "events", "5,777 events"),
        (1.0, "ns", "1 ns"),
        (3231.0, "GB/s", "3,230 GB/s"),
        (1.5, "ratio", "1.5×"),
    ],
)
def test_a_count_is_exact_and_agrees_with_its_noun(value, unit, text):
    assert show_value(value, unit) == text


def test_a_narrow_interval_keeps_its_ends_apart():
    assert show_interval((1.0001e6, 1.0003e6), "ns") == "1.0001 ms to 1.0003 ms"
    assert show_interval((math.nan, 1), "ns") == ""
    assert show_value(1981.57, "MHz", (1980.78, 1982.36)) == "1,982 MHz"
    assert show_value(1024.0, "size") == "1,024 size"


@pytest.mark.parametrize(
    "unit, log, ends, labels",
    [
        ("ns", True, [100, 1e8], "100 ns|1 µs|10 µs|100 µs|1 ms|10 ms|100 ms"),
        ("ns", True, [1000, 1550], "1 µs|1.1 µs|1.2 µs|1.3 µs|1.4 µs|1.5 µs"),
        ("", True, [2, 3], "2|3"),
        ("ns", False, [1e6, 1e6 + 50], "1 ms|1.00001 ms|1.00002 ms|1.00003 ms|1.00004 ms|1.00005 ms"),
        ("B", True, [4096, 1 << 30], "4 KiB|32 KiB|256 KiB|2 MiB|16 MiB|128 MiB|1 GiB"),
        ("B", False, [0, 5 << 20], "0|1 MiB|2 MiB|3 MiB|4 MiB|5 MiB"),
        ("", False, [1, 2], "1|2"),
        ("", False, [1, 1.5], "1|1.1|1.2|1.3|1.4|1.5"),
        ("%", True, [-4, 0], "-4%|-3%|-2%|-1%|0"),
    ],
)
def test_ticks(unit, log, ends, labels):
    ticks = Scale(Axis("", unit, log), [ends], padding=0).ticks(7)
    assert "|".join(ticks.values()) == labels


def test_a_line_breaks_between_a_number_and_its_unit_only_if_it_must():
    assert wrap("from 2.25 ms", width_of("from 2.25 m", 10), 10) == "from\n2.25 ms"
    assert wrap("2.25 ms", width_of("2.25 m", 10), 10) == "2.25\nms"
