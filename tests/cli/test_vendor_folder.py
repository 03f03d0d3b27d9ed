"""What goes to a vendor holds no kernel source, private variable or home path, and can still be judged."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.build import BUILD, POCL_ICD, environment
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    PATIENCE_S,
    Run,
    contents,
    tickproof,
    tiny_workload,
)

SOURCE = b"out[get_global_id(0)] = 1"
FAULT = "user/stamps/missing"


class Lab:
    """All that it has is in its home folder. It has a baseline night, and then a failing one."""

    def __init__(self, home):
        self.home = home
        self.plan = ["--workload", tiny_workload(home), "--profile", "quick"]
        self.variables = dict(
            HOME=home,
            SLURMD_NODENAME=f"vendor{os.getpid()}",
            POCL_CACHE_DIR=home / "cache",
            POCL_LAB_TOKEN="hunter2",
        )
        store = ["--store", home / "store", "--no-report"]
        self.call("nightly", *store, *self.plan, code=INCONCLUSIVE)
        # Forced, since other tests may be keeping the machine busy.
        self.call("approve", *store, "--latest", "--force", code=PASS)
        self.call(
            "nightly", *store, *self.plan, "--out", home / "copy", fault="missing", POCL_LAB_TOKEN="hunter3"
        )
        self.runs = sorted(home.glob("store/hosts/*/cpu/nights/*/run"))

    def call(self, *arguments, code=FAIL, **settings):
        done = tickproof(*arguments, **(self.variables | settings))
        assert done.returncode == code, done.stdout + done.stderr

    def compare(self, out, *options):
        self.call("compare", "--baseline", self.runs[0], "--candidate", self.runs[1], "--out", out, *options)
        return Run(out, None)

    def secrets_in(self, folder):
        secrets = [SOURCE, b"POCL_LAB_TOKEN", b"hunter", os.fsencode(self.home)]
        return {secret for text in contents(folder).values() for secret in secrets if secret in text}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("ada"))


def test_the_folders_of_a_night_hold_nothing_private_but_its_run_is_whole(lab):
    assert len(lab.secrets_in(lab.runs[1])) == 4
    for folder in [lab.home / "copy", *(run.with_name("verdict") for run in lab.runs)]:
        assert lab.secrets_in(folder) == set()
        assert Run(folder, None).findings["evidence/contents"]["source_included"] is False


def test_the_page_of_a_comparison_lists_what_it_holds(lab, out):
    lab.compare(out)
    assert lab.secrets_in(out) == set()
    page = (out / "report.html").read_text()
    assert re.search(r"Included: [A-Z_, ]*POCL_CACHE_DIR", page)
    assert "Left out; --include-source adds them" in page


def test_the_source_is_included_on_request(lab, out):
    comparison = lab.compare(out, "--no-report", "--include-source")
    assert lab.secrets_in(out) == {SOURCE}
    assert comparison.findings["evidence/contents"]["source_included"] is True


def test_the_evidence_is_judged_as_the_runs_were(lab, out, tmp_path):
    readings = lab.home / "copy" / Run(lab.home / "copy", None).changes[FAULT]["readings"]
    lab.call("report", readings / "baseline/1", "--no-report", "--out", tmp_path / "report", code=PASS)
    assert Run(tmp_path / "report", None).document["metrics"] == Run(lab.runs[0], None).document["metrics"]
    lab.call("compare", "--baseline", readings, "--candidate", readings, "--no-report", "--out", out)
    assert Run(out, None).changes[FAULT]["outcome"] == "new"


def test_the_command_finds_the_files_in_the_home_folder(lab, out):
    command = Run(lab.home / "copy", None).changes[FAULT]["reproduce"]
    # The build may lie in the tester's own home folder, for which $HOME stands too.
    for entry in Path.home().iterdir():
        if BUILD.is_relative_to(entry.resolve()):
            (lab.home / entry.name).symlink_to(entry)
    variables = environment(HOME=lab.home, OUT=out)
    done = subprocess.run(
        f'{command} --no-report --out "$OUT"',
        shell=True,
        env=variables,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    Run(out, done).expect(FAIL, {"missing"})


def test_the_runs_within_the_folder_of_ab_hold_nothing_private_either(lab, out):
    drivers = ["--baseline-icd", POCL_ICD, "--candidate-icd", POCL_ICD.with_name("rusticl.icd")]
    lab.call("ab", *drivers, *lab.plan, "--no-report", "--out", out, RUSTICL_ENABLE="llvmpipe")
    assert (out / "candidate/trials.jsonl").exists() and lab.secrets_in(out) == set()


def test_a_remedy_asks_for_the_finding_since_a_plain_run_folder_holds_the_source(lab):
    remedy = Run(lab.runs[1], None).findings[FAULT]["remedy"]
    assert "send this finding" in remedy and "folder" not in remedy
