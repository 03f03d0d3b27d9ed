"""The package under PyTorch, CuPy and Triton on a real card."""

import math
import time

import cupy
import pytest
import tickproof
import torch
import triton
import triton.language as tl

X = torch.rand(1 << 22, device="cuda")
SIDE = torch.cuda.Stream()


def reasons(function, **options):
    return {reason.id for reason in tickproof.bench(function, **options).reasons} - {"noisy", "throttled"}


@pytest.fixture(scope="module", autouse=True)
def loaded_kernels():
    torch.cuda._sleep(1)
    X.mul_(1).sum().item()


def spin(microseconds):
    torch.cuda._sleep(int(2000 * microseconds))


def test_a_matrix_product_and_several_kernels_are_trusted():
    matrix = torch.rand(2048, 2048, device="cuda")
    assert reasons(lambda: torch.matmul(matrix, matrix)) == set()
    assert reasons(lambda: (X * 2 + 1).relu().sum()) == set()


def test_cupys_own_stream_is_found():
    values = cupy.ones(1 << 22, cupy.float32)
    with cupy.cuda.Stream(non_blocking=True):
        assert reasons(lambda: values * 2) == set()


@pytest.mark.parametrize("side_us", [30, 1000])
def test_work_on_another_stream_is_caught_unless_it_is_waited_for(side_us):
    def forks():
        with torch.cuda.stream(SIDE):
            spin(side_us)
        spin(10)

    def forks_and_joins():
        SIDE.wait_stream(torch.cuda.current_stream())
        forks()
        torch.cuda.current_stream().wait_stream(SIDE)

    assert reasons(forks) == {"other_stream"}
    assert reasons(forks_and_joins) == set()


def test_no_work_is_caught():
    assert reasons(lambda: X.view(-1, 2)) == {"no_work"}


def test_work_that_stops_is_caught():
    lengths = iter([2000])
    assert reasons(lambda: spin(next(lengths, 10))) == {"stops_working"}


def test_a_slow_host_is_caught():
    assert reasons(lambda: (spin(10), time.sleep(0.001), spin(10))) == {"host_bound"}


@pytest.mark.parametrize(
    "function",
    [
        lambda: X.sum().item(),
        lambda: (X * 2, torch.cuda.empty_cache()),
        lambda: [X[:1].mul_(1) for _ in range(3000)],
    ],
)
def test_waiting_for_the_card_does_not_deadlock(function):
    timing = tickproof.bench(function)
    assert timing.verdict != "trusted" or timing.timer == "gated"
    assert timing.time > 0


def test_an_exception_leaves_the_stream_usable():
    with pytest.raises(ZeroDivisionError):
        tickproof.bench(lambda: (spin(10), 1 / 0))
    assert math.isfinite(X.sum().item())


@triton.autotune([triton.Config({"BLOCK": size}) for size in (16, 1024)], key=[], do_bench=tickproof.do_bench)
@triton.jit
def double(source, target, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, 2 * tl.load(source + at))


def test_tritons_autotuner_takes_do_bench():
    target = torch.empty_like(X)
    double[lambda meta: (X.numel() // meta["BLOCK"],)](X, target)
    assert double.best_config.kwargs == {"BLOCK": 1024} and torch.equal(target, 2 * X)
