"""The kernels compile for GPUs that are not here, and the chain reads their clocks without scratch memory."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "kernels"
PROGRAMS = sorted({path.stem for path in KERNELS.glob("*.cl")} - {"common", "ptx_prelude"})
CLOCKS = {"gfx90a": "s_memrealtime", "gfx1030": "s_memrealtime", "gfx1100": "MSG_RTN_GET_REALTIME"}
FROM_THE_HOST = "#define BUILT_INS BUILT_IN(0, int, uint, int, uint, mad_sat(x, y, z))\n"
# What a driver with cl_khr_kernel_clock declares. Features are defined only from OpenCL C 3.0 on.
KERNEL_CLOCK = """
#if __OPENCL_C_VERSION__ >= 300
#define __opencl_c_kernel_clock_scope_device 1
ulong __attribute__((overloadable)) clock_read_device(void);
#endif
"""


@functools.cache
def compilers_for(chip):
    """Each installed clang that knows the chip, oldest first. gfx1100 needs clang 15."""
    found = filter(None, map(shutil.which, [*(f"clang-{version}" for version in range(14, 30)), "clang"]))
    probe = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-x", "cl", "-E", "/dev/null"]
    able = [
        clang
        for clang in dict.fromkeys(Path(name).resolve() for name in found)
        if subprocess.run([clang, *probe], capture_output=True).returncode == 0
    ]
    return able or pytest.fail(f"no clang here knows {chip}; install clang-15 or later")


def compiled(clang, program, *options, prelude=""):
    source = prelude + (KERNELS / "common.cl").read_text() + (KERNELS / f"{program}.cl").read_text()
    command = [clang, "-x", "cl", "-cl-std=CL1.2", "-O3", "-S", *options, "-o", "-", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, f"{clang}: {done.stderr}"
    return done.stdout


def for_amd(clang, chip, program, *options, prelude=""):
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib"]
    return compiled(clang, program, *target, *options, prelude=prelude)


def chain_of(assembly):
    return re.search(r"^chain:.*?^\.Lfunc_end", assembly, re.M | re.S).group()


def scratch_bytes(assembly):
    return int(re.search(r"\.amdhsa_kernel chain\s.*?private_segment_fixed_size (\d+)", assembly, re.S)[1])


@pytest.mark.parametrize("chip", CLOCKS)
def test_every_kernel_compiles(chip):
    for program in PROGRAMS:
        assembly = for_amd(compilers_for(chip)[0], chip, program, prelude=FROM_THE_HOST)
        assert ".amdhsa_kernel" in assembly, program


@pytest.mark.parametrize("chip", CLOCKS)
def test_the_chain_reads_the_clock_twice_and_uses_no_scratch(chip):
    for clang in compilers_for(chip):
        assembly = for_amd(clang, chip, "chain", "-DOWN_CLOCK")
        assert chain_of(assembly).count(CLOCKS[chip]) == 2, clang
        assert scratch_bytes(assembly) == 0, clang


@pytest.mark.parametrize("chip", CLOCKS)
def test_the_plain_chain_reads_no_clock(chip):
    assembly = for_amd(compilers_for(chip)[0], chip, "chain")
    assert CLOCKS[chip] not in assembly
    assert scratch_bytes(assembly) == 0


@pytest.mark.parametrize("standard, reads", [("CL3.0", 2), ("CL1.2", 0)])
def test_the_standard_clock_needs_opencl_c_3_and_no_private_memory(standard, reads):
    options = ["-target", "spir64", "-emit-llvm", "-DOWN_CLOCK", f"-cl-std={standard}"]
    code = compiled(compilers_for("gfx90a")[0], "chain", *options, prelude=KERNEL_CLOCK)
    chain = re.search(r"^define [^\n]*@chain\(.*?^}", code, re.M | re.S).group()
    assert chain.count("clock_read_device") == reads
    assert "alloca" not in chain
