"""The machines of scripts/test-machines. Emulated times prove nothing, so no test asserts one."""

import os
import subprocess
from pathlib import Path

import pytest
from machines.guest import MACHINES, Guest, Machine
from support.build import BUILD, STAND_INS
from support.machine import require_counts

# With -icount, the emulated PMU counts instructions.
ARM64 = "qemu-system-aarch64 -M virt -cpu neoverse-n1,pmu=on -icount shift=0,sleep=off -smp 2 -m 2G"
# Without the hypervisor flag, tickproof takes the kernel's word on siblings. With a thread for each CPU,
# QEMU 7.2 hangs the guest as tickproof starts.
X86_64 = (
    "qemu-system-x86_64 -accel tcg,thread=single -cpu Icelake-Server,-hypervisor,-monitor"
    " -smp 8,sockets=2,cores=2,threads=2 -m 4G"
    " -object memory-backend-ram,id=first,size=2G -numa node,memdev=first,cpus=0-3"
    " -object memory-backend-ram,id=second,size=2G -numa node,memdev=second,cpus=4-7"
)


class ThisMachine(Machine):
    def shell(self, command):
        variables = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}", "LD_LIBRARY_PATH": str(STAND_INS)}
        return subprocess.run(
            command, shell=True, cwd=self.folder, env=variables, capture_output=True, text=True
        )


def require_guests():
    if not MACHINES:
        pytest.skip("scripts/test-machines runs it")


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    require_guests()
    files = Path(MACHINES) / "arm64"
    with Guest(
        tmp_path_factory.mktemp("arm64"), "arm64", files / "root", files / "build", ARM64, "ttyAMA0"
    ) as guest:
        yield guest


@pytest.fixture(scope="module")
def two_sockets(tmp_path_factory):
    require_guests()
    with Guest(tmp_path_factory.mktemp("x86-64"), "amd64", "/", BUILD, X86_64, "ttyS0") as guest:
        yield guest


@pytest.fixture(scope="module", params=["this machine", "arm64"])
def with_pmu(request, tmp_path_factory):
    if request.param == "arm64":
        return request.getfixturevalue("arm64")
    require_counts("instructions", "cycles:k")
    return ThisMachine(tmp_path_factory.mktemp("pmu"))
