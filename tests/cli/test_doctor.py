"""`tickproof doctor` on the real loader and PoCL."""

import json
import subprocess

import pytest
from support.build import BUILD, POCL_ICD, environment

HOST_TOPICS = {"clocks", "counters", "machine", "reports"}


def doctor(*arguments, **variables):
    return subprocess.run(
        [BUILD / "tickproof", "doctor", *arguments],
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=120,
    )


def diagnose(*arguments, **variables):
    finished = doctor("--json", *arguments, **variables)
    return finished.returncode, json.loads(finished.stdout)


def topics(diagnosis):
    return {line["topic"] for line in diagnosis["observations"]}


def gaps(diagnosis, *wanted_topics):
    return [line for line in diagnosis["observations"] if line["gap"] and line["topic"] in wanted_topics]


def test_a_sound_driver_is_usable_and_shows_no_gap():
    status, diagnosis = diagnose()
    assert status == 0 and diagnosis["usable"]
    assert "a CPU, not a GPU" in diagnosis["summary"]
    assert topics(diagnosis) == HOST_TOPICS | {"devices", "drivers", "loader", "cuda"}
    assert gaps(diagnosis, "drivers", "loader", "reports") == []


def test_icd_brings_in_a_driver_that_is_not_registered(tmp_path):
    status, diagnosis = diagnose("--icd", POCL_ICD, OCL_ICD_VENDORS=tmp_path)
    assert status == 0
    assert gaps(diagnosis, "drivers", "loader") == []


def test_without_a_platform_it_exits_2_and_still_prints_the_rest(tmp_path):
    finished = doctor(OCL_ICD_VENDORS=tmp_path)
    assert finished.returncode == 2
    assert "no OpenCL platform" in finished.stderr
    assert HOST_TOPICS <= set(finished.stdout.splitlines())


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (("--device", "abacus"), "abacus"),
        (("--icd", "absent.icd"), "absent.icd"),
        (("--icd", "libabsent.so"), "libabsent.so"),
    ],
)
def test_a_wrong_choice_is_named_and_hides_nothing(arguments, cause):
    status, diagnosis = diagnose(*arguments)
    assert status == 2 and not diagnosis["usable"]
    assert cause in diagnosis["summary"]
    assert HOST_TOPICS <= topics(diagnosis)


def test_an_icd_file_whose_library_is_gone_is_a_gap_beside_a_sound_one(tmp_path):
    (tmp_path / "sound.icd").write_text(POCL_ICD.read_text())
    (tmp_path / "stale one.icd").write_text("libremoved.so.1\n")
    status, diagnosis = diagnose(OCL_ICD_VENDORS=tmp_path)
    (gap,) = gaps(diagnosis, "drivers")
    assert status == 0
    assert "libremoved.so.1" in gap["text"]
    assert f"rm '{tmp_path}/stale one.icd'" in gap["remedy"]


def test_a_layer_that_did_not_load_is_a_gap(tmp_path):
    status, diagnosis = diagnose(OPENCL_LAYERS=tmp_path / "libabsent.so")
    (gap,) = gaps(diagnosis, "loader")
    assert status == 2
    assert "libabsent.so" in gap["text"]


def test_missing_report_packages_are_a_gap_that_does_not_stop_a_run():
    status, diagnosis = diagnose(TICKPROOF_PYTHON="/bin/false")
    (gap,) = gaps(diagnosis, "reports")
    assert status == 0
    assert "python3-matplotlib" in gap["remedy"]
