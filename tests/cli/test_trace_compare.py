"""Made-up traces, whose parts are known exactly, alone and compared."""

import json
import random
import struct
from pathlib import Path

import pytest
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, tickproof

pytestmark = pytest.mark.fast

RECORDED = Path(__file__).parents[1] / "recorded"
PROCESS, TEXT, KERNEL, WRITE, BUILD, ALLOCATE, WAIT, FAILED_CALL = 1, 2, 3, 5, 9, 14, 15, 16
STAMPED, FROM_CUPTI = 1, 64
DEVICE, NAME, ERROR = 2, 3, 4
MS = 1_000_000
LAUNCHES = 10
# As long as PyTorch's, so that it fills whole records.
LONG_NAME = "<b>step" + 30 * "_of_many"
# In milliseconds. A launch is a call, after which the kernel runs while the program waits.
USUAL = dict(start_up=50, builds=30, allocation=10, transfers=100, kernels=200, device_idle=100, host=100)


def record(kind, begin=0, end=0, *, size=0, subject=0, status=0, ran=None, call=0):
    head = (kind, FROM_CUPTI | STAMPED * bool(ran), 0, status, 7, 1, DEVICE * bool(ran), subject, size)
    times = (begin, end, 0, ran[1] if ran else 0, 0, 0, *(ran or (0, 0)))
    return struct.pack("<BBHiIIIIQ8q24xIB3x", *head, *times, ERROR * bool(call), call)


def text(number, words):
    pieces = [words.encode()[at : at + 96] for at in range(0, len(words), 96)]
    return b"".join(
        record(TEXT, subject=number, size=len(piece))[:32] + piece.ljust(96, b"\0") for piece in pieces
    )


def one_run(now, parts, refused):
    """Gives its records and its end."""

    def spend(name, share=1):
        nonlocal now
        begin, now = now, now + round(parts[name] * share * MS)
        return begin, now

    magic = int.from_bytes(b"TCKTRACE", "little")
    records = [record(PROCESS, spend("start_up")[1], size=magic, status=2)]
    records += [text(DEVICE, "GPU\nCUDA driver API\ncuda:0"), text(NAME, LONG_NAME), text(ERROR, "AN_ERROR")]
    records += [record(BUILD, *spend("builds")), record(ALLOCATE, *spend("allocation"))]
    copy = spend("transfers")
    records.append(record(WRITE, *copy, size=10**9, ran=copy))
    for _ in range(LAUNCHES):
        call, ran = spend("device_idle", 1 / LAUNCHES), spend("kernels", 1 / LAUNCHES)
        records += [record(KERNEL, *call, size=64, subject=NAME, ran=ran), record(WAIT, *ran)]
    records += refused * [record(FAILED_CALL, now, now, subject=NAME, status=-400, call=KERNEL)]
    return b"".join(records), spend("host")[1]


def made_trace(folder, repeats=6, noise=0.02, refused=0, status=0, driver="580", cold=1, **factors):
    (folder / "records").mkdir(parents=True)
    dice, now, windows = random.Random(folder.name), 10**12, []
    for repeat in range(repeats):
        parts = {name: ms * factors.get(name, 1) * dice.gauss(1, noise) for name, ms in USUAL.items()}
        parts["builds"] *= cold if repeat == 0 else 1
        records, end = one_run(now, parts, refused)
        (folder / "records" / f"{now}-7.records").write_bytes(records)
        windows.append({"begin_ns": now, "end_ns": end})
        now = end + MS
    device = dict(name="GPU", platform="CUDA driver API", place="cuda:0", api="cuda", kind="gpu")
    manifest = json.loads((RECORDED / "trace-1/trace.json").read_text()) | dict(
        format=2,
        repeats=windows,
        duration_s=(now - 10**12) / 1e9,
        record_bytes=0,
        ending={"signal": 0, "status": status},
        devices=[device | {"driver": f"/lib/libcuda.so.{driver}.1", "uncalibrated": "it is made up"}],
    )
    (folder / "trace.json").write_text(json.dumps(manifest))
    return folder


def compare(out, baseline, candidate):
    sides = ["--baseline", baseline, "--candidate", candidate]
    return Run(out, tickproof("compare", *sides, "--out", out, "--no-report"))


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return made_trace(tmp_path_factory.mktemp("traces") / "baseline")


def test_the_wall_time_is_split_exactly_and_the_page_keeps_names_as_text(out, tmp_path):
    run = Run(out, tickproof("report", made_trace(tmp_path / "exact", repeats=2, noise=0), "--out", out))
    run.expect(PASS)
    assert {name: run.findings[f"time/{name}"]["value"] / MS for name in USUAL} == pytest.approx(
        USUAL, abs=0.01
    )
    assert run.findings["time/transfers"]["write_gb_per_s"] == pytest.approx(10)
    assert run.document["headline"].startswith("No fault found; of 590 ms, 200 ms went on kernels")
    assert run.findings[f"trace/kernel/{LONG_NAME}"]["count"] == 2 * LAUNCHES
    page = (out / "report.html").read_text()
    assert "When each part took its time" in page and "&lt;b&gt;step" in page and "<b>step" not in page


def test_an_unchanged_program_passes_even_with_a_cold_first_repeat(out, tmp_path, baseline):
    compare(out, baseline, made_trace(tmp_path / "same", cold=30)).expect(PASS)


def test_a_noisy_unchanged_program_does_not_fail(out, tmp_path, baseline):
    assert (
        compare(out, baseline, made_trace(tmp_path / "noisy", noise=0.3)).process.returncode == INCONCLUSIVE
    )


@pytest.mark.parametrize(
    "part, place",
    [("kernels", "execution"), ("transfers", "transfer"), ("device_idle", "driver-calls"), ("host", "host")],
)
def test_a_slowdown_is_placed(out, tmp_path, baseline, part, place):
    run = compare(out, baseline, made_trace(tmp_path / part, driver="595", **{part: 2.5}))
    run.expect(FAIL)
    worse = {id: change["place"] for id, change in run.changes.items() if change["outcome"] == "worse"}
    assert worse == {"time/wall": place, f"time/{part}": place}
    assert run.document["headline"].startswith("Do not roll out the new driver yet.")


def test_a_new_failed_call_fails_and_a_known_one_does_not(tmp_path, baseline):
    failing = made_trace(tmp_path / "failing", refused=3)
    compare(tmp_path / "new", baseline, failing).expect(FAIL, faults=["failed_call"])
    longer = made_trace(tmp_path / "longer", refused=3, repeats=12)
    compare(tmp_path / "known", failing, longer).expect(PASS, faults=["failed_call"])


def test_what_cannot_show_a_change_is_no_pass(tmp_path, baseline):
    once, again = (made_trace(tmp_path / name, repeats=1) for name in ("once", "again"))
    broken = made_trace(tmp_path / "broken", status=1)
    for index, sides in enumerate(
        [(once, again), (baseline, baseline), (broken, baseline), (baseline, broken)]
    ):
        compare(tmp_path / str(index), *sides).expect(INCONCLUSIVE)
    assert "-r 5" in Run(tmp_path / "0", None).changes["time/wall"]["remedy"]


def test_a_folder_of_traces_is_a_side_and_a_run_is_refused(tmp_path, baseline):
    for name in "abcde":
        made_trace(tmp_path / "several" / name, repeats=1)
    compare(tmp_path / "out", baseline / "trace.json", tmp_path / "several").expect(PASS)
    refused = compare(tmp_path / "refused", RECORDED / "format-1", baseline).process
    assert refused.returncode == WRONG_CALL and "it is no trace" in refused.stderr
