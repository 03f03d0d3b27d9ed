"""A program for `trace` to watch, on the stand-in for CUDA. Its arguments name what it does, in order."""

import ctypes
import os
import subprocess
import sys
from ctypes import byref, c_size_t, c_uint, c_void_p

MANGLED = "_Z5drainIfEvPT_"  # void drain<float>(float*)
NAMES = (MANGLED, "drain_in_graph", "drain_tuned")
PTX = "".join(f".entry {name}(.param .u64 pending, .param .u32 time_ns)" for name in NAMES).encode()
BYTES = 1 << 16

cuda = ctypes.CDLL("libcuda.so.1")


def made(call, *arguments):
    handle = c_void_p()
    assert call(byref(handle), *arguments) == 0
    return handle


def kernel_of(module, name):
    return made(cuda.cuModuleGetFunction, module, name.encode())


def load():
    return made(cuda.cuModuleLoadDataEx, PTX, 0, None, None)


assert cuda.cuInit(0) == 0
cuda.cuCtxSetCurrent(made(cuda.cuDevicePrimaryCtxRetain, 0))
module = load()
streams = [made(cuda.cuStreamCreate, 0) for _ in range(2)]
buffer = made(cuda.cuMemAlloc_v2, c_size_t(BYTES))
time_ns = c_uint(200_000)  # of a kernel that finds work in the buffer; the others take none
arguments = (c_void_p * 2)(ctypes.addressof(buffer), ctypes.addressof(time_ns))


def launch(name, block=32, stream=None, source=module):
    return cuda.cuLaunchKernel(kernel_of(source, name), 1, 1, 1, block, 1, 1, 0, stream, arguments, None)


def work():
    """Through the runtime, on two streams."""
    data = ctypes.create_string_buffer(b"\1" * BYTES, BYTES)
    cuda.cuMemcpyHtoD_v2(buffer, data, c_size_t(BYTES))
    for stream in 3 * streams:
        assert cuda.cudaLaunchKernel(kernel_of(module, MANGLED), 2, 32, arguments, stream) == 0
    cuda.cudaDeviceSynchronize()
    cuda.cuMemcpyDtoH_v2(data, buffer, c_size_t(BYTES))
    cuda.cuMemsetD32Async(buffer, 0, c_size_t(BYTES // 4), None)
    cuda.cuCtxSynchronize()
    print("left", sum(data.raw), flush=True)


def graph():
    """Three kernels, four times."""
    captured = c_void_p()
    cuda.cuStreamBeginCapture_v2(streams[0], 0)
    for _ in range(3):
        launch("drain_in_graph", stream=streams[0])
    cuda.cuStreamEndCapture(streams[0], byref(captured))
    instance = made(cuda.cuGraphInstantiateWithFlags, captured, c_size_t(0))
    for _ in range(4):
        cuda.cuGraphLaunch(instance, streams[0])
    cuda.cuStreamSynchronize(streams[0])


def tune():
    for block in (512, 1024, 2048):
        launch("drain_tuned", block)
    cuda.cuCtxSynchronize()


def second_module():
    launch("drain_tuned", 512, source=load())
    cuda.cuCtxSynchronize()


def impatient():
    for _ in range(60):
        launch("drain_tuned")
        cuda.cuCtxSynchronize()


def refused():
    for _ in range(30):
        cuda.cudaLaunchKernel(kernel_of(module, "drain_tuned"), 1, 2048, arguments, None)


def crash_the_card():
    """With STAND_IN_STICKY."""
    kernel = kernel_of(module, "drain_tuned")
    cuda.cuMemcpyDtoDAsync_v2(buffer, c_void_p(buffer.value + 64), c_size_t(64), None)
    cuda.cuCtxSynchronize()
    cuda.cudaLaunchKernel(kernel, 1, 32, arguments, None)


def own_profiler():
    """It turns the records of kernels off when it is done."""
    ctypes.CDLL("libcupti.so.13").cuptiActivityDisable(10)


def child():
    subprocess.run([sys.executable, __file__, "work"], check=True)


def fork():
    if os.fork() == 0:
        sys.exit()
    os.wait()


def vanish():
    """Its last kernel is still running."""
    time_ns.value = 4_000_000_000
    cuda.cuMemsetD32Async(buffer, 1, c_size_t(1), None)
    launch("drain_tuned")
    os._exit(0)


for step in sys.argv[1:]:
    globals()[step]()
