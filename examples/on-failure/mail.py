#!/usr/bin/env python3
"""Mails the verdict of a night that did not pass. It needs a working `mail` command.

In the lab's configuration:  on_failure = "./mail.py gpu-admins@example.org"
To try it:                   ./mail.py you@example.org < verdict.json
"""

import json
import subprocess
import sys
from typing import Any


def body_of(verdict: dict[str, Any]) -> str:
    lines = [verdict["headline"]]
    for device in verdict["devices"]:
        lines += ["", f"{device['result']}: {device['host']} {device['model']}", f"  {device['headline']}"]
        for failure in device["failures"]:
            lines.append(f"  - {failure['id']}: {failure['summary']}")
            if failure["reproduce"]:
                lines.append(f"    To reproduce: {failure['reproduce']}")
        if device["report"]:
            lines.append(f"  Report: {device['report']}")
    # Some mail programs run a line that starts with a tilde as a command, and a driver wrote some of it.
    return "\n".join(lines).replace("\n~", "\n ~").lstrip("~") + "\n"


def main(recipients: list[str]) -> int:
    if not recipients:
        sys.exit("usage: mail.py ADDRESS... < VERDICT")
    verdict = json.load(sys.stdin.buffer)
    subject = " ".join(f"tickproof on {verdict['host']}: {verdict['result']}".split())
    return subprocess.run(["mail", "-s", subject, *recipients], input=body_of(verdict).encode()).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
