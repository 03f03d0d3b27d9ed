"""The reporter as the C++ program runs it: files out, exit status, one line for an error."""

import json
import socket
import subprocess

import pytest
from PIL import Image

from reports import samples


def with_figures(*names):
    figures = [{**samples.costs(), "name": name} for name in names]
    return samples.document([samples.finding("a/b", figures=figures)])


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_second_report_replaces_stale_figures_and_keeps_other_files(tmp_path):
    samples.write_report(tmp_path, with_figures("old", "kept"))
    (tmp_path / "figures" / "notes.txt").write_text("mine")
    samples.write_report(tmp_path, with_figures("kept", "new"))
    assert files_in(tmp_path) == [
        "figures/kept.png",
        "figures/new.png",
        "figures/notes.txt",
        "findings.json",
        "report.html",
    ]
    with Image.open(tmp_path / "figures" / "new.png") as image:
        assert image.format == "PNG"
        assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
        assert len(image.getcolors()) > 8


def test_it_can_be_started_before_its_files_are_written(tmp_path):
    files = [tmp_path / name / "findings.json" for name in ("a", "b")]
    ours, theirs = socket.socketpair()
    with subprocess.Popen(
        [*samples.REPORTER, "--wait"], env=samples.ENVIRONMENT, stdin=theirs
    ) as reporter, ours:
        theirs.close()
        assert ours.recv(1) == b"" and reporter.poll() is None
        reporter.terminate()  # as a scheduler does to every process of a job
        for file in files:
            file.parent.mkdir()
            file.write_text(json.dumps(with_figures("one")))
            ours.sendall(bytes(file) + b"\0")
    assert reporter.returncode == 0
    assert [page.parent.name for page in sorted(tmp_path.glob("*/report.html"))] == ["a", "b"]


def test_names_stay_inside_figures_and_apart(tmp_path):
    run = tmp_path / "run"
    run.mkdir()
    names = ["../../out", str(tmp_path / "absolute"), "..", "", "twin", "Twin", "x" * 400, "a\0b\n"]
    samples.write_report(run, with_figures(*names))
    pictures = list(tmp_path.rglob("*.png"))
    assert {path.parent for path in pictures} == {run / "figures"}
    assert len({path.name.lower() for path in pictures}) == len(names)


def test_a_linked_figures_folder_is_not_emptied(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "mine.png").write_text("mine")
    (tmp_path / "figures").symlink_to("photos")
    (tmp_path / "findings.json").write_text(json.dumps(samples.document([])))
    done = samples.run_reporter(tmp_path / "findings.json")
    assert done.returncode == 2 and "is a link" in done.stderr
    assert files_in(tmp_path / "photos") == ["mine.png"]


def test_neither_a_home_nor_the_users_settings_matter(tmp_path):
    expected = samples.write_report(tmp_path, with_figures("one")).read_bytes()
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfigure.facecolor: black\n")
    homeless = {"HOME": "/dev/null", "XDG_CACHE_HOME": "", "XDG_CONFIG_HOME": "", "MPLCONFIGDIR": ""}
    settings = {"MATPLOTLIBRC": str(tmp_path / "matplotlibrc"), "MPLBACKEND": "absent", "LC_ALL": "C"}
    page = samples.write_report(tmp_path, with_figures("one"), **homeless, **settings)
    assert page.read_bytes() == expected


def with_finding(**fields):
    return json.dumps(samples.document([samples.finding("a/b", **fields)]))


BAD_INPUTS = {
    "empty": ("", "not a findings document"),
    "cut short": (with_finding()[:-20], "not a findings document"),
    "a list": ("[]", "should be an object"),
    "deep": ("[" * 100_000, "not a findings document"),
    "no format": ("{}", "'format' should be 1"),
    "newer": ('{"format": 2}', "newer"),
    "verdict": (with_finding(verdict="so\nso"), "'verdict' should be one of"),
    "value": (with_finding(value="4"), "'value' should be a number"),
    "interval": (with_finding(interval=[1]), "two numbers"),
    "kind": (with_finding(figures=[samples.figure("a", "pie")]), "'kind' should be one of"),
    "cells": (with_finding(figures=[samples.figure("a", "heatmap", cells=[[1]])]), "more cells"),
}


@pytest.mark.parametrize("text, cause", BAD_INPUTS.values(), ids=BAD_INPUTS)
def test_bad_input_gets_one_line_and_leaves_the_earlier_report(tmp_path, text, cause):
    (tmp_path / "findings.json").write_text(text)
    (tmp_path / "report.html").write_text("earlier")
    done = samples.run_reporter(tmp_path / "findings.json")
    assert done.returncode == 2
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_a_missing_file_is_named(tmp_path):
    done = samples.run_reporter(tmp_path / "absent.json")
    assert done.returncode == 2 and "absent.json: No such file" in done.stderr


def test_an_unwritable_page_is_an_error_and_leaves_no_draft(tmp_path):
    (tmp_path / "findings.json").write_text(with_finding())
    (tmp_path / "report.html").mkdir()
    done = samples.run_reporter(tmp_path / "findings.json")
    assert done.returncode == 2 and "cannot write the report" in done.stderr
    assert files_in(tmp_path) == ["findings.json"]
