"""True GPU timings inside PyTorch, Triton, CuPy and PyOpenCL, and tickproof's results as tables."""

from .errors import BrokenTimer, Error, UntrustedTime
from .grading import Grades, TimerReading, grade
from .results import Comparison, Ratio, Reason, Timing
from .tables import Tables, load
from .timing import bench, compare, do_bench

__all__ = [
    "BrokenTimer",
    "Comparison",
    "Error",
    "Grades",
    "Ratio",
    "Reason",
    "Tables",
    "TimerReading",
    "Timing",
    "UntrustedTime",
    "bench",
    "compare",
    "do_bench",
    "grade",
    "load",
]
