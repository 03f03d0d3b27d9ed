"""python3 -m tickproof_report FINDINGS_JSON"""

import argparse
import logging
import os
import sys
from pathlib import Path

from .document import ReportError, read_judgement

EXIT_UNUSABLE = 2
EXIT_INTERRUPTED = 130


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tickproof_report", description="Write report.html and figures/*.png beside a findings file."
    )
    parser.add_argument("findings", type=Path, metavar="FINDINGS_JSON")
    path = parser.parse_args().findings

    # These three must precede the import of matplotlib. Idle BLAS threads would only slow the start
    # and make forking unsafe; and without a writable home it warns, then manages by itself.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["MPLBACKEND"] = "agg"
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        judgement = read_judgement(path)
        from .folder import write_report

        write_report(judgement, path.parent)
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
