"""Where the built programs are, and the environment that puts them on PoCL."""

import ctypes
import os
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TICKPROOF_BUILD", Path(__file__).parents[2] / "build")).resolve()
FAULT_LAYER = BUILD / "libtickproof_fault_layer.so"
POCL_ICD = Path("/etc/OpenCL/vendors/pocl.icd")
RUSTICL = {"OCL_ICD_VENDORS": POCL_ICD.with_name("rusticl.icd"), "RUSTICL_ENABLE": "llvmpipe"}
STAND_INS = BUILD / "stand_in"
# Set by scripts/sanitize: what a program from outside the build must preload to load a layer.
SANITIZER_RUNTIME = os.environ.get("TICKPROOF_SANITIZER_RUNTIME", "")
# For a test that plants a bad access, which must end its process as usual and leave no report.
PLANTED_BAD_ACCESS = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"}


def has_cuda_driver():
    try:
        return ctypes.CDLL("libcuda.so.1") is not None
    except OSError:
        return False


def not_sanitized(reason):
    return pytest.mark.skipif(bool(SANITIZER_RUNTIME), reason=f"under the sanitizers, {reason}")


def loading_layers(*command):
    """For a program from outside the build, whose leaks are its own."""
    if not SANITIZER_RUNTIME:
        return list(command)
    return ["env", f"LD_PRELOAD={SANITIZER_RUNTIME}", "LSAN_OPTIONS=detect_leaks=0", *command]


def environment(fault=None, **overrides):
    """PoCL alone, even on a machine with a GPU. A fault, even an empty one, loads the layer."""
    own = ("OPENCL_LAYERS", "TICKPROOF_FAULT", "TICKPROOF_INJECT")
    variables = {name: value for name, value in os.environ.items() if name not in own}
    variables["OCL_ICD_VENDORS"] = str(POCL_ICD)
    if has_cuda_driver():
        variables["CUDA_VISIBLE_DEVICES"] = ""
    if fault is not None:
        variables.update(OPENCL_LAYERS=str(FAULT_LAYER), TICKPROOF_FAULT=fault)
    return variables | {name: str(value) for name, value in overrides.items()}
