"""`tickproof stat` on real programs and the kernel's own counters."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.build import BUILD, environment
from support.machine import has_uncore_memory_counters, require_counts

PAGES = 100_000
TOUCH_PAGES = [
    sys.executable,
    "-Sc",
    f"import mmap; m = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE, mmap.MAP_PRIVATE);"
    f"m.madvise(mmap.MADV_NOHUGEPAGE); m[::mmap.PAGESIZE] = bytes({PAGES})",
]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stat_line(*arguments):
    return [BUILD / "tickproof", "stat", "--out", "run", "--no-report", *arguments]


def run(line, stdin=subprocess.DEVNULL):
    no_opencl = environment(OCL_ICD_VENDORS="/nonexistent")
    return subprocess.run(line, env=no_opencl, stdin=stdin, capture_output=True, text=True, timeout=100)


def stat(*arguments, **options):
    return run(stat_line(*arguments), **options)


def findings():
    return {item["id"]: item for item in json.loads(Path("run/findings.json").read_text())["findings"]}


def trials():
    return [json.loads(line) for line in Path("run/trials.jsonl").read_text().splitlines()]


def test_page_faults_of_a_child_agree_with_perf_stat():
    command = ["sh", "-c", '"$@"; true', "sh", *TOUCH_PAGES]
    assert shutil.which("perf"), "install linux-perf"
    perf = run(["perf", "stat", "-x,", "-e", "page-faults", "--", *command])
    count = perf.stderr.split(",")[0]
    if not count.isdigit():
        pytest.skip(f"perf cannot count here: {perf.stderr}")
    assert stat("-e", "page-faults", "-r", "3", "--", *command).returncode == 0
    assert findings()["stat/page-faults"]["value"] == pytest.approx(int(count), rel=0.01)
    assert int(count) >= PAGES


def test_the_summary_shows_every_counter_in_one_screen():
    finished = stat("--", "true")
    assert finished.returncode == 0
    assert len(trials()) % 10 == 0
    assert len(finished.stdout.splitlines()) <= 24
    for name in findings():
        assert name.removeprefix("stat/").removeprefix("time/") in finished.stdout


def test_report_judges_the_stored_run_alike_and_draws_it():
    stored = stat("--json", "-r", "3", "-e", "faults", "--versus", "true", "--", "true").stdout
    assert run([BUILD / "tickproof", "report", "run", "--json"]).stdout == stored
    assert "stat/faults" in findings()
    assert Path("run/figures/stat-ratios.png").exists()


def test_output_passes_through_but_keeps_out_of_json():
    finished = stat("--json", "-r", "2", "-e", "faults", "--", "echo", "[a,b]", "--", "-r")
    assert json.loads(finished.stdout)["result"] in ("pass", "inconclusive")
    assert finished.stderr == "[a,b] -- -r\n" * 2


def test_every_run_reads_a_redirected_file_from_its_start():
    Path("input").write_text("line\n")
    with open("input") as source:
        assert stat("-r", "3", "-e", "faults", "--", "cat", stdin=source).stdout.startswith("line\n" * 3)


def test_the_command_keeps_the_limit_on_open_files():
    line = stat_line("-r", "1", "--", "sh", "-c", "ulimit -Sn")
    assert run(["prlimit", "--nofile=1000:", *line]).stdout.startswith("1000\n")


def test_a_run_stores_the_memory_and_the_waits_of_the_command():
    stat("-r", "1", "-e", "faults", "--", *TOUCH_PAGES)
    series = trials()[0]["series"]
    assert series["peak_bytes"][0] == pytest.approx(PAGES * os.sysconf("SC_PAGESIZE"), rel=0.1)
    assert ("cpu_wait_ns" in series) == Path("/proc/self/schedstat").exists()


def test_versus_alternates_in_shuffled_blocks_and_gives_a_ratio():
    stat("-r", "6", "--seed", "1", "-e", "faults", "--versus", "sleep 0.15", "--", "true")
    jobs = [trial["job"] for trial in trials()]
    assert set(zip(jobs[::2], jobs[1::2])) == {(0, 1), (1, 0)}
    assert findings()["stat/ratio/time/wall"]["interval"][0] > 1
    assert findings()["stat/versus/time/wall"]["value"] >= 0.15e9


@pytest.mark.parametrize("versus", ["/bin/true x", "'/bin/true' x"])
def test_the_shell_biases_neither_side(versus):
    require_counts("page-faults")
    stat("-e", "page-faults", "--versus", versus, "--", "/bin/true", "x")
    ratio = findings()["stat/ratio/page-faults"]
    assert ratio["value"] == pytest.approx(1, abs=0.1)


def test_a_failing_command_keeps_the_finished_trials():
    finished = stat("--", "sh", "-c", "echo >> log; [ $(wc -l < log) -lt 3 ] || exit 7")
    assert finished.returncode == 2
    assert "status 7" in finished.stderr
    assert [trial["status"] for trial in trials()] == ["ok", "ok", "error"]
    assert run([BUILD / "tickproof", "report", "run", "--no-report"]).returncode == 3


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--", "no-such-program"], "no such program"),
        (["--", "/dev/null"], "Permission denied"),
        (["--", "sh", "-c", "kill -SEGV $$"], "signal 11"),
        (["--versus", "exit 4", "--", "true"], "status 4"),
        (["--versus", " ", "--", "true"], "empty"),
        (["-e", "page-fualts", "--", "true"], "page-faults"),
        (["-r", "0", "--", "true"], "out of range"),
        (["true"], "Put --"),
        ([], "no command"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    finished = stat(*arguments)
    assert finished.returncode == 2
    assert message in finished.stderr


@pytest.mark.skipif(has_uncore_memory_counters(), reason="this machine may count persistent memory")
def test_a_named_event_that_the_machine_lacks_is_inconclusive_and_not_zero():
    finished = stat("-r", "2", "-e", "unc_m_pmm_wpq_inserts", "--", "true")
    finding = findings()["stat/unc_m_pmm_wpq_inserts"]
    assert finding["verdict"] == "not_measured"
    assert finished.returncode == 3
    assert finding["value"] is None
    assert finding["obstacle"] in ("hardware", "permission", "library")
    assert finding["obstacle"] in finished.stdout
    assert finding["remedy"]


def wait_for_text(path):
    limit = time.monotonic() + 30
    while not (path.exists() and path.read_text().endswith("\n")):
        assert time.monotonic() < limit
        time.sleep(0.01)
    return path.read_text()


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interrupt_leaves_no_child_and_reports_what_finished(send):
    script = "if [ -e ran ]; then trap '' INT TERM; setsid sleep 60 & echo $$ $! > ids; wait; fi; touch ran"
    line = stat_line("--json", "-e", "faults", "--", "sh", "-c", script)
    with subprocess.Popen(line, stdout=subprocess.PIPE, start_new_session=True) as process:
        ids = wait_for_text(Path("ids")).split()
        send(process.pid, signal.SIGINT)
        document = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, document["complete"], len(trials())) == (3, False, 1)
    assert not [number for number in ids if Path("/proc", number).exists()]


def test_the_command_may_use_the_terminal():
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"typed\n")
    command = ["sh", "-c", "stty tostop; read word; echo $word | tee heard"]
    run(["setsid", "--ctty", "--wait", *stat_line("-r", "1", "-e", "faults", "--", *command)], stdin=terminal)
    os.close(terminal)
    os.close(keyboard)
    assert Path("heard").read_text() == "typed\n"


def test_warm_up_and_preparation_are_not_counted():
    Path("input").write_text("x\n")
    command = ["sh", "-c", "cat >> log; echo loud; echo loud >&2"]
    with open("input") as lines:
        options = ["-r2", "-w1", "--prepare", "cat; echo loud p | tee -a log", "--hide-output"]
        done = stat(*options, "-e", "task-clock", "--", *command, stdin=lines)
    assert Path("log").read_text() == "loud p\nx\n" * 3 and len(trials()) == 2
    assert not {"loud", "loud p"} & set((done.stdout + done.stderr).splitlines())
    assert json.loads(Path("run/manifest.json").read_text())["plan"]["warmups"] == 1


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--prepare", "exit 4", "--", "true"], "prepare with `exit 4`: it exited with status 4"),
        (["--warmup", "1", "--hide-output", "--", "false"], "leave out --hide-output"),
        (["--warmup", "-1", "--", "true"], "out of range"),
    ],
)
def test_what_fails_before_a_run_is_an_error(arguments, words):
    done = stat(*arguments)
    assert done.returncode == 2 and words in done.stderr


def stored_copy(name, wall_ms, wait_share=0, command="true"):
    """The run, as if each of its trials had taken about that long."""
    shutil.copytree("run", name)
    manifest = json.loads(Path("run/manifest.json").read_text())
    manifest["plan"]["commands"] = [command]
    Path(name, "manifest.json").write_text(json.dumps(manifest))
    edited = trials()
    for index, trial in enumerate(edited):
        trial["end_ns"] = trial["begin_ns"] + round(wall_ms * 1e6) + 100_000 * index
        trial["series"]["cpu_wait_ns"] = [round(wait_share * wall_ms * 1e6)]
    Path(name, "trials.jsonl").write_text("".join(json.dumps(trial) + "\n" for trial in edited))
    return name


def test_stored_runs_are_compared():
    def compare(old, *new):
        shutil.rmtree("out", ignore_errors=True)
        sides = ["--baseline", old, "--candidate", *new]
        return run([BUILD / "tickproof", "compare", *sides, "--out", "out", "--no-report"])

    assert stat("-r", "10", "--", "true").returncode == 0
    old = stored_copy("old", 100)
    slow = compare(old, stored_copy("slow", 130))
    assert slow.returncode == 1 and "all time rose" in slow.stdout
    assert compare(old, stored_copy("busy", 130, wait_share=0.25)).returncode == 3
    assert compare(old, old).returncode == 3
    renamed = compare(old, stored_copy("renamed", 101, command="./new"))
    assert "./new" in renamed.stdout and renamed.returncode != 1
    changes = json.loads(Path("out/findings.json").read_text())["changes"]
    assert [one["outcome"] for one in changes if one["id"] == "stat/time/wall"] == ["same"]
    other = compare(old, stored_copy("other", 130, command="./new"))
    assert "The command changed" in " ".join(other.stdout.split()) and other.returncode == 1
    assert "one command" in compare(old, "slow", "renamed").stderr
