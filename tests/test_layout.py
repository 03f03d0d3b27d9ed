"""The parts depend on each other one way. All share one include folder, so the compiler cannot tell."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.fast

ROOT = Path(__file__).parents[1]
HARNESS = ROOT / "harness"
PARTS = {path.name for path in [*HARNESS.iterdir(), *(HARNESS / "tools").iterdir()] if path.is_dir()} - {
    "tools"
}
SUITES = "|".join(path.stem for path in (ROOT / "suites").iterdir())

# The rest of the graph is in harness/CMakeLists.txt.
USES_OUTSIDE_THAT_FILE = {"suites": {"suite"}, "gbench": {"runner"}, "python": {"runner"}}

MAY_NAME_SUITES = (
    "harness/tools/audit/",  # its findings on other tools' files have the ids of the like findings of suites
    "harness/tools/selftest/injected_faults.cpp",  # says which finding must catch each fault
    "harness/tools/trace/",  # calibrates the traced device with one suite, and repeats its findings
)


def sources(*folders, suffixes=(".cpp", ".hpp")):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in suffixes)
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


def declared_uses():
    calls = re.findall(
        r"tickproof_part\((\w+) \w+ (?:DIRECTORY \S+ )?USES ([^)]*)",
        (ROOT / "harness/CMakeLists.txt").read_text(),
    )
    return {part: set(uses.split()) & PARTS for part, uses in calls} | USES_OUTSIDE_THAT_FILE


def below(part, uses):
    return set().union(*({used} | below(used, uses) for used in uses[part]))


def forbidden_includes(files):
    uses = declared_uses()
    found = []
    for path, text in files.items():
        part = path.replace("/tools/", "/").split("/")[1] if path.startswith("harness/") else "suites"
        forbidden = (PARTS | {"suites", ".."}) - below(part, uses) - {part}
        included = re.findall(r'#include ["<](?:tools/)?([\w.]+)/', text)
        found += [f"{path} includes {other}/" for other in included if other in forbidden]
    return found


def suites_named(files):
    """As a finding's id, or beside the word "suite". The bare words also name topics and workloads."""
    as_an_id = rf"""(?<!#include )(?<!/ )["']({SUITES})/"""
    as_a_suite = rf"""(?:suite|section)[\w.]*\W+["']({SUITES})["']|suites::({SUITES})\b"""
    return [path for path, text in files.items() if re.search(f"{as_an_id}|{as_a_suite}", text)]


def test_each_part_uses_only_parts_above_it_in_the_docs():
    rows = re.findall(r"^\| `.*?\|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    row_of = {
        part: n for n, row in enumerate(rows) for part in re.findall(r"`(?:harness/)?(?:tools/)?(\w+)`", row)
    }
    uses = declared_uses()
    assert uses.keys() == PARTS | {"suites"}
    assert [(part, used) for part in uses for used in uses[part] if row_of[used] >= row_of[part]] == []


def test_a_part_includes_only_what_it_uses():
    assert forbidden_includes(sources("harness", "suites", "examples/suite")) == []


@pytest.mark.parametrize(
    "path, header",
    [
        ("harness/model/a.hpp", "system/files.hpp"),
        ("harness/compare/a.cpp", "lab/config.hpp"),
        ("harness/tools/trace/a.cpp", "tools/audit/audit.hpp"),
        ("harness/cli/a.cpp", "../../suites/smt/smt.hpp"),
        ("suites/a.cpp", "system/files.hpp"),
        ("suites/a.cpp", "device/backend.hpp"),
    ],
)
def test_a_backward_include_is_seen(path, header):
    assert forbidden_includes({path: f'#include "{header}"'})


def test_only_what_measures_cuda_itself_looks_past_the_seam():
    assert [
        path
        for path, text in sources("harness", "suites").items()
        if '#include "device/cuda/' in text
        and not path.startswith(("harness/device/", "harness/workloads/cuda/", "harness/tools/trace/"))
    ] == []


def test_only_what_measures_opencl_itself_looks_past_the_seam():
    its_own = (
        "device/",
        "workloads/opencl/",
        "workloads/conformance/",
        "workloads/programs/",
        "tools/gbench/",
        "tools/python/",
        "tools/trace/",
    )
    assert [
        path
        for path, text in sources("harness", "suites").items()
        if re.search(r'#include ("device/opencl/|<CL/)', text)
        and not path.removeprefix("harness/").startswith(its_own)
        and "/layer/" not in path
    ] == []


def test_neither_the_harness_nor_the_reports_name_a_suite():
    files = sources("harness", "reports", suffixes=(".cpp", ".hpp", ".py", ".html"))
    assert [path for path in suites_named(files) if not path.startswith(MAY_NAME_SUITES)] == []


@pytest.mark.parametrize("line", ['id == "peaks/fp32"', 'job.suite == "smt"', "section.name == 'timers'"])
def test_a_named_suite_is_seen(line):
    assert suites_named({"a": line})
