"""python3 -m tickproof_report FINDINGS_JSON..."""

import argparse
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .document import Judgement, ReportError, read_judgement

EXIT_UNUSABLE = 2
EXIT_INTERRUPTED = 130


@cache
def report_writer() -> Callable[[Judgement, Path], None]:
    """Imports matplotlib, which costs as much as several figures."""
    # Idle BLAS threads would only slow the start and make forking unsafe; and without a writable home
    # matplotlib warns, then manages by itself.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["MPLBACKEND"] = "agg"
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # Imports make little garbage, and a search through what they made would copy it into every worker.
    gc.disable()
    from .folder import write_report

    gc.freeze()
    gc.enable()
    return write_report


def await_paths() -> list[Path]:
    """Loads, says so by ending its half of the socket, and sleeps until the other half ends."""
    # A scheduler stops a job by signalling all its processes, and a stopped run still gets its report.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    report_writer()
    socket.socket(fileno=os.dup(sys.stdin.fileno())).shutdown(socket.SHUT_WR)
    names = sys.stdin.buffer.read().split(b"\0")[:-1]
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return [Path(os.fsdecode(name)) for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tickproof_report", description="Write report.html and figures/*.png beside each findings file."
    )
    parser.add_argument("findings", type=Path, nargs="*", metavar="FINDINGS_JSON")
    parser.add_argument(
        "--wait", action="store_true", help="get ready, then read the files' names from a socket on stdin"
    )
    arguments = parser.parse_args()
    if arguments.wait == bool(arguments.findings):
        parser.error("give findings files, or --wait")

    try:
        for path in await_paths() if arguments.wait else arguments.findings:
            judgement = read_judgement(path)
            report_writer()(judgement, path.parent)
    except ReportError as error:
        return refuse(str(error))
    except ModuleNotFoundError as error:
        return refuse(f"{sys.executable} lacks {error.name}; install python3-matplotlib and python3-jinja2")
    except OSError as error:
        return refuse(f"cannot write the report: {error}")
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return 0


def refuse(reason: str) -> int:
    print("tickproof_report:", *reason.splitlines(), file=sys.stderr)
    return EXIT_UNUSABLE


if __name__ == "__main__":
    sys.exit(main())
