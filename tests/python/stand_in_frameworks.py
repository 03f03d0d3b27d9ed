"""As much of PyTorch and CuPy as tickproof asks of them, on the stand-in for CUDA's driver."""

import contextlib
import ctypes
from ctypes import byref, c_uint, c_void_p
from types import SimpleNamespace

STEP_S = 16e-9
GAP_S = 900e-9  # between two kernels
PTX = b"""
.entry chain(.param .u64 results, .param .u32 slot, .param .u32 steps, .param .u32 seed, .param .u32 store)
.entry drain(.param .u64 pending, .param .u32 time_ns)
"""

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def made(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))


class Stream:
    current = None

    def __init__(self, handle=None):
        self.cuda_stream = (made("cuStreamCreate", 1).value if handle is None else handle) or 0
        self.device = SimpleNamespace(index=0)

    @contextlib.contextmanager
    def chosen(self):
        before, Stream.current = Stream.current, self
        yield self
        Stream.current = before


Stream.current = Stream(0)


class Kernel:
    """It is loaded at its first launch, which waits for the card."""

    def __init__(self, name="chain"):
        self.function = made(
            "cuModuleGetFunction", made("cuModuleLoadDataEx", PTX, 0, None, None), name.encode()
        )

    def launch(self, *arguments, stream=None):
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        handle = c_void_p((stream or Stream.current).cuda_stream)
        call("cuLaunchKernel", self.function, 1, 1, 1, 1, 1, 1, 0, handle, pointers, None)

    def spin(self, seconds, stream=None):
        self.launch(c_void_p(), c_uint(), c_uint(round(seconds / STEP_S)), c_uint(1), c_uint(), stream=stream)


def synchronize():
    call("cuStreamSynchronize", c_void_p(Stream.current.cuda_stream))


def allocate_and_free():
    call("cuMemFree_v2", made("cuMemAlloc_v2", ctypes.c_size_t(256)))


def torch(has_gpu=True):
    cuda = SimpleNamespace(
        is_initialized=lambda: has_gpu,
        is_available=lambda: has_gpu,
        current_stream=lambda: Stream.current,
        current_device=lambda: 0,
    )
    return SimpleNamespace(cuda=cuda, version=SimpleNamespace(cuda="13.0" if has_gpu else None))


def cupy(stream):
    cuda = SimpleNamespace(
        is_available=lambda: True,
        get_current_stream=lambda: SimpleNamespace(ptr=stream.cuda_stream),
        runtime=SimpleNamespace(getDevice=lambda: 0),
    )
    return SimpleNamespace(cuda=cuda)
