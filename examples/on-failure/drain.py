#!/usr/bin/env python3
"""Drains the Slurm node of each device that failed, so that no new job lands on it.

An inconclusive or silent night proves nothing against the node, and drains nothing. The user that runs the
nights must be allowed to run `scontrol update`. To undo it: scontrol update NodeName=NODE State=RESUME

In the lab's configuration:  on_failure = "./drain.py"
"""

import json
import os
import re
import subprocess
import sys
from typing import Any

LONGEST_REASON = 200


def node_of(host: str, verdict: dict[str, Any]) -> str:
    """The store may know a machine by its full name, and Slurm by its short one."""
    own_name = os.environ.get("SLURMD_NODENAME") if host == verdict["host"] else None
    return own_name or host.partition(".")[0]


def drain(node: str, headline: str) -> bool:
    # Slurm reads ALL, commas and brackets as many nodes.
    if not re.fullmatch(r"[\w.-]+", node) or node.upper() == "ALL":
        print(f"not draining {node!r}: it is not the name of one node", file=sys.stderr)
        return False
    reason = " ".join(f"tickproof: {headline}".split())[:LONGEST_REASON]
    command = ["scontrol", "update", f"NodeName={node}", "State=DRAIN", f"Reason={reason}"]
    return subprocess.run(command).returncode == 0


def main() -> int:
    verdict = json.load(sys.stdin.buffer)
    headlines: dict[str, str] = {}
    for device in verdict["devices"]:
        if device["result"] == "fail":
            headlines.setdefault(node_of(device["host"], verdict), device["headline"])
    drained = [drain(node, headline) for node, headline in headlines.items()]
    return 0 if all(drained) else 1


if __name__ == "__main__":
    sys.exit(main())
