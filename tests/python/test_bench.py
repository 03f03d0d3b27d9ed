"""`bench`, `compare`, `do_bench` and `grade`. Most cases are in the files that these tests run."""

import importlib.util
import os

import pytest
from support.build import STAND_INS, has_cuda_driver
from support.python_package import CASES, assert_cases_pass, python

ON_A_STREAM = "import tickproof; tickproof.bench(lambda: None, stream=0)"


def test_under_cuda():
    assert_cases_pass(CASES / "cuda_cases.py", LD_LIBRARY_PATH=STAND_INS)


def test_under_opencl():
    assert_cases_pass(CASES / "opencl_cases.py")


@pytest.mark.skipif(
    not (has_cuda_driver() and all(map(importlib.util.find_spec, ("torch", "cupy", "triton")))),
    reason="needs an NVIDIA card, PyTorch, CuPy and Triton",
)
def test_on_a_card():
    assert_cases_pass(
        CASES / "card_cases.py", CUDA_VISIBLE_DEVICES=os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    )


@pytest.mark.fast
def test_it_imports_no_framework_and_names_the_missing_one():
    script = """if True:
        import sys, tickproof
        try:
            tickproof.bench(print)
        finally:
            print({"torch", "cupy", "triton", "pyopencl", "pandas", "numpy"} & set(sys.modules))"""
    _, output = python("-c", script)
    assert output.startswith("set()") and "neither PyTorch nor CuPy has been imported" in output


@pytest.mark.fast
@pytest.mark.parametrize(
    "variables, words",
    [
        pytest.param(
            {}, "libcuda.so.1", marks=pytest.mark.skipif(has_cuda_driver(), reason="there is a driver")
        ),
        ({"LD_LIBRARY_PATH": STAND_INS, "STAND_IN_INIT": 100}, "the driver sees no card"),
    ],
)
def test_a_missing_driver_or_card_is_named(variables, words):
    _, output = python("-c", ON_A_STREAM, **variables)
    assert "tickproof.errors.Error" in output and words in output


def test_a_coarse_timer_still_tells_work_from_none():
    script = """if True:
        import stand_in_frameworks as gpu, tickproof
        kernel = gpu.Kernel()
        for function in (lambda: None, lambda: kernel.spin(200e-6)):
            print("no_work" in {reason.id for reason in tickproof.bench(function, stream=0).reasons})"""
    _, output = python("-c", script, cwd=CASES, LD_LIBRARY_PATH=STAND_INS, STAND_IN_TICK=1024)
    assert output.split() == ["True", "False"]


@pytest.mark.parametrize("every, place", [(5, "in a test kernel"), (3000, "in a timed call")])
def test_a_timer_that_breaks_gives_no_time(every, place):
    script = "import tickproof\nfor _ in range(200): tickproof.bench(lambda: None, stream=0)"
    _, output = python("-c", script, LD_LIBRARY_PATH=STAND_INS, STAND_IN_NEGATIVE=every)
    assert "BrokenTimer" in output and place in output
