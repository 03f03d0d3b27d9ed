"""Finds the stream or queue to time on, in the frameworks that the program has already imported."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .errors import Error


@dataclass(frozen=True)
class Queue:
    api: str
    handle: int
    device: int = 0

    def events_of(self, returned: Any) -> list[Any]:
        """The PyOpenCL events in what a timed function returned."""
        if self.api == "cuda" or returned is None:
            return []
        if isinstance(returned, sys.modules["pyopencl"].Event):
            return [returned]
        if isinstance(returned, (list, tuple)):
            return [event for item in returned for event in self.events_of(item)]
        # An array of pyopencl.array carries the events that make it.
        if isinstance(events := getattr(returned, "events", None), list):
            return list(events)
        raise TypeError(
            f"the function gave a {type(returned).__name__}; with queue= it must return its event or events"
        )


def _current_streams() -> list[Queue]:
    """Of the frameworks that have started CUDA, or else of those that can."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    found = []
    has_cupy = cupy is not None and cupy.cuda.is_available()
    if torch is not None and (torch.cuda.is_initialized() or (not has_cupy and torch.cuda.is_available())):
        if torch.version.cuda is None:
            raise Error(
                "cannot time on this GPU: PyTorch was not built for CUDA. Only NVIDIA's cards will do."
            )
        found.append(Queue("cuda", torch.cuda.current_stream().cuda_stream, torch.cuda.current_device()))
    if cupy is not None and has_cupy:
        found.append(Queue("cuda", cupy.cuda.get_current_stream().ptr, cupy.cuda.runtime.getDevice()))
    if found:
        return found
    imported = [name for name, module in (("PyTorch", torch), ("CuPy", cupy)) if module is not None]
    if imported:
        raise Error(
            f"cannot find a CUDA stream: there is no GPU for {' or '.join(imported)}. See that `nvidia-smi` "
            "lists one, and that the framework was built for CUDA."
        )
    raise Error(
        "cannot find a CUDA stream: neither PyTorch nor CuPy has been imported. Import the one that you use, "
        "or give stream=, or a PyOpenCL queue as queue=."
    )


def current_stream() -> Queue:
    """With two frameworks, a stream that the program has chosen goes before a default one."""
    streams = _current_streams()
    chosen = {stream for stream in streams if stream.handle} or {streams[0]}
    if len(chosen) > 1:
        raise Error(
            "cannot choose a stream: PyTorch and CuPy each have another. Give the one to time as stream=."
        )
    return chosen.pop()


def stream_follower() -> Callable[[], int]:
    """Gives the current stream's handle, at far less cost than current_stream()."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    of_torch = torch.cuda.current_stream if torch is not None and torch.cuda.is_initialized() else None
    of_cupy = cupy.cuda.get_current_stream if cupy is not None else None
    return lambda: int((of_torch and of_torch().cuda_stream) or (of_cupy and of_cupy().ptr) or 0)


def _named_stream(stream: Any) -> Queue:
    if hasattr(stream, "cuda_stream"):
        return Queue("cuda", stream.cuda_stream, stream.device.index)
    handle = getattr(stream, "ptr", stream)
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"stream= takes a stream of PyTorch or CuPy, or a CUstream as an int, not {stream!r}")
    # CuPy's default stream belongs to no one device.
    if getattr(stream, "device_id", -1) >= 0:
        return Queue("cuda", handle, stream.device_id)
    has_framework = "torch" in sys.modules or "cupy" in sys.modules
    return Queue("cuda", handle, _current_streams()[0].device if has_framework else 0)


def choose_queue(queue: Any, stream: Any) -> Queue:
    if queue is None:
        return current_stream() if stream is None else _named_stream(stream)
    if stream is not None:
        raise TypeError("give queue= for OpenCL or stream= for CUDA, not both")
    pyopencl = sys.modules.get("pyopencl")
    if pyopencl is None or not isinstance(queue, pyopencl.CommandQueue):
        raise TypeError(f"queue= takes a pyopencl.CommandQueue, not a {type(queue).__name__}")
    return Queue("opencl", queue.int_ptr)
