"""Calls into libtickproof.so, which does all the measuring and judging."""

import ctypes
import functools
import json
import sys
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

from .errors import BrokenTimer, Error
from .queues import Queue

NS = 1e-9
SETUP = -1  # in place of a function's number

_Callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int)


@functools.cache
def library() -> ctypes.CDLL:
    path = Path(__file__).with_name("libtickproof.so")
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as failure:
        raise Error(
            f"cannot load the library: {failure}. Install the package, or put build/python on PYTHONPATH."
        ) from None
    for command in (loaded.tickproof_bench, loaded.tickproof_grade):
        command.argtypes, command.restype = [ctypes.c_char_p, _Callback], ctypes.c_char_p
    loaded.tickproof_launch.argtypes = [ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p)]
    loaded.tickproof_launch.restype = ctypes.c_char_p
    loaded.tickproof_quantile.argtypes = [ctypes.POINTER(ctypes.c_double), ctypes.c_size_t, ctypes.c_double]
    loaded.tickproof_quantile.restype = ctypes.c_double
    return loaded


def run(
    command: str, queue: Queue, call: Callable[[int], Sequence[Any]], frees_pool: bool = True, **request: Any
) -> dict[str, Any]:
    """`call` runs the function of a number, and gives its PyOpenCL events. What it raises is raised here."""
    raised: list[BaseException] = []

    # A generator, since it resumes inside its `try`: a function would meet a pending Ctrl-C before it.
    def serve() -> Generator[int | None, int, None]:
        try:
            number = yield None
            while True:
                # The events live until the next call, by when the library is done with them.
                events = call(number)
                handles = (ctypes.c_void_p * (len(events) + 1))(*(event.int_ptr for event in events))
                number = yield ctypes.addressof(handles)
        except GeneratorExit:
            raise
        except BaseException as exception:
            raised.append(exception)
        yield None

    server = serve()
    next(server)
    whole = request | {"api": queue.api, "queue": queue.handle, "device": queue.device}
    text = getattr(library(), f"tickproof_{command}")(json.dumps(whole).encode(), _Callback(server.send))
    server.close()
    if raised:
        raise raised.pop()
    answer: dict[str, Any] = json.loads(text)
    # PyTorch's pool may hold nearly all the card's memory unused.
    if answer.get("no_room") and frees_pool and "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
        return run(command, queue, call, frees_pool=False, **request)
    if "error" in answer:
        raise (BrokenTimer if answer.get("broken_timer") else Error)(answer["error"])
    return answer


def launch(queue_handle: int) -> int | None:
    """Launches the kernel that a timer is being graded on, and gives its OpenCL event."""
    event = ctypes.c_void_p()
    if failure := library().tickproof_launch(queue_handle, event):
        raise Error(failure.decode(errors="replace"))
    return event.value


def quantile(values: Sequence[float], share: float) -> float:
    return float(library().tickproof_quantile((ctypes.c_double * len(values))(*values), len(values), share))
