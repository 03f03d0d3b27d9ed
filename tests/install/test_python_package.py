"""The Python package as it is installed, and as a wheel, outside the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.build import BUILD, POCL_ICD, environment, not_sanitized
from support.python_package import CASES, assert_cases_pass, python

SOURCE = Path(__file__).resolve().parents[2]
ON_OPENCL = """if True:
    import pyopencl as cl, tickproof
    profiled = cl.command_queue_properties.PROFILING_ENABLE
    queue = cl.CommandQueue(cl.create_some_context(False), properties=profiled)
    print(tickproof.bench(lambda: cl.enqueue_marker(queue), queue=queue))"""


def output(*command, **settings):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **settings).stdout


@pytest.fixture(scope="module", params=["installed", "wheel"])
def place(request, tmp_path_factory):
    """The settings that make Python import the package from there."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "installed":
        output("cmake", "--install", BUILD, "--prefix", folder)
        return {
            "package": folder / "lib/python3/dist-packages",
            "cwd": folder,
            "PATH": f"{folder}/bin:/usr/bin",
        }
    options = ["--wheel", "--no-isolation", "--outdir", folder]
    output(
        sys.executable, "-m", "build", *options, SOURCE, env=environment(TICKPROOF_BUILD=BUILD), cwd=folder
    )
    (wheel,) = folder.glob("tickproof-*-py3-none-linux_*.whl")
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return {"package": folder / "site", "cwd": folder, "PATH": "/usr/bin"}


def test_it_times_a_kernel_on_pocl(place):
    cases = shutil.copy(CASES / "opencl_cases.py", place["cwd"])
    assert_cases_pass(cases, "-k", "by_its_own_events or does_not_deadlock", **place)


def test_it_refuses_rusticls_timer(place):
    rusticl = {"OCL_ICD_VENDORS": POCL_ICD.with_name("rusticl.icd"), "RUSTICL_ENABLE": "llvmpipe"}
    _, printed = python("-c", ON_OPENCL, **place, **rusticl)
    assert "BrokenTimer" in printed and "constant stamps" in printed


def test_it_loads_recorded_runs(place):
    recorded = shutil.copytree(SOURCE / "tests/recorded", place["cwd"] / "recorded")
    script = """if True:
        from tickproof import load
        print(len(load("format-1").samples), len(load("trace-1").samples), len(load("store-1").history))"""
    status, printed = python("-c", script, **place | {"cwd": recorded})
    assert status == 0 and min(map(int, printed.split())) > 0, printed


@not_sanitized("it needs their runtime")
def test_its_library_needs_only_the_runtime_of_c_and_cpp(place):
    assert (place["package"] / "tickproof/py.typed").exists()
    table = output("readelf", "--dynamic", place["package"] / "tickproof/libtickproof.so")
    assert (
        set(re.findall(r"\[lib([\w+]+)\.so", table)) <= {"c", "m", "gcc_s", "stdc++"} and "PATH" not in table
    )


@pytest.mark.parametrize("prefix", ["/usr", "/usr/local"])
def test_the_systems_python_looks_where_it_is_installed(prefix, tmp_path):
    output("cmake", "--install", BUILD, "--prefix", prefix, env=environment(DESTDIR=tmp_path))
    (library,) = tmp_path.rglob("libtickproof.so")
    searched = output("/usr/bin/python3", "-c", "import site; print(*site.getsitepackages())").split()
    assert f"/{library.parents[1].relative_to(tmp_path)}" in searched
