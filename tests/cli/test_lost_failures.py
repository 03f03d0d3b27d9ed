"""A failure outlives a full disk, an output that takes nothing, and a night that is killed."""

import json
import os
import resource
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support.build import POCL_ICD, environment
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    PATIENCE_S,
    PROGRAM,
    Run,
    tickproof,
    tiny_workload,
    wait_until,
)

# A device is locked by its host's name, and other tests measure the same CPU.
HOST = {"SLURMD_NODENAME": f"lost{os.getpid()}"}
CONFIG = """
store = "disk/store"
profile = "quick"
workload = "tiny.toml"
rerun_time = 0
junit = "tonight.xml"
prometheus = "tonight.prom"
"""
NIGHTLY = ["nightly", "--config", "lab.toml", "--no-report"]
RUN = ["run", "--workload", "tiny.toml", "--no-report"]
# In a mount namespace of its own, `disk` becomes a file system with room for $1 more bytes and $2 more files.
SMALL_DISK = """
mv disk before && mkdir disk && mount -t tmpfs tmpfs disk && cp -a before/. disk || exit 99
used() { df -B1 --output=$1 disk | tail -1; }
mount -o remount,size=$(($(used used) + $1)),nr_inodes=$(($(used iused) + $2)) disk || exit 99
shift 2; "$@"; code=$?
cp -a disk after; exit $code
"""
# The evidence takes a dozen more. Unlike the size of readings, this does not depend on the machine's speed.
FILES_WITHOUT_EVIDENCE = 14


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    lab = tmp_path_factory.mktemp("approved")
    tiny_workload(lab)
    (lab / "lab.toml").write_text(CONFIG)
    assert tickproof(*NIGHTLY, cwd=lab, **HOST).returncode == INCONCLUSIVE
    # Forced, since other tests may be keeping the machine busy.
    assert tickproof("approve", *NIGHTLY[1:], "--latest", "--force", cwd=lab, **HOST).returncode == PASS
    return lab


@pytest.fixture
def lab(approved, tmp_path):
    return shutil.copytree(approved, tmp_path / "lab")


def runs(lab):
    return sorted(lab.glob("disk/store/hosts/*/cpu/nights/*/run"))


def launch(lab, words, fault="missing", **settings):
    return subprocess.run(
        words, cwd=lab, env=environment(fault, **HOST), text=True, timeout=PATIENCE_S, **settings
    )


def fail_on_small_disk(lab, arguments, free_bytes=2**28, free_files=1000, **settings):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    words = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        SMALL_DISK,
        "sh",
        str(free_bytes),
        str(free_files),
        PROGRAM,
        *arguments,
    ]
    done = launch(lab, words, capture_output=True, **settings)
    said = " ".join(done.stdout.split())
    assert (done.returncode, "FAIL" in said, "No space left" in said) == (FAIL, True, True), (
        said + done.stderr
    )
    (lab / "disk").rmdir()
    (lab / "after").rename(lab / "disk")


def junit_outcome(path):
    return {outcome.tag for outcome in ElementTree.parse(path).findall(".//testcase[@name='result']/*")}


def test_a_disk_that_fills_with_the_evidence_keeps_the_failing_night(lab):
    fail_on_small_disk(lab, NIGHTLY, free_files=FILES_WITHOUT_EVIDENCE)
    tonight = runs(lab)[1]
    assert Run(tonight, None).manifest["complete"] and not (tonight / "../verdict/evidence").exists()
    assert json.loads((tonight / "../night.json").read_text())["verdict"]["result"] == "fail"
    assert junit_outcome(lab / "disk/store/junit.xml") == junit_outcome(lab / "tonight.xml") == {"failure"}


@pytest.mark.parametrize("command", [NIGHTLY, [*RUN, "--out", "disk/out"]], ids=["nightly", "run"])
def test_a_disk_that_fills_with_the_readings_still_gives_the_fault(lab, command):
    fail_on_small_disk(lab, command, free_bytes=32 * 1024)
    assert not Run(runs(lab)[1] if command == NIGHTLY else lab / "disk/out", None).manifest["complete"]


def test_ab_keeps_its_exit_code_without_room_for_evidence(lab, monkeypatch):
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    drivers = ["--baseline-icd", POCL_ICD, "--candidate-icd", POCL_ICD.with_name("rusticl.icd")]
    fail_on_small_disk(
        lab, ["ab", *drivers, *RUN[1:], "--out", "disk/out"], free_files=FILES_WITHOUT_EVIDENCE, fault=None
    )
    assert Run(lab / "disk/out", None).document["result"] == "fail"
    assert not (lab / "disk/out/evidence").exists()


@pytest.fixture(scope="module")
def faulty(approved, tmp_path_factory):
    out = tmp_path_factory.mktemp("faulty") / "run"
    assert launch(approved, [PROGRAM, *RUN, "--out", out], capture_output=True).returncode == FAIL
    return out


def test_compare_keeps_its_exit_code_when_it_can_write_nothing(lab, faulty):
    words = [PROGRAM, "compare", "--baseline", runs(lab)[0], "--candidate", faulty, "--out", "out", "--json"]
    done = launch(
        lab,
        [*words, "--no-report"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert (done.returncode, "findings.json" in done.stderr, list((lab / "out").iterdir())) == (
        FAIL,
        True,
        [],
    )
    assert not any("readings" in change for change in json.loads(done.stdout)["changes"])


@pytest.mark.parametrize("redirection", [">/dev/full 2>&1", "", ">&- 2>&-"], ids=["full", "pipe", "closed"])
def test_a_night_finishes_though_its_output_takes_nothing(lab, redirection):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        done = launch(
            lab, ["sh", "-c", f'exec "$@" {redirection}', "sh", PROGRAM, *NIGHTLY], stdout=pipe, stderr=pipe
        )
    tonight = Run(runs(lab)[1], None)
    assert done.returncode == FAIL and len(tonight.trials) == tonight.manifest["trials"]
    assert tonight.manifest["complete"] and junit_outcome(lab / "disk/store/junit.xml") == {"failure"}


def test_lost_output_is_mentioned(faulty, out):
    with open("/dev/full", "w") as full:
        done = launch(
            faulty,
            [PROGRAM, "report", faulty, "--no-report", "--json", "--out", out],
            stdout=full,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, "cannot write standard output" in done.stderr) == (FAIL, True)


def test_a_night_that_hangs_and_is_killed_leaves_no_pass(lab):
    record = runs(lab)[0].with_name("night.json")
    passed = json.loads(record.read_text())
    passed["verdict"]["result"] = "pass"
    record.write_text(json.dumps(passed))
    report = ["fleet", "report", *NIGHTLY[1:]]
    assert tickproof(*report, cwd=lab).returncode == PASS
    (lab / "tonight.prom").write_text("yesterday's pass")
    with subprocess.Popen([PROGRAM, *NIGHTLY], cwd=lab, env=environment("hang:after=100", **HOST)) as night:
        try:
            wait_until(lambda: len(runs(lab)) == 2)
        finally:
            night.kill()
    assert junit_outcome(lab / "disk/store/junit.xml") == junit_outcome(lab / "tonight.xml") == {"error"}
    for path in ("tonight.prom", "disk/store/tickproof.prom"):
        assert 'result="inconclusive"} 1' in (lab / path).read_text()
    morning = tickproof(*report, cwd=lab)
    assert (morning.returncode, "begun and not ended" in " ".join(morning.stdout.split())) == (
        INCONCLUSIVE,
        True,
    )
