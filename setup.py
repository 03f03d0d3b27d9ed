"""Builds the Python package's wheel: CMake makes its library, in `build` or in $TICKPROOF_BUILD."""

import os
import re
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from wheel.bdist_wheel import bdist_wheel

SOURCE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TICKPROOF_BUILD", SOURCE / "build"))


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, fullname: str) -> str:
        return fullname.replace(".", "/") + ".so"

    def build_extension(self, extension: Extension) -> None:
        if not (BUILD / "CMakeCache.txt").exists():
            subprocess.run(["cmake", "-S", SOURCE, "-B", BUILD], check=True)
        jobs = str(len(os.sched_getaffinity(0)))
        subprocess.run(
            ["cmake", "--build", BUILD, "--parallel", jobs, "--target", "tickproof_python"], check=True
        )
        library = Path(self.get_ext_fullpath(extension.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "-o", library, BUILD / "python/tickproof/libtickproof.so"], check=True)


class WheelForAnyPython(bdist_wheel):  # type: ignore[misc]
    """The library is called through ctypes, so it depends on the platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r"project\(tickproof VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("tickproof.libtickproof", sources=[])],
    cmdclass={"build_ext": BuildWithCMake, "bdist_wheel": WheelForAnyPython},
    options={"build": {"build_base": str(BUILD / "wheel")}},
)
