"""For python_timers.py: kernels that record their own span by %globaltimer, on PyTorch's current stream."""

import itertools
from collections.abc import Callable
from typing import Any

import cupy
import torch
import triton
import triton.language as tl

SLOTS = 64
COPY_BLOCK = 1024
TRITON_BLOCK = 4096

MODULE = cupy.RawModule(
    code=r"""
__device__ long long now() {
    long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns) : : "memory");
    return ns;
}
__device__ void note(long long* stamps, long long begin) {
    __syncthreads();
    if (threadIdx.x == 0) {
        stamps[2 * blockIdx.x] = begin;
        stamps[2 * blockIdx.x + 1] = now();
    }
}
extern "C" __global__ void spin(long long* stamps, long long ns) {
    const long long begin = now();
    while (now() - begin < ns) {}
    note(stamps, begin);
}
extern "C" __global__ void copy(long long* stamps, const float4* from, float4* to) {
    const long long begin = now();
    const size_t at = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    to[at] = from[at];
    note(stamps, begin);
}"""
)


# Triton compiles annotations too.
@triton.jit  # type: ignore[misc]
def iterate(stamps, values, turns, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    begin = tl.extra.cuda.globaltimer()
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(values + at)
    for _ in range(turns):
        x = x * 0.999 + 1.0
    tl.store(values + at, x)
    tl.debug_barrier()
    tl.store(stamps + 2 * tl.program_id(0), begin)
    tl.store(stamps + 2 * tl.program_id(0) + 1, tl.extra.cuda.globaltimer())


class Spanned:
    """Each launch takes the next slot, so the truth is that of the very launches that a timer made last."""

    def __init__(self, blocks: int, launch: Callable[[Any], object]) -> None:
        self.stamps = torch.zeros(SLOTS, blocks, 2, dtype=torch.int64, device="cuda")
        self.slots = itertools.cycle(list(self.stamps))
        self.launch = launch

    def __call__(self) -> None:
        self.launch(next(self.slots))

    def take_truth_s(self) -> float:
        torch.cuda.synchronize()
        spans = self.stamps[:, :, 1].amax(1) - self.stamps[:, :, 0].amin(1)
        self.stamps.zero_()
        return float(spans[spans > 0].median()) * 1e-9


def _launch(kernel: Any, blocks: int, threads: int, *arguments: int) -> None:
    with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
        kernel((blocks,), (threads,), tuple(map(cupy.int64, arguments)))


def spin(seconds: float) -> Spanned:
    kernel = MODULE.get_function("spin")
    return Spanned(1, lambda stamps: _launch(kernel, 1, 1, stamps.data_ptr(), round(seconds * 1e9)))


def copy(mebibytes: int) -> Spanned:
    kernel = MODULE.get_function("copy")
    source, target = torch.rand(2, mebibytes << 18, device="cuda")
    blocks = source.numel() // 4 // COPY_BLOCK
    return Spanned(
        blocks,
        lambda stamps: _launch(
            kernel, blocks, COPY_BLOCK, stamps.data_ptr(), source.data_ptr(), target.data_ptr()
        ),
    )


def triton_iteration(turns: int) -> Spanned:
    blocks = 512
    values = torch.rand(blocks * TRITON_BLOCK, device="cuda")
    return Spanned(blocks, lambda stamps: iterate[(blocks,)](stamps, values, turns, BLOCK=TRITON_BLOCK))
