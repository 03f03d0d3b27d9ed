#!/usr/bin/env python3
"""Posts the verdict of a night that did not pass to a chat's incoming webhook, as {"text": ...}.

Slack and Mattermost take that form. The webhook's URL is a secret, so it is read from a
file, which only the user that runs the nights should be able to read.

In the lab's configuration:  on_failure = "./chat.py webhook-url.txt"
To try it:                   ./chat.py webhook-url.txt < verdict.json
"""

import html
import json
import sys
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any

MOST_DEVICES = 10
TIMEOUT_S = 20


def message_of(verdict: dict[str, Any]) -> str:
    lines = [f"tickproof on {verdict['host']}: {verdict['result']}. {verdict['headline']}"]
    troubled = [device for device in verdict["devices"] if device["result"] != "pass"]
    for device in troubled[:MOST_DEVICES]:
        lines.append(f"{device['result']}: {device['host']} {device['model']} {device['report']}".strip())
    if len(troubled) > MOST_DEVICES:
        lines.append(f"and {len(troubled) - MOST_DEVICES} more")
    # A chat would take <...> in a driver's text for a link or a mention.
    return html.escape("\n".join(lines), quote=False)


def main(url_file: Path) -> None:
    body = json.dumps({"text": message_of(json.load(sys.stdin.buffer))}).encode()
    try:
        url = url_file.read_text().strip()
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        urllib.request.urlopen(request, timeout=TIMEOUT_S).close()
    except OSError as error:
        sys.exit(f"cannot post to the webhook in {url_file}: {error}")
    except (ValueError, HTTPException):
        # Their messages would put the URL in the night's log.
        sys.exit(f"cannot post to the webhook: {url_file} must hold one URL, of an HTTP server")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: chat.py URL_FILE < VERDICT")
    main(Path(sys.argv[1]))
